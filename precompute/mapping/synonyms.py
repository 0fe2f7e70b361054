"""The usual other names of the plain format's columns."""

from collections.abc import Collection, Sequence

from horace.precompute.parsing.cell_parsers import normalize_column_name

# In order of preference. A name that leaves the unit open maps to the column that infers it.
_SYNONYMS = {
    "track": "racecourse race_course venue track_name track_code course_name meeting course",
    "date": "race_date meeting_date day",
    "race_number": "race_num race_nr rno off off_time race_time",
    "program_number": "no num number horse_no horse_number horse_num runner_number tab_no cloth_number pgm",
    "finish": "pos finishing_position finishing_place finish_pos fin_pos fin plc placing position",
    "horse": "horse_name runner runner_name",
    "jockey": "rider jockey_name jock",
    "trainer": "trainer_name",
    "draw": "stall barrier gate post_position pp dr",
    "odds": "sp starting_price price win_odds",
    "odds_decimal": "bsp betfair_sp dec",
    "distance": "dist race_distance trip",
    "distance_m": "distance_metres distance_meters dist_m metres meters",
    "distance_furlongs": "furlongs dist_f distance_f",
    "distance_yards": "yards dist_y",
    "weight": "wgt wt weight_carried",
    "weight_lb": "lbs weight_lbs",
    "going": "track_condition ground",
    "race_class": "class",
    "finish_seconds": "finish_time",
    "official_rating": "or handicap_rating",
    "purse": "prize_money",
}


def match_synonyms(
    normalized_names: Sequence[str], column_indices: dict[str, int], plain_columns: Collection[str]
) -> dict[str, int]:
    """`column_indices`, the columns matched by their own names, with the other `plain_columns` by synonym."""
    matched = dict(column_indices)
    is_results_table = "metres_to_go" not in plain_columns and "latitude" not in plain_columns
    for name, synonyms in _SYNONYMS.items():
        if name in matched or name not in plain_columns:
            continue
        # `course` and `position` are plain columns too, but a table needs a track, and results a finish.
        reusable = {"track": "course", "finish": "position" if is_results_table else None}.get(name)
        taken = {index for column, index in matched.items() if column != reusable}
        indices = (
            normalized_names.index(synonym)
            for synonym in map(normalize_column_name, synonyms.split())
            if synonym in normalized_names
        )
        if (index := next((index for index in indices if index not in taken), None)) is not None:
            matched = {column: other for column, other in matched.items() if other != index} | {name: index}
    return matched
