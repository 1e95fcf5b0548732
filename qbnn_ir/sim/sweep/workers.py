"""Where the pieces of a sweep run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager

from qbnn_ir.support.diagnostics import error

_PATIENCE = 10  # seconds


@contextmanager
def threads() -> Iterator[Executor]:
    from numba import config

    pool = ThreadPoolExecutor(config.NUMBA_NUM_THREADS)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C waits only for the pieces under way


@contextmanager
def cluster(scheduler: str) -> Iterator[Executor]:
    """Dask gives the pieces of a lost worker to the others."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address
    except ImportError:
        install = 'run `pip install ".[dask]"` in the qbnn checkout'
        raise error("--scheduler needs Dask", help=install) from None
    advice = "start `dask scheduler`, then `dask worker ADDRESS` wherever qbnn is installed"
    try:
        resolve_address(scheduler)  # a Client that fails on its address cannot close quietly
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as problem:
        raise error(f"no Dask scheduler at '{scheduler}': {problem}", help=advice) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
            yield client.get_executor(pure=False)
        except (OSError, ImportError, KilledWorker, CancelledError) as problem:
            raise error(f"the sweep on '{scheduler}' failed: {problem}", help=advice) from None
