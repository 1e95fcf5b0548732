"""Boolean functions of the weights, kept small by cut points.

One binary decision diagram (BDD) for a whole network would be astronomically large. So each
neuron's output on each row gets a variable of its own, a *cut point*, and the next layer is a
function of those. A *zone* is a group of neurons that share weights. A `Value` is the XOR of some
variables and of one BDD for each zone that it involves. When such a BDD turns out to be the
definition of a cut point, which is a look-up because BDDs are canonical, the variable replaces it.

Every step is an identity. A badly chosen zone or a missed cut point only makes diagrams larger.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import and_, or_, xor
from typing import NamedTuple, TypeAlias

from oxidd.bcdd import BCDDFunction, BCDDManager

from qbnn_ir.proof.budget import Deadline, TooLarge, Unproved
from qbnn_ir.proof.changes import Changes
from qbnn_ir.proof.groups import linked

Bdd: TypeAlias = BCDDFunction

# Nodes are paid for only as they are used. Running out is what ends a runaway operation.
_LEAST_NODES, _NODES = 2**21, 2**25
_LEAST_CACHE, _CACHE = 2**14, 2**20
_LARGEST = 2**17  # nodes in one diagram, beyond what the network itself calls for
_SLOW = 0.02  # seconds between checks
_LARGEST_EXPANSION = 2**14  # nodes, when cut points are put back
_MOST_GUESSES = 16


@dataclass(eq=False, slots=True)
class Value:
    """A function that is 0 where all weights are 0. Equal descriptions share one object."""

    number: int  # in order of first appearance
    variables: frozenset[int]
    curves: tuple[tuple[int, Bdd], ...]  # by zone, a BDD with no constant or linear term
    bdd: Bdd | None = None  # all of it as one diagram, once that has been needed


Literal: TypeAlias = tuple[Value, bool]  # a value, and whether it is negated


class Reach(NamedTuple):
    """Sets of zones, as bit masks."""

    readers: int  # those that read all of a value as it stands
    possible: int  # also those that could, by putting their own cut points' definitions back
    zones: int  # those whose weights it involves


class Algebra:
    """The last zone takes whatever fits no other: above all, the count of the correct rows."""

    def __init__(
        self, zone_count: int, deadline: Deadline, largest: int = 0, nodes: int = 0
    ) -> None:
        """The network calls for `largest` nodes in one diagram, and for `nodes` in all."""
        os.environ.setdefault("OXIDD_STACK_SIZE", str(2**26))  # its gigabyte fails under a cap
        self._manager = BCDDManager(
            min(_LEAST_NODES + nodes + 64 * largest, _NODES),
            min(_LEAST_CACHE + 64 * largest, _CACHE),
            1,
        )
        self.false, self.true = self._manager.false(), self._manager.true()
        self.last_zone, self.deadline = zone_count - 1, deadline
        self._largest, self._checked = _LARGEST + largest, time.monotonic()
        self._values: dict[object, Value] = {}
        self._sums: dict[tuple[Value, Value], Value] = {}
        self._splits: dict[Bdd, tuple[bool, frozenset[int], Bdd]] = {}
        self._homes: dict[Bdd, int] = {}  # the zone in which each curve first appeared
        self._changes: dict[int, Changes] = {}  # by zone
        self._zero_values = {self.false: False, self.true: True}
        self._reaches: dict[Value, Reach] = {}
        self._variable_readers: dict[int, int] = defaultdict(int)
        self._curve_readers = [1 << zone for zone in range(zone_count)]
        self._weight_zones: dict[int, int] = {}
        self._trained_zones = 0
        self._cuts_every_and = False
        self._definitions: dict[int, Value] = {}  # of the cut points, each with one curve
        self._cut_points: list[set[int]] = [set() for _ in range(zone_count)]
        self._named: dict[Bdd, frozenset[int]] = {self.false: frozenset()}  # curves as variables
        self.zero = self._value(frozenset(), {})

    def check(self, result: Bdd) -> None:
        """Stop before the next operation, which cannot be interrupted, if it may be very slow."""
        earlier, self._checked = self._checked, time.monotonic()
        if self._checked // _SLOW != earlier // _SLOW:  # the CPU clock is slow to read
            self.deadline.check()
            if result.node_count() > self._largest:
                raise TooLarge

    def new_variables(self, count: int) -> Sequence[int]:
        """They come after all earlier ones in the order of the diagrams."""
        return self._manager.add_vars(count)

    def of_variable(self, variable: int) -> Value:
        return self._value(frozenset([variable]), {})

    def add_weight(self, zone: int, variable: int) -> None:
        self._weight_zones[variable] = 1 << zone
        self._trained_zones |= 1 << zone & ~(1 << self.last_zone)

    def add_inputs(self, zone: int, values: Iterable[Value]) -> None:
        for value in values:
            for variable in value.variables:
                self._variable_readers[variable] |= 1 << zone
            for lower, _ in value.curves:
                self._curve_readers[lower] |= 1 << zone
        self._reaches.clear()

    def cut(self, value: Value, variable: int) -> Value:
        """The same value, as an unused variable if it is a function within one zone."""
        value = self._value(value.variables, dict(value.curves))
        if len(value.curves) != 1:
            return value
        ((zone, curve),) = value.curves
        self._definitions[variable] = value
        self._cut_points[zone].add(variable)
        self._named[curve] = value.variables | {variable}
        return self.of_variable(variable)

    def cut_every_and(self) -> None:
        """From now on, make a cut point of each new function in the last zone.

        That suits a tree of ANDs which stores later ones on qubits that earlier ones have read, as
        a diffuser does. Their diagrams are huge, but simple where the earlier ANDs hold.
        """
        self._cuts_every_and = True

    def expect_changes(self, zone: int) -> None:
        """From now on, also recognise the XOR of two of the zone's cut points."""
        masks = chain(self._weight_zones.items(), self._variable_readers.items())
        inputs = sorted({variable for variable, zones in masks if zones >> zone & 1})
        curves = [self._definitions[cut].curves[0][1] for cut in sorted(self._cut_points[zone])]
        if len(curves) > 1:
            self._changes[zone] = Changes(inputs, curves)

    def xor(self, first: Value, second: Value) -> Value:
        if (total := self._sums.get((first, second))) is None:
            curves = dict(first.curves)
            for zone, curve in second.curves:
                if zone in curves:
                    self.check(curve := curve ^ curves[zone])
                curves[zone] = curve
            total = self._value(first.variables ^ second.variables, curves)
            self._sums[first, second] = total
            # Uncomputing then retraces its steps, even where a function has two descriptions.
            self._sums.setdefault((total, second), first)
            self._sums.setdefault((total, first), second)
        return total

    def sum(self, values: Sequence[Value]) -> Value:
        """The XOR of many values that mostly cancel. Each row's curves are added up first."""
        curves = [curve for value in values for curve in value.curves]
        groups = self.by_row(curve for _, curve in curves)
        sums: dict[int, Value] = defaultdict(lambda: self.zero)
        for group, curve in zip(groups, curves, strict=True):
            sums[group] = self.xor(sums[group], self._value(frozenset(), dict([curve])))
        variables = reduce(xor, (value.variables for value in values), frozenset[int]())
        return reduce(self.xor, sums.values(), self._value(variables, {}))

    def by_row(self, bdds: Iterable[Bdd]) -> list[int]:
        """Numbers for groups of functions that share cut points, as those of one row do."""
        return linked(self._definitions.keys() & support(bdd) or {-1} for bdd in bdds)

    def all_of(self, literals: Sequence[Literal]) -> Literal:
        if len(literals) == 1:
            return literals[0]
        zone, bdds = self.in_one_zone([value for value, _ in literals])
        signed = (
            ~bdd if negated else bdd for bdd, (_, negated) in zip(bdds, literals, strict=True)
        )
        product = self.true
        for bdd in signed:
            self.check(product := product & bdd)
        return self.literal(product, zone)

    def in_one_zone(self, values: Sequence[Value]) -> tuple[int | None, list[Bdd]]:
        """The zone in which to combine the values, if any, and each as a diagram of its inputs."""
        reaches = list(map(self.reach, values))
        if (zone := self._reader(reaches)) is not None:
            return zone, list(map(self.bdd, values))
        able = reduce(and_, (reach.possible for reach in reaches))
        if zones := able & reduce(or_, (reach.zones for reach in reaches)):
            return (zone := _lowest(zones)), [self._opened(value, zone) for value in values]
        return None, list(map(self.bdd, values))

    def zone_of(self, bdd: Bdd) -> int | None:
        """A zone that reads all the variables in which a function is not just linear."""
        curve = self._split(bdd)[2]
        if curve not in self._homes:
            zone = self._reader([self.reach(Value(-1, frozenset(support(curve)), ()))])
            if zone is None:
                return None
            self._homes[curve] = zone
        return self._homes[curve]

    def literal(self, bdd: Bdd, zone: int | None) -> Literal:
        negated, variables, curve = self._split(bdd)
        zone = self.zone_of(bdd) if zone is None else self._homes.setdefault(curve, zone)
        zone = self.last_zone if zone is None else zone
        value = self.recognised(Value(-1, variables, ((zone, curve),)))
        if self._cuts_every_and and zone == self.last_zone and value.curves:
            value = self.cut(value, self.new_variables(1)[0])
            self.add_inputs(zone, [value])
        return value, negated

    def recognised(self, value: Value) -> Value:
        """The value, with any curve that is the XOR of two cut points written as those."""
        for zone, curve in value.curves:
            if (
                zone in self._changes
                and curve not in self._named
                and (ends := self._changes[zone].ends(curve))
            ):
                self._named[curve] = self._named[ends[0]] ^ self._named[ends[1]]
        return self._value(value.variables, dict(value.curves))

    def bdd(self, value: Value) -> Bdd:
        if value.bdd is None:
            bdd = self._parity(value.variables)
            for _, curve in value.curves:
                self.check(bdd := bdd ^ curve)
            value.bdd = bdd
        return value.bdd

    def reach(self, value: Value) -> Reach:
        if (reach := self._reaches.get(value)) is None:
            readers = possible = -1
            weights = 0
            for variable in value.variables:
                own = self._weight_zones.get(variable, 0)
                reading, weights = self._variable_readers[variable] | own, weights | own
                defined = self._definitions.get(variable)
                readers &= reading
                possible &= reading | 1 << defined.curves[0][0] if defined else reading
            for zone, _ in value.curves:
                readers &= self._curve_readers[zone]
                possible &= self._curve_readers[zone]
                weights |= 1 << zone
            reach = self._reaches[value] = Reach(readers, possible, weights)
        return reach

    def witness(self, bdd: Bdd) -> set[int] | None:
        """The variables that are 1 at a point where the function is, or None if it never is.

        Cut points are not really free, so their definitions are put back first.
        """
        while used := self._definitions.keys() & support(bdd):
            for variable in self._to_put_back(used):
                definition = self.bdd(self._definitions[variable])
                self.deadline.check()
                if bdd.node_count() > _LARGEST_EXPANSION:
                    raise Unproved("it seems to differ from the model, on strings too hard to find")
                bdd = bdd.substitute(bdd.make_substitution([(variable, definition)]))
        cube = bdd.pick_cube()
        return None if cube is None else {variable for variable, bit in enumerate(cube) if bit}

    def _to_put_back(self, used: set[int]) -> list[int]:
        """The earliest AND of a tree, or else the cut points of the highest layer."""
        if self._cuts_every_and and (ands := used & self._cut_points[self.last_zone]):
            return [min(ands)]
        zone = max(self._definitions[variable].curves[0][0] for variable in used)
        return sorted(used & self._cut_points[zone], reverse=True)

    def _value(self, variables: frozenset[int], curves: dict[int, Bdd]) -> Value:
        kept = []
        for zone in sorted(curves, reverse=True):
            names = self._named.get(curves[zone])
            if names is None and (held := variables & self._cut_points[zone]):
                names = self._updated(curves[zone], held)
            if names is None:
                kept.append((zone, curves[zone]))
            else:
                variables ^= names
        key = variables, tuple(kept)
        if (value := self._values.get(key)) is None:
            value = self._values[key] = Value(len(self._values), *key)
        return value

    def _reader(self, reaches: Sequence[Reach]) -> int | None:
        """A zone that reads them all: one whose weights they involve, or one that has none."""
        readers, own = -1, 0
        for reach in reaches:
            readers, own = readers & reach.readers, own | reach.zones
        zones = readers & own or readers & ~self._trained_zones
        return min(_lowest(zones), self.last_zone) if zones else None

    def _split(self, bdd: Bdd) -> tuple[bool, frozenset[int], Bdd]:
        """The constant and linear terms, which all lie along the path of zeros, and the rest."""
        if (split := self._splits.get(bdd)) is None:
            negated, linear, node = self._at_zero(bdd), [], bdd
            while branches := node.cofactors():
                if self._at_zero(branches[0]) != negated:
                    linear.append(node.node_var() or 0)
                node = branches[1]
            curve = (~bdd if negated else bdd) ^ self._parity(linear)
            split = self._splits[bdd] = negated, frozenset(linear), curve
        return split

    def _updated(self, curve: Bdd, held: frozenset[int]) -> frozenset[int] | None:
        """The curve as variables, if it is the change from a cut point in `held` to another."""
        if len(held) > _MOST_GUESSES:
            return None
        for olds in [*([old] for old in held), *[held] * (1 < len(held) <= 4)]:
            curves = [self._definitions[old].curves[0][1] for old in olds]
            if (names := self._named.get(reduce(xor, curves, curve))) is not None:
                return reduce(xor, map(self._named.__getitem__, curves), names)
        return None

    def _opened(self, value: Value, zone: int) -> Bdd:
        """Its diagram, with the definitions of the zone's own cut points put back."""
        bdd = self.bdd(value)
        for variable in value.variables & self._cut_points[zone]:
            bdd ^= self._manager.var(variable) ^ self.bdd(self._definitions[variable])
            self.check(bdd)
        return bdd

    def _at_zero(self, bdd: Bdd) -> bool:
        path = []
        while (found := self._zero_values.get(bdd)) is None:
            path.append(bdd)
            bdd = bdd.cofactor_false() or bdd
        self._zero_values.update(dict.fromkeys(path, found))
        return found

    def _parity(self, variables: Iterable[int]) -> Bdd:
        return reduce(xor, map(self._manager.var, sorted(variables, reverse=True)), self.false)


def _lowest(zones: int) -> int:
    return (zones & -zones).bit_length() - 1


def support(bdd: Bdd) -> set[int]:
    """The variables that a function depends on."""
    variables, seen, pending = set(), {bdd}, [bdd]
    while pending:
        node = pending.pop()
        if (variable := node.node_var()) is not None:
            variables.add(variable)
            unseen = {*(node.cofactors() or ())} - seen
            seen |= unseen
            pending += unseen
    return variables
