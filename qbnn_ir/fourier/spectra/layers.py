"""Which encoding gates act as one, because they commute and nothing between them is in the way.

Every gate is a Clifford or a few rotations about Pauli products. Moving the Cliffords to the end
leaves only rotations, and two of those can trade places unless their products anticommute.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

from qbnn_ir.analysis.domains import angles_of
from qbnn_ir.analysis.light_cone import leaves
from qbnn_ir.analysis.tableau import (
    CONTROLLED_PAULIS,
    QUARTER_TURNS,
    ROTATION_AXES,
    Rotation,
    Tableau,
    as_rotations,
)
from qbnn_ir.angles import ONE, PI, Angle, Symbol, substitute, symbols
from qbnn_ir.fourier.algebra.constants import constant
from qbnn_ir.fourier.spectra.generators import Generator
from qbnn_ir.fourier.spectra.terms import Combination
from qbnn_ir.ir.evolve import Evolve
from qbnn_ir.ir.gates import decompose
from qbnn_ir.ir.nodes import Gate
from qbnn_ir.lower.circuit import expand_evolve, lower_operation
from qbnn_ir.model.circuit import Evolution, Operation
from qbnn_ir.paulis import Pauli

Place: TypeAlias = tuple[int, int]  # an operation's index, and the position of one of its angles

_SLICE = 4096  # operations. Looking no further keeps the time linear in their number
_ELEMENTARY = {"h", "swap", *CONTROLLED_PAULIS, *QUARTER_TURNS, *ROTATION_AXES}
_STAND_IN = "<angle>"  # no model can have this name
_QUARTER_TURN = constant(PI / 2)


def generators(
    operations: Sequence[Operation | Evolution], inputs: Container[Symbol]
) -> dict[Place, Generator]:
    """The generator of each angle that reads an input, unless later gates undo its rotation."""
    found: dict[Place, Generator] = {}
    for start in range(0, len(operations), _SLICE):
        turns = _uncancelled(operations[start : start + _SLICE], start, inputs)
        found |= _layered(turns, start)
    return found


class _Turn(NamedTuple):
    """A rotation by `weight` times the encoding angle at `place`, or one that encodes nothing."""

    pauli: Pauli
    place: Place | None = None
    weight: Fraction = Fraction(1)


class _Products:
    """A growing list of Pauli products, held by qubit so that one can be tried against all."""

    def __init__(self) -> None:
        self.count = 0
        self._with_x: dict[int, int] = defaultdict(int)
        self._with_z: dict[int, int] = defaultdict(int)

    def append(self, pauli: Pauli) -> int:
        """Returns the bit that stands for it."""
        bit = 1 << self.count
        self.count += 1
        for mask, members in (pauli.x, self._with_x), (pauli.z, self._with_z):
            for qubit in _bits(mask):
                members[qubit] |= bit
        return bit

    def anticommuting(self, pauli: Pauli) -> int:
        found = 0
        for mask, members in (pauli.x, self._with_z), (pauli.z, self._with_x):
            for qubit in _bits(mask):
                found ^= members[qubit]
        return found


@dataclass
class _Merged:
    """Rotations about one product, with nothing in the way between them."""

    bit: int
    indices: list[int] = field(default_factory=list)
    angle: Combination = field(default_factory=Combination)


def _uncancelled(
    operations: Sequence[Operation | Evolution], start: int, inputs: Container[Symbol]
) -> list[_Turn]:
    """The rotations in order, without those that add up to nothing or to a Clifford."""
    elementary = [_elementary(operation, inputs) for operation in operations]
    qubits = sorted({qubit for gates in elementary for gate in gates for qubit in gate.qubits})
    numbers, tableau = {qubit: n for n, qubit in enumerate(qubits)}, Tableau(len(qubits))
    products, standing = _Products(), 0
    history: dict[tuple[int, int], list[_Merged]] = defaultdict(list)
    turns: list[_Turn | None] = []
    for index, (operation, gates) in enumerate(zip(operations, elementary, strict=True), start):
        renumbered = (g._replace(qubits=tuple(numbers[q] for q in g.qubits)) for g in gates)
        for rotation in (r for gate in renumbered for r in as_rotations([gate], tableau)):
            turn, angle = _turn(rotation, index, operation)
            earlier = history[turn.pauli.x, turn.pauli.z]
            if not earlier or products.anticommuting(turn.pauli) & standing > earlier[-1].bit:
                earlier.append(_Merged(products.append(turn.pauli)))
                standing |= earlier[-1].bit
            merged = earlier[-1]
            merged.indices.append(len(turns))
            merged.angle += Combination.of(angle) * turn.pauli.sign
            turns.append(turn)
            if (quarters := _whole_quarters(merged.angle)) is not None:
                _absorb(tableau, turn.pauli, quarters * turn.pauli.sign)
                standing ^= earlier.pop().bit
                for gone in merged.indices:
                    turns[gone] = None
    return [turn for turn in turns if turn]


def _layered(turns: list[_Turn], first_layer: int) -> Iterator[tuple[Place, Generator]]:
    """A gate's layer is the most encoding gates in a chain of anticommuting ones that ends in it.

    No chain joins two gates of one layer, so they can be brought side by side.
    """
    products, layers = _Products(), [0]
    for place, members in groupby(enumerate(turns), lambda pair: pair[1].place or pair[0]):
        own = [turn for _, turn in members]
        before = 0
        for turn in own:
            before |= products.anticommuting(turn.pauli)
        layer = next((n for n in reversed(range(len(layers))) if before & layers[n]), 0)
        if isinstance(place, tuple):
            layer += 1
            layers += [0] * (layer == len(layers))
            yield place, Generator((first_layer, layer), tuple((t.pauli, t.weight) for t in own))
        for turn in own:
            layers[layer] |= products.append(turn.pauli)


def _elementary(operation: Operation | Evolution, inputs: Container[Symbol]) -> list[Gate]:
    """Cliffords and one-qubit rotations, in which a symbol stands in for each encoding angle."""
    angles = tuple(
        Symbol(_STAND_IN, (position,)) if any(s in inputs for s in symbols(angle)) else angle
        for position, angle in enumerate(angles_of(operation))
    )
    leaf = lower_operation(operation)
    if isinstance(leaf, Evolve):
        gates = leaves(expand_evolve(replace(leaf, angle=angles[0])))
    else:
        gates = [leaf._replace(angles=angles)]
    return [
        part
        for gate in gates
        if isinstance(gate, Gate)
        for part in decompose(gate, lambda g: g.name in _ELEMENTARY)
    ]


def _turn(rotation: Rotation, index: int, operation: Operation | Evolution) -> tuple[_Turn, Angle]:
    """With the rotation's true angle."""
    stand_in = next(symbols(rotation.angle), None)
    if stand_in is None or stand_in.name != _STAND_IN:
        return _Turn(rotation.pauli), rotation.angle
    (position,) = stand_in.index
    turn = _Turn(rotation.pauli, (index, position), _weight(rotation.angle, stand_in))
    return turn, substitute(rotation.angle, {stand_in: angles_of(operation)[position]})


@lru_cache(256)
def _weight(multiple: Angle, of: Symbol) -> Fraction:
    return constant(substitute(multiple, {of: ONE}))


def _whole_quarters(angle: Combination) -> int | None:
    if angle.parts.keys() - {ONE}:
        return None
    quarters = angle.parts.get(ONE, 0) / _QUARTER_TURN
    return int(quarters) if quarters.denominator == 1 else None


def _absorb(tableau: Tableau, pauli: Pauli, quarters: int) -> None:
    """Put a rotation by a multiple of pi/2 in front of the tableau's Clifford."""
    factor, phase = (pauli, -quarters) if quarters % 2 else (Pauli(), quarters)
    for images in (tableau.xs, tableau.zs) if quarters % 4 else ():
        images[:] = [q.times(factor, phase) if q.anticommutes(pauli) else q for q in images]


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (position := mask.bit_length() - 1)
        mask ^= 1 << position
