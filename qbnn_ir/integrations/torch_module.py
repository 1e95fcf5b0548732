"""The module behind `torch_layer`. Importing this imports PyTorch."""

import math
from typing import Any

import numpy as np
import torch

from qbnn_ir.integrations.differentiable import batch_shape, output_shape
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.circuits.evaluator import Evaluator
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.parameters import Params, ParamsLike, input_scaling_of
from qbnn_ir.workflows.circuits.trained import Scaling, Surroundings, with_surroundings


class CircuitLayer(torch.nn.Module):  # type: ignore[misc]
    """Has a `torch.nn.Parameter` for each of the circuit's, by the same name.

    A name that every module has already, such as `type`, gets an underscore after it.
    """

    def __init__(self, evaluator: Evaluator, params: ParamsLike | None, dtype: Any) -> None:
        super().__init__()
        self._evaluator, self._names = evaluator, dict[str, str]()
        self._scaling = input_scaling_of(evaluator.circuit, params)
        for name, values in evaluator.layout.by_name(evaluator.layout.flatten(params)).items():
            attribute = name
            while hasattr(self, attribute):
                attribute += "_"
            self._names[name] = attribute
            tensor = torch.tensor(values, dtype=dtype or torch.get_default_dtype())
            self.register_parameter(attribute, torch.nn.Parameter(tensor))

    def forward(self, X: Any = None) -> Any:
        X = torch.empty(0) if X is None else torch.as_tensor(X)
        tensors = [getattr(self, attribute) for attribute in self._names.values()]
        apply = _Expectations.apply
        if torch.compiler.is_compiling():  # it compiles what lies either side of the circuit
            apply = torch.compiler.disable(apply)
        return apply(self._evaluator, self._scaling, X, *tensors)

    def export_params(self) -> Params:
        """The present values by name, for `save_params`, `expectation` or `to`."""
        values = {name: _to_numpy(getattr(self, own).detach()) for name, own in self._names.items()}
        return with_surroundings(values, Surroundings(self._scaling))

    def extra_repr(self) -> str:
        circuit = self._evaluator.circuit
        sizes = f"inputs={circuit.input_count}, observables={len(circuit.observables)}"
        return f"{circuit.name}, qubits={circuit.qubit_count}, {sizes}"


class _Expectations(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(
        context: Any, evaluator: Evaluator, scaling: Scaling | None, X: Any, *tensors: Any
    ) -> Any:
        if X.is_complex():
            raise error("X must be real numbers")
        batch = batch_shape(evaluator, tuple(X.shape))
        rows = _to_numpy(X).reshape(math.prod(batch), evaluator.input_count)
        rows = scaling(rows) if scaling else rows
        parameters = np.concatenate([_NOTHING, *map(_to_numpy, tensors)], axis=None)
        context.call, context.like = (evaluator, scaling, parameters, rows), (X, *tensors)
        values = evaluator.flat_expectations(parameters, rows)
        dtype = torch.promote_types(X.dtype, tensors[0].dtype if tensors else torch.float32)
        return torch.from_numpy(values.reshape(output_shape(evaluator, batch))).to(X.device, dtype)

    @staticmethod
    def backward(context: Any, cotangent: Any) -> tuple[Any, ...]:
        if torch.is_grad_enabled():
            raise error("a circuit layer has no second derivatives", help="leave out create_graph")
        evaluator, scaling, parameters, rows = context.call
        X, *tensors = context.like
        weights = _to_numpy(cotangent).reshape(len(rows), evaluator.output_count)
        wants_inputs = context.needs_input_grad[2]
        by_parameters, by_inputs = evaluator.flat_vjp(parameters, rows, weights, wants_inputs)
        by_name = evaluator.layout.by_name(by_parameters).values()
        gradients = [_like(*pair) for pair in zip(by_name, tensors, strict=True)]
        if not wants_inputs:
            return None, None, None, *gradients
        by_inputs = by_inputs * scaling.scale if scaling else by_inputs
        return None, None, _like(by_inputs.reshape(X.shape), X), *gradients


_NOTHING = np.empty(0)


def _to_numpy(tensor: Any) -> Floats:
    """A copy, so that a later change to the tensor cannot reach the backward pass."""
    values: Floats = tensor.to("cpu", torch.float64, copy=True).numpy()
    return values


def _like(values: Floats, tensor: Any) -> Any:
    return torch.from_numpy(values).to(tensor.device, tensor.dtype)
