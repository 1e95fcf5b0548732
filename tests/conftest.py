from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from qbnn_ir.cli import main
from qbnn_ir.ir.validate import validate
from qbnn_ir.passes.registry import Pass

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def validated_passes():
    """The validator runs after every pass."""
    run = Pass.run

    def run_and_validate(row, program, options):
        result = run(row, program, options)
        validate(result, lowered=row.stage not in ("paper", "blocks"))
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pass, "run", run_and_validate)
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
