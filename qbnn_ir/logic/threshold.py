"""Weighted thresholds, as adders that compute only what the comparison reads."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from qbnn_ir.logic.xag import Form, Xag

Terms: TypeAlias = Sequence[tuple[Form, int]]  # a sum: each form adds its weight when it is true


def at_least(xag: Xag[Any], terms: Iterable[tuple[Form, int]], threshold: int) -> Form:
    """Whether the weights of the true forms add up to the threshold. Weights may be negative."""
    weights, threshold = positive_terms(terms, threshold)
    total = sum(weights.values())
    if threshold <= 0 or threshold > total:
        return int(threshold <= 0)
    if 2 * threshold > total + 1:  # it is less work to count the false ones
        negated = ((form ^ 1, weight) for form, weight in weights.items())
        return at_least(xag, negated, total + 1 - threshold) ^ 1
    decisive = [form for form, weight in weights.items() if weight >= threshold]
    if decisive:
        others = ((form, weight) for form, weight in weights.items() if weight < threshold)
        return any_of(xag, [*decisive, at_least(xag, others, threshold)])

    # Halve the problem: add up the odd parts in threes, and carry.
    column = deque(form for form, weight in weights.items() if weight % 2)
    carries = []
    while len(column) > 2:
        total, carry = full_adder(xag, column.popleft(), column.popleft(), column.popleft())
        carries.append(carry)
        column.append(total)
    if threshold % 2:
        carries.append(any_of(xag, column))
    elif len(column) == 2:
        carries.append(xag.and_(*column))
    halves = [(form, weight // 2) for form, weight in weights.items()]
    return at_least(xag, [*((carry, 1) for carry in carries), *halves], (threshold + 1) // 2)


def both_at_least(xag: Xag[Any], common: Terms, opposed: Terms, first: int, second: int) -> Form:
    """Whether `A + D >= first` and `A + (d - D) >= second`, with one long comparison, not two.

    `A` is the sum of the common terms, `D` that of the opposed ones, and `d` their total weight.
    `D` alone tells which test is the harder, and negating its forms turns `D` into `d - D`.
    """
    opposed = compressed(xag, opposed)
    twice_the_tie = sum(weight for _, weight in opposed) + first - second
    deciding = list(opposed)
    ones = [term for term in opposed if term[1] == 1]
    if ones and twice_the_tie % 2 == 0:  # either test will do for a tie, so one bit can be ignored
        deciding.remove(ones[0])
    second_is_harder = at_least(xag, deciding, (twice_the_tie + 1) // 2)
    chosen = [(form ^ second_is_harder, weight) for form, weight in opposed]
    return at_least(xag, [*common, *chosen, (second_is_harder, first - second)], first)


def compressed(xag: Xag[Any], terms: Terms) -> list[tuple[Form, int]]:
    """The same sum with at most two forms of each weight. Their total weight is unchanged."""
    columns: dict[int, deque[Form]] = defaultdict(deque)
    for form, weight in terms:
        columns[weight].append(form)
    while full := [weight for weight, column in columns.items() if len(column) > 2]:
        column = columns[min(full)]
        total, carry = full_adder(xag, column.popleft(), column.popleft(), column.popleft())
        column.append(total)
        columns[2 * min(full)].append(carry)
    return [(form, weight) for weight, column in columns.items() for form in column]


def full_adder(xag: Xag[Any], a: Form, b: Form, c: Form) -> tuple[Form, Form]:
    """The sum and the carry, for one AND."""
    return a ^ b ^ c, xag.and_(a ^ c, b ^ c) ^ c


def positive_terms(
    terms: Iterable[tuple[Form, int]], threshold: int
) -> tuple[dict[Form, int], int]:
    """The same comparison with no constant, no form twice and no negative weight."""
    signed: dict[Form, int] = {}
    for form, weight in terms:
        threshold -= weight * (form & 1)
        signed[form & ~1] = signed.get(form & ~1, 0) + (-weight if form & 1 else weight)
    signed.pop(0, None)
    threshold -= sum(weight for weight in signed.values() if weight < 0)
    return {
        form ^ (weight < 0): abs(weight) for form, weight in signed.items() if weight
    }, threshold


def any_of(xag: Xag[Any], forms: Iterable[Form]) -> Form:
    queue = deque(form for form in dict.fromkeys(forms) if form)
    while len(queue) > 1:
        queue.append(xag.or_(queue.popleft(), queue.popleft()))
    return queue[0] if queue else 0
