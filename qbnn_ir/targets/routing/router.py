"""Fitting a program to a device's couplings.

Each section of a search is routed once and brings the weights back to where they began. So the
iterations stay rolled, and weight `i` is still qubit `i`: `Program.layout` says where that is.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir import targets
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.nodes import Gate, Node, Repeat, Section, Seq
from qbnn_ir.ir.program import DIFFUSER, MEASURE, ORACLE, PREPARE, Program
from qbnn_ir.ir.walk import on_qubits, unroll
from qbnn_ir.lower.basis import to_basis
from qbnn_ir.paulis import PauliSum
from qbnn_ir.support.limits import Limit
from qbnn_ir.support.progress import progress_bar
from qbnn_ir.targets.listing import pop_results
from qbnn_ir.targets.protocol import Device, Routing
from qbnn_ir.targets.routing.devices import ROUTER, find_device
from qbnn_ir.targets.routing.sites import busiest_region, near_partners, tour
from qbnn_ir.targets.routing.swaps import Placement

ROUTED_GATES = Limit("gates to route", 5_000_000, "leave out `--device`")
_MOST_TRIES = 6
_EFFORT = 20_000  # gates to route over all tries


class _Piece(NamedTuple):
    section: str
    gates: list[Gate]


class _Attempt(NamedTuple):
    pieces: list[list[Gate]]  # on the device's qubits
    start: list[int]
    end: list[int]

    def uses(self) -> Counter[int]:
        sites = (site for piece in self.pieces for gate in piece for site in gate.qubits)
        return Counter([*self.start, *self.end, *sites])


def route(program: Program, device: Any, seed: int = 0, max_qubits: int | None = None) -> Program:
    """The best of several seeded tries, in CX and one-qubit gates.

    Swaps may pass through spare qubits of the device, up to `max_qubits` in all.
    """
    found = find_device(device, program.width)
    program = to_basis(program, "cx")
    pieces: list[_Piece] = []

    def collect(section: str, node: Node) -> Node:
        ROUTED_GATES.check(count(replace(program, body=node)).gates)
        pieces.append(_Piece(section, unroll(node)))
        return node

    _map_pieces(program.body, collect)
    tries = min(_MOST_TRIES, 1 + _EFFORT // (1 + sum(len(piece.gates) for piece in pieces)))
    attempts = []
    with progress_bar("routing", tries) as bar:
        for try_seed in np.random.default_rng(seed).integers(2**31, size=tries).tolist():
            attempt = _attempt(pieces, program, found, try_seed)
            if max_qubits and len(uses := attempt.uses()) > max(max_qubits, program.width):
                region = busiest_region(found, uses, max(max_qubits, program.width))
                attempt = _attempt(pieces, program, region, try_seed)
            attempts.append(attempt)
            bar.update()
    return _relabelled(program, min(attempts, key=lambda a: _price(a, program.weight_count, found)))


def _map_pieces(node: Node, change: Callable[[str, Node], Node], section: str = "") -> Node:
    """A piece is a section of a search, or the whole of any other program."""
    if _has_sections(node):
        match node:
            case Seq():
                return Seq(tuple(_map_pieces(child, change) for child in node.nodes))
            case Repeat():
                return replace(node, body=_map_pieces(node.body, change))
            case Section():
                return replace(node, body=_map_pieces(node.body, change, node.name))
    return change(section, node)


def _has_sections(node: Node) -> bool:
    match node:
        case Section():
            return node.name in (PREPARE, ORACLE, DIFFUSER, MEASURE)
        case Repeat():
            return _has_sections(node.body)
    return isinstance(node, Seq) and any(map(_has_sections, node.nodes))


def _attempt(pieces: list[_Piece], program: Program, device: Device, seed: int) -> _Attempt:
    """The largest piece chooses where the weights live."""
    weights = program.weight_count
    start: list[int] = []
    end: list[int] = []
    placed: dict[int, list[Gate]] = {}
    for index in sorted(range(len(pieces)), key=lambda index: -len(pieces[index].gates)):
        gates, homes = list(pieces[index].gates), start[:weights]
        if homes and pieces[index].section == DIFFUSER:  # it treats all weights alike
            order = [*tour(homes, device, seed), *range(weights, program.width)]
            gates = [on_qubits(gate, order) for gate in gates]
        results = pop_results(gates, weights)
        interactions = [gate.qubits for gate in gates if len(gate.qubits) > 1]
        given = near_partners(homes, interactions, device) if homes else None
        routing = _route(interactions, device, weights, seed, given)
        placement = Placement(gates, routing, weights)
        if not start:
            start, end = routing.start[: program.width], placement.site_of[: program.width]
        placed[index] = placement.gates + [Gate("measure", (start[bit],)) for bit in results]
    # Only a circuit, which has no weights to bring home, needs to know where its qubits end.
    return _Attempt([placed[i] for i in range(len(pieces))], start, start if weights else end)


def _route(
    interactions: list[tuple[int, ...]],
    device: Device,
    weights: int,
    seed: int,
    start: list[int] | None,
) -> Routing:
    """Compute, act, uncompute reads the same backwards: route half, and retrace the swaps."""
    router = targets.backend(ROUTER)
    if not (weights and interactions and interactions == interactions[::-1]):
        return router.route(interactions, device, weights, seed, start)
    half = interactions[: (len(interactions) + 1) // 2]
    routing = router.route(half, device, 0, seed, start)
    back = routing.steps[::-1]
    if len(interactions) % 2:  # the middle gate, the last on its qubits, runs only once
        site = routing.start[half[-1][-1]]
        for index, (is_swap, pair) in enumerate(routing.steps):
            if site in pair and is_swap:
                site = sum(pair) - site
            elif site in pair:
                middle = index
        del back[-1 - middle]
    return routing._replace(steps=routing.steps + back)


def _price(attempt: _Attempt, weight_count: int, device: Device) -> tuple[float, int]:
    """The likelier to succeed is the better. Without calibration, the one with fewer gates is."""
    gates = (gate.qubits for piece in attempt.pieces for gate in piece)
    pairs = Counter((qubits[-2], qubits[-1]) for qubits in gates if len(qubits) > 1)
    return -(device.success(pairs, Counter(attempt.start[:weight_count])) or 0), pairs.total()


def _relabelled(program: Program, attempt: _Attempt) -> Program:
    """Each site takes the number of the qubit that starts on it."""
    layout = (*attempt.start, *sorted(attempt.uses().keys() - set(attempt.start)))
    label = [0] * (max(layout) + 1)
    for qubit, site in enumerate(layout):
        label[site] = qubit
    routed = (Seq(tuple(on_qubits(gate, label) for gate in piece)) for piece in attempt.pieces)
    ends = [label[site] for site in attempt.end]
    return replace(
        program,
        width=len(layout),
        body=_map_pieces(program.body, lambda *_: next(routed)),
        observables=tuple(_moved(observable, ends) for observable in program.observables),
        layout=layout,
    )


def _moved(observable: PauliSum, ends: Sequence[int]) -> PauliSum:
    return PauliSum.of(
        (tuple(sorted((ends[qubit], letter) for qubit, letter in product)), coefficient)
        for product, coefficient in observable.terms
    )
