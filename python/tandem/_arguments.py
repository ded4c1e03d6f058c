"""Turns the arguments that OpenCV accepts into those of `_core`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, data

AnyPath: TypeAlias = str | os.PathLike[str]
#: None is what `cv2.imread` gives for a bad file, and holds no object.
Image: TypeAlias = NDArray[Any] | None
Size: TypeAlias = Sequence[int] | None


def pixels_of(image: Image) -> NDArray[np.uint8]:
    """Rows, columns and channels. It copies only if the pixels of a row do not lie side by side, or rows overlap."""
    pixels: NDArray[Any] = np.zeros((0, 0), np.uint8) if image is None else np.asarray(image)
    if pixels.dtype != np.uint8:
        raise _core.error(f"an image must be an array of uint8, not of {pixels.dtype}")
    if pixels.ndim not in (2, 3):
        raise _core.error(f"an image must have 2 or 3 dimensions, not {pixels.ndim}")
    pixels = np.atleast_3d(pixels)
    if pixels.size > 0 and (not pixels[0].flags.c_contiguous or abs(pixels.strides[0]) < pixels[0].size):
        return np.ascontiguousarray(pixels)
    return pixels


def options_of(
    scale_factor: float, min_neighbors: int, min_size: Size, max_size: Size, with_weights: bool = False
) -> _core.Options:
    return _core.Options(scale_factor, max(min_neighbors, 0), _pair(min_size), _pair(max_size), with_weights)


def _pair(size: Size) -> tuple[int, int]:
    if size is None or len(size) == 0:
        return 0, 0
    if len(size) != 2:
        raise _core.error(f"a size must be a width and a height, not {size!r}")
    return size[0], size[1]


def find_model(name_or_file: AnyPath) -> bytes:
    """A bare name that is no file here means one of the package's models, if it has that."""
    name = os.fspath(name_or_file)
    if os.sep not in name and not Path(name).is_file():
        for file in (f"haarcascade_{name}.xml", f"{name}.xml", name, f"lbpcascade_{name}.xml"):
            if Path(data.haarcascades, file).is_file():
                return os.fsencode(data.haarcascades + file)
    return os.fsencode(name)
