"""A neuron's threshold, as a definition on its products, bias, bonus, output and extra qubits."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, product
from typing import NamedTuple

from qbnn_ir.ir.controls import controlled_x, layer
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Within, gate, seq
from qbnn_ir.model.network import Neuron
from qbnn_ir.support.limits import Limit

FIRING_PATTERNS = Limit(
    "firing patterns in one neuron", 2**40, "add the pass popcount-thresholds, or leave out -O0"
)


class Shape(NamedTuple):
    """All that a neuron's definition depends on."""

    size: int
    bias_bits: int
    bonus_bits: int
    threshold: int

    @classmethod
    def of(cls, neuron: Neuron) -> "Shape":
        return cls(len(neuron.inputs), len(neuron.bias), len(neuron.bonus), neuron.threshold)

    @property
    def output(self) -> int:
        return self.size + self.bias_bits + self.bonus_bits


def needs_adders(neuron: Neuron) -> bool:
    """Whether more than one pattern fires, and not all of them."""
    return bool(neuron.bias_terms) or 0 < neuron.threshold < len(neuron.inputs)


def adder_scratch(neuron: Neuron) -> int:
    if not needs_adders(neuron):
        return 0
    shape = Shape.of(neuron)
    return by_adders(shape).width - shape.output - 1


@lru_cache(maxsize=64)
def by_patterns(shape: Shape, spare: int) -> Definition:
    """The paper's: one multi-controlled X for each pattern that fires. It can borrow `spare`.

    Patterns with the same tail share a definition, so they are counted without being listed.
    """
    (size, bias_bits, bonus_bits, threshold), output = shape, shape.output
    most_zeros = min(size + 2**bonus_bits - 1 - threshold, size)
    FIRING_PATTERNS.check(sum(math.comb(size, zeros) for zeros in range(most_zeros + 1)))
    qubits = tuple(range(output + 1 + spare))

    def call(name: str, *body: Node) -> Call:
        return Call(Definition(name, len(qubits), seq(*body)), qubits)

    all_ones = call(f"all_of_{output}", controlled_x(qubits[:output], output))
    # tails[zeros][start] covers the patterns with up to that many zeros, all from `start` on.
    tails = [[all_ones] * (size + 1)]
    for zeros in range(1, most_zeros + 1):
        first_zero = [Within(gate("x", i), tails[-1][i + 1]) for i in range(size)]
        name = f"all_but_{zeros}_of_{size}_from_"
        tails.append([call(f"{name}{i}", all_ones, *first_zero[i:]) for i in range(size)])
        tails[-1].append(all_ones)

    cases = []
    for bias, bonus in product(range(2**bias_bits), range(2**bonus_bits)):
        if (zeros := size + bonus - threshold - bias) >= 0:
            both = bias << bonus_bits | bonus
            to_ones = (output - 1 - bit for bit in range(output - size) if not both >> bit & 1)
            cases.append(Within(layer("x", to_ones), tails[min(zeros, size)][0]))
    return call(f"at_least_{max(threshold, 0)}_of_{size}", *cases).definition


@lru_cache(maxsize=64)
def by_adders(shape: Shape) -> Definition:
    """Adds the products, the bonus, the bias's complement and a constant, and reads the carry."""
    (size, bias_bits, bonus_bits, threshold), output = shape, shape.output
    bias = list(reversed(range(size, size + bias_bits)))
    bonus = list(reversed(range(size + bias_bits, output)))
    minimum = max(threshold + 2**bias_bits - 1, 0)
    places = max(size + 2**bias_bits + 2**bonus_bits - 2, minimum).bit_length()
    fresh = count(output + 1)
    gates: list[Gate] = []
    column = list(range(size))
    for place in range(places):
        plus_one = bool((2**places - minimum) >> place & 1)
        column += bias[place : place + 1] + bonus[place : place + 1]
        column = _carries(column, plus_one, fresh, gates)
    # The total is below 2^(places + 1), so at most one of the last carries is 1.
    read = seq(*(gate("cx", carry, output) for carry in column))
    body = Within(seq(layer("x", bias), *gates), read) if minimum else gate("x", output)
    return Definition(f"sum_of_{size}_at_least_{max(threshold, 0)}", next(fresh), body)


def _carries(
    column: Sequence[int], plus_one: bool, fresh: Iterator[int], gates: list[Gate]
) -> list[int]:
    """Appends the adders for one column of bits, and returns their carries."""
    bits, carries = list(column), []
    while len(bits) > 2:
        a, b, total, *bits = bits
        carries.append(next(fresh))
        gates += [gate("cx", total, a), gate("cx", total, b), gate("cx", total, carries[-1])]
        gates.append(gate("ccx", a, b, carries[-1]))
        if bits or plus_one:  # otherwise nothing reads the sum
            gates += [gate("cx", a, total), gate("cx", b, total)]
        bits.append(total)
    if len(bits) == 2:
        carries.append(next(fresh))
        gates.append(gate("ccx", *bits, carries[-1]))
        if plus_one:  # their OR
            gates += [gate("cx", bit, carries[-1]) for bit in bits]
    elif plus_one:
        carries += bits
    return carries
