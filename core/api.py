"""A cache's tables as DataFrames, for notebooks and scripts. docs/exports.md shows how."""

from os import PathLike
from pathlib import Path

import pandas as pd

from horace.core.queries import exports
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, Snapshot

__all__ = ["open_cache", "read_table"]


def open_cache(folder: str | PathLike[str], store: str | None = None) -> Snapshot:
    """The current snapshot of the cache directory `folder`, or of `store` (a directory or an s3:// URI).

    The snapshot is immutable, so its tables stay consistent while a job runs. Raises HoraceError.
    """
    return Cache(Path(folder).expanduser(), store).load_latest()


def read_table(
    cache: Snapshot,
    table: str,
    race: str | None = None,
    circuit: str | None = None,
    decay: float | None = None,
    **options: str | int,
) -> pd.DataFrame:
    """The table that `horace export TABLE` writes. Raises HoraceError.

    `race` is a race id and `circuit` a circuit name; both filter rows, ignoring case. `decay` is DaEFP's
    decay, from 0 to 0.1. `options` are the command's other options, such as `surface="turf"`.
    """
    values = {"race": race, "circuit": circuit, "decay": decay, **options}
    export = exports.Export.from_options(SnapshotRepository(cache), table, values)
    return pd.concat(export.iter_chunks(), ignore_index=True)
