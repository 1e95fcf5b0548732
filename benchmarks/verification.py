"""`verify`: its speed beside MQT QCEC, the mutations it catches, and other compilers' output.

The peer needs `pip install mqt.qcec`. It is given an easier task than ours: to compare our oracle
with the same oracle after Qiskit's level 3, not with the model. Our times are CPU seconds.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import qbnn_ir as qbnn
from benchmarks import baseline
from benchmarks.networks import CASES, dense_task, reference_case
from qbnn_ir import targets
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.nodes import Seq
from qbnn_ir.ir.walk import unroll
from qbnn_ir.support.subprocesses import Stopped, isolated
from qbnn_ir.support.tables import text_table
from qbnn_ir.targets.readers.reading import read
from qbnn_ir.workflows.verify.command import verify_program
from tests.gate_faults import mutations, with_effects

WORDS = {True: "ok", False: "wrong", None: "undecided"}


def oracle(task, **options):
    return qbnn.compile(task, part="oracle", **options).compilation.program


def level_3(program):
    return targets.backend("qiskit").optimize(program, 0)


def timed_row(name, task, program, **effort):
    start = time.process_time()
    verdict = verify_program(task, program, **effort)
    seconds = round(time.process_time() - start, 2)
    size = program.width, count(program).cx
    return name, *size, WORDS[verdict.ok], verdict.method, seconds


def speed_rows():
    for case in CASES:
        task = reference_case(case)
        ours = oracle(task)
        yield timed_row(case, task, ours)
        yield timed_row(f"{case}, with no proof", task, ours, time_limit=0)
        yield timed_row(f"{case}, then Qiskit level 3", task, level_3(ours))
        yield timed_row(f"{case}, tuned wide", task, level_3(read(baseline.oracle(task, True))))
    task = reference_case("edge2x2")
    for sdk in ("tket", "cirq"):
        optimised = targets.backend(sdk).optimize(oracle(task), 0)
        yield timed_row(f"edge2x2, then {sdk}", task, optimised)
    task = dense_task((6, 17, 1), rows=24)
    yield timed_row("119 weights", task, oracle(task))


def verdict_on(task, program, gates):
    return verify_program(task, replace(program, body=Seq(tuple(gates)))).ok


def judged_mutations(total):
    """The oracle is kept narrow, so that a dense simulator can say which mutations matter."""
    task = reference_case("edge2x2")
    program = oracle(task, objective="qubits", basis="cx")
    gates = unroll(program.body)
    faults = list(mutations(gates, total, seed=0))
    judged = list(with_effects(gates, faults, task.network.weight_count, program.width))
    harmful = [fault for fault, matters in judged if matters]
    harmless = [fault for fault, matters in judged if not matters]
    caught = sum(verdict_on(task, program, fault.apply(gates)) is False for fault in harmful)
    accepted = sum(verdict_on(task, program, fault.apply(gates)) is True for fault in harmless)
    return (
        f"edge2x2 on {program.width} qubits: caught {caught} of {len(harmful)} mutations that "
        f"change the oracle (target: all of 200); accepted {accepted} of {len(harmless)} others"
    )


def wide_mutation_rows(each):
    """Too wide for a dense simulator, so an `ok` here is not cross-checked."""
    task = reference_case("edge3x3")
    forms = {
        "edge3x3": oracle(task),
        "edge3x3, measured uncomputation": oracle(
            task, measured_uncompute=True, objective="t", max_qubits=200
        ),
        "edge3x3, tuned wide": level_3(read(baseline.oracle(task, True))),
    }
    for name, program in forms.items():
        gates = unroll(program.body)
        faults = mutations(gates, each, seed=0)
        found = Counter(verdict_on(task, program, fault.apply(gates)) for fault in faults)
        yield name, program.width, found[False], found[None], found[True]


def qcec_answer(first, second, limit):
    from mqt import qcec

    start = time.perf_counter()
    answer = qcec.verify(first, second, timeout=limit).equivalence.name
    return answer, time.perf_counter() - start


def peer_row(case, limit):
    task = reference_case(case)
    ours = oracle(task)
    optimised = level_3(ours)
    seconds = timed_row(case, task, optimised)[-1]
    circuits = [targets.backend("qiskit").emit(program) for program in (ours, optimised)]
    try:
        # By its module's name: in the child, `__main__` is another module.
        from benchmarks.verification import qcec_answer

        answer, peer = isolated(limit + 10, qcec_answer, *circuits, limit)
    except Stopped as stop:
        return case, seconds, stop.detail, None, None
    return case, seconds, answer, round(peer, 2), round(peer / seconds, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutations", type=int, default=220)
    parser.add_argument("--limit", type=float, default=10, help="seconds for QCEC on each case")
    arguments = parser.parse_args()
    qbnn.verify(reference_case("neuron2"))  # loads the kernels

    header = "oracle", "qubits", "cx", "verdict", "method", "seconds"
    print(text_table(header, speed_rows()), end="\n\n", flush=True)
    print(judged_mutations(arguments.mutations), end="\n\n", flush=True)
    header = "mutated oracle", "qubits", "wrong", "undecided", "ok"
    print(text_table(header, wide_mutation_rows(arguments.mutations // 7)), end="\n\n", flush=True)
    rows = (peer_row(case, arguments.limit) for case in CASES[:3])
    print(text_table(("after level 3", "our s", "QCEC's answer", "QCEC s", "ratio"), rows))


if __name__ == "__main__":
    main()
