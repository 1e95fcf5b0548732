"""The plot of cost against qubits."""

from qbnn_ir.report.plots import OptionalPath, Picture, new_figure, plain, saved, styled
from qbnn_ir.workflows.compiling.frontier import Frontier

_LABELS = {"cx": "CX gates", "t": "T gates", "depth": "depth"}


@styled()
def plot_frontier(frontier: Frontier, path: OptionalPath = None) -> Picture:
    """Plot a frontier's cost against its qubit budget.

    Args:
        frontier: What `frontier` returned.
        path: An SVG, PNG or PDF file to write.

    Returns:
        A Matplotlib figure.

    Examples:
        >>> figure = qbnn.plot_frontier(qbnn.frontier(qbnn.load("examples/neuron2.qbnn")))
    """
    figure = new_figure()
    axes = figure.subplots()
    qubits = [point.qubits for point in frontier.points]
    costs = [getattr(point, frontier.measure) for point in frontier.points]
    axes.step(qubits, costs, where="post", marker="o")
    axes.set(xlabel="qubit budget", ylabel=_LABELS[frontier.measure], ylim=(0, None))
    axes.set_title(f"{plain(frontier.name)}, Grover iterations: {frontier.iterations:,}")
    axes.locator_params(integer=True)
    axes.grid()
    return saved(figure, path)
