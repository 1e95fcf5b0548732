"""What a compiled parameterised circuit offers in Python."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import unknown

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from qbnn_ir.workflows.circuits.evaluator import Evaluator
    from qbnn_ir.workflows.circuits.inputs import Floats, Inputs
    from qbnn_ir.workflows.circuits.parameters import Params, ParamsLike
    from qbnn_ir.workflows.circuits.run import CircuitRun
    from qbnn_ir.workflows.circuits.states import Amplitudes, States


class BackendOptions(TypedDict, total=False):
    """Where a circuit runs.

    Attributes:
        backend: "native" (the default), "qiskit", "cirq", "tket", "ibm:NAME" or an SDK's backend.
        shots: Estimate each value from this many shots. The default on a simulator is exact values.
        seed: Starts the shot noise anew for this call. Without it each call draws fresh noise, from
            a sequence that the seed of `compile` fixes.
        yes: Submit to a real device without asking.
    """

    backend: Any
    shots: int | None
    seed: int | None
    yes: bool


@dataclass(frozen=True)
class CircuitMethods:
    compilation: Compilation

    def expectation(
        self,
        X: "Inputs | None",
        params: "ParamsLike | None" = None,
        **options: Unpack[BackendOptions],
    ) -> "Floats":
        """What the circuit observes.

        Args:
            X: A row for each sample, with a column for each input in the order declared.
            params: Values by name, or a file of them. The default is the starting values.
            **options: The backend and the shots.

        Returns:
            A number for each row, or a column for each observable if there are several.

        Examples:
            >>> wave = qbnn.compile(qbnn.load("examples/wave.qbnn"))
            >>> wave.expectation([0.1, 0.7], "examples/wave.json").round(4)
            array([0.2955, 0.8632])
        """
        return (self._evaluator(**options) if options else self._native).expectation(X, params)

    def vjp(
        self,
        X: "Inputs | None",
        params: "ParamsLike | None",
        cotangent: "ArrayLike",
        *,
        by_inputs: bool = True,
        **options: Unpack[BackendOptions],
    ) -> "tuple[Params, Floats | None]":
        """The vector-Jacobian product: the gradient of `sum(cotangent * expectation(X, params))`.

        If the cotangent is a loss's gradient by the expectations, this is that loss's gradient.

        Args:
            X: As for `expectation`.
            params: As for `expectation`.
            cotangent: With the shape of the expectations.
            by_inputs: False leaves out the gradient by the inputs, which saves runs on a device.
            **options: The backend and the shots. With either, slopes come from parameter shifts.

        Returns:
            The gradient by parameter name, and that by the inputs in the shape of X (or None).

        Examples:
            >>> wave = qbnn.compile(qbnn.load("examples/wave.qbnn"))
            >>> by_params, by_inputs = wave.vjp([0.0], "examples/wave.json", [1.0])
            >>> by_inputs.round(6)
            array([3.])
        """
        evaluator = self._evaluator(**options) if options else self._native
        return evaluator.vjp(X, params, cotangent, by_inputs)

    def loss_and_gradient(
        self,
        X: "Inputs",
        y: "ArrayLike",
        params: "ParamsLike | None" = None,
        **options: Unpack[BackendOptions],
    ) -> "tuple[float, Params]":
        """The mean squared error, and its gradient. For any other loss, use `vjp`.

        Args:
            X: As for `expectation`.
            y: The targets, with the shape of the expectations.
            params: As for `expectation`.
            **options: The backend and the shots. With either, slopes come from parameter shifts.

        Returns:
            The loss, and its gradient by parameter name.

        Examples:
            >>> wave = qbnn.compile(qbnn.load("examples/wave.qbnn"))
            >>> loss, gradient = wave.loss_and_gradient([0.1, 0.2], [0.3, 0.6])
            >>> gradient["theta"].shape
            (2, 2)
        """
        evaluator = self._evaluator(**options) if options else self._native
        return evaluator.loss_and_gradient(X, y, params)

    def state(self, X: "Inputs | None" = None, params: "ParamsLike | None" = None) -> "Amplitudes":
        """The state after every gate as written, with its global phase.

        Args:
            X: As for `expectation`.
            params: As for `expectation`.

        Returns:
            Complex amplitudes of shape (rows, 2^n). Qubit 0 is the most significant bit.

        Examples:
            >>> qbnn.compile(qbnn.load("examples/wave.qbnn")).state([0.1, 0.2, 0.3]).shape
            (3, 4)
        """
        return self._states.state(X, params)

    def probabilities(
        self, X: "Inputs | None" = None, params: "ParamsLike | None" = None
    ) -> "Floats":
        """The chance of each outcome of measuring every qubit.

        Args:
            X: As for `expectation`.
            params: As for `expectation`.

        Returns:
            An array of shape (rows, 2^n). Qubit 0 is the most significant bit.

        Examples:
            >>> qbnn.compile(qbnn.load("examples/wave.qbnn")).probabilities([0.1]).sum().round(9)
            np.float64(1.0)
        """
        return self._states.probabilities(X, params)

    def kernel(
        self, A: "Inputs", B: "Inputs | None" = None, params: "ParamsLike | None" = None
    ) -> "Floats":
        """The fidelity kernel, `|<a|b>|^2`, between the states of two sets of inputs.

        Args:
            A: Rows of inputs.
            B: More rows. The default is A.
            params: As for `expectation`.

        Returns:
            An array of shape (len(A), len(B)).

        Examples:
            >>> qbnn.compile(qbnn.load("examples/wave.qbnn")).kernel([0.1, 0.2, 0.3], [0.1]).shape
            (3, 1)
        """
        return self._states.kernel(A, B, params)

    def _run_circuit(
        self,
        inputs: "Inputs | None" = None,
        params: "ParamsLike | None" = None,
        **options: Unpack[BackendOptions],
    ) -> "CircuitRun":
        from qbnn_ir.workflows.circuits.run import run_circuit

        return run_circuit(self._evaluator(**options), inputs, params)

    def _evaluator(self, **options: Unpack[BackendOptions]) -> "Evaluator":
        """Kept between calls, unless a seed asks for noise of its own."""
        from qbnn_ir.workflows.circuits.evaluator import Evaluator

        for keyword in options.keys() - BackendOptions.__annotations__:
            raise unknown("option", keyword, BackendOptions.__annotations__)
        if options.get("seed") is not None:
            return Evaluator(self.compilation, **options)
        backend, shots = options.get("backend", "native"), options.get("shots")
        yes = options.get("yes", False)
        key = backend if isinstance(backend, str) else id(backend), repr(shots), yes
        if key not in self._kept:
            self._kept[key] = Evaluator(self.compilation, backend, shots, self._noise, yes)
        return self._kept[key]

    @cached_property
    def _kept(self) -> "dict[object, Evaluator]":
        return {}

    @cached_property
    def _noise(self) -> "np.random.Generator":
        import numpy as np

        return np.random.default_rng(self.compilation.options.seed)

    @cached_property
    def _native(self) -> "Evaluator":
        return self._evaluator()

    @cached_property
    def _states(self) -> "States":
        from qbnn_ir.workflows.circuits.inputs import circuit_of
        from qbnn_ir.workflows.circuits.states import States

        return States(circuit_of(self.compilation), self.compilation.options)
