"""An imported circuit as a model file, and as a summary."""

from dataclasses import asdict, dataclass
from typing import Any

from qbnn_ir.angles import ONE, Number, show
from qbnn_ir.model.circuit import Circuit, Operation, Variable
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.diagnostics import counted
from qbnn_ir.support.result import Result


@dataclass(frozen=True)
class Imported(Result):
    name: str
    qubits: int
    gates: int
    inputs: dict[str, list[int]]  # the shape of each
    parameters: dict[str, list[int]]
    observables: int
    text: str  # the model file

    @classmethod
    def of(cls, circuit: Circuit) -> "Imported":
        inputs, parameters = (
            {variable.name: list(variable.shape) for variable in variables}
            for variables in (circuit.inputs, circuit.parameters)
        )
        sizes = circuit.qubit_count, len(circuit.operations)
        return cls(
            circuit.name, *sizes, inputs, parameters, len(circuit.observables), model_text(circuit)
        )

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        sizes = (self.qubits, "qubit"), (self.gates, "gate"), (self.observables, "observable")
        lines = [f"circuit {self.name}: " + ", ".join(counted(*size) for size in sizes)]
        for title, shapes in ("inputs", self.inputs), ("parameters", self.parameters):
            declared = [f"{name}{shape or ''}" for name, shape in shapes.items()]
            more = f" and {len(declared) - 8:,} more" if declared[8:] else ""
            lines.append(f"{title}: {', '.join(declared[:8]) or 'none'}{more}")
        return "\n".join(lines)


def model_text(circuit: Circuit) -> str:
    register, taken = "q", {variable.name for variable in (*circuit.inputs, *circuit.parameters)}
    while register in taken:
        register += "_"
    lines = [f"qubits {register}[{circuit.qubit_count}]"]
    lines += (f"input {_declaration(variable)}" for variable in circuit.inputs)
    lines += (f"param {_declaration(variable)}" for variable in circuit.parameters)
    for operation in circuit.operations:
        assert isinstance(operation, Operation)  # readers give gates only
        angles = f"({', '.join(map(show, operation.angles))})" if operation.angles else ""
        qubits = ", ".join(f"{register}[{qubit}]" for qubit in operation.qubits)
        lines.append(f"{operation.gate}{angles} {qubits}")
    lines += (f"observe {_formula(observable, register)}" for observable in circuit.observables)
    return "\n".join([f"circuit {circuit.name} {{", *(f"    {line}" for line in lines), "}\n"])


def _declaration(variable: Variable) -> str:
    return f"{variable.name}{list(variable.shape) or ''}"


def _formula(observable: PauliSum, register: str) -> str:
    terms = []
    for product, coefficient in observable.terms:
        paulis = [f"{letter}({register}[{qubit}])" for qubit, letter in product or ((0, "I"),)]
        is_plain = isinstance(coefficient, Number) and not coefficient.pi
        factor = show(coefficient) if is_plain else f"({show(coefficient)})"
        terms.append(" * ".join(paulis if coefficient == ONE else [factor, *paulis]))
    return " + ".join(terms).replace("+ -", "- ") or f"0 * I({register}[0])"
