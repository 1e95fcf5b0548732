import pytest

import qbnn_ir as qbnn
from qbnn_ir.analysis.cost import count
from qbnn_ir.ir.validate import validate
from qbnn_ir.lower.textbook import textbook_oracle
from qbnn_ir.workflows.verify.command import verify_program
from tests.models import EXAMPLES, random_argmax_task, random_task


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("make", [random_task, random_argmax_task])
def test_it_marks_the_right_strings(make, seed):
    task = make(seed)
    validate(oracle := textbook_oracle(task), lowered=True)
    assert verify_program(task, oracle, exact_phase=True).proved


def test_it_stays_small_on_a_real_model():
    assert count(textbook_oracle(qbnn.load(EXAMPLES / "digits.qbnn").task())).cx < 200_000
