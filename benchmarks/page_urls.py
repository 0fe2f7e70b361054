"""URLs for every kind of page that a snapshot can serve."""

from horace.core.queries.search import NAME_COLUMNS
from horace.core.snapshot import Snapshot, datasets
from horace.dashboard.components import urls


def list_page_urls(snapshot: Snapshot) -> dict[str, list[str]]:
    """Return the largest circuit's URLs for each kind of page, oldest first."""
    circuit = datasets.RACES.read_table(snapshot, columns=["circuit"])["circuit"].mode()[0]
    races = datasets.RACES.read_table(snapshot, circuit)
    rides = datasets.RIDES.read_table(snapshot, circuit, columns=["race_id", "program_number", *NAME_COLUMNS])
    starred = ",".join(rides["horse"].dropna().tail(20))
    pages = {
        "find": ["/"],
        "search": [urls.build_url("/", circuit, q=name) for name in rides["jockey"].dropna().unique()],
        "race": [urls.build_race_url(race_id) for race_id in races["race_id"]],
        "ride": [f"/ride/{ride.race_id}/{ride.program_number}" for ride in rides.itertuples()],
        "card": [f"/card/{race.track}/{race.date}" for race in races.itertuples()],
        "racecard": [urls.build_racecard_url(race_id) for race_id in races["race_id"]],
        "meeting": [urls.build_meeting_url(race.track, race.date, circuit) for race in races.itertuples()],
        "query": ["/query?by=jockey"],
        **{
            f"{role} sheet": [urls.build_sheet_url(role, name, circuit) for name in rides[role].dropna()]
            for role in ("jockey", "trainer")
        },
        "jockeys": [f"/jockeys?decay={step / 1000}" for step in range(11)],
        "horses": [f"/jockeys?of=horses&decay={step / 1000}" for step in range(11)],
        **{
            kind: [urls.build_profile_url(kind, name, circuit) for name in rides[kind].dropna()]
            for kind in NAME_COLUMNS
        },
        "stars": [urls.build_url("/stars", circuit, horses=starred)],
        "backtest": ["/forecast?view=backtest"],
        **{
            page: [f"/{page}"] for page in ("explain", "model", "pace", "stables", "forecast", "data", "live")
        },
    }
    return {kind: choices for kind, choices in pages.items() if choices}
