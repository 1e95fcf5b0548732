"""Where the pieces of a sweep run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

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
            yield _Cluster(client)
        except (OSError, ImportError, KilledWorker, CancelledError) as problem:
            raise error(f"the sweep on '{scheduler}' failed: {problem}", help=advice) from None


class _Cluster(Executor):
    """Dask's own executor would wait for ever once the last worker had died."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, fn: Callable[..., Any], *items: Iterable[Any], **_: Any) -> Iterator[Any]:
        self._need_a_worker()
        for future in self._client.map(fn, *map(list, items), pure=False):
            while True:
                try:
                    yield future.result(timeout=_PATIENCE / 10)
                    break
                except TimeoutError:
                    self._need_a_worker()

    def _need_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise OSError(f"it has had no worker for {_PATIENCE:g} seconds") from None
