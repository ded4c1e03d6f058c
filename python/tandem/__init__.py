"""OpenCV's cascade detector, box for box, on all CPU cores and GPUs."""

from importlib.metadata import version

from . import data
from ._classifier import CascadeClassifier
from ._core import error
from ._runtimes import Device, devices

__version__ = version("tandem-runtime")

# The flags have no effect, as in OpenCV 4.
CASCADE_DO_CANNY_PRUNING = 1
CASCADE_SCALE_IMAGE = 2
CASCADE_FIND_BIGGEST_OBJECT = 4
CASCADE_DO_ROUGH_SEARCH = 8

__all__ = [
    "CASCADE_DO_CANNY_PRUNING",
    "CASCADE_DO_ROUGH_SEARCH",
    "CASCADE_FIND_BIGGEST_OBJECT",
    "CASCADE_SCALE_IMAGE",
    "CascadeClassifier",
    "Device",
    "data",
    "devices",
    "error",
]
