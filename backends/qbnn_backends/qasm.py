"""Writing OpenQASM: what versions 2 and 3 share."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from qbnn_ir.ir.nodes import Gate
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.listing import Listing, layout_remark
from qbnn_ir.targets.registers import RESULT_REGISTER, Register, addresses, flag_register


class Statement(NamedTuple):
    """A gate as it is spelled, before its qubits have names."""

    name: str  # with any modifiers
    qubits: Sequence[int]
    angles: Iterable[str] = ()

    def text(self, wires: Sequence[str]) -> str:
        arguments, operands = ", ".join(self.angles), ", ".join([wires[q] for q in self.qubits])
        return f"{self.name}({arguments}) {operands};" if arguments else f"{self.name} {operands};"


class Dialect(NamedTuple):
    """Templates for the statements that differ between the versions."""

    qubit_register: str
    bit_register: str
    measurement: str
    most_bits: int | None = None  # in the register of results, which then goes on in others


def real(value: float) -> str:
    """Every digit, and a decimal point, which strict QASM 2 demands."""
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def write(
    program: Program,
    dialect: Dialect,
    header: list[str],
    unitary: Callable[[Gate], list[Statement]],
    opening: Sequence[str] = (),
) -> str:
    """`opening` comes after the declarations and before the first gate."""
    listing = Listing.of(program)
    wires = [f"{name}[{index}]" for name, index in addresses(listing.registers)]

    def lines(gate: Gate, wires: Sequence[str] = wires) -> list[str]:
        first, *others = gate.qubits
        flag = flag_register(first)
        match gate.name:
            case "measure":
                return [dialect.measurement.format(qubit=wires[first], bit=f"{flag}[0]")]
            case "if_x":
                return [f"if ({flag} == 1) {Statement('x', [first]).text(wires)}"]
            case "if_cz":
                return [f"if ({flag} == 1) {Statement('cz', others).text(wires)}"]
        return [statement.text(wires) for statement in unitary(gate)]

    parts = [*header, *([f"// {layout_remark(program)}"] if program.layout else [])]
    formal = [f"a{qubit}" for qubit in range(program.width)]

    def define(name: str, body: list[str]) -> str:
        signature = f"{name} {', '.join(formal)}"
        parts.extend([f"gate {signature} {{", *(f"  {line}" for line in body), "}"])
        return f"{signature};"

    listing.defined(partial(lines, wires=formal), define)
    bit_registers, bits = _split_results(listing, dialect.most_bits)
    bit_registers += (Register(flag_register(qubit), 1) for qubit in listing.flags)
    parts += (dialect.qubit_register.format(**r._asdict()) for r in listing.registers)
    parts += (dialect.bit_register.format(**r._asdict()) for r in bit_registers)
    parts += opening
    for run, repeats in listing.translated(lines):
        parts += ["\n".join(run)] * repeats if run else []
    parts += (Statement(call.name, listing.call_qubits).text(wires) for call in listing.calls)
    for result, bit in zip(listing.results, bits, strict=True):
        parts.append(dialect.measurement.format(qubit=wires[result.qubit], bit=bit))
    return "\n".join([*parts, ""])


def _split_results(listing: Listing, most: int | None) -> tuple[list[Register], list[str]]:
    """The classical registers, and the bit of each result."""
    registers = list(listing.bit_registers)
    if not most or [name for name, _ in registers] != [RESULT_REGISTER]:
        return registers, [f"{register}[{bit}]" for _, register, bit in listing.results]
    total = registers[0].size
    registers = [
        Register(f"{RESULT_REGISTER}{first // most or ''}", min(most, total - first))
        for first in range(0, total, most)
    ]
    return registers, [
        f"{registers[bit // most].name}[{bit % most}]" for *_, bit in listing.results
    ]
