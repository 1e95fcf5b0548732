"""Grouping things that share something."""

from collections.abc import Hashable, Iterable


def linked(sets: Iterable[Iterable[Hashable]]) -> list[int]:
    """A number for each set, from 0 in order of appearance. Sets that overlap get the same one."""
    leader: list[int] = []
    first_holder: dict[Hashable, int] = {}

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, members in enumerate(sets):
        leader.append(index)
        for member in members:
            earlier, later = sorted((find(first_holder.setdefault(member, index)), find(index)))
            leader[later] = earlier
    numbers: dict[int, int] = {}
    return [numbers.setdefault(find(index), len(numbers)) for index in range(len(leader))]
