"""What a synthesised oracle will cost, counted from its gates without lowering it whole."""

from dataclasses import dataclass, field

from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.arithmetic import Lookup, Turn
from qbnn_ir.ir.nodes import Call, Gate, Node, Section, Seq, Within, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.arithmetic import lower_in_place


@dataclass
class Prices:
    """A block is always computed and uncomputed, and is charged half the price of that pair."""

    in_t_gates: bool  # or else in CX
    measured: bool
    _known: dict[object, float] = field(default_factory=dict)
    _sections: dict[int, tuple[Section, float]] = field(default_factory=dict)

    def __call__(self, node: Node) -> float:
        if type(node) is Gate:
            return 0 if self.in_t_gates else len(node.qubits) - 1
        if type(node) is Seq:
            if node.nodes and type(node.nodes[0]) is Turn:
                return self._lowered(node)
            return sum(map(self, node.nodes))
        if type(node) is Section:
            if id(node) not in self._sections:  # strategies share many of them
                self._sections[id(node)] = node, self(node.body)
            return self._sections[id(node)][1]
        if type(node) is Within:
            return 2 * self(node.compute) + self(node.action)
        if type(node) is Call:
            if node.definition not in self._known:
                self._known[node.definition] = self(node.definition.body)
            return self._known[node.definition]
        assert isinstance(node, Lookup)
        shape = node.table, len(node.controls), node.clean
        if shape not in self._known:
            self._known[shape] = self._lowered(node)
        return self._known[shape]

    def _lowered(self, node: Node) -> float:
        pair = lower_in_place(Within(node, seq()), self.measured)
        counts = count(Program("price", 0, pair))
        return (counts.t_gates if self.in_t_gates else counts.cx) / 2
