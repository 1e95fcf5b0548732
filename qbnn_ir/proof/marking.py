"""Which strings a task marks, as a symbolic value. It is read from the model alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qbnn_ir.model.dataset import Bits
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.model.task import Task
from qbnn_ir.proof.budget import Deadline, Unproved
from qbnn_ir.proof.groups import linked
from qbnn_ir.proof.values import Algebra, Bdd, Literal, Value, support

# A neuron of so few weights has so few distinct outputs that cut points would hide how they relate.
_UNCUT_WEIGHTS = 4
_UNCUT_DIFFUSER = 12  # weights
_MOST_SUMS = 2**16
_MOST_CUT_POINTS = 2**20


class Marking(NamedTuple):
    algebra: Algebra
    inputs: list[int]  # the variable that each of the first qubits holds
    marked: Literal


def only_zeros(count: int, deadline: Deadline) -> Marking:
    """Marks the string of zeros, as a diffuser does between H gates."""
    algebra = Algebra(1, deadline)
    inputs = list(algebra.new_variables(count))
    zeros = [(algebra.of_variable(variable), True) for variable in reversed(inputs)]
    marked = algebra.all_of(zeros)
    if count > _UNCUT_DIFFUSER:
        algebra.cut_every_and()
    return Marking(algebra, inputs, marked)


def of_task(task: Task, controlled: bool, grouped: bool, deadline: Deadline) -> Marking:
    """With `controlled`, the qubit after the weights must be 1 too.

    With `grouped`, weights that meet like columns of data are neighbours in the diagrams.
    """
    network, rows = task.network, range(len(task.dataset))
    conditions = [network.conditions(label) for label in task.dataset.labels.tolist()]
    outputs = sorted({signal for row in conditions for signal, _ in row})
    needed = _rows_needing(network, conditions)
    neurons = {s: n for s, n in enumerate(network.neurons, network.input_count) if s in needed}
    if len(neurons) * len(rows) > _MOST_CUT_POINTS:
        raise Unproved("the model has too many neurons and rows")
    zones = dict(zip(neurons, linked(n.positions for n in neurons.values()), strict=True))
    widest = max((len(neuron.inputs) for neuron in neurons.values()), default=0)
    largest = 4 * (len(rows) * min(task.dataset.total, _MOST_SUMS) + widest**2)
    nodes = 16 * len(rows) * sum(len(neuron.inputs) ** 2 for neuron in neurons.values())
    algebra = Algebra(max(zones.values(), default=0) + 2, deadline, largest, nodes)
    control = list(algebra.new_variables(controlled))
    weights, cut_points = _variables(algebra, task, neurons, zones, outputs, grouped)
    values = [algebra.of_variable(variable) for variable in weights]

    signals: list[dict[int, Literal]] = [
        {signal: (algebra.zero, bool(bit)) for signal, bit in enumerate(row)}
        for row in task.dataset.inputs.tolist()
    ]
    for signal, neuron in neurons.items():
        read = (signals[row][source][0] for row in needed[signal] for source in neuron.inputs)
        algebra.add_inputs(zones[signal], read)
        for row in sorted(needed[signal]):
            value, negated = _fires(algebra, neuron, signals[row], values)
            if not _is_tiny(algebra, value, weights):
                value = algebra.cut(value, cut_points[signal][row])
            signals[row][signal] = value, negated

    # A first layer may be updated from row to row, and neurons that share weights may be XORed.
    sizes = Counter(zones.values())
    for zone in {
        zones[s]
        for s, n in neurons.items()
        if sizes[zones[s]] > 1 or neurons.keys().isdisjoint(n.inputs)
    }:
        algebra.expect_changes(zone)

    wanted = [
        [(known[signal][0], known[signal][1] != (bit == 0)) for signal, bit in row]
        for known, row in zip(signals, conditions, strict=True)
    ]
    controls = [(algebra.of_variable(variable), False) for variable in control]
    algebra.add_inputs(algebra.last_zone, (v for row in (*wanted, controls) for v, _ in row))
    correct = [algebra.all_of(row) for row in wanted]
    goals = [
        _at_least(algebra, list(zip(correct, goal.points.tolist(), strict=True)), goal.minimum)
        for goal in task.goals
    ]
    return Marking(algebra, weights + control, algebra.all_of(goals + controls))


def _rows_needing(
    network: Network, conditions: Sequence[Sequence[tuple[int, int]]]
) -> dict[int, set[int]]:
    """For each signal that matters, the rows whose correctness depends on it."""
    needed: dict[int, set[int]] = defaultdict(set)
    for row, pairs in enumerate(conditions):
        for signal, _ in pairs:
            needed[signal].add(row)
    for signal, neuron in reversed(list(enumerate(network.neurons, network.input_count))):
        for source in set(neuron.inputs) if signal in needed else ():
            needed[source] |= needed[signal]
    return needed


def _variables(
    algebra: Algebra,
    task: Task,
    neurons: dict[int, Neuron],
    zones: dict[int, int],
    outputs: Sequence[int],
    grouped: bool,
) -> tuple[list[int], dict[int, Sequence[int]]]:
    """A variable for each weight, and for each neuron on each row, in a good order.

    A neuron's diagram is small when each input stands next to the weight that it is XORed with.
    The count's is small when the outputs come row by row.
    """
    network, rows = task.network, len(task.dataset)
    met: dict[int, list[int]] = defaultdict(list)
    place: dict[int, tuple[int, int]] = {}
    for signal, neuron in neurons.items():
        for source, position in zip(neuron.inputs, neuron.weights, strict=False):
            met[source].append(position)
        after = max((place[source] for source in neuron.inputs if source in place), default=(0, 0))
        place[signal] = (zones[signal], signal) if neuron.positions else after

    weights: dict[int, int] = {}
    cut_points: dict[int, Sequence[int]] = {}

    def add_weights(positions: Iterable[int]) -> None:
        new = [position for position in dict.fromkeys(positions) if position not in weights]
        weights.update(zip(new, algebra.new_variables(len(new)), strict=True))

    for signal in sorted(neurons, key=place.__getitem__):
        add_weights(_by_column(neurons[signal], task.dataset.inputs) if grouped else ())
        add_weights(neurons[signal].positions)
        cut_points[signal] = algebra.new_variables(rows)
        add_weights(met[signal])
    add_weights(range(network.weight_count))
    by_row = algebra.new_variables(rows * len(outputs))
    cut_points |= {signal: by_row[i :: len(outputs)] for i, signal in enumerate(outputs)}
    for signal, neuron in neurons.items():
        for position in neuron.positions:
            algebra.add_weight(zones[signal], weights[position])
    return [weights[position] for position in range(network.weight_count)], cut_points


def _by_column(neuron: Neuron, data: Bits) -> list[int]:
    """An oracle of few rows first adds up the products on which the rows agree."""
    edges = zip(neuron.inputs, neuron.weights, strict=False)
    columns = {weight: data[:, source] for source, weight in edges if source < data.shape[1]}
    return sorted(columns, key=lambda weight: (columns[weight] ^ columns[weight][:1]).tobytes())


def _fires(
    algebra: Algebra, neuron: Neuron, signals: dict[int, Literal], weights: Sequence[Value]
) -> Literal:
    trained = [weights[p] for p in neuron.weights] or [algebra.zero] * len(neuron.inputs)
    terms = [
        ((algebra.xor(signals[source][0], weight), signals[source][1] != bool(flip)), 1)
        for source, weight, flip in zip(neuron.inputs, trained, neuron.flips, strict=True)
    ]
    terms += [((weights[p], False), amount) for p, amount in neuron.bias_terms.items()]
    return _at_least(algebra, terms, neuron.threshold)


def _is_tiny(algebra: Algebra, value: Value, weights: Sequence[int]) -> bool:
    bdd = algebra.bdd(value)
    if bdd.node_count() > 2**_UNCUT_WEIGHTS:
        return False
    variables = support(bdd)
    return len(variables) <= _UNCUT_WEIGHTS and variables.issubset(weights)


def _at_least(algebra: Algebra, terms: Sequence[tuple[Literal, int]], threshold: int) -> Literal:
    """Whether the amounts of the true literals add up to the threshold."""
    zone, bdds = algebra.in_one_zone([value for (value, _), _ in terms])
    gains: list[tuple[Bdd, int]] = []
    for bdd, ((_, negated), amount) in zip(bdds, terms, strict=True):
        threshold -= min(amount, 0)
        gains.append((~bdd if negated != (amount < 0) else bdd, abs(amount)))
    gains.sort(key=lambda gain: gain[0].node_level() or 0)

    # What can still be missing before each term, when that does not yet decide the matter.
    left, missing = sum(amount for _, amount in gains), [{threshold}]
    for _, amount in gains:
        missing[-1] = {need for need in missing[-1] if 0 < need <= left}
        missing.append(missing[-1] | {need - amount for need in missing[-1]})
        left -= amount
        if len(missing[-1]) > _MOST_SUMS:
            raise Unproved("the rows' weights add up in too many ways")

    reached: dict[int, Bdd] = {}

    def reaches(need: int) -> Bdd:
        return algebra.true if need <= 0 else reached.get(need, algebra.false)

    for (bdd, amount), needs in zip(reversed(gains), reversed(missing[:-1]), strict=True):
        reached = {need: bdd.ite(reaches(need - amount), reaches(need)) for need in needs}
        algebra.check(next(iter(reached.values()), algebra.false))
    return algebra.literal(reaches(threshold), zone)
