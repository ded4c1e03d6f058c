"""The runtimes of this process."""

import os
import re
from collections.abc import Mapping, Sequence
from contextvars import ContextVar, Token
from dataclasses import dataclass
from functools import cache
from typing import Literal

from . import _core
from ._arguments import AnyPath

Objective = Literal["least_time", "least_energy", "least_energy_delay"]
_OBJECTIVES = ("least_time", "least_energy", "least_energy_delay")

# A kernel's failure reaches us as text, also where it is the cause of another.
_KERNEL_ERRORS = {
    kind.__name__: kind for kind in (IndexError, ZeroDivisionError, ValueError, OverflowError, AssertionError)
}
_KERNEL_ERROR = re.compile(rf"\b({'|'.join(_KERNEL_ERRORS)}): (.*)", re.DOTALL)


@dataclass(frozen=True)
class Device:
    """A CPU, a GPU or an emulated device."""

    name: str
    kind: str
    model: str
    architecture: str
    compute_units: int
    memory_bytes: int


@dataclass(frozen=True)
class DeviceStats:
    """What one device has done for one kernel. The time is without copies."""

    items: int
    share: float
    seconds: float
    bytes_to_device: int
    bytes_to_host: int


@dataclass(frozen=True)
class KernelStats:
    """What has been done for one kernel: by the devices' names, and how many launches each reason had."""

    name: str
    launches: int
    devices: dict[str, DeviceStats]
    reasons: dict[str, int]


class Runtime:
    """A set of devices. Within `with Runtime(...):` arrays are made there and kernels run there; then it is closed.

    `devices` is a list such as "cpu:threads=4,gpu0"; by default it is TANDEM_DEVICES, or all. `trace` is written at the
    end, for Perfetto. `watts` is a budget for the `objective`. `shares` fixes the split, by a weight for each device.
    `checked` holds kernels to the accesses that were inferred.
    """

    def __init__(
        self,
        devices: str = "",
        *,
        trace: AnyPath = "",
        objective: Objective = "least_time",
        watts: float | None = None,
        shares: Sequence[float] | None = None,
        checked: bool = False,
    ) -> None:
        if objective not in _OBJECTIVES:
            raise ValueError(f"the objective must be one of {', '.join(_OBJECTIVES)}")
        if isinstance(shares, Mapping):
            raise TypeError("shares is a list of weights, in the order of the devices' numbers")
        self.core = _core.Runtime(
            devices, os.fsencode(trace), _OBJECTIVES.index(objective), watts, checked, list(shares or ())
        )
        self.queue = _core.Queue(self.core)
        self._process = os.getpid()
        self._entries: list[Token[Runtime | None]] = []

    def __enter__(self) -> "Runtime":
        self._entries.append(_entered.set(self))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _entered.reset(self._entries.pop())
        try:
            if kind is None:
                self.wait()
        finally:
            self.close()

    def wait(self, event: _core.Event | None = None) -> None:
        """For all launches so far. Raises the first failure among them that has not been raised yet."""
        try:
            self.queue.wait(event)
        except _core.error as error:
            found = _KERNEL_ERROR.search(str(error))
            if found is None:
                raise
            raise _KERNEL_ERRORS[found[1]](found[2]) from None

    def close(self) -> None:
        """Waits for its work, and writes the trace. Its arrays are of no use afterwards."""
        if self._process == os.getpid():
            self.core.close()

    def devices(self) -> list[Device]:
        """Once they have all started."""
        return [
            Device(one.name, one.kind, one.model, one.architecture, one.compute_units, one.memory_bytes)
            for one in self.core.devices()
        ]

    def stats(self) -> list[KernelStats]:
        """For the launches that have ended."""
        kernels = self.core.stats()
        names = {device.number: device.name for device in self.core.started_devices()}
        return [
            KernelStats(
                kernel.name.removesuffix("_kernel"),
                kernel.dispatches,
                {
                    names.get(one.device, "cpu"): DeviceStats(
                        one.items, one.share, one.seconds, one.bytes_to_device, one.bytes_to_host
                    )
                    for one in kernel.devices
                },
                kernel.reasons,
            )
            for kernel in kernels
        ]


_entered: ContextVar[Runtime | None] = ContextVar("runtime", default=None)


@cache
def runtime_for(device_list: str) -> Runtime:
    """One for each list of devices, started at its first use."""
    return Runtime(device_list)


# A child cannot use its parent's.
os.register_at_fork(after_in_child=runtime_for.cache_clear)


def current_runtime() -> Runtime:
    """That of the innermost `with Runtime(...)`, or else the default one."""
    return _entered.get() or runtime_for("")


def wait() -> None:
    """For all launches on the current runtime. Raises the first failure among them that has not been raised yet."""
    current_runtime().wait()


def stats() -> list[KernelStats]:
    """What each kernel has done on which device of the current runtime, and why."""
    return current_runtime().stats()


def devices(devices: str = "") -> list[Device]:
    """The devices that this list gives, once they have all started."""
    return runtime_for(devices).devices()
