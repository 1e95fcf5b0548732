"""A polynomial of degree d as d arcsine gates on one qubit, by quantum signal processing.

With `z = exp(i angle)` the state is a pair of polynomials in z, and `<Z>` is the difference of
their squared sizes. We find a pair for the function, then strip one rotation at a time from it.
"""

import cmath
import math
import textwrap
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from qbnn_ir.angles import Angle, apply, evaluate, show
from qbnn_ir.fourier.algebra.target import ARCSINE, Interval, Reals, X
from qbnn_ir.fourier.construction.harmonics import Harmonics
from qbnn_ir.fourier.construction.waves import decimal, observe
from qbnn_ir.support.limits import Limit

DEGREE = Limit("arcsine gates to synthesise", 512, "lower the degree, or allow a --tolerance")
_HEADROOM = 1.01  # keeps the polynomials' zeros off the unit circle
_ROUNDING = 1e-15
_OVERSAMPLING = 256  # which the logarithms need, at that distance from the zeros


@dataclass(frozen=True)
class Window:
    """The map of an interval onto [-1, 1], in numbers that a model file can hold."""

    centre: float
    radius: float

    @staticmethod
    def of(interval: Interval) -> "Window":
        low, high = interval
        centre = float((Fraction(str(low)) + Fraction(str(high))) / 2)
        return Window(centre, max(high - centre, centre - low))  # no end rounds to beyond 1

    @property
    def argument(self) -> Angle:
        return (X - self.centre if self.centre > 0 else X + -self.centre) / self.radius

    def __call__(self, points: Reals) -> Reals:
        return np.asarray(evaluate(self.argument, {X: points}))


@dataclass(frozen=True, eq=False)
class Signal:
    domain: Interval
    tilts: Reals  # the ry angles, before and after each encoding gate
    phases: Reals  # what each encoding gate adds to its angle
    scale: float
    offset: float
    encoding = ARCSINE

    @staticmethod
    def of(harmonics: Harmonics, domain: Interval) -> "Signal":
        """The angle solver."""
        degree = len(harmonics) - 1
        values = np.fft.irfft(harmonics, _sample_count(degree), norm="forward")
        middle = float(values.max() + values.min()) / 2
        radius = max(np.ptp(values) / 2, _ROUNDING * abs(middle))
        if not (degree and radius):
            return Signal(domain, np.zeros(1), np.zeros(0), 0.0, middle)
        offset = round(middle, 4 - int(np.log10(radius)))
        scale = float(f"{_HEADROOM * max(abs(values - offset).max(), radius):.4g}")
        values = (values - offset) / scale
        tilts, phases = _strip(_factors(np.array([1 + values, 1 - values]) / 2, degree))
        return Signal(domain, tilts, phases[:-1], scale, offset)

    @property
    def redundancy(self) -> int:
        return len(self.phases)

    @property
    def norm(self) -> float:
        return self.scale + abs(self.offset)

    def __call__(self, points: Reals) -> Reals:
        turn = np.exp(1j * np.arcsin(Window.of(self.domain)(points)))
        state = np.outer(_tilt(self.tilts[0])[:, 0], np.ones_like(turn))
        for phase, tilt in zip(self.phases, self.tilts[1:], strict=True):
            state[1] *= turn * np.exp(1j * phase)
            state = _tilt(tilt) @ state
        return np.asarray(self.offset + self.scale * (abs(state[0]) ** 2 - abs(state[1]) ** 2))

    def statements(self) -> list[str]:
        angle = show(apply("arcsin", Window.of(self.domain).argument))
        layers = [
            *_parameter("tilt", self.tilts),
            *_parameter("phase", self.phases),
            "ry(tilt[0]) q[0]",
            f"for k in 0:{self.redundancy} {{",
            f"    rz({angle} + phase[k]) q[0]",
            "    ry(tilt[k + 1]) q[0]",
            "}",
        ]
        terms = {((0, "Z"),): self.scale, (): self.offset}
        reading = observe({product: size for product, size in terms.items() if size})
        return ["qubits q[1]", f"input {X}", *(layers if self.redundancy else []), *reading]


def _sample_count(degree: int) -> int:
    """Rounded up to three leading bits, since the FFT is quick on products of small primes."""
    spare = max(degree.bit_length() - 3, 0)
    return _OVERSAMPLING * ((degree >> spare) + 1 << spare)


def _factors(values: Reals, degree: int) -> NDArray[np.complex128]:
    """For each row, the polynomial with that squared size on the circle, and no zero inside it.

    Its logarithm is half of that of the values. From `p' = p log(p)'`, each coefficient follows
    from those before it.
    """
    logarithm = np.fft.rfft(np.log(values), norm="forward")[:, : degree + 1]
    slopes = (logarithm * np.arange(degree + 1)).conj()  # `vecdot` conjugates them back
    factors = np.zeros_like(logarithm)
    factors[:, 0] = np.exp(logarithm[:, 0] / 2)
    for k in range(1, degree + 1):
        factors[:, k] = np.vecdot(slopes[:, k:0:-1], factors[:, :k]) / k
    return factors


def _strip(state: NDArray[np.complex128]) -> tuple[Reals, Reals]:
    """Each rotation is the one that turns the constant coefficients into the first component."""
    rotations = []
    while state.size:
        upper, lower = state[:, 0].tolist()
        half, phase = math.atan2(abs(lower), abs(upper)), cmath.phase(lower * upper.conjugate())
        cosine, sine, turn = math.cos(half), math.sin(half), cmath.exp(-1j * phase)
        turned = np.array([[cosine, sine * turn], [-sine, cosine * turn]]) @ state
        state = np.array([turned[0, :-1], turned[1, 1:]])
        rotations.append((2 * half, phase))
    tilts, phases = np.array(rotations[::-1]).T
    return tilts, phases


def _tilt(angle: float) -> Reals:
    cosine, sine = np.cos(angle / 2), np.sin(angle / 2)
    return np.array([[cosine, -sine], [sine, cosine]])


def _parameter(name: str, values: Reals) -> list[str]:
    listing = ", ".join(map(decimal, values))
    head = f"param {name}[{len(values)}] = ["
    if len(values) <= 3:
        return [f"{head}{listing}]"]
    lines = textwrap.wrap(listing, 88, break_on_hyphens=False)
    return [head, *(f"    {line}" for line in lines), "]"]
