"""How the products of a neuron that is not tracked are added up."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import chain, count

from qbnn_ir.ir.arithmetic import Lookup
from qbnn_ir.ir.nodes import Gate, gate
from qbnn_ir.logic.sharing import MOST_ROWS, Adders, add_up, shared_adders
from qbnn_ir.logic.threshold import compressed
from qbnn_ir.logic.xag import Form, Xag
from qbnn_ir.synthesis.allocation import Feed
from qbnn_ir.synthesis.reduction import Problem


class Sums:
    """One choice of full adders for each unit, so that all who count its products can share them.

    They are the rows, the places where a filter is applied, and the comparisons of an argmax.
    """

    def __init__(self, problem: Problem, tracked: Container[int], share_rows: bool) -> None:
        self._problem = problem
        argmax = problem.network.argmax
        self._comparisons = set(argmax.comparisons.values()) if argmax else set()
        self._signals = [signal for signal in problem.neurons if signal not in tracked]
        patterns: dict[tuple[int, ...], dict[tuple[int, ...], None]] = defaultdict(dict)
        for signal in self._signals if share_rows else ():
            neuron = problem.neurons[signal]
            if neuron.weights and problem.reads_only_data(neuron):
                table = problem.patterns(neuron, problem.rows[:MOST_ROWS])
                for part in self._parts(signal):
                    upright = table[:, part] ^ table[:, part][:, :1]  # negating all changes nothing
                    patterns[neuron.weights[part]] |= dict.fromkeys(map(tuple, upright.tolist()))
        self._adders: dict[tuple[int, ...], Adders] = {
            weights: shared_adders(tuple(rows)[:MOST_ROWS])
            for weights, rows in patterns.items()
            if rows
        }

    def terms(
        self, xag: Xag[Feed], signal: int, products: Sequence[Form]
    ) -> list[tuple[Form, int]]:
        """Weighted forms whose sum is the neuron's count."""
        weights, terms = self._problem.neurons[signal].weights, []
        for part in self._parts(signal):
            added = add_up(xag, products[part], self._adders.get(weights[part], ()))
            terms += compressed(xag, added) if weights and signal in self._comparisons else added
        return terms

    def first_adders(self, width: int) -> list[Gate | Lookup]:
        """The adders that read the weights themselves, which every row shares, on new qubits.

        Each takes qubits `a`, `b`, `c` and 0 to `a XOR c`, `b XOR c`, the sum and the carry.
        """
        neurons = self._problem.neurons
        units = {neurons[s].weights[part] for s in self._signals for part in self._parts(s)}
        readers = Counter(chain.from_iterable(units))
        steps: list[Gate | Lookup] = []
        carries = count(width)
        for weights, adders in self._adders.items():
            if all(readers[position] == 1 for position in weights):
                qubits = dict(enumerate(weights))
                sums = count(len(weights), 2)
                for inputs in adders[: (len(weights) - 1) // 2]:
                    (a, b, c), carry = map(qubits.pop, inputs), next(carries)
                    steps += gate("cx", c, a), gate("cx", c, b), Lookup((a, b), carry, 0b1000, True)
                    steps += gate("cx", c, carry), gate("cx", a, c), gate("cx", b, c)
                    qubits[next(sums)] = c
        return steps

    def _parts(self, signal: int) -> list[slice]:
        """The edges of each unit: a comparison has two."""
        size = len(self._problem.neurons[signal].inputs)
        cuts = [0, size // 2, size] if signal in self._comparisons else [0, size]
        return list(map(slice, cuts, cuts[1:]))
