"""A network as layers of circles, from the inputs on the left to the outputs on the right."""

import math
from dataclasses import replace
from itertools import combinations
from random import Random
from typing import TYPE_CHECKING, Any, TypeAlias

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from qbnn_ir.ir.graphs import network_graph
from qbnn_ir.model.network import Network, Neuron
from qbnn_ir.report.plots import GREY, INK, ORANGE, SKY, Picture, new_canvas, plain, styled

if TYPE_CHECKING:
    from qbnn_ir.ir.graphs import Graph

Places: TypeAlias = dict[int, tuple[float, float]]

_COLOURS = {"input": "#E5E5E5", "neuron": SKY, "output": ORANGE}
_ROW, _COLUMN = 0.55, 1.9  # inches, where there is room
_HEIGHT, _WIDTH = 10.0, 24.0  # at most
_LABELLED_EDGES, _DRAWN_EDGES = 24, 1_500
_BACKING = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}


@styled()
def draw_network(network: Network) -> Picture:
    graph = _graph(network)
    layers = [sorted(layer) for layer in nx.topological_generations(graph)]
    height = min(_ROW * max(map(len, layers)), _HEIGHT) + 0.2
    column = min(_COLUMN, _WIDTH / len(layers))
    shape = "-".join(str(len(layer)) for layer in layers)
    shape = shape if len(layers) <= 12 else f"{len(layers) - 1} layers"
    title = f"{network.name}: {shape}, {network.weight_count:,} weights"
    title += " (some edges are left out)" * (graph.number_of_edges() > _DRAWN_EDGES)
    figure, axes = new_canvas(column * (len(layers) - 1) + 1.7, height, title)
    places: Places = {}
    for depth, layer in enumerate(layers):
        row = min((height - 0.2) / len(layer), 3 * _ROW)
        for position, signal in enumerate(layer):
            places[signal] = (
                1 + depth * column,
                height / 2 + (position - (len(layer) - 1) / 2) * row,
            )
        _draw_layer(axes, graph, layer, places, room=min(row, column / 2))
    _draw_edges(axes, graph, places, column, height / 2)
    return figure


def _graph(network: Network) -> "Graph":
    """Each neuron has its `rule`. An argmax is shown as its units, and not as their comparisons."""
    rules = [f"≥{n.threshold}" + "\n+b" * bool(n.bias) for n in network.neurons]
    if argmax := network.argmax:
        name, units, xnor = argmax.layer.name, argmax.layer.units, argmax.layer.xnor
        before, answer = argmax.first - network.input_count, argmax.first + len(units)
        counts = (
            Neuron(f"{name}[{i}]", name, argmax.inputs, unit.weights, 0, xnor=xnor)
            for i, unit in enumerate(units)
        )
        largest = Neuron(name, name, tuple(range(argmax.first, answer)), (), 0)
        neurons = (*network.neurons[:before], *counts, largest)
        network = replace(network, neurons=neurons, outputs=(answer,))
        rules[before:] = *("Σ" + "\n+b" * bool(u.bias or u.constant) for u in units), "max"
    graph = network_graph(network)
    nx.set_node_attributes(graph, dict(enumerate(rules, network.input_count)), "rule")
    return graph


def _draw_layer(axes: Axes, graph: "Graph", layer: list[int], places: Places, room: float) -> None:
    diameter = min(0.6 * room, 0.33)
    nodes = [graph.nodes[signal] for signal in layer]
    across, down = np.array([places[signal] for signal in layer]).T
    axes.scatter(
        across,
        down,
        s=max(72 * diameter, 1) ** 2,
        c=[_COLOURS[node["kind"]] for node in nodes],
        edgecolors=INK,
        linewidths=2 * diameter,
        zorder=3,
    )
    for signal, node in list(zip(layer, nodes, strict=True))[:: math.ceil(0.16 / room)]:
        x, y = places[signal]
        if node["kind"] == "input":
            name = plain(node["label"], 12)
            axes.text(x - diameter / 2 - 0.06, y, name, ha="right", va="center", size=8)
        elif room > 0.4:
            name = plain(node["label"], 18) + (" (xnor)" if node["neuron"].xnor else "")
            axes.text(x, y - diameter / 2 - 0.04, name, ha="center", size=8, bbox=_BACKING)
            axes.text(x, y, node["rule"], ha="center", va="center", size=7, zorder=4)


def _draw_edges(axes: Axes, graph: "Graph", places: Places, column: float, middle: float) -> None:
    """Edges without a trained weight are dashed. Those that skip layers bend outwards."""
    count = graph.number_of_edges()
    edges: list[tuple[int, int, Any]] = list(graph.edges(data="weights"))
    label_at = _roomiest(edges, places) if count <= _LABELLED_EDGES else 0
    along = np.linspace(0, 1, 21)[:, None]
    curves: dict[str, list[np.ndarray]] = {"solid": [], "dashed": []}
    for source, target, weights in Random(0).sample(edges, min(count, _DRAWN_EDGES)):
        start, end = curve = np.array([places[source], places[target]])
        if end[0] - start[0] > 1.5 * column:
            bend = math.copysign(2.4 * _ROW, start[1] + end[1] - 2 * middle + 1e-9)
            curve = start + along * (end - start) + along * (1 - along) * (0, bend)
        curves["solid" if weights else "dashed"].append(curve)
        if weights and count <= _LABELLED_EDGES:
            x, y = curve[3] if len(curve) > 2 else start + label_at * (end - start)
            label = plain(",".join(f"w{weight}" for weight in weights), 12)
            axes.text(x, y, label, ha="center", va="center", size=6.5, bbox=_BACKING)
    thickness = min(max(12 / math.sqrt(count + 1), 0.2), 0.9)
    for style, lines in curves.items():
        axes.add_collection(LineCollection(lines, colors=GREY, linestyles=style, lw=thickness))


def _roomiest(edges: list[tuple[int, int, Any]], places: Places) -> float:
    """How far along their edges the labels are furthest from each other."""
    starts, ends = (np.array([places[edge[side]] for edge in edges]) for side in (0, 1))

    def room(fraction: float) -> float:
        points = starts + fraction * (ends - starts)
        return min((math.dist(*pair) for pair in combinations(points, 2)), default=0)

    return max((percent / 100 for percent in range(18, 51, 2)), key=room)
