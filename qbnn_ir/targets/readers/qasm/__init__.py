"""Reading OpenQASM 2 and 3, with no SDK."""

from qbnn_ir.targets.readers.qasm.interpreter import parse

__all__ = ["parse"]
