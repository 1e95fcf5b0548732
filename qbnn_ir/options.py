"""The options of every command that compiles."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import unknown

CHOICES = {
    "method": ("counter", "qpe"),
    "search": ("plain", "staged"),
    "objective": ("cx", "t", "depth", "qubits"),
    "basis": ("native", "cx", "clifford+t"),
    "part": ("all", "oracle", "controlled-oracle", "bit-oracle"),
}
_LEAST = {"optimize": 0, "iterations": 0, "solutions": 1, "max_qubits": 1, "seed": 0}


class CompileOptions(TypedDict, total=False):
    """The keywords of `compile`, which every function that compiles takes too."""

    name: str | None
    optimize: int
    passes: Sequence[str] | None
    method: Literal["counter", "qpe"] | None
    search: Literal["plain", "staged"] | None
    iterations: int | Literal["auto"] | None
    solutions: int | None
    min_correct: int | str | None
    max_qubits: int | None
    objective: Literal["cx", "t", "depth", "qubits"]
    basis: Literal["native", "cx", "clifford+t"]
    part: Literal["all", "oracle", "controlled-oracle", "bit-oracle"]
    measured_uncompute: bool
    exact_amplification: bool
    device: Any
    scheduler: str | None
    seed: int


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the model file, or to the compiler."""

    name: str | None = None
    optimize: int = 1  # 0 is the paper's circuit, literally
    passes: Sequence[str] | None = None  # just these, on top of optimize=0
    method: str | None = None
    search: str | None = None
    iterations: int | str | None = None  # a number, or "auto"
    solutions: int | None = None
    min_correct: int | str | None = None  # a score, or a percentage such as "90%"
    max_qubits: int | None = None
    objective: str = "cx"
    basis: str = "native"
    part: str = "all"
    measured_uncompute: bool = False
    exact_amplification: bool = False
    device: Any = None  # a name such as "heavy-hex", or an SDK's device object
    scheduler: str | None = None  # a Dask scheduler, for sweeps of the weight space
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.passes, str):
            object.__setattr__(self, "passes", self.passes.replace(",", " ").split())
        for option, choices in CHOICES.items():
            value = getattr(self, option)
            if value is not None and value not in choices:
                raise unknown(option, str(value), choices)
        for option, least in _LEAST.items():
            value = getattr(self, option)
            if value is None or (option, value) == ("iterations", "auto"):
                continue
            object.__setattr__(self, option, whole(option, value, least))

    @property
    def may_rotate(self) -> bool:
        """Whether synthesis may choose rotations that Clifford and T gates cannot express."""
        return self.basis != "clifford+t" and self.objective != "t"

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        known = [field.name for field in fields(cls)]
        for keyword in keywords.keys() - known:
            raise unknown("option", keyword, known)
        return cls(**keywords)
