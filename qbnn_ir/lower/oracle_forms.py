"""Other forms of a bare oracle: with a smaller phase, with a control, or flipping a bit.

Every oracle is `compute; sign; uncompute`, and the outer two cancel wherever the sign does
nothing. So only the sign has to change. It is either Z-type gates, or flips of a marker qubit that
holds the minus state.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from qbnn_ir.angles import PI, Angle
from qbnn_ir.ir.controls import controlled_x
from qbnn_ir.ir.gates import FLIPS, PHASES, SIGNS
from qbnn_ir.ir.nodes import Call, Definition, Gate, Node, Oracle, Section, Seq, Within, gate
from qbnn_ir.ir.program import Program
from qbnn_ir.ir.walk import descendants, map_children, on_qubits, rewrite


def with_angle(program: Program, angle: Angle) -> Program:
    """The oracle that gives `exp(i angle)` in place of -1, for exact amplification.

    A sign made of several gates is first collected in the marker, or else in a new qubit.
    """
    if angle == PI:
        return program
    width = program.width

    def turned(sign: Node) -> Node:
        nonlocal width
        if marking := _marking(sign):
            return Within(marking[1], gate("p", marking[0], angle=angle))
        if sum(type(node) is Gate and node.name in SIGNS for node in descendants(sign)) == 1:
            return _each(sign, SIGNS, lambda z: _on(z.qubits, PHASES, angle))
        width += 1
        flips = _each(sign, SIGNS, lambda z: controlled_x(z.qubits, program.width))
        return Within(flips, gate("p", program.width, angle=angle))

    (oracle,) = program.parts(Oracle)
    body = replace(oracle, body=_map_sign(oracle.body, turned), angle=angle)
    return replace(program, body=body, width=width)


def controlled(program: Program) -> Program:
    """With n weights, qubit n becomes the control, and the ancillas move up by one."""
    control = program.weight_count
    moved = tuple(qubit + (qubit >= control) for qubit in range(program.width))

    def under_control(sign: Node) -> Node:
        sign = rewrite(sign, lambda node: on_qubits(node, moved) if type(node) is Gate else node)
        if isinstance(sign, Within) and (marking := _marking(sign)):
            marker, flips = marking

            def flip(step: Gate) -> Gate:
                *controls, target = step.qubits
                return controlled_x((control, *controls), target) if target == marker else step

            return Within(sign.compute, _each(flips, FLIPS, flip))
        sign = _each(sign, SIGNS, lambda z: _on((control, *z.qubits), SIGNS))
        return _each(sign, PHASES, lambda p: _on((control, *p.qubits), PHASES, *p.angles))

    def shifted(compute: Node) -> Node:
        return Call(Definition("compute", program.width, compute), moved)

    (oracle,) = program.parts(Oracle)
    body = replace(oracle, body=_map_sign(oracle.body, under_control, shifted), kind="controlled")
    return replace(program, body=body, width=program.width + 1)


def flipping_a_bit(program: Program) -> Program:
    """H on both sides of the control turns a controlled sign into a flip of that qubit."""
    program = controlled(program)
    (oracle,) = program.parts(Oracle)
    hadamard = gate("h", program.weight_count)
    body = _map_sign(oracle.body, lambda sign: Within(hadamard, sign))
    return replace(program, body=replace(oracle, body=body, kind="bit"))


def _map_sign(
    node: Node, sign: Callable[[Node], Node], compute: Callable[[Node], Node] = lambda node: node
) -> Node:
    """Change the innermost action, and each computation around it."""
    if isinstance(node, Section):
        return map_children(node, lambda body: _map_sign(body, sign, compute))
    if isinstance(node, Within) and not _marking(node):
        return Within(compute(node.compute), _map_sign(node.action, sign, compute))
    return sign(node)


def _marking(sign: Node) -> tuple[int, Node] | None:
    """The marker and its flips, if the sign is kicked back from one."""
    match sign:
        case Within(Seq((Gate("x"), Gate("h", (marker,)))), flips):
            return marker, flips
    return None


def _each(sign: Node, names: Sequence[str], change: Callable[[Gate], Gate]) -> Node:
    return rewrite(sign, lambda n: change(n) if type(n) is Gate and n.name in names else n)


def _on(qubits: tuple[int, ...], names: Sequence[str], *angles: Angle) -> Gate:
    return Gate(names[min(len(qubits), len(names)) - 1], qubits, angles)
