"""Which qubits hold a network's signals and products while a row is scored."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count

from qbnn_ir.ir.blocks import Compare, Score
from qbnn_ir.ir.nodes import Node
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import descendants, rewrite
from qbnn_ir.lower.paper.activation import adder_scratch
from qbnn_ir.model.network import Network, Neuron


@dataclass(frozen=True)
class Wiring:
    """The workspace in order: neurons, expected outputs, edges, and scratch for adders."""

    signals: dict[int, int]  # a qubit for each signal that is a neuron
    expected: Sequence[int]
    sites: list[list[int]]  # by neuron and edge, the qubit on which the product is formed
    scratch: range


def workspace_size(network: Network, folded: bool = False, adders: bool = False) -> int:
    """Counts the qubits that `wire` hands out, without visiting each edge."""
    if folded:
        edges = max(len(n.inputs) - len(set(_homes(n, network))) for n in network.neurons)
    else:
        all_edges = sum(len(neuron.inputs) for neuron in network.neurons)
        edges = len(network.outputs) + all_edges - len(_read_once(network))
    scratch = max(map(adder_scratch, network.neurons)) if adders else 0
    return len(network.neurons) + edges + scratch


def rewire(program: Program, change: Callable[[Score], Score]) -> Program:
    """Change every DS block, and fit its workspace in after the counters, flags and marker."""
    compares = [node for node in descendants(program.body) if isinstance(node, Compare)]
    if not compares:
        return program
    start = end = max(compares[0].qubits) + 1
    size = cache(workspace_size)

    def refit(node: Node) -> Node:
        nonlocal end
        if not isinstance(node, Score):
            return node
        score = change(node)
        end = start + size(score.task.network, score.folded, score.adders)
        return replace(score, workspace=range(start, end))

    body = rewrite(program.body, refit)
    return replace(program, body=body, width=end)


def wire(score: Score) -> Wiring:
    network, workspace = score.task.network, score.workspace
    signals = dict(enumerate(workspace[: len(network.neurons)], network.input_count))
    rest = workspace[len(signals) :]
    if score.folded:
        expected = rest[:0]
        sites = [_folded_sites(neuron, signals, rest.start) for neuron in network.neurons]
    else:
        expected = rest[: len(network.outputs)]
        in_place, fresh = _read_once(network), count(expected.stop)
        sites = [
            [signals[signal] if signal in in_place else next(fresh) for signal in neuron.inputs]
            for neuron in network.neurons
        ]
    scratch_start = max(expected.stop, max(map(max, sites)) + 1)
    return Wiring(signals, expected, sites, range(scratch_start, workspace.stop))


def _read_once(network: Network) -> set[int]:
    """The neurons whose only reader can overwrite them. Every other edge needs a copy."""
    reads = Counter(chain(network.outputs, *(neuron.inputs for neuron in network.neurons)))
    return {
        signal
        for signal, readers in reads.items()
        if readers == 1 and signal >= network.input_count and signal not in network.outputs
    }


def _homes(neuron: Neuron, network: Network) -> Sequence[int]:
    """The weights, or else the neurons, whose qubits can hold this neuron's products."""
    return neuron.weights or [signal for signal in neuron.inputs if signal >= network.input_count]


def _folded_sites(neuron: Neuron, signals: dict[int, int], first_free: int) -> list[int]:
    sites: dict[int, None] = {}
    fresh = count(first_free)
    for home in neuron.weights or map(signals.get, neuron.inputs):
        sites[next(fresh) if home is None or home in sites else home] = None
    return list(sites)
