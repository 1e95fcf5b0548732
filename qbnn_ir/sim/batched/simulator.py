"""Running a plan on a batch of rows, on every core when that pays."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeAlias

import numpy as np
from numba import config
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.sim.batched import kernel
from qbnn_ir.sim.batched.instructions import Integers
from qbnn_ir.sim.batched.kernel import simulate
from qbnn_ir.sim.batched.lanes import WIDTH
from qbnn_ir.sim.batched.plan import SIMULATED_QUBITS, KernelPlan
from qbnn_ir.sim.batched.quaternions import Table
from qbnn_ir.support.progress import progress_bar

_Piece: TypeAlias = Callable[[slice, Integers], Any]  # runs some rows, and watches a stop flag

# Work is counted in amplitudes visited, each of which takes about a nanosecond.
_WORK_IN_A_PIECE = 1 << 18
_WORK_FOR_THREADS = 1 << 19  # less than this is done before they have started
_MOST_PIECES = 64
_PATIENCE = 0.2  # seconds between looks at the progress

_NOTHING, _NO_TABLE, _NEVER = np.empty(0), np.empty((0, 0)), np.zeros(1, np.int64)


class Simulator:
    """Takes a flat array of parameters, and tables with one sample in each row.

    Raises `Undefined` where an angle or a slope does not exist.
    """

    def __init__(self, plan: KernelPlan) -> None:
        self.plan = plan
        self._tables: tuple[Any, ...] = tuple(plan)  # a plain tuple unpacks faster
        passes = int(plan.steps[:, 1].sum()) + plan.size * max(len(plan.groups), 1)
        self._work = passes + 4 * len(plan.code)  # for one row
        self._least_piece = WIDTH * (1 + _WORK_IN_A_PIECE // (WIDTH * self._work))
        self._few_rows = WIDTH * (_WORK_FOR_THREADS // (WIDTH * self._work))
        self._threads = min(config.NUMBA_NUM_THREADS, 2**SIMULATED_QUBITS.most // plan.size)

    def expectations(self, parameters: Table, inputs: Table) -> Table:
        """With shape (rows, observables)."""
        return self._forwards(kernel.EXPECTATIONS, self.plan.observables, parameters, inputs)

    def amplitudes(self, parameters: Table, inputs: Table) -> NDArray[np.complex128]:
        """The states as they are stored, which `plan.StateOrder` turns into the true ones."""
        parts = self._forwards(kernel.AMPLITUDES, 2 * self.plan.size, parameters, inputs)
        conjugates = parts.view(np.complex128)
        return np.conjugate(conjugates, out=conjugates)

    def vjp(
        self, parameters: Table, inputs: Table, cotangent: Table, by_inputs: bool, by_row: bool
    ) -> tuple[Table, Table]:
        """The gradient of `sum(cotangent * expectations)` by the parameters, and by the inputs.

        `by_row` keeps each row's share of the first apart. Without `by_inputs` the second has no
        columns.
        """
        of_inputs = np.empty((len(inputs), inputs.shape[1] * by_inputs))
        of_rows = np.empty((len(inputs), len(parameters))) if by_row else _NO_TABLE
        goal = kernel.VJP_BY_ROW if by_row else kernel.VJP

        def run(rows: slice, stop: Integers) -> Table:
            out = of_rows[rows].ravel() if by_row else np.empty(len(parameters))
            tables = inputs[rows], cotangent[rows], out, of_inputs[rows].ravel()
            self._run(goal, parameters, *tables, stop)
            return out

        shares = self._in_pieces(len(inputs), run)
        return of_rows if by_row else sum(shares[1:], shares[0]), of_inputs

    def jacobian(self, parameters: Table, inputs: Table) -> Table:
        """With shape (rows, observables, parameters)."""
        units = np.eye(self.plan.observables)
        cotangents = (np.broadcast_to(unit, (len(inputs), len(unit))) for unit in units)
        slopes = [self.vjp(parameters, inputs, each, False, True)[0] for each in cotangents]
        return np.stack(slopes, 1) if slopes[1:] else slopes[0][:, None]

    def loss_and_gradient(
        self, parameters: Table, inputs: Table, targets: Table
    ) -> tuple[float, Table]:
        """The mean squared error, and the `vjp` of its cotangent, from one pass forwards."""

        def run(rows: slice, stop: Integers) -> tuple[float, Table, float]:
            some, out = inputs[rows], np.empty(len(parameters))
            loss = self._run(
                kernel.SQUARED_ERROR, parameters, some, targets[rows], out, _NOTHING, stop
            )
            return loss, out, len(some) / len(inputs)

        pieces = self._in_pieces(len(inputs), run)
        if len(pieces) == 1:
            return pieces[0][0], pieces[0][1]
        losses, gradients, shares = map(np.array, zip(*pieces, strict=True))
        return float(shares @ losses), shares @ gradients

    def for_each_thread(self, rows: int) -> list[slice]:
        """The rows in one piece, or in one for each thread if there is enough work."""
        count = max(min(self._threads, rows * self._work // _WORK_FOR_THREADS), 1)
        length = WIDTH * -(-rows // (WIDTH * count))
        return [slice(start, start + length) for start in range(0, rows, length)]

    def _forwards(self, goal: int, columns: int, parameters: Table, inputs: Table) -> Table:
        out = np.empty((len(inputs), columns))

        def run(rows: slice, stop: Integers) -> None:
            self._run(goal, parameters, inputs[rows], _NO_TABLE, out[rows].ravel(), _NOTHING, stop)

        self._in_pieces(len(inputs), run)
        return out

    def _run(self, *arguments: Any) -> float:
        if not (loss := simulate(*self._tables, *arguments)) < np.inf:
            raise Undefined
        return loss

    def _in_pieces(self, rows: int, run: _Piece) -> list[Any]:
        """Long work goes to other threads, even on one core, so that this one hears Ctrl-C."""
        if rows <= self._few_rows:
            return [run(slice(None), _NEVER)]
        length = max(self._least_piece, WIDTH * (rows // (WIDTH * _MOST_PIECES)))
        pieces = [slice(start, min(start + length, rows)) for start in range(0, rows, length)]
        stop, pool = np.zeros(1, np.int64), ThreadPoolExecutor(self._threads, "simulator")
        try:
            running = {pool.submit(run, piece, stop): piece.stop - piece.start for piece in pieces}
            _await(running)
            return [piece.result() for piece in running]
        finally:
            stop[0] = 1
            pool.shutdown(cancel_futures=True)


def _await(rows: dict[Future[Any], int]) -> None:
    """Until every piece is done, or one has failed."""
    done, waiting = wait(rows, _PATIENCE, "FIRST_EXCEPTION")
    if not waiting:
        return
    with progress_bar("simulating", sum(rows.values()), "row") as bar:
        while waiting and not any(piece.exception() for piece in done):
            bar.update(sum(rows[piece] for piece in done))
            done, waiting = wait(waiting, _PATIENCE, "FIRST_EXCEPTION")
    for piece in done:
        piece.result()
