"""Which qubits a node acts on."""

from dataclasses import dataclass, field

from qbnn_ir.ir.nodes import Block, Call, Definition, Gate, Node, Part
from qbnn_ir.ir.walk import children


@dataclass
class Usage:
    """Remembers each definition, since a call may pass qubits that its body leaves alone.

    It remembers the parts of a search too, which its loops share.
    """

    _definitions: dict[Definition, tuple[int, ...]] = field(default_factory=dict)
    _parts: dict[Part, set[int]] = field(default_factory=dict)

    def of(self, node: Node) -> set[int]:
        used: set[int] = set()
        pending = [node]
        while pending:
            if type(leaf := pending.pop()) is Gate or isinstance(leaf, Block):
                used.update(leaf.qubits)
            elif isinstance(leaf, Call):
                used.update(map(leaf.qubits.__getitem__, self.of_definition(leaf.definition)))
            elif isinstance(leaf, Part):
                if leaf not in self._parts:
                    self._parts[leaf] = self.of(leaf.body)
                used |= self._parts[leaf]
            else:
                pending += children(leaf)
        return used

    def of_definition(self, definition: Definition) -> tuple[int, ...]:
        if definition not in self._definitions:
            self._definitions[definition] = tuple(sorted(self.of(definition.body)))
        return self._definitions[definition]
