"""Coupling maps, and Qiskit's Sabre router."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import rustworkx
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import CXGate
from qiskit.providers import BackendV2
from qiskit.transpiler import CouplingMap, Target
from qiskit.transpiler.passes import SabreLayout, SabreSwap

from qbnn_ir.support.diagnostics import error
from qbnn_ir.targets.protocol import Device, Move, Pair, Routing

_TRIALS = 4  # stated, because Qiskit's default depends on the number of cores
_LAYOUT_GATES = 500
_WINDOW, _KEPT, _WINDOW_TRIALS = 96, 48, 64
_LATTICES = {
    "line": CouplingMap.from_line,
    "grid": CouplingMap.from_grid,
    "heavy-hex": CouplingMap.from_heavy_hex,
}


def lattice(shape: str, size: Sequence[int]) -> Device:
    name = f"{shape}:{'x'.join(map(str, size))}"
    return Device(name, _connected(_LATTICES[shape](*size).get_edges()))


def device(machine: Any) -> Device:
    """From a backend, a Target or a CouplingMap. Couplers that always fail are left out."""
    if isinstance(machine, CouplingMap):
        return Device("the coupling map", _connected(machine.get_edges()))
    target, name = (
        (machine.target, machine.name) if isinstance(machine, BackendV2) else (machine, "")
    )
    if (
        not isinstance(target, Target)
        or not (coupling := target.build_coupling_map())
        or not coupling.get_edges()
    ):
        raise error(f"{name or type(machine).__name__} has no coupling map to route to")
    gate_errors: dict[Pair, float] = {}
    readout_errors: dict[int, float] = {}
    for operation in target.operation_names:
        for qubits, properties in target[operation].items():
            rate = getattr(properties, "error", None)
            if rate is not None and operation == "measure":
                readout_errors[qubits[0]] = rate
            elif rate is not None and len(qubits) == 2:
                edge = min(qubits), max(qubits)
                gate_errors[edge] = min(rate, gate_errors.get(edge, 1))
    working = [e for e in coupling.get_edges() if gate_errors.get((min(e), max(e)), 0) < 1]
    return Device(name or "the target", _connected(working), gate_errors, readout_errors)


def route(
    interactions: Sequence[tuple[int, ...]],
    device: Device,
    weight_count: int,
    seed: int,
    start: Sequence[int] | None,
) -> Routing:
    sites = device.qubits  # Sabre numbers them from 0 with no gaps
    site_of = {qubit: site for site, qubit in enumerate(sites)}
    coupling = CouplingMap([(site_of[a], site_of[b]) for a, b in device.edges])
    coupling.make_symmetric()
    if start:
        place = [site_of[qubit] for qubit in start]
    else:
        layout = SabreLayout(coupling, seed=seed, swap_trials=_TRIALS, layout_trials=_TRIALS)
        opening = _skeleton(interactions[:_LAYOUT_GATES], range(len(sites)), len(sites))
        place = layout(opening).layout.initial_index_layout()
    now = list(place)
    steps = [
        (is_swap, (sites[a], sites[b]))
        for is_swap, (a, b) in _steps(interactions, coupling, now, seed)
    ]
    homes = dict(zip(now[:weight_count], place, strict=False))
    graph = coupling.graph.to_undirected(multigraph=False)
    returns = rustworkx.graph_token_swapper(graph, homes, trials=4 * _TRIALS, seed=seed)
    return Routing([sites[s] for s in place], steps, [(sites[a], sites[b]) for a, b in returns])


def _steps(
    interactions: Sequence[tuple[int, ...]], coupling: Any, place: list[int], seed: int
) -> Iterator[Move]:
    """Route a window at a time, keeping the start of its best trial, and update `place`.

    Over a whole circuit, a trial's good and bad luck would cancel out.
    """
    sabre = SabreSwap(coupling, "lookahead", seed, trials=_WINDOW_TRIALS)
    qubit_at = {site: qubit for qubit, site in enumerate(place)}
    later, window = iter(interactions), list[tuple[int, ...]]()
    while window := [*window, *islice(later, _WINDOW - len(window))]:
        left = _WINDOW - _KEPT if len(window) == _WINDOW else 0
        routed = sabre(_skeleton(window, place, len(place)))
        site_of = {wire: site for site, wire in enumerate(routed.qubits)}
        for step in routed.data:
            if len(window) == left:
                break
            if step.name == "barrier":
                continue
            a, b = (site_of[wire] for wire in step.qubits)
            pair = qubit_at[a], qubit_at[b]
            if step.name == "swap":
                qubit_at[b], qubit_at[a] = pair
                place[pair[0]], place[pair[1]] = b, a
            else:
                window.remove(next(qubits for qubits in window if qubits[-2:] == pair))
            yield step.name == "swap", (a, b)


def _skeleton(interactions: Sequence[tuple[int, ...]], place: Sequence[int], width: int) -> Any:
    circuit, cx = QuantumCircuit(width), CXGate()
    wires = [circuit.qubits[site] for site in place]
    for interaction in interactions:
        qubits = [wires[qubit] for qubit in interaction]
        if len(qubits) == 2:
            circuit._append(CircuitInstruction(cx, qubits))
        else:  # barriers tie the gate to the qubits that it only waits for
            circuit.barrier(qubits)
            circuit.cx(*qubits[-2:])
            circuit.barrier(qubits)
    return circuit


def _connected(edges: Sequence[Pair]) -> tuple[Pair, ...]:
    """The edges of the largest connected part."""
    graph = rustworkx.PyGraph()
    graph.extend_from_edge_list(list(edges))
    largest = max(rustworkx.connected_components(graph), key=len, default=set())
    return tuple(sorted({(min(edge), max(edge)) for edge in edges if edge[0] in largest}))
