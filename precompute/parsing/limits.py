"""The most that HORACE reads. Each limit is far above real use, and docs/data-formats.md states it."""

from horace.core.errors import InputError

MB = 10**6
MAX_FILE_BYTES = 20_000 * MB  # thirty-four New York seasons
MAX_UNPACKED_BYTES = 20_000 * MB
MAX_COMPRESSION_RATIO = 500  # the joined New York file packs about 7 to 1
MAX_JSON_BYTES = 100 * MB  # held in memory, at ten times this; a day of Gmax is under 10 MB
MAX_WORKBOOK_BYTES = 300 * MB  # unpacked
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_DEPTH = 3
MAX_FILE_ROWS = 500_000_000  # for Parquet, whose size says little
MAX_DISTINCT_ROWS = 2_000_000  # rows of one file other than positions: eight years of North American starts
MAX_CELL_CHARACTERS = 200  # in a column that is read; the longest real names are under 100
MAX_RUNNERS = 70  # the largest field on record is 66
MAX_RACE_METRES = 12_000.0  # the Grand National is under 7,000
MIN_RACE_METRES = 50.0
MAX_RACE_FRAMES = 30_000  # twenty minutes, at 25 fixes a second
MAX_RACE_SECONDS = 1_800.0


def check_size(size: int, limit: int, message_prefix: str = "it is") -> None:
    if size > limit:
        raise InputError(
            f"{message_prefix} over the limit of {limit // MB:,} MB. Split it into smaller files."
        )
