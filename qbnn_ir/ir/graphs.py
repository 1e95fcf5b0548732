"""networkx views of networks and programs. Every node has a `label` and a `kind`."""

from collections import Counter
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx

from qbnn_ir.ir.nodes import Amplify, Block, Call, Gate, Node, Repeat, Section, Seq, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.text import definition_names, gate_label
from qbnn_ir.ir.walk import unroll
from qbnn_ir.model.network import Network
from qbnn_ir.support.limits import Limit

if TYPE_CHECKING:
    Graph: TypeAlias = nx.DiGraph[Any]

GRAPH_GATES = Limit("gates for a graph", 2_000_000, "`--iterations 1` keeps a single iteration")
LEAF_KINDS = ("gate", "block")


def network_graph(network: Network) -> "Graph":
    """A node for each signal, by number. An edge lists the positions of its trained `weights`."""
    graph: Graph = nx.DiGraph(name=network.name)
    for signal, name in enumerate(network.input_names):
        graph.add_node(signal, label=name, kind="input")
    for signal, neuron in enumerate(network.neurons, network.input_count):
        kind = "output" if signal in network.outputs else "neuron"
        graph.add_node(signal, label=neuron.name, kind=kind, neuron=neuron)
        graph.add_edges_from((source, signal, {"weights": ()}) for source in neuron.inputs)
        for source, weight in zip(neuron.inputs, neuron.weights, strict=False):
            graph.edges[source, signal]["weights"] += (weight,)
    return graph


def call_graph(program: Program) -> "Graph":
    """What the program, its sections and its definitions use, down to kinds of block and gate.

    An edge's `count` is the uses in one run of its source, inverses included. A node's `runs` is
    the total over the whole program.
    """
    graph: Graph = nx.DiGraph(name=program.name)
    names = definition_names(program.body)
    counts: Counter[tuple[str, str]] = Counter()

    def add(kind: str, label: str, scope: str = "") -> str:
        if (key := f"{scope}{kind} {label}") not in graph:
            graph.add_node(key, label=label, kind=kind)
        return key

    def visit(node: Node, user: str, times: int) -> None:
        match node:
            case Gate():
                counts[user, add("gate", node.name)] += times
            case Block():
                counts[user, add("block", type(node).__name__)] += times
            case Call(definition):
                counts[user, add("definition", names[definition])] += times
            case Seq(nodes):
                for inner in nodes:
                    visit(inner, user, times)
            case Within(compute, action):
                visit(compute, user, 2 * times)
                visit(action, user, times)
            case Repeat(count, body):
                visit(body, user, count * times)
            case Amplify():
                for part, runs in node.runs():
                    visit(part, user, runs * times)
            case Section(name, body):
                # Equal names may hold different bodies, so each section is a node of its own.
                section = add("section", name, scope=f"{len(graph)} ")
                counts[user, section] += times
                visit(body, section, 1)

    root = add("program", program.name)
    visit(program.body, root, 1)
    for definition, name in names.items():
        visit(definition.body, add("definition", name), 1)
    graph.add_edges_from((*edge, {"count": count}) for edge, count in counts.items())
    for key in nx.topological_sort(graph):
        uses = (graph.nodes[user]["runs"] * counts[user, key] for user in graph.predecessors(key))
        graph.nodes[key]["runs"] = sum(uses) + (key == root)
    return graph


def leaf_count(program: Program) -> int:
    """How many gates and blocks run, counted without unrolling."""
    nodes = call_graph(program).nodes.values()
    return sum(node["runs"] for node in nodes if node["kind"] in LEAF_KINDS)


def dependency_graph(program: Program) -> "Graph":
    """A node for each `gate` in running order, and an edge to the next gate on its `qubits`."""
    GRAPH_GATES.check(leaf_count(program))
    gates = unroll(program.body)
    latest: dict[int, int] = {}
    shared: dict[tuple[int, int], tuple[int, ...]] = {}
    for index, gate in enumerate(gates):
        for qubit in gate.qubits:
            if qubit in latest:
                edge = latest[qubit], index
                shared[edge] = (*shared.get(edge, ()), qubit)
            latest[qubit] = index
    graph: Graph = nx.DiGraph(name=program.name)
    graph.add_nodes_from(
        (index, {"label": gate_label(gate), "kind": "gate", "gate": gate})
        for index, gate in enumerate(gates)
    )
    graph.add_edges_from((*edge, {"qubits": qubits}) for edge, qubits in shared.items())
    return graph


def to_dot(graph: "Graph") -> str:
    """Any of the graphs above, in Graphviz's language."""
    number = {key: position for position, key in enumerate(graph)}
    lines = [f"digraph {_quoted(graph.name)} {{", "  rankdir=LR;", "  node [shape=box];"]
    lines += (f"  {number[key]} [label={_quoted(graph.nodes[key]['label'])}];" for key in graph)
    lines += (
        f"  {number[source]} -> {number[target]} [label={_quoted(_edge_label(edge))}];"
        for source, target, edge in graph.edges(data=True)
    )
    return "\n".join([*lines, "}\n"])


def _edge_label(edge: dict[str, Any]) -> str:
    if "count" in edge:
        return f"x{edge['count']}"
    letter, numbers = ("q", edge["qubits"]) if "qubits" in edge else ("w", edge["weights"])
    return ", ".join(f"{letter}{number}" for number in numbers)


# Graphviz expands backslash sequences and HTML entities even inside quotes.
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def _quoted(text: str) -> str:
    return f'"{text.translate(_DOT_ESCAPES)}"'
