"""CPU time of a call in this process, over all its threads."""

import time


def cpu_seconds(call, window=0.1, windows=3):
    """For one call, in the quickest of a few windows. A first call, which may compile, is free."""
    call()
    means = []
    for _ in range(windows):
        start, calls = time.process_time(), 0
        while (spent := time.process_time() - start) < window or not calls:
            call()
            calls += 1
        means.append(spent / calls)
        if spent > 10 * window:
            break
    return min(means)


def milliseconds(seconds):
    return float(f"{1e3 * seconds:.3g}")
