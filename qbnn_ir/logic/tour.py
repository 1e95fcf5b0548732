"""Short open paths through a set of points."""

import numpy as np
from numpy.typing import NDArray


def short_path(distances: NDArray[np.int64], starts: int = 1) -> list[int]:
    """Nearest neighbour from each of a few starts, improved by 2-opt moves."""
    count = len(distances)
    # A point at no distance from any other closes the path, so that its ends are free to move.
    closed = np.pad(distances, (0, 1))
    firsts = range(0, count, -(-count // starts))
    tours = (_uncross(closed, [count, *_nearest_first(distances, i), count]) for i in firsts)
    best = min(tours, key=lambda tour: int(closed[tour[:-1], tour[1:]].sum()))
    return [int(point) for point in best[1:-1]]


def _nearest_first(distances: NDArray[np.int64], start: int) -> list[int]:
    rows: list[list[int]] = distances.tolist()
    path, left = [start], [point for point in range(len(rows)) if point != start]
    while left:
        path.append(min(left, key=rows[path[-1]].__getitem__))
        left.remove(path[-1])
    return path


def _uncross(distances: NDArray[np.int64], points: list[int]) -> NDArray[np.int64]:
    tour = np.array(points)
    while True:
        between = distances[tour][:, tour]
        legs = between.diagonal(1)
        change = between[:-1, :-1] + between[1:, 1:] - legs[:, None] - legs
        np.fill_diagonal(change, 0)
        first, last = sorted(divmod(int(change.argmin()), len(legs)))
        if change[first, last] >= 0:
            return tour
        tour[first + 1 : last + 1] = tour[last:first:-1]
