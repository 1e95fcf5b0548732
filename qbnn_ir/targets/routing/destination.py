"""The device that a compilation is for."""

from qbnn_ir.ir.program import Program
from qbnn_ir.options import Options
from qbnn_ir.targets.routing.devices import estimated_success, find_device, is_unsized
from qbnn_ir.targets.routing.router import route


class Destination:
    def __init__(self, options: Options) -> None:
        self._options, self._grows = options, is_unsized(options.device)
        self._device = options.device if self._grows else find_device(options.device, 1)

    def fitting(self, programs: list[Program]) -> list[Program]:
        """Those that fit, or else the narrowest, which `route` will refuse."""
        if self._grows:
            return programs
        fitting = [program for program in programs if program.width <= len(self._device.qubits)]
        return fitting or [min(programs, key=lambda program: program.width)]

    def route(self, program: Program) -> Program:
        return route(program, self._device, self._options.seed, self._options.max_qubits)

    def success(self, routed: Program) -> float | None:
        return estimated_success(routed, self._device)
