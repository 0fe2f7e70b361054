"""Every dataset in a snapshot. No other module spells a stored name. docs/snapshot.md describes the columns.

    datasets.RIDES.read_table(snapshot, circuit, columns=["horse"])  # every year
    datasets.FRAMES.read_table(snapshot, circuit, date, race_id=race_id)
    datasets.RIDES.replace_months(builder, circuit, rows=rides, since="2024-07")
    datasets.RACES.list_values(snapshot)  # the circuits
    datasets.FORM_FIT.read_json(snapshot, circuit, default={})

Paths are part of the stored format: changing one needs a migration in migrations.py.
"""

from dataclasses import replace

import pyarrow as pa

from horace.core.domain.keys import FRAME_KEY, RIDE_KEY
from horace.core.snapshot.chunked_tables import DAILY, TEN_DAILY, ChunkedTableDataset
from horace.core.snapshot.dataset_types import BinaryDataset, Dataset, DatasetGroup, JsonDataset, TableDataset
from horace.core.snapshot.snapshot import BlobName, SnapshotBuilder

_RACE = ("race_id",)
_RIDE = tuple(RIDE_KEY)
_FRAME = tuple(FRAME_KEY)
_ERROR_SUMS = ("n", "x", "y", "xx", "yy", "xy", "loss", "moved", "seconds")
_NULL_FLOAT = pa.scalar(None, pa.float32())
_ZERO_SHAP = pa.scalar(0, pa.int16())  # exact for a feature that the model was trained without

# Ingestion: what was read, and the inputs that replaying the log gives.
ALL_LOG = DatasetGroup("log")
LOG_INDEX = TableDataset(
    "log/index/{month}", ("load", "sequence"), ("table", "subject", "hash"), is_served=False
)
LOG_ROWS = TableDataset("log/rows/{table}/{month}", columns=("hash",), is_served=False)
LOG_POSITIONS = TableDataset(
    "log/positions/{date}/{chunk}", _FRAME, ("latitude", "longitude"), is_served=False
)

ALL_RECEIPTS = DatasetGroup("receipts")
RECORD_RECEIPTS = TableDataset(
    "receipts/records/{month}", columns=("table", "subject", "hash", "applied"), is_served=False
)
FILE_RECEIPTS = JsonDataset("receipts/files", is_served=False)
FORMAT_1_RECEIPTS = JsonDataset("receipts/format-1", is_served=False)
MAPPINGS = JsonDataset("receipts/mappings", is_served=False)
FILE_REPORTS = JsonDataset("reports/files")

ALL_INPUTS = DatasetGroup("input")
INPUT_POSITIONS = TableDataset("input/positions/{date}", _FRAME, ("latitude", "longitude"), is_served=False)
INPUT_TABLES = TableDataset("input/{table}/{year}", is_served=False)  # `year` is "all" if unpartitioned
WAITING_RACES = JsonDataset("input/waiting")

ALL_PICTURES = DatasetGroup("pictures")
PHOTOS = TableDataset(
    "pictures/{date}", _RIDE, ("digest", "backbone", "thumbnail", "regions"), is_served=False
)

# The pipeline's state.
DERIVED_INPUTS = JsonDataset("derived inputs", is_served=False)
NAME_USES = TableDataset(
    "names/{kind}/{year}", columns=("circuit", "given_name", "use_count", "name"), is_served=False
)
LEADER_TIMES = TableDataset("leader times/{circuit}/{year}", ("race_id", "metres_to_go"), is_served=False)
CIRCUIT_INDEX = JsonDataset("index/{circuit}", is_served=False)
UTM_ZONES = JsonDataset("zones/{circuit}", is_served=False)
REFERENCE_COURSES = TableDataset(
    "reference courses/{circuit}", columns=("race_id", "track", "course", "distance_m"), is_served=False
)

ALL_MODELS = DatasetGroup("models")
MODEL_METADATA = JsonDataset("models/{circuit}/{tier}/about")
FOLD_MODELS = BinaryDataset("models/{circuit}/{tier}/{part}/{fold}", is_served=False)

# Scoring's output, by day.
COURSES = TableDataset(
    "courses/{circuit}/{date}", columns=("race_id", "x", "y", "metres_to_go", "bend", "hand")
)
FRAMES = TableDataset(
    "frames/{circuit}/{date}", _FRAME, ("seconds", "scored", "metres_to_go", "efp"), {"*": _NULL_FLOAT}
)
EXPLAINED_FRAMES = TableDataset(
    "explained/{circuit}/{date}",
    _FRAME,
    ("stage", "base", "prediction"),
    {"shap_*": _ZERO_SHAP, "*": _NULL_FLOAT},
)
TRIP_EVENTS = TableDataset("moments/{circuit}/{date}", columns=(*_RIDE, "kind", "seconds", "lost_m"))
DAILY_SCORING_DATASETS = (COURSES, EXPLAINED_FRAMES, FRAMES, TRIP_EVENTS)

# Scoring's output, by year.
ACCURACY_SUMS = ChunkedTableDataset(
    "accuracy/{circuit}/{year}",
    ("date", "tier", "model", "stage", "by", "bin"),
    _ERROR_SUMS,
    label_length=TEN_DAILY,
    is_served=False,
)
EFP_CURVES = ChunkedTableDataset(
    "curves/{circuit}/{year}", _RIDE, ("decay_steps", "efp", "efp_energy"), label_length=DAILY
)
RACE_REVIEWS = ChunkedTableDataset("reviews/{circuit}/{year}", _RACE, ("tier", "scored"), is_served=False)
SPLITS = ChunkedTableDataset(
    "splits/{circuit}/{year}", (*_RIDE, "call"), ("metres_to_go", "seconds", "position")
)
STAGE_SHAP = ChunkedTableDataset(
    "stages/{circuit}/{year}/{tier}/{estimate}",
    (*_RIDE, "stage"),
    ("frames",),
    {"mean_*": _ZERO_SHAP},
    label_length=DAILY,
    is_served=False,
)
TRIPS = ChunkedTableDataset(
    "trips/{circuit}/{year}", _RIDE, ("wire_frame", "faults"), label_length=TEN_DAILY, is_served=False
)
YEARLY_SCORING_DATASETS = (ACCURACY_SUMS, EFP_CURVES, RACE_REVIEWS, SPLITS, STAGE_SHAP, TRIPS)

RACES = ChunkedTableDataset(
    "races/{circuit}/{year}", _RACE, ("circuit", "date", "runners", "tier", "model", "result_source")
)
RIDES = ChunkedTableDataset(
    "rides/{circuit}/{year}",
    _RIDE,
    ("date", "horse", "jockey", "finish", "target", "aefp"),
    dict.fromkeys(("slowdown_score", "vet_finding"), _NULL_FLOAT),
)

# Aggregates over a circuit's whole history.
CHECKPOINT = JsonDataset("checkpoint/{circuit}", is_served=False)
ALL_ACCURACY_TOTALS = DatasetGroup("accuracy totals")
ACCURACY_BY_BIN = TableDataset(
    "accuracy totals/{circuit}/{tier}/by_bin", ("by", "model", "stage", "bin"), _ERROR_SUMS
)
ACCURACY_BY_DAY = TableDataset(
    "accuracy totals/{circuit}/{tier}/by_day", ("model", "stage", "date"), _ERROR_SUMS
)
SHAP_IMPORTANCE = TableDataset(
    "importance/{circuit}/{tier}/{estimate}",
    ("track", "surface", "distance_m", "jockey", "stage"),
    ("rides", "frames"),
)
RECENT_SHAP_IMPORTANCE = replace(SHAP_IMPORTANCE, path="recent importance/{circuit}/{tier}/{estimate}")
SHAP_SAMPLES = TableDataset("swarm/{circuit}/{tier}/{estimate}", (*_RIDE, "stage"), ("jockey", "horse"))

ALL_FORM = DatasetGroup("form")
FORM_RACES = ChunkedTableDataset(
    "form/{circuit}/races/{year}", _RACE, ("standard_seconds", "course_pct", "day_pct")
)
FORM_RIDES = ChunkedTableDataset("form/{circuit}/rides/{year}", _RIDE, ("figure", "usual_early_position"))
FORM_PARS = ChunkedTableDataset(
    "form/{circuit}/pars/{year}", ("race_id", "metres_to_go"), ("seconds", "par_seconds")
)
FORM_RECORDS = TableDataset("form/{circuit}/records", columns=(*_RIDE, "distance_m", "finish_seconds"))
FORM_EARLIER_RECORDS = TableDataset("form/{circuit}/earlier records", is_served=False)
FORM_DISTANCES = TableDataset("form/{circuit}/distances", ("first_m", "second_m"), ("r", "horses"))
FORM_FIT = JsonDataset("form/{circuit}/fit")

ALL_RATINGS = DatasetGroup("ratings")
RATING_JOCKEYS = TableDataset("ratings/{circuit}/jockeys", ("jockey",), ("rides", "wins", "rating"))
RATING_COVARIANCE = TableDataset("ratings/{circuit}/covariance", ("jockey",), ("row",))
RATING_VALIDATION = TableDataset("ratings/{circuit}/evidence", ("score",))
RATING_RIDES = ChunkedTableDataset("ratings/{circuit}/rides/{year}", _RIDE, ("jockey", "residual"))
RATING_DECAYS = ChunkedTableDataset("ratings/{circuit}/decays/{year}", _RIDE)
RATING_CURVES = TableDataset("ratings/{circuit}/curves/{year}", ("jockey",))
RATING_SHAP = TableDataset("ratings/{circuit}/shap/{year}", ("jockey", "stage"))
RATING_RIDE_SHAP = ChunkedTableDataset(
    "ratings/{circuit}/ride shap/{year}",
    (*_RIDE, "stage"),
    column_defaults={"mean_*": _ZERO_SHAP},
    label_length=TEN_DAILY,
)
RATING_FIT = JsonDataset("ratings/{circuit}/fit")
RATING_STATE = TableDataset("ratings/{circuit}/state/{part}", is_served=False)
RATING_FIT_DATASETS = (
    RATING_JOCKEYS,
    RATING_COVARIANCE,
    RATING_VALIDATION,
    RATING_RIDES,
    RATING_FIT,
    RATING_STATE,
)

ALL_FORECASTS = DatasetGroup("forecasts")
FORECAST_RUNNERS = ChunkedTableDataset(
    "forecasts/{circuit}/runners/{year}", _RIDE, ("win_probability", "trained_to")
)
FORECAST_RACES = ChunkedTableDataset("forecasts/{circuit}/races/{year}", _RACE, ("date",))
FORECAST_MODEL_METADATA = JsonDataset("forecasts/{circuit}/models")
FORECAST_STRENGTH_MODELS = BinaryDataset("forecasts/{circuit}/strength/{trained_to}", is_served=False)
FORECAST_PROFIT_MODELS = BinaryDataset("forecasts/{circuit}/profit/{trained_to}", is_served=False)
FORECAST_BASIS = JsonDataset("forecasts/{circuit}/basis", is_served=False)
FORECAST_CARDS = ChunkedTableDataset(
    "forecasts/{circuit}/cards/{year}", _RIDE, ("input_hash",), is_served=False
)
FORECAST_DAYS = TableDataset("forecasts/{circuit}/days", ("date",), ("input_hash",), is_served=False)
FORECAST_HISTORY = TableDataset("forecasts/{circuit}/history/{chunk}", columns=("day",), is_served=False)

PHOTO_SCORES = TableDataset(
    "photo scores/{circuit}", _RIDE, ("place_probability", "forecast_adjustment", "region_shap")
)
PHOTO_VALIDATION = JsonDataset("photo validation/{circuit}")

DATASETS = tuple(value for value in tuple(globals().values()) if isinstance(value, Dataset))


def find_dataset(name: BlobName) -> Dataset | None:
    """The first declared dataset that has the blob name `name`."""
    return next((dataset for dataset in DATASETS if dataset.parse_name(name) is not None), None)


def remove_circuit(builder: SnapshotBuilder, circuit: str) -> None:
    """Remove everything that was derived for `circuit`. Its inputs stay."""
    for dataset in DATASETS:
        if dataset.partition_fields[:1] == ("circuit",):
            dataset.remove_partitions(builder, circuit)
