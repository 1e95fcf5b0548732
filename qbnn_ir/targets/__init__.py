"""The backend protocol, and finding backends by entry point."""

from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, cast

from qbnn_ir.support.diagnostics import error, unknown

if TYPE_CHECKING:
    from qbnn_ir.targets.protocol import Backend

_GROUP = "qbnn.backends"
# The backend for the classes of each package. The more particular package comes first.
_SDKS = {
    "qiskit_ibm_runtime": "ibm", "qiskit": "qiskit", "cirq": "cirq", "pytket": "tket",
    "pennylane": "pennylane",
}  # fmt: skip


def names() -> list[str]:
    """Every registered backend, whether or not its SDK is installed."""
    return sorted(entry_points(group=_GROUP).names)


def backend(name: str, needs: str | None = None) -> "Backend":
    """The backend of that name, which must have the function called `needs`."""
    points = entry_points(group=_GROUP)
    if name not in points.names:
        raise unknown("backend", name, names())
    try:
        module = points[name].load()
    except ImportError as problem:
        install = f'run `pip install ".[{name}]"` in the qbnn checkout'
        raise error(
            f"the {name} backend needs {problem.name or problem}, which is not installed",
            help=install if name in (*_SDKS.values(), "pyzx") else None,
        ) from None
    if needs and not hasattr(module, needs):
        raise error(f"the {name} backend does not offer `{needs}`")
    return cast("Backend", module)


def owner(thing: Any, needs: str) -> tuple["Backend", Any]:
    """The backend for an SDK's object or for `backend:NAME`, and the object or the NAME."""
    if isinstance(thing, str):
        name, _, machine = thing.partition(":")
        return backend(name, needs), machine
    packages = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    for package, name in _SDKS.items():
        if package in packages:
            return backend(name, needs), thing
    raise error(
        f"expected an object of Qiskit, Cirq, tket or PennyLane, not {type(thing).__name__}"
    )
