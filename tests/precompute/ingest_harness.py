"""Write input files and ingest them, without the rest of the job."""

import tempfile
from functools import cached_property
from pathlib import Path

from horace.core.snapshot import Cache
from horace.precompute import ingest

RACE_TABLE = """\
track_id,race_date,race_number,distance_id,course_type,track_condition,run_up_distance,race_type,purse,post_time
AQU,2024-04-19,1,650,T,FM ,50,MCL,41000,00120
BEL,2024-04-20,2,1800,M,YL ,0,STK,150000,01250
"""
START_TABLE = """\
track_id,race_date,race_number,program_number,weight_carried,jockey,odds,position_at_finish
AQU,2024-04-19,1,1  ,120,José Ñúñez,250,2
AQU,2024-04-19,1,1A ,118,O'Brien / Smith,250,3
AQU,2024-04-19,1,2  ,124,Ann Lee,1130,1
BEL,2024-04-20,2,1  ,150,Ann Lee,0,1
BEL,2024-04-20,2,2  ,146,Tom Fry,90,2
"""
TRACKING_TABLE = """\
track_id,race_date,race_number,program_number,trakus_index,latitude,longitude
AQU,2024-04-19,1,2  ,2,40.66952,-73.82911
AQU,2024-04-19,1,1  ,1,40.66941,-73.82914
AQU,2024-04-19,1,2  ,1,40.66951,-73.82912
BEL,2024-04-20,2,1  ,1,40.71536,-73.71609
"""
NEW_YORK = {"races": RACE_TABLE, "starts": START_TABLE, "tracking": TRACKING_TABLE}
AQU, BEL = "AQU-2024-04-19-1", "BEL-2024-04-20-2"


class IngestHarness:
    def __init__(self, parent):
        self.directory = Path(tempfile.mkdtemp(dir=parent))
        self.inbox = self.directory / "inbox"
        self.inbox.mkdir()
        self.cache = Cache(self.directory / "cache")

    def write_files(self, **files):
        for name, contents in files.items():
            (self.inbox / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return [self.inbox / name for name in files]

    def load_files(self, *paths, options=None, reapply=False, mapping=None, **files):
        """Load the paths, and files of these names and contents."""
        with tempfile.TemporaryDirectory(dir=self.directory) as scratch:
            builder = self.cache.create_builder()
            inputs = [*paths, *self.write_files(**files)]
            result = ingest.read_inputs(
                inputs,
                options or ingest.ReadOptions(),
                Path(scratch),
                builder,
                reapply=reapply,
                mapping=mapping,
            )
            ingest.merge_files(builder, result)
        self.cache.commit_snapshot(builder)
        vars(self).pop("standard_tables", None)
        self.summary = "\n".join(ingest.format_summary(result))
        return result

    @property
    def snapshot(self):
        return self.cache.load_latest()

    @cached_property
    def standard_tables(self):
        return ingest.load_standard_tables(self.snapshot)

    @property
    def input_digests(self):
        """The hash of every stored table."""
        return self.snapshot.select_blobs("input")

    def get_start_values(self, column, race_id=AQU):
        """One race's starts, as a value or None for each program number."""
        starts = self.standard_tables.starts.query("race_id == @race_id").set_index("program_number")[column]
        return starts.astype(object).where(starts.notna(), None).to_dict()

    def load_positions(self, date):
        return ingest.load_positions(self.snapshot, date)
