"""Counters of the loss so far, for rows whose flags are cleared as soon as they are counted."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import count

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Call, Definition, Node, Within, gate, seq
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis import registers
from qbnn_ir.synthesis.allocation import Feed
from qbnn_ir.synthesis.rows import RowFlag

_OR = 0b1110


class Counter:
    """Adds up the losses of the wrong rows, in Fourier form or in binary, from qubit `first` on.

    Given a `slack`, it starts where its top bit alone will say that the slack was exceeded. That
    may take a qubit more, but the comparison then takes none.
    """

    def __init__(self, losses: Sequence[int], first: int, fourier: bool, slack: int | None) -> None:
        self.least, total = sum(loss for loss in losses if loss < 0), sum(map(abs, losses))
        size, self.bias = total.bit_length(), 0
        if slack is not None and total:
            size, self.bias = registers.biased(total, slack + 1 - self.least)
        self.register, self.fourier = range(first, first + size), fourier
        self.highest = self.bias

    def start(self) -> Node:
        if self.fourier:
            return seq(*registers.add(self.register, (), self.bias))
        return seq(*(gate("x", q) for j, q in enumerate(self.register) if self.bias >> j & 1))

    def add(self, row: RowFlag, loss: int) -> tuple[Node, int]:
        """The addition, and the width that it needs. A negative loss counts if the row is right."""
        self.highest += abs(loss)
        live = self.register if self.fourier else self.register[: self.highest.bit_length()]
        definition = _addition(len(live), abs(loss), row.negated != (loss < 0), self.fourier)
        end = row.width + definition.width - len(live) - 1
        return Call(definition, (row.qubit, *live, *range(row.width, end))), end

    def read(self) -> Node:
        return seq(*registers.read(self.register)) if self.fourier else seq()

    def loss(self, xag: Xag[Feed]) -> list[tuple[Form, int]]:
        """Once it has been read: its value as a weighted sum of forms."""
        bits = [xag.source(qubit) for qubit in self.register]
        for j in range(1, len(bits) - 1) if self.fourier else ():
            bits[j] ^= bits[j - 1]  # from Gray code
        return [(1, self.least - self.bias), *((bit, 2**j) for j, bit in enumerate(bits))]


class AnyWrong:
    """For a goal that allows no wrong row: a register that is all 0 just if every row was right.

    It takes one AND for each row. Once `c = a OR b` is made, `a` and `b` can take later flags as if
    they were clean: either they are 0, or `c` has already recorded a wrong row. These are Khattar
    and Gidney's conditionally clean qubits. The rows that fit grow as the Fibonacci numbers.
    """

    def __init__(self, rows: int, first: int) -> None:
        size = next(size for size in count() if _capacity(size + 2) > rows)
        self.register = range(first, first + size)
        self._roots: list[int] = []
        self._script: list[tuple[int, list[Lookup]]] = []  # a flag's qubit, and the ORs after it
        for root in self.register:
            if share := min(rows - len(self._script), _capacity(self.register.stop - root)):
                self._roots.append(root)
                self._collect(share, range(root, self.register.stop))
        self._steps: Iterator[tuple[int, list[Lookup]]] = iter(self._script)

    def start(self) -> Node:
        return seq()

    def add(self, row: RowFlag, loss: int) -> tuple[Node, int]:
        qubit, ors = next(self._steps)
        copy = gate("cx", row.qubit, qubit), *[gate("x", qubit)] * row.negated
        return seq(*copy, *ors), row.width

    def read(self) -> Node:
        return seq()

    def loss(self, xag: Xag[Feed]) -> list[tuple[Form, int]]:
        """Not the true loss, but positive whenever that is."""
        return [(xag.source(root), 1) for root in self._roots]

    def _collect(self, rows: int, qubits: range) -> None:
        """The OR of that many flags into the first of the qubits."""
        if rows == 1:
            self._script.append((qubits[0], []))
            return
        earlier = min(_capacity(len(qubits) - 1), rows - 1)
        self._collect(earlier, qubits[1:])
        self._collect(rows - earlier, qubits[2:])
        self._script[-1][1].append(Lookup((qubits[1], qubits[2]), qubits[0], _OR))


@cache
def _capacity(qubits: int) -> int:
    """How many flags can be ORed into one of so many qubits."""
    return 1 if qubits <= 2 else _capacity(qubits - 1) + _capacity(qubits - 2)


@lru_cache(maxsize=1024)
def _addition(size: int, amount: int, negated: bool, fourier: bool) -> Definition:
    """On the flag, then the register, then any scratch."""
    register = range(1, size + 1)
    if fourier:
        turns = registers.add(register, [(0, -amount if negated else amount)], amount * negated)
        return Definition("count", size + 1, seq(*turns))
    powers = [power for power in range(size) if amount >> power & 1]
    ladders = seq(*(registers.increment(register[power:], 0, size + 1) for power in powers))
    width = size + 1 + max(size - powers[0] - 2, 0)
    return Definition("count", width, Within(seq(*[gate("x", 0)] * negated), ladders))
