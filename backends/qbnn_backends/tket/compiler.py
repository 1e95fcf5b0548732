"""tket's optimiser."""

from collections.abc import Iterator
from typing import Any

from pytket import OpType, passes

from qbnn_backends.tket.emitter import emit
from qbnn_backends.tket.reader import read
from qbnn_ir.ir.program import Program
from qbnn_ir.targets.optimizing import Attempt, Goal, strongest
from qbnn_ir.targets.symbols import symbol_names

# Both peephole passes would otherwise hide swaps in a relabelling, where they go uncounted.
_PEEPHOLE = "FullPeepholeOptimise(allow_swaps=False)"
_CLIFFORD = "CliffordSimp(allow_swaps=False)"
_HOPELESS = 2  # no peephole pass brings back a circuit that has grown by this factor


def optimize(program: Program, seed: int = 0) -> Program:
    return strongest(attempts, program, seed)


def attempts(program: Program, goal: Goal) -> Iterator[Attempt]:
    values = dict(zip(symbol_names(program).values(), goal.values, strict=True))

    def attempt(circuit: Any, *names: str) -> Attempt:
        result = circuit.copy()
        result.symbol_substitution({s: values[str(s)] for s in result.free_symbols()})
        return Attempt(", ".join(names), read(result))

    lowering = "CnXPairwiseDecomposition", "DecomposeMultiQubitsCX", "RemoveRedundancies"
    lowered = _after(emit(program), *(getattr(passes, name)() for name in lowering))
    yield attempt(lowered, *lowering)
    if goal.basis == "clifford+t":  # the peephole pass may leave other angles
        yield attempt(_after(lowered, passes.CliffordSimp(False)), *lowering, _CLIFFORD)
    else:
        yield attempt(_after(lowered, passes.SynthesiseTket()), *lowering, "SynthesiseTket")
    peephole = passes.FullPeepholeOptimise(allow_swaps=False)
    yield attempt(_after(emit(program), peephole), _PEEPHOLE)

    rebase = passes.AutoRebase({OpType.CX, OpType.Rz, OpType.Rx, OpType.H})
    greedy = _after(lowered, rebase, passes.GreedyPauliSimp(seed=goal.seed))
    greedy.replace_implicit_wire_swaps()
    greedy = _after(greedy, passes.DecomposeMultiQubitsCX())
    names = *lowering, f"GreedyPauliSimp(seed={goal.seed})"
    yield attempt(greedy, *names)
    if greedy.n_2qb_gates() < _HOPELESS * lowered.n_2qb_gates():
        yield attempt(_after(greedy, peephole), *names, _PEEPHOLE)


def _after(circuit: Any, *steps: Any) -> Any:
    result = circuit.copy()
    for step in steps:
        step.apply(result)
    return result
