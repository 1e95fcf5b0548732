"""A circuit made ready for an SDK to bind many times."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.angles import ZERO, Angle, Symbol, evaluate, show, symbols
from qbnn_ir.ir.program import Program
from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.protocol import Floats
from qbnn_ir.targets.symbols import with_angles
from qbnn_ir.workflows.execution.shots import Setting, settings


@dataclass(frozen=True)
class Template:
    """Each symbolic angle has become a parameter of its own.

    The SDKs then bind numbers only, whatever names and functions the angles use.
    """

    program: Program
    angles: list[Angle]  # what each parameter stands for

    @classmethod
    def of(cls, program: Program) -> "Template":
        plain: dict[Angle, Symbol] = {}

        def name(angle: Angle) -> Angle:
            if not any(symbols(angle)):
                return angle
            return plain.setdefault(angle, Symbol("angle", (len(plain),)))

        renamed = with_angles(replace(program, global_phase=ZERO, registers=()), name)
        return cls(replace(renamed, inputs=(), parameters=tuple(plain.values())), list(plain))

    @cached_property
    def bases(self) -> list[Setting]:
        return settings(self.program)

    @cached_property
    def measuring(self) -> list[Program]:
        """The program as it is run for each basis."""
        return [basis.measuring(self.program) for basis in self.bases]

    def columns(self, values: Mapping[Symbol, ArrayLike]) -> Floats:
        """The value of each parameter in each row."""
        (rows,) = np.broadcast_shapes((1,), *map(np.shape, values.values()))
        columns = np.empty((rows, len(self.angles)))
        for column, angle in enumerate(self.angles):
            columns[:, column] = evaluate(angle, values)
            if not np.isfinite(columns[:, column]).all():
                raise error(f"the angle {show(angle)} is not a finite number for these values")
        return columns
