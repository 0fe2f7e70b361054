"""Crop a picture to its horse with a pretrained detector, and embed the crop with a pretrained backbone."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoImageProcessor, AutoModel, AutoModelForObjectDetection
from transformers.utils import logging

from horace.core.errors import HoraceError, InputError

MAX_PIXELS = 64_000_000  # above a 61-megapixel camera's
DECODED_SIDE_PIXELS = 1024  # enough for a sharp crop of a horse that fills a quarter of the frame
DETECTOR_SIZE = {"shortest_edge": 400, "longest_edge": 667}  # half of DETR's usual size: the horse is large
MIN_DETECTION_SCORE = 0.7
BACKBONE_SIDE_PIXELS = 196
GRID_SIDE = 7  # regions along each side of the crop, for the SHAP overlay
THUMBNAIL_SIDE_PIXELS = 320

type Box = tuple[float, float, float, float]  # left, top, right and bottom, in pixels


@dataclass(frozen=True)
class EncodedPhoto:
    thumbnail: bytes  # JPEG of the crop, without metadata
    region_embeddings: np.ndarray  # (GRID_SIDE ** 2, dimensions), row by row


def load_image(path: Path) -> Image.Image:
    """The upright RGB pixels alone, without EXIF or other metadata. Raises InputError if it is unusable."""
    try:
        with (
            warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning),
            Image.open(path) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((DECODED_SIDE_PIXELS, DECODED_SIDE_PIXELS))
            return Image.fromarray(np.asarray(ImageOps.exif_transpose(image).convert("RGB")))
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise InputError(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels. Resize it") from None
    except OSError, ValueError, SyntaxError:
        raise InputError("it is damaged, or in an unsupported format. Save it as JPEG or PNG") from None


class PhotoEncoder:
    """Each name is a model on Hugging Face or a directory. A model is loaded when it is first needed."""

    def __init__(self, detector_name: str, backbone_name: str) -> None:
        self.detector_name, self.backbone_name = detector_name, backbone_name
        logging.disable_progress_bar()
        logging.set_verbosity_error()

    @cached_property
    def _detector(self) -> tuple[Any, Any]:
        return _load_model(AutoModelForObjectDetection, self.detector_name)

    @cached_property
    def _backbone(self) -> tuple[Any, Any]:
        return _load_model(AutoModel, self.backbone_name)

    @torch.inference_mode()
    def find_horse(self, image: Image.Image) -> Box | None:
        """The largest horse's box, since others may stand in the background."""
        processor, model = self._detector
        outputs = model(**processor(images=image, size=DETECTOR_SIZE, return_tensors="pt"))
        (detections,) = processor.post_process_object_detection(
            outputs, threshold=MIN_DETECTION_SCORE, target_sizes=[(image.height, image.width)]
        )
        boxes = [
            (max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height))
            for label, (left, top, right, bottom) in zip(
                detections["labels"].tolist(), detections["boxes"].tolist(), strict=True
            )
            if model.config.id2label[label] == "horse"
        ]
        return max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]), default=None)

    @torch.inference_mode()
    def encode_crop(self, image: Image.Image, box: Box) -> EncodedPhoto:
        crop = image.crop(box)
        processor, model = self._backbone
        square = crop.resize((BACKBONE_SIDE_PIXELS, BACKBONE_SIDE_PIXELS))
        tokens = model(
            **processor(images=square, do_resize=False, do_center_crop=False, return_tensors="pt")
        ).last_hidden_state
        side = BACKBONE_SIDE_PIXELS // model.config.patch_size
        patches = tokens[0, -(side**2) :].T.reshape(-1, side, side)  # the class token comes first
        regions = torch.nn.functional.adaptive_avg_pool2d(patches, GRID_SIDE).flatten(1).T
        crop.thumbnail((THUMBNAIL_SIDE_PIXELS, THUMBNAIL_SIDE_PIXELS))
        crop.save(thumbnail := BytesIO(), "JPEG", quality=80)
        return EncodedPhoto(thumbnail.getvalue(), regions.numpy().astype("<f2"))


class ModelLoadError(HoraceError):
    """A pretrained model that cannot be loaded, which stops the command and not just one picture."""


def _load_model(model_class: Any, name: str) -> tuple[Any, Any]:
    try:
        # Safetensors hold only weights, whereas a pickled checkpoint can run code.
        return AutoImageProcessor.from_pretrained(name), model_class.from_pretrained(
            name, use_safetensors=True
        )
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ModelLoadError(
            f"The model {name} can't be loaded: {cause} Check its name and the network, or give a directory."
        ) from error
