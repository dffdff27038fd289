"""Running the network. This is the only module that imports PyTorch."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import Sam2Model
from transformers.utils import logging

from pcnn_desktop.core.arrays import Array, Bytes
from pcnn_desktop.core.errors import InputError

SIDE = 1024
"""Every picture is stretched to a square of this side."""
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""Of the red, green and blue that the network was trained on."""
PICTURES_KEPT = 6
"""An embedding takes seconds to compute, and 16 MB to keep."""


class Sam:
    """The network, on a GPU if PyTorch has one, with the embeddings of the last few pictures."""

    def __init__(self, folder: Path) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        self._model = _read(folder).to(self.device).eval().requires_grad_(False)
        self._model.vision_encoder.to(memory_format=torch.channels_last)
        self._embeddings: OrderedDict[bytes, list[torch.Tensor]] = OrderedDict()
        self._first_click: tuple[object, tuple[Array, Array]] | None = None

    def candidates(self, rgb: Bytes, place: Array) -> tuple[Array, Array]:
        """Three masks for one click, which may mean a part or a whole, and the IoU expected of each.

        A mask is logits over the whole picture, (256, 256). `place` is the click's row and column, as shares
        of the picture's height and width.
        """
        key = _digest(rgb), place.tobytes()
        if self._first_click is None or self._first_click[0] != key:
            self._first_click = key, self._decode(rgb, place[None], [True], None)
        return self._first_click[1]

    def refined(self, rgb: Bytes, mask: Array, places: Array, inside: Sequence[bool]) -> Array:
        """A mask, corrected by clicks that are inside the object or outside it."""
        return self._decode(rgb, places, inside, mask)[0][0]

    def embed(self, rgb: Bytes) -> list[torch.Tensor]:
        """What the network makes of a picture, (height, width, 3), before any click."""
        key = _digest(rgb)
        if key not in self._embeddings:
            pixels = torch.tensor(rgb).permute(2, 0, 1)[None] / 255
            pixels = torch.nn.functional.interpolate(pixels, (SIDE, SIDE), mode="bilinear", antialias=True)
            pixels = (pixels - torch.tensor(MEAN)[:, None, None]) / torch.tensor(DEVIATION)[:, None, None]
            levels = self._model.get_image_embeddings(pixels.to(self.device))
            self._embeddings[key] = [level.contiguous() for level in levels]
            if len(self._embeddings) > PICTURES_KEPT:
                self._embeddings.popitem(last=False)
        self._embeddings.move_to_end(key)
        return self._embeddings[key]

    def _decode(
        self, rgb: Bytes, places: Array, inside: Sequence[bool], earlier: Array | None
    ) -> tuple[Array, Array]:
        points = torch.tensor(places[:, ::-1] * SIDE - 0.5, dtype=torch.float32, device=self.device)
        output = self._model(
            image_embeddings=self.embed(rgb),
            input_points=points[None, None],
            input_labels=torch.tensor([[inside]], dtype=torch.int32, device=self.device),
            input_masks=None if earlier is None else torch.tensor(earlier, device=self.device)[None, None],
            multimask_output=earlier is None,
        )
        return output.pred_masks[0, 0].cpu().numpy(), output.iou_scores[0, 0].cpu().numpy()


@lru_cache(maxsize=1)
def load(folder: Path) -> Sam:
    """The network whose files are in a folder."""
    return Sam(folder)


def _digest(rgb: Bytes) -> bytes:
    return sha256(np.ascontiguousarray(rgb).data).digest() + str(rgb.shape).encode()


def _read(folder: Path) -> Sam2Model:
    # The published files are of the model for video, which holds the one for pictures. That draws a warning.
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    refusal = f"{folder} does not hold a whole SAM 2.1 network: download its files again."
    try:
        model, report = Sam2Model.from_pretrained(
            folder, use_safetensors=True, local_files_only=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(refusal) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    if report["missing_keys"]:
        raise InputError(refusal)
    return model
