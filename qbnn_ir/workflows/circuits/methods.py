"""What a compiled parameterised circuit offers in Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qbnn_ir.pipeline import Compilation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from qbnn_ir.workflows.circuits.evaluator import Evaluator


@dataclass(frozen=True)
class CircuitMethods:
    compilation: Compilation

    def expectation(
        self, X: "ArrayLike", params: "Mapping[str, ArrayLike] | None" = None, **settings: Any
    ) -> "NDArray[np.float64]":
        """The observable for each row of X, with a column for each if there are several."""
        return (self._evaluator(**settings) if settings else self._native).expectation(X, params)

    def loss_and_gradient(
        self,
        X: "ArrayLike",
        y: "ArrayLike",
        params: "Mapping[str, ArrayLike] | None" = None,
        **settings: Any,
    ) -> "tuple[float, dict[str, NDArray[np.float64]]]":
        """The mean squared error against y, and its gradient by parameter name."""
        evaluator = self._evaluator(**settings) if settings else self._native
        return evaluator.loss_and_gradient(X, y, params)

    @cached_property
    def _native(self) -> "Evaluator":
        return self._evaluator()

    def _evaluator(self, **settings: Any) -> "Evaluator":
        from qbnn_ir.workflows.circuits.evaluator import Evaluator

        return Evaluator(self.compilation, **settings)
