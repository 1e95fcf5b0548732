"""Choices of a device's qubits, here called sites, that are left to us by the router."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import networkx as nx

from qbnn_ir.targets.protocol import Device


def near_partners(
    homes: list[int], interactions: Sequence[tuple[int, ...]], device: Device
) -> list[int]:
    """A site for every qubit. An ancilla is 0, so it may start beside the first qubit it meets."""
    graph = nx.Graph(device.edges)
    site_of, free = dict(enumerate(homes)), set(graph) - set(homes)
    for qubits in interactions:
        anchor = next((site_of[qubit] for qubit in qubits if qubit in site_of), homes[0])
        for qubit in sorted(set(qubits) - site_of.keys()):
            site_of[qubit] = _nearest(graph, anchor, free)
            free.remove(site_of[qubit])
    spare = iter(sorted(free))
    return [site_of[qubit] if qubit in site_of else next(spare) for qubit in range(len(graph))]


def tour(homes: list[int], device: Device, seed: int) -> list[int]:
    """The weights in an order in which each lives near the one before."""
    graph = nx.Graph(device.edges)
    path = [homes[seed % len(homes)]]
    left = set(homes) - set(path)
    while left:
        path.append(_nearest(graph, path[-1], left))
        left.remove(path[-1])
    return [homes.index(site) for site in path]


def busiest_region(device: Device, uses: Counter[int], size: int) -> Device:
    """A connected part of the device, grown from its most used site."""
    graph = nx.Graph(device.edges)
    region = {uses.most_common(1)[0][0]}
    while len(region) < size:
        region.add(max(sorted(nx.node_boundary(graph, region)), key=uses.__getitem__))
    return replace(device, edges=tuple(edge for edge in device.edges if region.issuperset(edge)))


def _nearest(graph: "nx.Graph[int]", start: int, wanted: set[int]) -> int:
    return next(site for _, site in nx.bfs_edges(graph, start) if site in wanted)
