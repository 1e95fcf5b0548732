"""The table of passes. The pipeline runs each row at its stage, in the order of the table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from qbnn_ir.ir.program import Program
from qbnn_ir.options import Options
from qbnn_ir.passes.cancel_gates import cancel_gates
from qbnn_ir.passes.counter_sharing import share_counter
from qbnn_ir.passes.dataset_folding import fold_dataset
from qbnn_ir.passes.light_cone import prune_light_cone
from qbnn_ir.passes.merge_rotations import merge_rotations
from qbnn_ir.passes.pauli_rotations import optimize_rotations
from qbnn_ir.passes.phase_doubling import double_phases
from qbnn_ir.passes.popcount_thresholds import count_ones
from qbnn_ir.passes.relative_phase_toffolis import relax_toffolis
from qbnn_ir.support.diagnostics import unknown

# What a pass is given:
#   paper   the paper's oracle in its DS blocks, and so nothing if the oracle is synthesised
#   blocks  the whole program, before its blocks become gates
#   gates   any gates of the gate table
#   basis   gates of the basis that was asked for
#   routed  the same, and once more after routing, so it must couple no new pair of qubits
PassStage: TypeAlias = Literal["paper", "blocks", "gates", "basis", "routed"]
JobKind: TypeAlias = Literal["search", "circuit"]

# `--passes` takes this name too. It chooses the synthesised lowering in place of the paper's.
SYNTHESIS = "oracle-synthesis"


@dataclass(frozen=True)
class Pass:
    transform: Callable[..., Program]
    stage: PassStage = "blocks"
    only_for: JobKind | None = None
    keywords: Callable[[Options], Mapping[str, Any]] = lambda _: {}

    def run(self, program: Program, options: Options) -> Program:
        return self.transform(program, **self.keywords(options))


def _cancelling(options: Options) -> dict[str, bool]:
    shallow = options.objective == "depth"
    fusing = options.basis == "cx" or (options.basis == "native" and shallow)
    return {"fusing": fusing, "shallow": shallow}


PASSES: dict[str, Pass] = {
    "phase-doubling": Pass(double_phases, "paper", "search"),
    "counter-sharing": Pass(share_counter, "paper", "search"),
    "dataset-folding": Pass(fold_dataset, "paper", "search"),
    "popcount-thresholds": Pass(count_ones, "paper", "search"),
    "light-cone": Pass(prune_light_cone, "blocks", "circuit"),
    "merge-rotations": Pass(merge_rotations, "blocks", "circuit"),
    "relative-phase-toffolis": Pass(relax_toffolis, "gates", "search"),
    "pauli-rotations": Pass(optimize_rotations, "basis", keywords=lambda given: {"options": given}),
    "cancel-gates": Pass(cancel_gates, "routed", keywords=_cancelling),
}


def chosen_passes(options: Options, kind: JobKind) -> tuple[str, ...]:
    """The names that the options select for this kind of job, in the order of the table."""
    known = [name for name, row in PASSES.items() if row.stage == "paper"]
    known += [SYNTHESIS, *(name for name in PASSES if name not in known)]
    wanted = options.passes if options.passes is not None else known if options.optimize else ()
    for name in wanted:
        if name not in known:
            raise unknown("pass", str(name), known)
    jobs = {SYNTHESIS: "search"} | {name: row.only_for or kind for name, row in PASSES.items()}
    return tuple(name for name in known if name in wanted and jobs[name] == kind)
