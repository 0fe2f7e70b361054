"""Which start each picture in a directory shows, from its name or from a CSV list."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from horace.core.errors import InputError
from horace.precompute.ingest.sources import is_system_file
from horace.precompute.parsing.cell_parsers import normalize_column_name, parse_program_number

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".avif", ".heic", ".tif", ".tiff", ".bmp"}
LIST_COLUMNS = ("file", "race_id", "program_number")
_FILE_STEM = re.compile(r"(?:^|/)(?P<race_id>[^/]+-\d{4}-\d\d-\d\d-\d+)[-_ /](?P<number>\d{1,3}[A-Za-z]?)$")


@dataclass(frozen=True)
class PictureFile:
    path: Path
    race_id: str
    program_number: str


def list_pictures(directory: Path) -> tuple[list[PictureFile], dict[Path, str]]:
    """The pictures whose start is known, and why each other picture is skipped."""
    paths = [
        path for path in sorted(directory.rglob("*")) if not is_system_file(str(path.relative_to(directory)))
    ]
    labels: dict[Path, tuple[str, str] | None] = {}
    for path in (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES):
        match = _FILE_STEM.search(path.with_suffix("").as_posix())
        labels[path] = (match["race_id"], match["number"]) if match else None
    for path in (path for path in paths if path.suffix.lower() == ".csv"):
        labels |= _read_list(path)
    if not labels:
        raise InputError(f"{directory} has no pictures. See docs/photos.md.")
    pictures, problems = [], {}
    for path, label in labels.items():
        if label is None:
            problems[path] = "it names no start. Name it like BEL-2019-06-08-3_5.jpg, or list it in a CSV"
            continue
        try:
            pictures.append(PictureFile(path, label[0].upper(), parse_program_number(label[1])))
        except ValueError as expected:
            problems[path] = f"its row has {label[1]!r}. Make it {expected}"
    return pictures, problems


def _read_list(path: Path) -> dict[Path, tuple[str, str]]:
    """A CSV without a `race_id` column is some other table, such as credits, and lists nothing."""
    try:
        rows = pd.read_csv(
            path, sep=None, engine="python", dtype="str", encoding="utf-8-sig", keep_default_na=False
        )
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path} is not a CSV file in UTF-8: {error}. Save it again.") from None
    rows = rows.rename(columns=normalize_column_name).rename(
        columns={normalize_column_name(name): name for name in LIST_COLUMNS}
    )
    if "race_id" not in rows:
        return {}
    if missing := [name for name in LIST_COLUMNS if name not in rows]:
        raise InputError(f"{path} has no {' or '.join(missing)} column. Add it, in the first row.")
    cells = rows[list(LIST_COLUMNS)].map(str.strip).itertuples(index=False)
    return {path.parent / file: (race_id, number) for file, race_id, number in cells if file}
