"""Each method, with each pass alone and all together, against the reference evaluator."""

import pytest
from hypothesis import assume, given, settings

from qbnn_ir.ir.validate import validate
from qbnn_ir.options import Options
from qbnn_ir.passes.registry import SYNTHESIS, chosen_passes
from qbnn_ir.pipeline import compile_job
from tests.models import tasks
from tests.oracles import assert_marks

ON_THE_PAPER = tuple(name for name in chosen_passes(Options(), "search") if name != SYNTHESIS)
CHOICES = [
    (),
    *((name,) for name in chosen_passes(Options(), "search")),
    ON_THE_PAPER,
    chosen_passes(Options(), "search"),
]


@pytest.mark.parametrize("method", ["counter", "qpe"])
@pytest.mark.parametrize("passes", CHOICES, ids="+".join)
@settings(max_examples=12)
@given(task=tasks(max_weights=6, max_rows=4))
def test_oracle_has_the_reference_signs(task, method, passes):
    assume(method == "counter" or task.dataset.total < 8)
    compilation = compile_job(task, Options(method=method, passes=passes, part="oracle"))
    validate(compilation.logic)
    validate(compilation.program, lowered=True)
    assert_marks(task, compilation.program, up_to_phase="cancel-gates" in passes)


@pytest.mark.parametrize("basis", ["cx", "clifford+t"])
@pytest.mark.parametrize(
    "passes", [(), ON_THE_PAPER, chosen_passes(Options(), "search")], ids="+".join
)
@settings(max_examples=6)
@given(task=tasks(max_weights=5, max_rows=3))
def test_oracle_keeps_its_signs_in_each_basis(task, basis, passes):
    program = compile_job(task, Options(passes=passes, basis=basis, part="oracle")).program
    validate(program, lowered=True)
    assert_marks(task, program, up_to_phase=True)
