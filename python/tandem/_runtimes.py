"""The runtimes of this process: one for each list of devices, started at its first use."""

import os
from dataclasses import dataclass
from functools import cache

from . import _core


@dataclass(frozen=True)
class Device:
    """A CPU, a GPU or an emulated device."""

    name: str
    kind: str
    model: str
    architecture: str
    compute_units: int
    memory_bytes: int


def runtime_for(device_list: str) -> _core.Runtime:
    return _runtime_of_process(os.getpid(), device_list)


@cache
def _runtime_of_process(_process: int, device_list: str) -> _core.Runtime:
    """A child of `fork` cannot use its parent's."""
    return _core.Runtime(device_list)


def devices(devices: str = "") -> list[Device]:
    """The devices that a classifier with this list uses, once they have all started."""
    return [
        Device(one.name, one.kind, one.model, one.architecture, one.compute_units, one.memory_bytes)
        for one in runtime_for(devices).devices()
    ]
