"""What the backends of several SDKs share."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.gates import GATES
from qbnn_ir.ir.nodes import Gate, Node, Readout, Seq
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import rewrite, unroll
from qbnn_ir.model.strings import from_numbers, to_text
from qbnn_ir.support.diagnostics import error
from qbnn_ir.support.limits import EMITTED_GATES
from qbnn_ir.targets.protocol import Counts, Floats

AMPLITUDE_BYTES = 16
USE_NATIVE = "use `--backend native`, or a narrower circuit with `--max-qubits`"


def check_memory(simulator: str, width: int, needed: int) -> None:
    """Refuse a simulation that would need more bytes than are free."""
    _check_free(simulator, f"{width} qubits", needed, USE_NATIVE)


def check_room(sdk: str, program: Program, bytes_a_gate: int) -> None:
    """The same for building a circuit, or its file, in an SDK."""
    EMITTED_GATES.check(gates := count(program).gates)
    advice = "write `--iterations 1`, or `--to qasm3`, which needs far less"
    _check_free(sdk, f"{gates:,} gates", gates * bytes_a_gate, advice)


def _check_free(user: str, load: str, needed: int, advice: str) -> None:
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        size = f"{needed / 1e9:,.0f} GB" if needed < 1e15 else f"2^{needed.bit_length() - 1} bytes"
        lack = f"{user} needs {size} of memory for these {load}"
        raise error(f"{lack}, and {free / 1e9:,.0f} GB is free", help=advice)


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


def optimize_pieces(program: Program, optimize: Callable[[Program], Program]) -> Program:
    """Optimise each stretch between measurements, of which `weight_count` qubits hold data.

    Optimisers delete phases before a measurement, and rewrite conditional gates in forms that
    the IR lacks, so they are shown neither.
    """
    EMITTED_GATES.check(count(program).gates)
    gates: list[Gate] = []
    for classical, group in groupby(unroll(program.body), lambda g: GATES[g.name].base is None):
        piece: Node = Seq(tuple(group))
        if not classical:
            in_use = program.width if gates else program.weight_count or program.width
            piece = optimize(Program(program.name, program.width, piece, in_use)).body
        gates += unroll(piece)
    return replace(program, body=Seq(tuple(gates)), layout=())
