"""What the backends of several SDKs share."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.analysis.cost import count
from qbnn_ir.analysis.counts import Counts as GateCounts
from qbnn_ir.angles import ZERO
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate, Node, Readout, Seq, gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite, unroll
from qbnn_ir.model.strings import from_numbers, to_text
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.targets.protocol import Counts, Floats

T = TypeVar("T")

AMPLITUDE_BYTES = 16
USE_NATIVE = "use `--backend native`, or a narrower circuit with `--max-qubits`"
_AMPLITUDES_A_SECOND = 5e8  # that a gate changes in an SDK's simulator, roughly
_GATE_OVERHEAD = 10_000  # the time to build and pass on one gate, in amplitudes
_WORTH_A_PROCESS = 2  # seconds
_LONGEST_SCAN = 100_000  # gates; a longer circuit entangles all that it can


def exactly(whole: Gate, names: Callable[[str], bool]) -> list[Gate]:
    """Gates that a target has, equal to this one in global phase too. It must have `p` and `ry`."""
    if whole.name == "u3" and not names("u3"):  # the table's decomposition drops a phase
        theta, phi, lam = whole.angles
        turns = ("p", lam), ("ry", theta), ("p", phi)
        return [gate(name, *whole.qubits, angle=angle) for name, angle in turns if angle != ZERO]
    return decompose(whole, lambda part: names(part.name))


def writable_size(program: Program) -> GateCounts:
    """The gates that run, which must be few enough to write out one by one."""
    EMITTED_GATES.check((size := count(program)).gates)
    return size


def check_memory(simulator: str, program: Program, needed: int) -> None:
    """Refuse a simulation that would need more bytes than are free."""
    if program.search or 0 < program.weight_count < program.width:
        advice = USE_NATIVE
    elif (
        simulator != "Aer"
        and 2 * AMPLITUDE_BYTES * program.width * bond_bound(program) ** 2 < needed
    ):
        advice = "use `--backend qiskit`, whose matrix-product state needs less"
    else:
        advice = "use fewer qubits, or fewer gates between distant ones"
    check_free(simulator, f"{program.width} qubits", needed, advice)


def check_room(sdk: str, program: Program, bytes_a_gate: int) -> None:
    """The same for building a circuit, or its file, in an SDK."""
    advice = "write `--iterations 1`, or `--to qasm3`, which needs far less"
    check_free(
        sdk, f"{(gates := writable_size(program).gates):,} gates", gates * bytes_a_gate, advice
    )


def check_free(user: str, load: str, needed: int, advice: str) -> None:
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        size = f"{needed / 1e9:,.0f} GB" if needed < 1e15 else f"2^{needed.bit_length() - 1} bytes"
        lack = f"{user} needs {size} of memory for these {load}"
        raise error(f"{lack}, and {free / 1e9:,.0f} GB is free", help=advice)


def bond_bound(program: Program) -> int:
    """The largest bond that a matrix-product state can need, with the qubits in their order.

    In a search every other qubit follows from the weights, whose number therefore bounds each bond.
    In any circuit, a gate across a cut at most doubles its bond, or quadruples it if it swaps.
    """
    width = program.width
    bits = min(program.weight_count or width, width // 2)
    if writable_size(program).gates <= _LONGEST_SCAN:
        crossings = np.zeros(width, int)
        for name, qubits, _ in unroll(program.body):
            if len(qubits) > 1:
                low, high = min(qubits), max(qubits)
                swaps = "swap" in name or high - low >= len(qubits)  # to bring them together
                crossings[low:high] += 1 + swaps
        sides = np.minimum(np.arange(1, width + 1), np.arange(width)[::-1])
        bits = min(bits, int(np.minimum(crossings, sides).max(initial=0)))
    return 1 << bits


def stoppably(gates: int, amplitudes: int, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)`, which applies so many gates to states of so many amplitudes.

    An SDK's compiled code ignores Ctrl-C, so a long run gets a process that can be ended.
    """
    if gates * (amplitudes + _GATE_OVERHEAD) < _WORTH_A_PROCESS * _AMPLITUDES_A_SECOND:
        return function(*arguments)
    from qbnn_ir.support.subprocesses import Stopped, isolated

    try:
        return isolated(None, function, *arguments)
    except Stopped as problem:
        raise error(f"the simulator stopped with {problem.detail}") from None


def without_results(program: Program) -> Program:
    """A search without its final measurements."""

    def drop(node: Node) -> Node:
        return Seq() if isinstance(node, Readout) else node

    return replace(program, body=rewrite(program.body, drop))


def tally(shots: ArrayLike) -> Counts:
    """Count the rows of an array of bits, whose column `i` is weight `i`."""
    characters = np.asarray(shots, np.uint8) + ord("0")
    return dict(sorted(Counter(row.tobytes().decode() for row in characters).items()))


def draw(probabilities: Floats, shots: int, seed: int | None) -> Counts:
    """Shots from a distribution in which weight `i` is bit `i` of the index."""
    counts = np.random.default_rng(seed).multinomial(shots, probabilities / probabilities.sum())
    (seen,) = counts.nonzero()
    strings = to_text(from_numbers(seen, len(counts).bit_length() - 1))
    return dict(sorted(zip(strings, counts[seen].tolist(), strict=True)))


def weight_probabilities(state: ArrayLike, weight_count: int) -> Floats:
    """From amplitudes whose most significant bit is qubit 0, as in Cirq and tket."""
    chances = (np.abs(state) ** 2).reshape(2**weight_count, -1).sum(axis=1)
    return np.asarray(chances.reshape((2,) * weight_count).T.ravel(), np.float64)
