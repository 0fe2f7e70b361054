"""A small circuit that spans three years, with one race of two runners on each of `DATES`."""

import pandas as pd

from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets

CIRCUIT = "Old"
DATES = ["2001-03-02", "2002-03-01", "2002-03-02", "2003-03-01"]


def build_repository(cache_directory):
    races = pd.DataFrame({"date": DATES, "race_id": [f"BEL-{date}-1" for date in DATES]}).assign(
        track="BEL",
        surface="dirt",
        going="fast",
        softness=0,
        distance_m=1200.0,
        race_type="stakes",
        number=1,
        course="dirt",
        runners=2,
        tier="results",
        result_source="official",
    )
    runners = pd.DataFrame({"program_number": ["1", "2"], "jockey": ["José Ñúñez", "Jockey 2"]})
    rides = races[["race_id", "date"]].merge(runners, how="cross")
    rides = rides.assign(
        trainer="Trainer", odds=1.0, finish=1.0, official_finish=1.0, finished=True, win_share=0.5
    )
    rides["horse"] = "Foal" + rides["date"].str[:4] + " " + rides["program_number"]
    cache = Cache(cache_directory)
    builder = cache.create_builder()
    for dataset, table in ((datasets.RACES, races), (datasets.RIDES, rides)):
        for year, rows in table.groupby(table["date"].str[:4]):
            dataset.write_table(builder, CIRCUIT, year, rows=rows)
    cache.commit_snapshot(builder)
    return SnapshotRepository(cache.load_latest())
