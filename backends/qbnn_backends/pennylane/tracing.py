"""Stand-ins for the numbers that a quantum function takes, which record what is done to them."""

from collections.abc import Callable
from functools import partialmethod
from typing import Any, NoReturn

import autoray  # type: ignore[import-untyped]
import numpy as np

from qbnn_ir.angles import FUNCTIONS, Angle, Symbol, apply
from qbnn_ir.targets.readers.importing import as_radians, unreadable


class Traced:
    """One real number. NumPy's functions call the method of their own name on such an object."""

    shape, ndim, dtype = (), 0, np.dtype(object)

    def __init__(self, angle: Angle) -> None:
        self._angle = angle

    @property
    def angle(self) -> Angle:
        return self._angle

    def _apply(self, function: str, *others: Any, reverse: bool = False) -> Any:
        if any(np.ndim(other) for other in others):
            return NotImplemented  # the array then does it for each element
        if any(map(np.iscomplexobj, others)):
            raise unreadable(
                "a symbol in a complex number", "write the evolution as `qml.PauliRot`"
            )
        operands = [self.angle, *map(angle_of, others)]
        return Traced(apply(function, *(operands[::-1] if reverse else operands)))

    def __bool__(self) -> NoReturn:
        raise TypeError("the circuit depends on the value of an argument")

    __neg__ = partialmethod(_apply, "neg")
    __abs__ = partialmethod(_apply, "abs")


for _method, _sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "pow": "^"}.items():
    setattr(Traced, f"__{_method}__", partialmethod(Traced._apply, _sign))
    setattr(Traced, f"__r{_method}__", partialmethod(Traced._apply, _sign, reverse=True))
for _function in FUNCTIONS:
    setattr(Traced, _function, partialmethod(Traced._apply, _function))


class Argument(Traced):
    """An argument of unknown shape. It is an array as far as it is indexed, and then a number."""

    def __init__(
        self, name: str, symbol: Callable[[str], Symbol], index: tuple[int, ...] = ()
    ) -> None:
        self._name, self._symbol, self._index = name, symbol, index

    @property
    def angle(self) -> Angle:
        return self._symbol(f"{self._name}{list(self._index) or ''}")

    def __getitem__(self, index: Any) -> "Argument":
        places = index if isinstance(index, tuple) else (index,)
        if not all(isinstance(place, int | np.integer) and place >= 0 for place in places):
            raise TypeError(f"the shape of '{self._name}' is not known")
        return Argument(self._name, self._symbol, (*self._index, *map(int, places)))

    def __iter__(self) -> NoReturn:
        raise TypeError(f"the shape of '{self._name}' is not known")


def traced_array(name: str, shape: tuple[int, ...], symbol: Callable[[str], Symbol]) -> Any:
    array = np.empty(shape, object)
    for index in np.ndindex(shape):
        array[index] = Traced(symbol(f"{name}{list(index) or ''}"))
    return array[()]


def angle_of(value: Any) -> Angle:
    """A traced number or a plain one, either of which may be inside an array with no axes."""
    if isinstance(value, np.ndarray):
        value = value.item()
    return value.angle if isinstance(value, Traced) else as_radians(value)


# PennyLane asks autoray which library a number belongs to.
autoray.register_backend(Traced, "numpy")
autoray.register_backend(Argument, "numpy")
