"""Runs an OpenQASM file on a general simulator, and prints the times and an outcome as JSON.

It is a process of its own, so that it can be ended when a simulation takes too many CPU seconds.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path


def qdk(source):
    """One shot: each further shot would simulate the circuit again."""
    os.environ["QDK_PYTHON_TELEMETRY"] = "none"
    import qdk.openqasm

    qdk.openqasm.import_openqasm(source, name="search", program_type=qdk.ProgramType.File)
    return lambda: qdk.openqasm.run(qdk.code.qasm_import.search, 1, as_bitstring=True, seed=1)[0]


def ddsim(source):
    from mqt.core import load
    from mqt.ddsim import CircuitSimulator

    circuit = load(source)

    def simulate():
        counts = CircuitSimulator(circuit, seed=1).simulate(1000)
        return max(counts, key=counts.get)[::-1]

    return simulate


PEERS = {"qdk": qdk, "ddsim": ddsim}


def main(peer, file, limit):
    simulate, seconds = PEERS[peer](Path(file).read_text()), []
    while len(seconds) < 5 and sum(seconds) < 0.2:
        signal.setitimer(signal.ITIMER_PROF, float(limit))
        # While the timer is set, the process's clock moves only in ticks. The thread's does not.
        process, thread = time.process_time(), time.thread_time()
        outcome = simulate()
        seconds.append(max(time.process_time() - process, time.thread_time() - thread))
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(json.dumps({"seconds": seconds, "outcome": outcome}))


if __name__ == "__main__":
    main(*sys.argv[1:])
