"""`draw`: a model as a picture."""

from typing import Literal, Unpack

from qbnn_ir.model.circuit import Circuit
from qbnn_ir.model.model import Model
from qbnn_ir.model.network import Network
from qbnn_ir.model.task import Task
from qbnn_ir.options import CompileOptions, Options
from qbnn_ir.pipeline import compile_job
from qbnn_ir.report.draw_blocks import draw_blocks
from qbnn_ir.report.draw_circuit import draw_circuit
from qbnn_ir.report.draw_network import draw_network
from qbnn_ir.report.plots import OptionalPath, Picture, picture_format, saved
from qbnn_ir.support.checks import whole
from qbnn_ir.support.diagnostics import error, unknown
from qbnn_ir.support.files import check_outputs
from qbnn_ir.support.limits import Limit

VIEWS = ("network", "blocks", "circuit")
DRAWN_GATES = Limit("gates to draw", 2_000, "`qbnn compile --to ir` prints a circuit of any size")


def draw(
    model: Model | Network | Task | Circuit,
    output: OptionalPath = None,
    *,
    view: Literal["network", "blocks", "circuit"] | None = None,
    max_gates: int = 200,
    **options: Unpack[CompileOptions],
) -> Picture:
    """Draw a network, the blocks of its search, or a compiled circuit.

    Args:
        model: A loaded model, or one of its networks, train jobs or circuits.
        output: An SVG, PNG or PDF file to write.
        view: By default a network is drawn as a network, and a circuit as a circuit.
        max_gates: Parts of a circuit that would take it past this are drawn as boxes.
        **options: As for `compile`.

    Returns:
        A Matplotlib figure.

    Examples:
        >>> figure = qbnn.draw(qbnn.load("examples/neuron2.qbnn"), view="circuit")
    """
    settings = Options.of(**options)
    if view is not None and view not in VIEWS:
        raise unknown("view", view, VIEWS)
    DRAWN_GATES.check(whole("max_gates", max_gates, 1))
    if output is not None:
        picture_format(output)
        check_outputs([output], model.sources if isinstance(model, Model) else ())
    subject = _pick(model, settings.name) if isinstance(model, Model) else model
    match subject, view:
        case (Network() as network, None | "network") | (Task(network=network), None | "network"):
            picture = draw_network(network)
        case Network(name, span=span), _:
            fix = f"add `train {name} on DATASET`"
            raise error(f"'{name}' has no circuit, since no job trains it", span, fix)
        case Circuit(name, span=span), "network":
            raise error(f"'{name}' is a circuit, not a network", span, "use --view circuit")
        case (Task() | Circuit()) as job, "blocks":
            picture = draw_blocks(compile_job(job, settings).logic)
        case (Task() | Circuit()) as job, _:
            picture = draw_circuit(compile_job(job, settings).program, max_gates)
        case _:
            raise error(f"cannot draw a {type(subject).__name__}", help="pass the loaded model")
    return saved(picture, output)


def _pick(model: Model, name: str | None) -> Network | Task | Circuit:
    trained = {task.network.name for task in model.tasks.values()}
    networks = {key: n for key, n in model.networks.items() if key not in trained or key == name}
    candidates: dict[str, Network | Task | Circuit] = {**networks, **model.tasks, **model.circuits}
    return model.pick("network or circuit", candidates, name)
