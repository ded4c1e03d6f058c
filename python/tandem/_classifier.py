"""`cv2.CascadeClassifier`, with its spellings."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import AnyPath, Image, Size, find_model, options_of, pixels_of
from ._runtimes import runtime_for

# OpenCV gives an empty tuple in place of an empty array.
Integers: TypeAlias = NDArray[np.int32] | tuple[()]
Weights: TypeAlias = NDArray[np.float64] | tuple[()]


def _integers(values: NDArray[np.int32]) -> Integers:
    return values.copy() if len(values) else ()


class CascadeClassifier:
    """Finds the boxes that `cv2.CascadeClassifier` finds, sorted by x and then y.

    `filename` may also be the name of a stock model, such as "frontalface_default". `devices` is a list such as
    "cpu:threads=4,gpu0"; by default it is TANDEM_DEVICES, or all. Any number of threads may search at once.
    """

    def __init__(self, filename: AnyPath | None = None, *, devices: str = "") -> None:
        self._devices = devices
        self._cascade: _core.Cascade | None = None
        self._why_empty = "no model was loaded"
        self._started: tuple[int, _core.Classifier] | None = None
        if filename is not None:
            self._load(filename)

    def load(self, filename: AnyPath) -> bool:
        """If the model cannot be used, this warns with the cause and leaves the classifier empty."""
        return self._load(filename)

    def empty(self) -> bool:
        return self._cascade is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._model().window

    def getFeatureType(self) -> int:
        """0 for Haar features, 1 for local binary patterns."""
        return int(self._model().is_lbp)

    def isOldFormatCascade(self) -> bool:
        """False, as in OpenCV 4, which converts that format as it loads."""
        return False

    def detectMultiScale(
        self,
        image: Image,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> Integers:
        """Rows of x, y, width and height. `image` is gray, BGR or BGRA."""
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize)[0]

    def detectMultiScale2(
        self,
        image: Image,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> tuple[Integers, Integers]:
        """The boxes, and how many windows agreed on each."""
        found, _ = self._classifier().detect(pixels_of(image), options_of(scaleFactor, minNeighbors, minSize, maxSize))
        return _integers(found[:, :4]), _integers(found[:, 4])

    def detectMultiScale3(
        self,
        image: Image,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        outputRejectLevels: bool = False,
    ) -> tuple[Integers, Integers, Weights]:
        """The boxes and, with `outputRejectLevels`, the stages that each has passed and its total in the last."""
        options = options_of(scaleFactor, minNeighbors, minSize, maxSize, bool(outputRejectLevels))
        found, weights = self._classifier().detect(pixels_of(image), options)
        levels = np.full(len(weights), self._model().stage_count, np.int32)
        return _integers(found[:, :4]), _integers(levels), weights if len(weights) else ()

    def detectMultiScaleBatch(
        self,
        images: Iterable[Image | AnyPath],
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> list[Integers]:
        """`detectMultiScale` for many arrays or picture files, some being decoded while others are searched.

        A file that cannot be read gives a warning and no boxes.
        """
        if isinstance(images, str):
            raise _core.error("images must be a list of arrays or paths, not one path")
        given = list(images)
        pictures = tuple(
            os.fsencode(Path(one).absolute()) if isinstance(one, str | os.PathLike) else pixels_of(one) for one in given
        )
        options = options_of(scaleFactor, minNeighbors, minSize, maxSize)
        boxes: list[Integers] = [()] * len(given)
        for number, failure, (found, _) in self._classifier().detect_all(pictures, options):
            if not failure:
                boxes[number] = _integers(found[:, :4])
            elif isinstance(pictures[number], bytes):
                warnings.warn(f"{given[number]}: {failure}", RuntimeWarning, stacklevel=2)
            else:
                raise _core.error(f"image {number}: {failure}")
        return boxes

    def _load(self, filename: AnyPath) -> bool:
        self._cascade = self._started = None
        try:
            self._cascade = _core.Cascade.load(find_model(filename))
        except _core.error as failure:
            self._why_empty = str(failure)
            warnings.warn(self._why_empty, RuntimeWarning, stacklevel=3)
        return not self.empty()

    def _model(self) -> _core.Cascade:
        if self._cascade is None:
            raise _core.error(f"the classifier is empty: {self._why_empty}")
        return self._cascade

    def _classifier(self) -> _core.Classifier:
        """A child of `fork` needs one of its own."""
        started = self._started
        if started is None or started[0] != os.getpid():
            started = self._started = os.getpid(), _core.Classifier(runtime_for(self._devices).core, self._model())
        return started[1]
