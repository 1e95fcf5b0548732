"""Choosing how to train a circuit, and training it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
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
from qbnn_ir.workflows.fit.objective import Objective, Point
from qbnn_ir.workflows.fit.points import sample_function
from qbnn_ir.workflows.fit.quasi_newton import lbfgs
from qbnn_ir.workflows.fit.refining import challenge, refine
from qbnn_ir.workflows.fit.restarts import Restarts, search

_STEPS = 500

_BATCH, _VALIDATION, _EPOCHS, _BATCH_STEPS = 32, 0.1, 30, (1000, 5000)
_FEWEST_TO_HOLD_BACK = 30
_CURVE_INPUTS = 2  # data with no more inputs than this is a curve or a surface, to fit closely
_STARTS = 4
_REFINING = 0.4  # the share of a small regression's steps that is left for least squares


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
            usual += _STEPS if job.loss == MSE else 0  # for least squares to finish with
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
        return (Checkpoint(objective, point) for point in self._exact_fit(objective, self.budget))

    def _exact_fit(self, objective: Objective, steps: int) -> Iterator[Point]:
        domain = Domain(objective)
        start = domain.entered(self._start(objective, self.seed), self._is_free(objective))
        with self._explained(objective, start):
            first = objective.at(start)
        yield first
        descend = partial(levenberg_marquardt if is_small(objective) else lbfgs, objective, domain)
        if self.restarts:
            yield from search(descend, first, Restarts(objective, domain, start, self.seed), steps)
        else:
            yield from descend(first)

    def _in_batches(self) -> Iterator[Checkpoint]:
        descents = list(self._descents())
        leader = descents[0]
        is_refined = self.job.loss == MSE and self.evaluator.is_native and is_small(leader.training)
        left = int(is_refined * _REFINING * self.budget)
        with self._explained(self._objectives[0], leader.parameters):
            best = leader.check(leader.parameters)
            yield best
            for standing in race(descents, best, self.budget - left):
                leader, best = standing
                yield best
        for best in refine(leader, best) if is_refined else ():  # noqa: B020
            left -= 1
            yield best
        training = leader.training
        if is_refined and self.restarts and training.targets.size > training.size:
            yield from challenge(leader, best, self._exact_fit(training, left))

    def _descents(self) -> Iterator[Adam]:
        random = np.random.default_rng(self.seed)
        count = _STARTS if self.restarts and self.params is None else 1
        for objective in self._objectives:
            domain, units = Domain(objective), starts.weight_units(objective)
            is_free, batch = self._is_free(objective), self.job.batch or _BATCH
            for number in range(max(count // len(self._objectives), 1)):
                drawn = self._start(objective, random)
                start = starts.gentle_start(objective, drawn, units, is_small=number % 2 == 1)
                start = domain.entered(np.where(is_free, start, drawn), is_free)
                yield Adam(objective, domain, start, units, self.held, batch, random)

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
