"""Choosing how to train a circuit, and training it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.analysis.domains import Undefined
from qbnn_ir.frontend.data.splitting import split
from qbnn_ir.model.circuit import CROSS_ENTROPY, MSE, Fit, Function
from qbnn_ir.model.dataset import Samples
from qbnn_ir.support.checks import placed
from qbnn_ir.support.diagnostics import error
from qbnn_ir.workflows.circuits.evaluator import Evaluator, explain
from qbnn_ir.workflows.circuits.inputs import Floats
from qbnn_ir.workflows.circuits.parameters import ParamsLike, loaded, starting_values
from qbnn_ir.workflows.circuits.trained import Surroundings, surroundings_of
from qbnn_ir.workflows.fit import starts
from qbnn_ir.workflows.fit.batches import Adam, Checkpoint, race
from qbnn_ir.workflows.fit.domain import Domain
from qbnn_ir.workflows.fit.least_squares import is_small, levenberg_marquardt
from qbnn_ir.workflows.fit.losses import class_targets
from qbnn_ir.workflows.fit.objective import Objective
from qbnn_ir.workflows.fit.points import sample_function
from qbnn_ir.workflows.fit.quasi_newton import lbfgs
from qbnn_ir.workflows.fit.restarts import Restarts, search

_STEPS = 500
_EXPLORING = 0.8  # the share of the steps in which a descent may be given up for a new start

_BATCH, _VALIDATION, _EPOCHS, _BATCH_STEPS = 32, 0.1, 30, (1000, 5000)
_FEWEST_TO_HOLD_BACK = 30
_CURVE_INPUTS = 2  # data with no more inputs than this is a curve or a surface, to fit closely
_STARTS = 4
_REFINING, _REFINING_PATIENCE = 0.1, 12  # the share of the steps, and steps without a gain


@dataclass(eq=False)
class Training:
    """A fit job made ready. The fields are `fit`'s keywords."""

    job: Fit
    evaluator: Evaluator
    steps: int | None
    params: ParamsLike | None
    restarts: bool | None
    scale_inputs: bool | None
    seed: int

    def __post_init__(self) -> None:
        job, rows = self.job, self.job.target
        if not job.circuit.parameters:
            raise error(f"'{job.circuit.name}' has no parameters to train", job.span)
        if isinstance(rows, Function):
            rows = sample_function(job, rows, self.evaluator.is_native, self.seed)
        self.restarts = self.evaluator.is_native if self.restarts is None else self.restarts
        self.held = self._held_back(rows)
        self.kept = np.setdiff1d(np.arange(len(rows)), self.held)
        self._is_batched = bool(len(self.held) or job.batch or job.loss == CROSS_ENTROPY)
        self._objectives = self._with_each_scaling(rows)
        if self._is_batched:
            self.method = "adam"
            usual = int(np.clip(_EPOCHS * len(self.kept) // (job.batch or _BATCH), *_BATCH_STEPS))
        else:
            self.method = "levenberg-marquardt" if is_small(self._objectives[0]) else "l-bfgs"
            usual = _STEPS
        self.budget = next(n for n in (self.steps, job.steps, usual) if n is not None)

    def checkpoints(self) -> Iterator[Checkpoint]:
        """The start, and then the best so far after each step."""
        found = self._in_batches() if self._is_batched else self._on_all_rows()
        return islice(found, self.budget + 1)

    def on_training_rows(self, best: Checkpoint) -> Checkpoint:
        """With all the training rows scored, if only some were."""
        if len(best.objective.data) == len(self.kept):
            return best
        whole = self._objectives[0].take(self.kept)
        whole = replace(whole, surroundings=best.objective.surroundings)
        return Checkpoint(whole, whole.at(best.point.parameters), best.validation)

    @property
    def validation_targets(self) -> Floats:
        return self._objectives[0].targets[self.held]

    def _on_all_rows(self) -> Iterator[Checkpoint]:
        objective = self._objectives[0]
        domain = Domain(objective)
        start = domain.entered(self._start(objective, self.seed), self._is_free(objective))
        with self._explained(objective, start):
            first = objective.at(start)
        yield Checkpoint(objective, first)
        descend = partial(levenberg_marquardt if is_small(objective) else lbfgs, objective, domain)
        points = descend(first)
        if self.restarts:
            draws = Restarts(objective, domain, start, self.seed)
            points = search(descend, first, draws, int(_EXPLORING * self.budget))
        yield from (Checkpoint(objective, point) for point in points)

    def _in_batches(self) -> Iterator[Checkpoint]:
        random, descents = np.random.default_rng(self.seed), []
        count = _STARTS if self.restarts and self.params is None else 1
        for objective in self._objectives:
            domain, units = Domain(objective), starts.weight_units(objective)
            is_free = self._is_free(objective)
            for number in range(max(count // len(self._objectives), 1)):
                drawn = self._start(objective, random)
                start = starts.gentle_start(objective, drawn, units, is_small=number % 2 == 1)
                start = domain.entered(np.where(is_free, start, drawn), is_free)
                batch = self.job.batch or _BATCH
                descents.append(Adam(objective, domain, start, units, self.held, batch, random))
        leader = descents[0]
        with self._explained(self._objectives[0], leader.parameters):
            best = leader.check(leader.parameters)
        yield best
        is_refined = self.job.loss == MSE and self.evaluator.is_native and is_small(leader.training)
        steps = self.budget - int(is_refined * _REFINING * self.budget)
        with self._explained(self._objectives[0], leader.parameters):
            for leader, best in race(descents, best, steps):  # noqa: B007, B020
                yield best
        if is_refined:
            yield from _refined(leader, best)

    def _held_back(self, rows: Samples) -> NDArray[np.intp]:
        share = self.job.validation
        if share is None:
            is_curve = not self.job.classes and rows.inputs.shape[1] <= _CURVE_INPUTS
            is_exact = is_curve or isinstance(self.job.target, Function)
            share = 0 if is_exact or len(rows) < _FEWEST_TO_HOLD_BACK else _VALIDATION
        if not share:
            return np.empty(0, np.intp)
        numbered = replace(rows, inputs=np.arange(len(rows), dtype=float)[:, None])
        with placed(lambda _: self.job.span):
            held = split(numbered, test=math.ceil(share * len(rows)), seed=self.seed)[1]
        return held.inputs.ravel().astype(np.intp)

    def _with_each_scaling(self, rows: Samples) -> list[Objective]:
        """One objective, or two if it takes a trial to say whether to scale the inputs."""
        job, circuit, targets = self.job, self.job.circuit, rows.targets
        if job.classes:
            assert rows.class_indices is not None
            targets = class_targets(rows.class_indices, len(job.classes), len(circuit.observables))
        saved = surroundings_of(loaded(self.params)).checked(circuit)
        if saved.classes and saved.classes != job.classes:
            raise error(
                f"these parameters are for the classes {', '.join(saved.classes)}", job.span
            )
        outputs = saved.outputs
        if job.scaled and not outputs:
            outputs = starts.output_scaling(circuit, targets[self.kept], job.loss)
        scalings, data = [saved.inputs], rows.inputs[self.kept]
        is_open = self.scale_inputs is None and self.params is None
        if self.scale_inputs and not saved.inputs:
            scalings = [starts.input_scaling(data)]
        elif is_open and self._is_batched and starts.may_need_scaling(circuit, data):
            scalings = [starts.input_scaling(data), None]
        schema = rows.schema
        if schema and not schema.has_header and schema.fixed_thresholds is not None:
            schema = None  # it says no more than that the columns are taken in order
        around = (Surroundings(each, outputs, job.classes, job.loss, schema) for each in scalings)
        return [Objective(self.evaluator, rows.inputs, targets, each) for each in around]

    def _start(self, objective: Objective, seed: int | np.random.Generator) -> Floats:
        params = starting_values(self.job.circuit, seed) if self.params is None else self.params
        return objective.starting_at(self.evaluator.layout.flatten(params))

    def _is_free(self, objective: Objective) -> NDArray[np.bool_]:
        return starts.is_random(objective) & (self.params is None)

    @contextmanager
    def _explained(self, objective: Objective, parameters: Floats) -> Iterator[None]:
        try:
            yield
        except Undefined:
            own = parameters[: objective.circuit_size]
            raise explain(self.job.circuit, self.evaluator.layout, own, objective.inputs) from None


def _refined(descent: Adam, best: Checkpoint) -> Iterator[Checkpoint]:
    """Least squares finishes what Adam began, for as long as the validation rows gain."""
    objective, stale = descent.training, 0
    with suppress(Undefined):
        start = objective.at(best.point.parameters)
        for point in levenberg_marquardt(objective, descent.domain, start):
            latest = descent.check(point.parameters)
            best, stale = (latest, 0) if latest.merit < best.merit else (best, stale + 1)
            yield best
            if stale >= _REFINING_PATIENCE:
                return
