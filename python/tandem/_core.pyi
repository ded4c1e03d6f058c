from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

# Rows of x, y, width, height and neighbours, and the weights.
_Found: TypeAlias = tuple[NDArray[np.int32], NDArray[np.float64]]

class error(RuntimeError): ...

class DeviceInfo:
    name: str
    kind: str
    model: str
    architecture: str
    compute_units: int
    memory_bytes: int

class Runtime:
    def __init__(self, devices: str, /) -> None: ...
    def devices(self) -> list[DeviceInfo]: ...

class Options:
    def __init__(
        self,
        scale_factor: float,
        min_neighbors: int,
        min_size: tuple[int, int],
        max_size: tuple[int, int],
        with_weights: bool,
        /,
    ) -> None: ...

class Cascade:
    stage_count: int
    is_lbp: bool
    window: tuple[int, int]
    @staticmethod
    def load(path: bytes, /) -> Cascade: ...

class Classifier:
    def __init__(self, runtime: Runtime, cascade: Cascade, /) -> None: ...
    def detect(self, pixels: NDArray[np.uint8], options: Options, /) -> _Found: ...
    def detect_all(
        self, pictures: tuple[NDArray[np.uint8] | bytes, ...], options: Options, /
    ) -> list[tuple[int, str, _Found]]: ...
