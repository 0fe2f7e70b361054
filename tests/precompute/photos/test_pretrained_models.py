"""The real detector and backbone, on seven real photographs and on pictures generated from them."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("transformers", reason="The photo tests need the photos extra: run `make test-photos`")

from PIL import Image, ImageDraw, ImageEnhance

from horace.cli.main import main
from horace.core.photos.attribution import compute_region_shap
from horace.core.photos.head import fit_head
from horace.core.photos.validation import validate_photos
from horace.core.snapshot import Cache, datasets
from horace.precompute import job
from horace.precompute.photos.vision import GRID_SIDE, PhotoEncoder, load_image

PICTURE_COUNT, DAY_COUNT = 120, 30
MARKED_CELLS = slice(2, 5)  # of the grid, in both directions: the horse's body, and 18% of the crop
GPS_TAG = 0x8825


@pytest.fixture(scope="module")
def encoder():
    return PhotoEncoder("facebook/detr-resnet-50", "facebook/dinov2-small")


@pytest.fixture(scope="module")
def detections(shared, encoder):
    images = [load_image(path) for path in sorted((shared / "data" / "photos").glob("*.jpg"))]
    return [(image, encoder.find_horse(image)) for image in images]


def encode_generated(encoder, detections, is_marked, draw_mark):
    """Vary each photograph's light and framing. Its horse's box is the detector's, found once."""
    rng, horses, regions = np.random.default_rng(0), [item for item in detections if item[1]], []
    for has_mark in is_marked:
        image, box = horses[rng.integers(len(horses))]
        image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.7, 1.3))
        box = tuple(np.array(box) + rng.uniform(-8, 8, 4))
        if has_mark:
            draw_mark(ImageDraw.Draw(image), box, image.size)
        regions.append(encoder.encode_crop(image, box).region_embeddings)
    return np.array(regions, float)


def mark_horse(draw, box, size):
    corner, extent = np.array(box[:2]), np.subtract(box[2:], box[:2])
    shares = (MARKED_CELLS.start / GRID_SIDE, MARKED_CELLS.stop / GRID_SIDE)
    draw.rectangle([tuple(corner + share * extent) for share in shares], fill="red")


def mark_background(draw, box, size):
    width, height = size
    for left, top, right, bottom in (
        (0, 0, box[0] - 2, height),
        (box[2] + 2, 0, width, height),
        (0, 0, width, box[1] - 2),
    ):
        if right > left and bottom > top:
            draw.rectangle((left, top, right, bottom), fill="red")


def validate_labels(regions, is_placed):
    rides = pd.DataFrame(
        {"horse": np.arange(PICTURE_COUNT).astype(str), "is_placed": is_placed, "runners": 9}
    )
    rides["date"] = [f"2024-05-{1 + index % DAY_COUNT:02}" for index in range(PICTURE_COUNT)]
    rides = rides.assign(forecast_probability=np.nan, market_probability=np.nan)
    return validate_photos(rides, regions.mean(axis=1))["comparisons"]["base_rate"]


def generate_labels(seed):
    return np.random.default_rng(seed).random(PICTURE_COUNT) < 0.35


def test_the_detector_finds_the_horse_in_at_least_six_of_seven(detections):
    assert len(detections) == 7
    assert sum(box is not None for _, box in detections) >= 6


def test_a_mark_on_the_horse_is_recovered_and_located_and_random_labels_are_not(encoder, detections):
    is_placed = generate_labels(1)
    regions = encode_generated(encoder, detections, is_placed, mark_horse)
    assert validate_labels(regions, is_placed)["is_better"]
    assert not validate_labels(regions, generate_labels(2))["is_better"]

    head, _ = fit_head(regions.mean(axis=1), is_placed, np.arange(PICTURE_COUNT))
    values = compute_region_shap(head, regions[is_placed], regions.mean(axis=0))
    weights = np.abs(values).sum(axis=0).reshape(GRID_SIDE, GRID_SIDE)
    assert weights[MARKED_CELLS, MARKED_CELLS].sum() / weights.sum() > 0.5


def test_a_mark_outside_the_crop_is_no_skill(encoder, detections):
    is_placed = generate_labels(1)
    regions = encode_generated(encoder, detections, is_placed, mark_background)
    assert not validate_labels(regions, is_placed)["is_better"]


def test_the_command_stores_each_picture_once_without_metadata_and_names_the_rest(
    detections, tmp_path, capsys
):
    rows = "".join(f"Oak,2024-05-03,1,{number},,1200\n" for number in range(1, 7))
    (tmp_path / "card.csv").write_text(f"track,date,race_number,program_number,finish,distance_m\n{rows}")
    cache, directory = Cache(tmp_path / "cache"), tmp_path / "pictures"
    job.run_precompute(cache, [tmp_path / "card.csv"])
    directory.mkdir()
    horse, exif = next(image for image, box in detections if box), Image.Exif()
    exif[GPS_TAG] = {1: "N", 2: (40.0, 42.0, 50.0)}
    horse.save(directory / "OAK-2024-05-03-1_1.jpg", exif=exif)
    horse.save(directory / "listed.png")
    (directory / "list.csv").write_text("File;Race ID;Program number\nlisted.png;OAK-2024-05-03-1;02\n")
    (directory / "OAK-2024-05-03-1_3.jpg").write_bytes(
        (directory / "OAK-2024-05-03-1_1.jpg").read_bytes()[:2000]
    )
    Image.new("1", (9000, 9000)).save(directory / "OAK-2024-05-03-1_4.png")
    Image.new("RGB", (400, 300), "green").save(directory / "OAK-2024-05-03-1_5.png")

    for expected_counts in ("2 new, 0 already", "0 new, 2 already"):
        with pytest.raises(SystemExit, match="1"):
            main(["photos", str(directory), "--cache", str(tmp_path / "cache")])
        output = capsys.readouterr().err
        for phrase in (expected_counts, "_3.jpg: it is damaged", "_4.png: it is over", "_5.png: no horse"):
            assert phrase in output
    assert cache.load_latest().number == 2
    thumbnails = datasets.PHOTOS.read_table(cache.load_latest())["thumbnail"]
    assert [dict(Image.open(BytesIO(data)).getexif()) for data in thumbnails] == [{}, {}]
