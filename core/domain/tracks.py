"""The tracks that HORACE knows by name: their codes in race ids, their countries and other spellings."""

import re
from dataclasses import dataclass

BRITAIN, IRELAND, UNITED_STATES, CANADA = "Britain", "Ireland", "United States", "Canada"
HONG_KONG, JAPAN = "Hong Kong", "Japan"

# By the abbreviations that follow a course's or a horse's name, and Equibase's.
COUNTRY_NAMES = {
    "GB": BRITAIN, "IRE": IRELAND, "USA": UNITED_STATES, "CAN": CANADA, "HK": HONG_KONG, "JPN": JAPAN,
    "ARG": "Argentina", "AUS": "Australia", "BEL": "Belgium", "BHR": "Bahrain", "BRZ": "Brazil",
    "CHI": "Chile", "CZE": "Czechia", "DEN": "Denmark", "FR": "France", "GER": "Germany", "GUE": "Guernsey",
    "IND": "India", "ITY": "Italy", "JER": "Jersey", "KOR": "South Korea", "KSA": "Saudi Arabia",
    "MAC": "Macau", "NOR": "Norway", "NZ": "New Zealand", "PER": "Peru", "POL": "Poland", "PR": "Puerto Rico",
    "QA": "Qatar", "SAF": "South Africa", "SIN": "Singapore", "SPA": "Spain", "SWE": "Sweden",
    "SWI": "Switzerland", "TUR": "Turkey", "UAE": "United Arab Emirates", "URU": "Uruguay",
}  # fmt: skip


@dataclass(frozen=True)
class Track:
    code: str
    name: str
    country: str
    local_name: str = ""  # in Chinese or Japanese
    gmax_code: str = ""

    @property
    def codes(self) -> tuple[str, ...]:
        """Every code that a stored race id may have for it. Gmax's numeric codes are stored after GB."""
        return (self.code, f"GB{self.gmax_code}") if self.gmax_code.isdigit() else (self.code,)


def build_track_code(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.upper()))


_BRITISH_GMAX_CODES = {
    "Ascot": 1, "Ayr": 2, "Bangor-on-Dee": 3, "Bath": 4, "Beverley": 5, "Brighton": 6, "Carlisle": 7,
    "Cartmel": 8, "Catterick": 9, "Cheltenham": 10, "Chepstow": 11, "Chester": 12, "Exeter": 13,
    "Doncaster": 14, "Musselburgh": 15, "Epsom": 16, "Fakenham": 17, "Fontwell": 19, "Goodwood": 20,
    "Hamilton": 21, "Haydock": 22, "Hereford": 23, "Hexham": 24, "Huntingdon": 25, "Kelso": 26, "Kempton": 27,
    "Leicester": 29, "Lingfield": 30, "Ludlow": 32, "Market Rasen": 33, "Newbury": 34, "Newcastle": 35,
    "Newmarket": 36, "Newton Abbot": 37, "Nottingham": 38, "Perth": 39, "Plumpton": 40, "Pontefract": 41,
    "Redcar": 42, "Ripon": 43, "Salisbury": 44, "Sandown": 45, "Sedgefield": 46, "Southwell": 47,
    "Stratford": 48, "Taunton": 49, "Thirsk": 51, "Uttoxeter": 53, "Warwick": 54, "Wetherby": 55,
    "Wincanton": 56, "Windsor": 57, "Wolverhampton": 58, "Worcester": 59, "Yarmouth": 61, "York": 62,
    "Ffos Las": 64,
}  # fmt: skip
# Racing Post's files may leave out the country of these.
_OTHER_TRACK_NAMES = {
    BRITAIN: "Aintree, Chelmsford, Folkestone, Great Leighs, Towcester",
    IRELAND: "Ballinrobe, Bellewstown, Clonmel, Cork, Curragh, Down Royal, Downpatrick, Dundalk, Fairyhouse, "
    "Galway, Gowran Park, Kilbeggan, Killarney, Laytown, Leopardstown, Limerick, Listowel, Naas, Navan, "
    "Punchestown, Roscommon, Sligo, Thurles, Tipperary, Tralee, Tramore, Wexford",
    "France": "Auteuil, Chantilly, Deauville, Longchamp, Maisons-Laffitte, Saint-Cloud",
    "United Arab Emirates": "Jebel Ali, Meydan",
}
# Equibase's code, the name and Gmax's code.
_AMERICAN_TRACKS = [
    ("AQU", "Aqueduct", "96"), ("BEL", "Belmont Park", "98"), ("SAR", "Saratoga", "ST"),
    ("CBY", "Canterbury Park", "82"), ("CD", "Churchill Downs", "97"), ("CNL", "Colonial Downs", "78"),
    ("DMR", "Del Mar", "79"), ("ELP", "Ellis Park", "EP"), ("FG", "Fair Grounds", "FG"),
    ("GG", "Golden Gate Fields", "71"), ("GP", "Gulfstream Park", "86"), ("KEE", "Keeneland", "75"),
    ("IND", "Horseshoe Indianapolis", "89"), ("LAD", "Louisiana Downs", "70"), ("LRL", "Laurel Park", "73"),
    ("MED", "Meadowlands", "87"), ("MTH", "Monmouth Park", "84"), ("OP", "Oaklawn Park", "81"),
    ("PIM", "Pimlico", "74"), ("HOU", "Sam Houston", "80"), ("SA", "Santa Anita", "94"),
    ("TAM", "Tampa Bay Downs", "85"), ("TP", "Turfway Park", "95"),
]  # fmt: skip
JRA_TRACK_NAMES = {
    "札幌": "Sapporo", "函館": "Hakodate", "福島": "Fukushima", "新潟": "Niigata", "東京": "Tokyo",
    "中山": "Nakayama", "中京": "Chukyo", "京都": "Kyoto", "阪神": "Hanshin", "小倉": "Kokura",
}  # fmt: skip
_NAR_TRACK_NAMES = {
    "門別": "Mombetsu", "盛岡": "Morioka", "水沢": "Mizusawa", "浦和": "Urawa", "船橋": "Funabashi",
    "大井": "Oi", "川崎": "Kawasaki", "金沢": "Kanazawa", "笠松": "Kasamatsu", "名古屋": "Nagoya",
    "園田": "Sonoda", "姫路": "Himeji", "高知": "Kochi", "佐賀": "Saga", "帯広": "Obihiro",
}  # fmt: skip

TRACKS = [
    Track("ST", "Sha Tin", HONG_KONG, "沙田"),
    Track("HV", "Happy Valley", HONG_KONG, "跑馬地"),
    Track("WO", "Woodbine", CANADA, gmax_code="90"),
    *(Track(code, name, UNITED_STATES, gmax_code=gmax_code) for code, name, gmax_code in _AMERICAN_TRACKS),
    *(
        Track(build_track_code(name), name, BRITAIN, gmax_code=f"{number:02}")
        for name, number in _BRITISH_GMAX_CODES.items()
    ),
    *(
        Track(build_track_code(name), name, country)
        for country, names in _OTHER_TRACK_NAMES.items()
        for name in names.split(", ")
    ),
    *(
        Track(name.upper(), name, JAPAN, local_name)
        for local_name, name in (JRA_TRACK_NAMES | _NAR_TRACK_NAMES).items()
    ),
]
TRACKS_BY_CODE = {code: track for track in TRACKS for code in track.codes}
TRACKS_BY_GMAX_CODE = {track.gmax_code: track for track in TRACKS if track.gmax_code}


def _build_name_key(name: str) -> str:
    """Sources differ on suffixes: Kempton Park, Epsom Downs, Bangor-on-Dee."""
    return re.sub("_(PARK|DOWNS|CITY|BRIDGE|ON_DEE|ON_AVON)$|^(GREAT|THE)_|_", "", build_track_code(name))


def find_track(text: str, country: str | None) -> Track | None:
    """Return the track whose code or name is `text`, or whose local name is in it. `country` may be None."""
    code, name_key = build_track_code(text), _build_name_key(text)
    for track in TRACKS:
        is_named = name_key == _build_name_key(track.name) or (track.local_name and track.local_name in text)
        if country in (None, track.country) and (is_named or code == track.code):
            return track
    return None
