"""From a translation to the launches that carry it out."""

import importlib.util
import math
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from . import _core
from ._translator import ArraySpec, NumberSpec, Translation, merging_text
from ._translator.footprints import Footprint
from ._translator.translation import Number, Total, View
from ._translator.writer import SITE_BITS

Spec = ArraySpec | NumberSpec


@cache
def _compilers() -> tuple[list[bytes], bytes]:
    """Those of the package's extras: a command for the CPU, and the folder of NVRTC."""

    def find(package: str, pattern: str) -> Path | None:
        spec = importlib.util.find_spec(package)
        folders = (spec.submodule_search_locations if spec else None) or []
        return next((path for folder in folders for path in Path(folder).glob(pattern)), None)

    zig, nvrtc = find("ziglang", "zig"), find("nvidia", "*/lib/libnvrtc.so.*")
    return [os.fsencode(zig), b"c++"] if zig else [], os.fsencode(nvrtc.parent) if nvrtc else b""


def _launch(
    function: str,
    text: str,
    label: str,
    grid: Sequence[tuple[int, int]],
    messages: list[tuple[str, str]],
    is_serial: bool = False,
) -> _core.Launch:
    encoded = [(os.fsencode(start), os.fsencode(end)) for start, end in messages]
    return _core.Launch(function, text, label, grid, encoded, SITE_BITS, *_compilers(), is_serial)


def _add_view(launch: _core.Launch, position: int, spec: ArraySpec, mode: str, footprint: Footprint) -> None:
    ranges = footprint.ranges
    if footprint.kind == "band":
        ranges = (*ranges, (0, spec.shape[spec.order[::-1][footprint.axis]]))
    dtype = spec.type.dtype
    launch.add_view(position, dtype.kind, dtype.itemsize, mode, footprint.kind, ranges, footprint.axis, footprint.scale)


class Merge:
    """Adds the totals of a reduction to its array."""

    def __init__(self, total: Total, spec: ArraySpec, label: str) -> None:
        axes = spec.order[::-1]
        grid = [
            (0, spec.shape[axis]) if total.cell is None else (total.cell[axis], total.cell[axis] + 1) for axis in axes
        ]
        first = sum(
            start * math.prod(spec.shape[below] for below in axes[:number]) for number, (start, _) in enumerate(grid)
        )
        self.position = total.position
        self.dtype = total.type.dtype
        self.size = math.prod(end - start for start, end in grid) * (2 if spec.type.kind == "c" else 1)
        self.launch = _launch(
            "merge", merging_text(spec.type, total.operation, len(axes)), f"{label}, merging", grid, []
        )
        _add_view(self.launch, 0, spec, "updates", Footprint("each", ((0, 0),) * len(axes)))
        self.launch.add_view(1, self.dtype.kind, self.dtype.itemsize, "reads", "box", [(0, self.size)], 0, 0)
        self.launch.add_constant(first)


class Plan:
    """All that launches have in common whose arguments are alike."""

    def __init__(self, translation: Translation, specs: tuple[Spec, ...], label: str) -> None:
        self.translation = translation
        grid = [(0, extent) for extent in translation.grid]
        self._launch = _launch(
            translation.name, translation.text, label, grid, translation.messages(), bool(translation.meeting)
        )
        self._merges: list[Merge] = []
        #: The positions of the arrays that it touches, and whether it changes them.
        self.arrays: dict[int, bool] = {}
        arrays = {position: spec for position, spec in enumerate(specs) if isinstance(spec, ArraySpec)}
        for parameter in translation.parameters:
            if isinstance(parameter, View):
                self.arrays[parameter.position] = parameter.mode != "reads"
                _add_view(
                    self._launch, parameter.position, arrays[parameter.position], parameter.mode, parameter.footprint
                )
            elif isinstance(parameter, Total):
                self.arrays[parameter.position] = True
                dtype = parameter.type.dtype
                self._launch.add_total(len(specs) + len(self._merges), dtype.kind, dtype.itemsize, parameter.operation)
                self._merges.append(Merge(parameter, arrays[parameter.position], label))
            elif isinstance(parameter, Number):
                self._launch.add_number(parameter.position, parameter.part)
            else:
                self._launch.add_constant(parameter)

    def run(self, queue: _core.Queue, arguments: list[object]) -> list[_core.Event]:
        """Each array among the arguments is a buffer."""
        if not self._merges:
            return [queue.run(self._launch, arguments)]
        totals = [queue.new_buffer(merge.dtype.kind, merge.dtype.itemsize, [merge.size]) for merge in self._merges]
        events = [queue.run(self._launch, arguments + totals)]
        return events + [
            queue.run(merge.launch, (arguments[merge.position], total))
            for merge, total in zip(self._merges, totals, strict=True)
        ]
