"""What the PyTorch layer and the JAX function share."""

from typing import Any

from qbnn_ir.api import CompiledProgram
from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.support.checks import described
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.circuits.evaluator import Evaluator


def evaluator_for(
    model: Model | Circuit | CompiledProgram,
    backend: Any,
    shots: int | None,
    yes: bool,
    options: CompileOptions,
) -> Evaluator:
    if isinstance(model, CompiledProgram):
        if options:
            raise error(f"a compiled program already has its {', '.join(options)}")
        return Evaluator(model.compilation, backend, shots, yes=yes)
    if not isinstance(model, Model | Circuit):
        help = "`qbnn.load` reads a model file, and `qbnn.import_circuit` takes an SDK's circuit"
        raise error(f"expected a model or a circuit, not {described(model)}", help=help)
    settings = Options.of(**options)
    circuit = model.circuit(settings.name) if isinstance(model, Model) else model
    return Evaluator(compile_job(circuit, settings), backend, shots, yes=yes)


def batch_shape(evaluator: Evaluator, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The leading axes of X. The rest hold one sample, flat or in the only input's own shape."""
    count, inputs = evaluator.input_count, evaluator.circuit.inputs
    if count == 1 and len(shape) < 2:
        return shape
    for sample in (inputs[0].shape if len(inputs) == 1 else (), (count,)):
        if sample and shape[-len(sample) :] == sample:
            return shape[: -len(sample)]
    raise error(f"X must have shape (..., {count}), not {shape}")


def output_shape(evaluator: Evaluator, batch: tuple[int, ...]) -> tuple[int, ...]:
    return batch if evaluator.output_count == 1 else (*batch, evaluator.output_count)
