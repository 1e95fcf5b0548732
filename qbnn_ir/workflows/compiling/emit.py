"""A compiled program as an SDK's object, as text, or as the contents of a file."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from qbnn_ir import targets
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import to_text
from qbnn_ir.pipeline import Compilation
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.progress import working
from qbnn_ir.targets.protocol import Backend
from qbnn_ir.workflows.circuits.parameters import bind
from qbnn_ir.workflows.compiling.cost import check_something_is_marked

if TYPE_CHECKING:
    from qbnn_ir.workflows.circuits.inputs import Inputs
    from qbnn_ir.workflows.circuits.parameters import ParamsLike

T = TypeVar("T")


def _as_dot(program: Program) -> str:
    from qbnn_ir.ir.graphs import dependency_graph, to_dot

    return to_dot(dependency_graph(program))


_OWN_FORMATS = {"ir": to_text, "dot": _as_dot}


def emit(
    compilation: Compilation,
    target: str,
    params: "ParamsLike | None" = None,
    inputs: "Inputs | None" = None,
    observables: bool = False,
) -> Any:
    """Symbols that `params` and `inputs` do not bind are kept.

    With `observables`, a pair: the circuit, and the list of its observables in the SDK's type.
    """
    if not observables:
        write = _OWN_FORMATS.get(target) or _backend(target, "emit").emit
        return _written(write, compilation, params, inputs)
    if target in _OWN_FORMATS or not hasattr(backend := _backend(target, "emit"), "observables"):
        raise error(f"{target} has no type for observables", help="use qiskit, cirq or tket")
    program = bind(compilation, params, inputs)
    return backend.emit(replace(program, observables=())), backend.observables(program)


def serialize(
    compilation: Compilation,
    target: str,
    params: "ParamsLike | None" = None,
    inputs: "Inputs | None" = None,
) -> str | bytes:
    """QPY for Qiskit, JSON for Cirq and tket, and otherwise the text that `emit` gives."""
    write = _OWN_FORMATS.get(target) or _backend(target, "serialize").serialize
    return _written(write, compilation, params, inputs)


def _written(
    write: Callable[[Program], T],
    compilation: Compilation,
    params: "ParamsLike | None",
    inputs: "Inputs | None",
) -> T:
    check_something_is_marked(compilation)
    with working("writing"):
        return write(bind(compilation, params, inputs))


def _backend(target: str, needs: str) -> Backend:
    """Found before anything is compiled, so that a wrong name or a missing SDK fails at once."""
    known = [name for name in targets.names() if name not in ("ibm", "pyzx")]
    if target not in known:
        raise unknown("target", target, [*known, *_OWN_FORMATS])
    return targets.backend(target, needs)
