"""The oracle of an argmax network from qbnn, and one built from Qiskit's library, side by side.

Both are verified against the reference evaluator before they are counted.
"""

import argparse
import math
import sys

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.synthesis import synth_qft_full

import qbnn_ir as qbnn
from qbnn_ir.model import reference
from qbnn_ir.model.strings import to_text
from qbnn_ir.support.tables import text_table
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.workflows.verify.command import verify_program

# Inputs, classes, rows, and how many of them may be wrong.
MODELS = (4, 3, 12, 1), (8, 2, 12, 1), (8, 3, 12, 1), (5, 4, 8, 0)
TARGET = 2


def taught_task(inputs, classes, rows, errors):
    """Distinct random rows, and the random string that labelled them."""
    random = np.random.default_rng([inputs, classes])
    net = qbnn.NetworkBuilder()
    net.output(net.argmax("kind", net.input("x", inputs), units=classes, product="xnor"))
    network = net.build()
    bits = random.choice(2**inputs, rows, replace=False)[:, None] >> np.arange(inputs) & 1
    teacher = random.integers(0, 2, (1, network.weight_count), np.uint8)
    labels = reference.predict(network, teacher, bits.astype(np.uint8))[0]
    names = labels @ 2 ** np.arange(labels.shape[1])[::-1]
    data = qbnn.dataset(bits, names, classes=list(range(classes)))
    return qbnn.task(network, data, min_correct=rows - errors), to_text(teacher), names


def add(circuit, register, amount, control=None):
    """Draper's addition to a register in Fourier form."""
    for place, qubit in enumerate(register):
        if angle := math.pi * (amount % 2 ** (place + 1)) / 2**place:
            circuit.p(angle, qubit) if control is None else circuit.cp(angle, control, qubit)


def open_sum(circuit, register, threshold):
    """Starts a sum whose top bit will say that it reached the threshold."""
    circuit.h(register)
    add(circuit, register, 2 ** (len(register) - 1) - threshold)


def close_sum(circuit, register):
    transform = synth_qft_full(len(register), do_swaps=False, inverse=True)
    circuit.compose(transform, register, inplace=True)


def size_for(least, most, threshold):
    return (max(threshold - least, most + 1 - threshold) - 1).bit_length() + 1


def library_oracle(task, classes_of_rows):
    """For each row, its class's lead over each rival in a Fourier register, and then a counter."""
    units, rows = task.network.argmax.layer.units, len(task.dataset)
    inputs, end = task.network.input_count, task.network.weight_count
    sizes = [size_for(-inputs, inputs, 1)] * (len(units) - 1)
    registers = []
    for size in (*sizes, size_for(0, rows, task.min_correct), 1):
        registers.append(range(end, end + size))
        end += size
    *leads, counter, (flag,) = registers

    scoring = QuantumCircuit(end)
    open_sum(scoring, counter, task.min_correct)
    for bits, own in zip(task.dataset.inputs.tolist(), classes_of_rows, strict=True):
        row = QuantumCircuit(end)
        for unit in units:
            for weight, bit in zip(unit.weights, bits, strict=True):
                if not bit:
                    row.x(weight)
        rivals = [rival for rival in range(len(units)) if rival != own]
        for rival, lead in zip(rivals, leads, strict=True):
            open_sum(row, lead, int(rival < own))
            for mine, theirs in zip(units[own].weights, units[rival].weights, strict=True):
                add(row, lead, 1, mine)
                add(row, lead, -1, theirs)
            close_sum(row, lead)
        row.mcx([lead[-1] for lead in leads], flag)
        scoring.compose(row, inplace=True)
        add(scoring, counter, 1, flag)
        scoring.compose(row.inverse(), inplace=True)
    close_sum(scoring, counter)

    oracle = scoring.copy()
    oracle.z(counter[-1])
    oracle.compose(scoring.inverse(), inplace=True)
    options = {"basis_gates": ["cx", "u"], "optimization_level": 3, "seed_transpiler": 1}
    return transpile(oracle, qubits_initially_zero=False, **options)


def is_proved(task, program, known):
    """A circuit that is not proved within a second is checked on a sample of strings."""
    verdict = verify_program(task, program, samples=512, include=known, time_limit=1)
    if not verdict.ok:
        sys.exit(f"{task.name}: {verdict}")
    return verdict.proved


def measure(model):
    task, known, classes_of_rows = taught_task(*model)
    theirs = library_oracle(task, classes_of_rows)
    proved = is_proved(task, read(theirs), known)
    cells = [*model, theirs.num_qubits, cx := theirs.count_ops()["cx"]]
    for budget in None, theirs.num_qubits:
        ours = qbnn.compile(task, part="oracle", basis="cx", max_qubits=budget).compilation
        proved &= is_proved(task, ours.program, known)
        cells += ours.cost.qubits, ours.cost.cx, round(cx / ours.cost.cx, 1)
    print(*cells, file=sys.stderr, flush=True)
    return *cells, "proved" if proved else "sampled"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="only the smallest model")
    models = MODELS[:1] if parser.parse_args().quick else MODELS
    header = ["inputs", "classes", "rows", "wrong", "Qiskit qubits", "CX"]
    header += ["qbnn qubits", "CX", "ratio", "no wider", "CX", "ratio", "all three"]
    print(
        text_table(header, map(measure, models)), f"target for the first ratio: {TARGET}", sep="\n"
    )


if __name__ == "__main__":
    main()
