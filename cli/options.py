"""The --cache option that the commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from horace.core.snapshot import Cache

DEFAULT_CACHE = Path("horace-cache")

CacheOption = Annotated[
    Path,
    typer.Option(
        "--cache",
        default_factory=lambda: DEFAULT_CACHE,
        show_default=str(DEFAULT_CACHE),
        envvar="HORACE_CACHE",
        metavar="DIR",
        file_okay=False,
        help="The cache directory.",
    ),
]
MappingOption = Annotated[
    Path | None,
    typer.Option(
        "--mapping", metavar="FILE", exists=True, dir_okay=False, help="How to read your own table."
    ),
]


def open_cache(directory: Path) -> Cache:
    """With HORACE_STORE set, the cache reads from that store and publishes to it."""
    from horace.core.snapshot import Cache

    return Cache(directory, os.environ.get("HORACE_STORE") or None)
