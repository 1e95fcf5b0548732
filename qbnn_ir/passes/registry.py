"""The passes by name, in the order in which they run."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from qbnn_ir.ir.program import Program
from qbnn_ir.options import Options
from qbnn_ir.passes.counter_sharing import share_counter
from qbnn_ir.passes.dataset_folding import fold_dataset
from qbnn_ir.passes.light_cone import prune_light_cone
from qbnn_ir.passes.merge_rotations import merge_rotations
from qbnn_ir.passes.phase_doubling import double_phases
from qbnn_ir.passes.popcount_thresholds import count_ones
from qbnn_ir.support.diagnostics import unknown

Passes: TypeAlias = Mapping[str, Callable[[Program], Program]]

SEARCH_PASSES: Passes = {
    "phase-doubling": double_phases,
    "counter-sharing": share_counter,
    "dataset-folding": fold_dataset,
    "popcount-thresholds": count_ones,
}
CIRCUIT_PASSES: Passes = {"light-cone": prune_light_cone, "merge-rotations": merge_rotations}
# The pipeline calls these three itself, each at its own stage of lowering.
SYNTHESIS, RELATIVE_PHASES, CANCELLATION = (
    "oracle-synthesis",
    "relative-phase-toffolis",
    "cancel-gates",
)

FOR_SEARCHES = (*SEARCH_PASSES, SYNTHESIS, RELATIVE_PHASES, CANCELLATION)
FOR_CIRCUITS = (*CIRCUIT_PASSES, CANCELLATION)


def chosen_passes(options: Options, applicable: tuple[str, ...]) -> tuple[str, ...]:
    if options.passes is None:
        return applicable if options.optimize else ()
    names = options.passes
    names = names.replace(",", " ").split() if isinstance(names, str) else names
    for name in names:
        if name not in FOR_SEARCHES + FOR_CIRCUITS:
            raise unknown("pass", str(name), dict.fromkeys(FOR_SEARCHES + FOR_CIRCUITS))
    return tuple(name for name in applicable if name in names)
