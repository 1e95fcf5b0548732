"""A compiler for quantum machine-learning models.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that a command
pays only for what it needs.
"""

from typing import Any

import lazy_loader

from qbnn_ir.support import display

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _model_html(model: Any) -> str:
    from qbnn_ir.report.notebook import model_html

    return model_html(model)


display.HTML["model"] = _model_html
