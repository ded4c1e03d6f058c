"""`@tandem.kernel`."""

import functools
import inspect
import itertools
import warnings
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from types import FunctionType
from typing import Any, overload

import numpy as np

from ._arrays import Array, ShapeLike, shape_of
from ._borrowing import Foreign
from ._plans import Plan, Spec
from ._runtimes import Runtime, current_runtime
from ._translator import ArraySpec, KernelError, NumberSpec, Scope, Settings, translate
from ._translator.numbers import Type, type_of
from ._translator.translation import Total, View

_SERIAL = (
    "another item may read the element that is set here, so the items run one after the other; "
    "if their order cannot matter, say @tandem.kernel(independent=True)"
)
_MOST_PLANS = 1024
_MOST_VALUES = 8
"""An integer argument that has had so many is known by its size alone, so that a counter is not analysed each time."""


class Kernel:
    """A function that is run for every index of a grid, on all devices at once: `kernel[shape](arguments)`."""

    def __init__(self, function: Callable[..., None], settings: Settings) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError("a kernel is made from a function")
        functools.update_wrapper(self, function)
        self.function = function
        self._settings = settings
        self._signature = inspect.signature(function, follow_wrapped=False)
        if any(
            one.kind not in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)
            for one in self._signature.parameters.values()
        ):
            raise KernelError(f"the parameters of {function.__name__} must all be positional")
        self._scope = Scope()
        self._scope.source_of(function)  # Its file may be edited later.
        self._warned: dict[Any, int] = {}
        self._plans: dict[Hashable, Plan] = {}
        self._values: dict[Hashable, set[int]] = {}
        #: By what is quick to tell of arguments that all stay on the devices.
        self._shortcuts: dict[Hashable, Plan] = {}

    def __getitem__(self, grid: ShapeLike) -> Callable[..., None]:
        """With NumPy's or another library's arrays, the results are there when the call returns."""
        return functools.partial(self._launch, grid if type(grid) is int else shape_of(grid))

    def __call__(self, *_: object, **__: object) -> None:
        raise TypeError(f"a kernel needs its grid, as in {self.function.__name__}[shape](...)")

    def __reduce__(self) -> str:
        """By its name, as a function is."""
        return self.function.__qualname__

    def explain(self, grid: ShapeLike, *arguments: Any, **keywords: Any) -> str:
        """What such a launch would touch, what it would check as it runs, and the C++ that it would be."""
        self._forget_if_stale()
        shape = shape_of(grid)
        names = list(self._signature.parameters)[len(shape) :]
        translation = self._plan(shape, _described(self._bound(shape, arguments, keywords))).translation
        lines = [f"{self.function.__name__}{list(shape)}"]
        for one in translation.parameters:
            if isinstance(one, View):
                lines.append(f"  {one.mode} {names[one.position]}: {one.footprint}")
            elif isinstance(one, Total):
                lines.append(f"  reduces into {names[one.position]}{list(one.cell or ()) or ''} by {one.operation}")
        lines += [f"  checks {check.place} for {check.message.partition(':')[0]}" for check in translation.checks]
        if meeting := translation.meeting:
            lines.append(f"  {meeting.source.place_of(meeting.node)}: {_SERIAL}")
        return "\n".join([*dict.fromkeys(lines), "", translation.body])

    def _launch(self, grid: int | tuple[int, ...], /, *arguments: Any, **keywords: Any) -> None:
        self._forget_if_stale()
        runtime = None
        key: list[object] = [grid]
        given: list[object] = []
        for argument in arguments:
            kind = type(argument)
            if kind is Array and runtime in (None, argument.runtime) and argument.buffer not in given:
                runtime = argument.runtime
                key.append(argument.key)
                given.append(argument.buffer)
            elif kind is float or kind is int or isinstance(argument, np.inexact):
                key.append(argument if kind is int else kind)
                given.append(argument)
            else:
                runtime = None
                break
        if runtime and not keywords and (plan := self._shortcuts.get(tuple(key))):
            plan.run(runtime.queue, given)
            return
        shape = shape_of(grid)
        plan = self._launch_any(shape, arguments, keywords)
        if runtime and plan and len(shape) + len(arguments) == len(self._signature.parameters):
            _remember(self._shortcuts, tuple(key), plan)

    def _forget_if_stale(self) -> None:
        if not self._scope.is_current():
            self._scope, self._plans, self._shortcuts = self._scope.renewed(), {}, {}

    def _launch_any(self, grid: tuple[int, ...], given: tuple[Any, ...], keywords: dict[str, Any]) -> Plan | None:
        arguments = _described(self._bound(grid, given, keywords))
        if 0 in grid:
            return None
        plan = self._plan(grid, arguments)
        if meeting := plan.translation.meeting:
            file = meeting.source.function.__code__.co_filename
            warnings.warn_explicit(_SERIAL, RuntimeWarning, file, meeting.node.lineno, registry=self._warned)
        runtime = _runtime_of(arguments)
        names = list(self._signature.parameters)[len(grid) :]
        foreign = {position: array for position in plan.arrays if isinstance(array := arguments[position], Foreign)}
        interleaved = _check_sharing(foreign, plan.arrays, names)
        with ExitStack() as loans:
            buffers = [argument.buffer if isinstance(argument, Array) else argument for argument in arguments]
            for position, array in foreign.items():
                loan = array.borrowed(
                    runtime, array.order, is_written=plan.arrays[position], allows_gaps=position not in interleaved
                )
                buffers[position] = loans.enter_context(loan)
            events = plan.run(runtime.queue, buffers)
            for event in events if foreign else ():
                runtime.wait(event)
        return plan

    def _bound(self, grid: tuple[int, ...], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        if not 1 <= len(grid) <= 3:
            raise ValueError(f"a grid must have one to three dimensions, and this has {len(grid)}")
        if not keywords and len(grid) + len(arguments) == len(self._signature.parameters):
            return arguments
        try:
            bound = self._signature.bind(*grid, *arguments, **keywords)
        except TypeError as error:
            raise TypeError(
                f"{self.function.__name__} is given {len(grid)} indices and then its arguments: {error}"
            ) from None
        bound.apply_defaults()
        return bound.args[len(grid) :]

    def _plan(self, grid: tuple[int, ...], arguments: list[Any]) -> Plan:
        identities = [one.identity if isinstance(one, Foreign) else id(one) for one in arguments]
        shapes = (grid, *(getattr(one, "shape", ()) for one in arguments))
        specs: list[Spec] = []
        for position, one in enumerate(arguments):
            if isinstance(one, Array | Foreign):
                order = one.order if isinstance(one, Foreign) else tuple(range(one.ndim))
                specs.append(
                    ArraySpec(
                        Type(one.dtype.newbyteorder("=")), one.shape, order, identities.index(identities[position])
                    )
                )
            else:
                specs.append(self._number_spec(one, (shapes, position)))
        plan = self._plan_for(grid, tuple(specs))
        if not plan.translation.meeting:
            return plan
        # The integers' own values may show that the items keep apart.
        for position, spec in enumerate(specs):
            if isinstance(spec, NumberSpec) and spec.interval:
                specs[position] = NumberSpec(spec.type, (int(arguments[position]),) * 2)
        return self._plan_for(grid, tuple(specs))

    def _plan_for(self, grid: tuple[int, ...], specs: tuple[Spec, ...]) -> Plan:
        if (grid, specs) not in self._plans:
            if int(np.__version__.partition(".")[0]) < 2:
                raise ImportError("kernels follow the types of NumPy 2; run pip install --upgrade numpy")
            try:
                translation = translate(self._scope, self.function, grid, specs, self._settings)
            except KernelError as error:
                raise error.with_traceback(None) from None  # The translator's own frames would bury the user's.
            _remember(self._plans, (grid, specs), Plan(translation, specs, self.function.__name__))
        return self._plans[grid, specs]

    def _number_spec(self, number: Any, place: Hashable) -> NumberSpec:
        type = type_of(number)
        assert type is not None
        if not type.is_integer:
            return NumberSpec(type)
        value, (least, most) = int(number), type.limits
        if not least <= value <= most:
            raise OverflowError(f"the argument {value} does not fit an int64; pass a numpy.uint64 or a float")
        seen = self._values.get(place) or _remember(self._values, place, set())
        if value in seen or len(seen) < _MOST_VALUES or value == 0:
            seen.add(value)
            return NumberSpec(type, (value, value))
        top = 2 ** abs(value).bit_length()
        return NumberSpec(type, (top // 2, top - 1) if value > 0 else (max(1 - top, least), -top // 2))


def _remember(known: dict[Hashable, Any], key: Hashable, value: Any) -> Any:
    if len(known) >= _MOST_PLANS:
        known.clear()
    known[key] = value
    return value


def _described(arguments: tuple[Any, ...]) -> list[Any]:
    """Each is an Array, a Foreign or a number."""
    described = [one if isinstance(one, Array) or type_of(one) else Foreign.of(one) for one in arguments]
    for one, given in zip(described, arguments, strict=True):
        if one is None:
            raise TypeError(f"a kernel takes arrays and numbers, and no {type(given).__name__}")
    return described


def _runtime_of(arguments: list[Any]) -> Runtime:
    runtimes = {one.runtime for one in arguments if isinstance(one, Array)}
    if len(runtimes) > 1:
        raise ValueError("the arrays of a launch must belong to one runtime")
    return runtimes.pop() if runtimes else current_runtime()


def _check_sharing(arrays: dict[int, Foreign], is_written: dict[int, bool], names: list[str]) -> set[int]:
    """Returns those that lie in each other's gaps."""
    for position, array in arrays.items():
        repeats = any(stride == 0 and extent > 1 for stride, extent in zip(array.strides, array.shape, strict=True))
        if is_written[position] and (not array.is_writable or (repeats and 0 not in array.shape)):
            raise ValueError(f"the kernel changes {names[position]}, which is read-only or repeats its elements")
    interleaved: set[int] = set()
    for (first, one), (second, other) in itertools.combinations(arrays.items(), 2):
        if (is_written[first] or is_written[second]) and one.overlaps(other):
            raise ValueError(f"{names[first]} and {names[second]} overlap, and the kernel changes one; pass a copy")
        if one.may_overlap(other):
            interleaved |= {first, second}
    return interleaved


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(*, checks: bool = True, independent: bool = False) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None, /, *, checks: bool = True, independent: bool = False
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a Kernel of a function, whose first parameters are the indices of an item.

    With `checks=False` nothing raises: an index out of range can then corrupt memory. `independent=True` is a promise
    that the order of the items cannot matter, for a kernel where that cannot be proved.
    """
    settings = Settings(checks, independent)
    return Kernel(function, settings) if function else functools.partial(Kernel, settings=settings)
