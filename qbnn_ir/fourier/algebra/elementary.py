"""The functions of a simple argument that are series."""

from fractions import Fraction

from qbnn_ir.angles import Apply
from qbnn_ir.fourier.algebra.constants import Precise, constant, mp, precise, rational
from qbnn_ir.fourier.algebra.series import Monomial, Radicand, Series, total
from qbnn_ir.fourier.algebra.target import X
from qbnn_ir.fourier.spectra.terms import Arcsine, Line, shape

# Each is `a exp(u t) + b exp(-u t)`, as (u, a, b).
EXPONENTIALS = {
    "cos": (1j, 0.5, 0.5),
    "sin": (1j, -0.5j, 0.5j),
    "cosh": (1, 0.5, 0.5),
    "sinh": (1, 0.5, -0.5),
    "exp": (1, 1, 0),
}


def closed_form(angle: Apply) -> Series | None:
    """An exponential of a line, or a wave of a whole multiple of the arcsine of a line."""
    if angle.function not in EXPONENTIALS:
        return None
    unit, rising, falling = EXPONENTIALS[angle.function]
    argument = shape(angle.arguments[0], X)
    if isinstance(argument, Line):
        slope = constant(argument.slope)
        rate = slope.numerator if slope.denominator == 1 else slope  # integers add faster
        terms = (Monomial(growth=r) if unit == 1 else Monomial(frequency=r) for r in (rate, -rate))
        up, down = (Series({term: mp.one}) for term in terms)
    elif isinstance(argument, Arcsine) and unit == 1j and constant(argument.turns).denominator == 1:
        turns = int(constant(argument.turns))
        up = _unit_circle(argument.argument, 1 if turns > 0 else -1) ** abs(turns)
        down = Series({term: mp.conj(c) for term, c in up.terms.items()})
    else:
        return None
    phase = mp.exp(unit * precise(constant(argument.offset)))
    return up.scaled(rising * phase) + down.scaled(falling / phase)


def square_root(series: Series) -> Series | None:
    """Of a line, or of a parabola that is positive on one interval."""
    coefficients = series.coefficients(2)
    if coefficients is None:
        return None
    c, b, a = coefficients
    discriminant = total([b * b, -4 * a * c])
    one = Fraction(1)
    if a < 0 < discriminant:
        low, high = sorted(rational((s * mp.sqrt(discriminant) - b) / (2 * a)) for s in (1, -1))
        return _root(-a, (-low, one), (high, -one))
    if discriminant < 0 < a:
        return _root(a, (rational(c / a), rational(b / a), one))
    if b and not a:
        return _root(abs(b), (rational(c / abs(b)), one if b > 0 else -one))
    return Series.polynomial(mp.sqrt(c)) if not (a or b) and c >= 0 else None


def _root(scale: Precise, *radicands: Radicand) -> Series:
    return Series({Monomial(radicands=frozenset(radicands)): mp.sqrt(scale)})


def _unit_circle(line: Line, sign: int) -> Series:
    """`exp(sign i arcsin(line))`."""
    sine = Series.polynomial(precise(constant(line.offset)), precise(constant(line.slope)))
    cosine = square_root(Series.polynomial(1) - sine * sine)
    assert cosine is not None
    return cosine + sine.scaled(sign * 1j)
