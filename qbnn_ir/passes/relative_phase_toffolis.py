"""`relative-phase-toffolis`: 3 CX in place of 6 where the phases cancel. Keeps the unitary.

If `compute` only permutes basis states and turns their phases, and `action` changes none of its
qubits' bits, then whatever further phases `compute` leaves, its inverse takes back.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from qbnn_ir.angles import ONE
from qbnn_ir.ir.gates import GATES, base_matrix
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Within
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import children, definitions, descendants, map_children
from qbnn_ir.passes.gate_runs import commuting_letters


def relax_toffolis(program: Program) -> Program:
    bodies = [program.body, *(definition.body for definition in definitions(program.body))]
    nodes = (node for body in bodies for node in descendants(body))
    if not any(type(node) is Gate and node.name == "ccx" for node in nodes):
        return program
    return replace(program, body=_Relaxer().relax(program.body, phases_cancel=False))


class _Effect(NamedTuple):
    touched: frozenset[int]
    written: frozenset[int]  # qubits whose bit may change
    permutes: bool  # takes each basis state to one basis state


@dataclass
class _Relaxer:
    effects: dict[Definition, _Effect] = field(default_factory=dict)
    relaxed: dict[tuple[Definition, bool], Definition] = field(default_factory=dict)

    def relax(self, node: Node, phases_cancel: bool) -> Node:
        match node:
            case Gate("ccx") if phases_cancel:
                return Gate("rccx", node.qubits)
            case Within(compute, action):
                free = phases_cancel or _commute(self.effect(compute), self.effect(action))
                return Within(self.relax(compute, free), self.relax(action, phases_cancel))
            case Call(called):
                if (key := (called, phases_cancel)) not in self.relaxed:
                    self.relaxed[key] = replace(called, body=self.relax(called.body, phases_cancel))
                return Call(self.relaxed[key], node.qubits, node.inverted)
        return map_children(node, lambda child: self.relax(child, phases_cancel))

    def effect(self, node: Node) -> _Effect:
        if isinstance(node, Gate):
            name, qubits, _ = node
            letters = zip(qubits, commuting_letters(name, len(qubits)), strict=True)
            written = frozenset(qubit for qubit, letter in letters if letter != "Z")
            return _Effect(frozenset(qubits), written, _permutes(name))
        if isinstance(node, Call):
            if node.definition not in self.effects:
                self.effects[node.definition] = self.effect(node.definition.body)
            inner, actual = self.effects[node.definition], node.qubits.__getitem__
            touched = frozenset(map(actual, inner.touched))
            return _Effect(touched, frozenset(map(actual, inner.written)), inner.permutes)
        parts = [self.effect(child) for child in children(node)]
        writers = parts[1:] if isinstance(node, Within) and _commute(*parts) else parts
        return _Effect(
            frozenset().union(*(part.touched for part in parts)),
            frozenset().union(*(part.written for part in writers)),
            all(part.permutes for part in parts),
        )


def _commute(compute: _Effect, action: _Effect) -> bool:
    """Whether the action commutes with any phases that the computation could leave."""
    return compute.permutes and compute.touched.isdisjoint(action.written)


@cache
def _permutes(name: str) -> bool:
    """Read off the gate table's matrix, at an angle that is in no way special."""
    if GATES[name].base is None:
        return False
    base = base_matrix(Gate(name, (), (ONE,) * GATES[name].angle_count))
    return bool(np.count_nonzero(base) == len(base))
