"""A plan and its oracles as a search."""

from collections.abc import Sequence
from dataclasses import replace

from qbnn_ir.angles import PI
from qbnn_ir.ir.blocks import Diffuser
from qbnn_ir.ir.controls import layer
from qbnn_ir.ir.nodes import Amplify, Oracle, Preparation, Readout, Reflection, seq
from qbnn_ir.ir.program import Program
from qbnn_ir.lower.oracle_forms import with_angle
from qbnn_ir.model.plan import SearchPlan


def lower_search(plan: SearchPlan, oracles: Sequence[Program]) -> Program:
    """`oracles` holds a bare oracle for each stage. They share their ancillas."""
    oracles = [*oracles[:-1], with_angle(oracles[-1], plan.angle)]
    angles = [PI] * (len(oracles) - 1) + [plan.angle]
    weights, line = tuple(range(oracles[0].weight_count)), oracles[0].parts(Oracle)[0].line
    search: Preparation | Amplify = Preparation(layer("h", weights), line)
    for stage, program, angle in zip(plan.stages, oracles, angles, strict=True):
        oracle = replace(program.parts(Oracle)[0], criterion=stage.criterion)
        reflection = Reflection(Diffuser(weights, angle), line, angle=angle)
        search = Amplify(search, oracle, reflection, stage.iterations)
    body = seq(search, Readout(layer("measure", weights), line))
    return replace(oracles[0], body=body, width=max(program.width for program in oracles))
