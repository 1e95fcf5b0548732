"""Fitting a program to a device's couplings.

Each part of a search is routed once and brings the weights back to where they began. So the
iterations stay rolled, and weight `i` is still qubit `i`: `Program.layout` says where that is.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qbnn_ir import targets
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.nodes import Gate, Part, Preparation, Reflection, Seq
from qbnn_ir.ir.parts import with_pieces
from qbnn_ir.ir.program import Program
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
    gates: list[Gate]
    runs: int
    symmetric: bool  # it treats all weights alike, so they may be taken in any order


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
    pieces = _pieces(program)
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
    return _relabelled(program, min(attempts, key=lambda a: _price(a, pieces, program, found)))


def _pieces(program: Program) -> list[_Piece]:
    for node, _ in program.runs():
        ROUTED_GATES.check(count(replace(program, body=node)).gates)
    start = [gate for part in program.parts(Preparation) for gate in unroll(part)]
    alike = [gate._replace(qubits=(w,)) for gate in start[:1] for w in range(program.weight_count)]
    uniform = sorted(start, key=lambda gate: gate.qubits) == alike
    return [
        _Piece(unroll(node), max(runs, 1), uniform and isinstance(node, Reflection))
        for node, runs in program.runs()
    ]


def _attempt(pieces: list[_Piece], program: Program, device: Device, seed: int) -> _Attempt:
    """The piece with the most gates over the whole run chooses where the weights live."""
    weights = program.kept_qubits if program.parts(Part) else program.weight_count
    start: list[int] = []
    end: list[int] = []
    placed: dict[int, list[Gate]] = {}
    for index in sorted(range(len(pieces)), key=lambda i: -len(pieces[i].gates) * pieces[i].runs):
        gates, homes = list(pieces[index].gates), start[:weights]
        if homes and pieces[index].symmetric:
            order = [*tour(homes, device, seed), *range(weights, program.width)]
            gates = [on_qubits(gate, order) for gate in gates]
        results = pop_results(gates, program.width if program.readout else weights)
        interactions = [gate.qubits for gate in gates if len(gate.qubits) > 1]
        given = near_partners(homes, interactions, device) if homes else None
        routing = _route(interactions, device, weights, seed, given)
        placement = Placement(gates, routing, weights)
        if not start:
            start, end = routing.start[: program.width], placement.site_of[: program.width]
        sites = start if weights else end
        placed[index] = placement.gates + [Gate("measure", (sites[qubit],)) for qubit in results]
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


def _price(
    attempt: _Attempt, pieces: list[_Piece], program: Program, device: Device
) -> tuple[float, int]:
    """The likelier to succeed is the better. Without calibration, the one with fewer gates is."""
    pairs: Counter[tuple[int, int]] = Counter()
    for gates, piece in zip(attempt.pieces, pieces, strict=True):
        once = Counter((g.qubits[-2], g.qubits[-1]) for g in gates if len(g.qubits) > 1)
        pairs.update({pair: uses * piece.runs for pair, uses in once.items()})
    measured = Counter(attempt.start[: program.weight_count])
    return -(device.success(pairs, measured) or 0), pairs.total()


def _relabelled(program: Program, attempt: _Attempt) -> Program:
    """Each site takes the number of the qubit that starts on it."""
    layout = (*attempt.start, *sorted(attempt.uses().keys() - set(attempt.start)))
    label = [0] * (max(layout) + 1)
    for qubit, site in enumerate(layout):
        label[site] = qubit
    routed = (Seq(tuple(on_qubits(gate, label) for gate in piece)) for piece in attempt.pieces)
    pieces = [
        replace(old, body=body) if isinstance(old, Part) else body
        for (old, _), body in zip(program.runs(), routed, strict=True)
    ]
    ends = [label[site] for site in attempt.end]
    return replace(
        with_pieces(program, pieces),
        width=len(layout),
        observables=tuple(_moved(observable, ends) for observable in program.observables),
        layout=layout,
        readout=tuple(
            (name, tuple(None if qubit is None else ends[qubit] for qubit in held))
            for name, held in program.readout
        ),
    )


def _moved(observable: PauliSum, ends: Sequence[int]) -> PauliSum:
    return PauliSum.of(
        (tuple(sorted((ends[qubit], letter) for qubit, letter in product)), coefficient)
        for product, coefficient in observable.terms
    )
