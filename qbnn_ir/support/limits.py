"""Limits of size and nesting. Each is checked before the memory that it guards is taken."""

from dataclasses import dataclass

from qbnn_ir.support.diagnostics import Span, error


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    advice: str

    def check(self, amount: int, span: Span | None = None) -> None:
        if amount > self.most:
            size = f"{amount:,}" if amount < 10**18 else f"about 2^{amount.bit_length() - 1}"
            raise error(
                f"too many {self.what}: {size}; the limit is {self.most:,}", span, self.advice
            )


_USE_A_DATA_FILE = 'keep large data in a file: dataset NAME = csv("rows.csv", label="y")'
_FEWER_ROWS = "use a sample of the rows, or merge equal rows and give them weights"
_SMALLER_NETWORK = "use a smaller network; every weight is a qubit"
_SIMPLER = "write the expression more simply"

MODEL_BYTES = Limit("bytes in a model file", 64 * 2**20, _USE_A_DATA_FILE)
TOKENS = Limit("words and signs outside dataset rows", 1_000_000, "use `dense` and `for`")
BRACKETS = Limit("nested brackets", 100, _SIMPLER)
EXPRESSION_DEPTH = Limit("nested operations in an expression", 200, _SIMPLER)
NUMBER_DIGITS = Limit("digits in an exact number", 1_000, "use a smaller or rounder number")

DATA_BYTES = Limit("bytes in a data file", 256 * 2**20, _FEWER_ROWS)
ROWS = Limit("rows in a dataset", 2_000_000, _FEWER_ROWS)
CELLS = Limit("values in a dataset", 64_000_000, _FEWER_ROWS)
ELSE_INPUTS = Limit("inputs for `else` to list every pattern of", 20, "list the rows that matter")
SPLITS = Limit("splits in a model file", 50, "use several model files")
POINTS = Limit("points in a dataset", 2**31 - 1, "scale the row weights down")

SIGNALS = Limit("inputs and neurons in a network", 1_000_000, _SMALLER_NETWORK)
CONNECTIONS = Limit("connections in a network", 5_000_000, _SMALLER_NETWORK)
AXES = Limit("axes in an array", 8, "flatten the array")
COUNTER_BITS = Limit("counter bits", 64, "leave `counter_bits` out: the default is wide enough")

CIRCUIT_QUBITS = Limit("qubits in a circuit", 100_000, "use a smaller circuit")
CIRCUIT_VALUES = Limit("input and parameter values in a circuit", 200_000, "use smaller arrays")
LOOP_TRIPS = Limit("loop trips in a circuit", 1_000_000, "use shorter loops")
OPERATIONS = Limit("gates in a circuit", 1_000_000, "use shorter loops or fewer qubits")
PAULI_TERMS = Limit("terms in a Pauli sum", 100_000, "multiply fewer sums together")
FIT_POINTS = Limit("points to fit a function at", 10_000_000, "use fewer points")

EMITTED_GATES = Limit(
    "gates to write out",
    20_000_000,
    "`qbnn cost` counts a circuit of any size; `--iterations 1` writes a single iteration",
)
SWEPT_WEIGHTS = Limit(
    "weights to simulate",
    40,
    "write `iterations = N` or `solutions = N` in the train block, and use `qbnn cost`",
)
