"""The language's settings and what they mean, read from the builders that take them.

A setting's meaning is its entry in a builder's docstring, so editors and `help` say the same.
"""

import inspect
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from qbnn_ir.frontend.builders.data import dataset
from qbnn_ir.frontend.builders.fit import fit_job
from qbnn_ir.frontend.builders.jobs import task
from qbnn_ir.frontend.builders.network import NetworkBuilder
from qbnn_ir.frontend.builders.units import LayerSettings, WeightSettings
from qbnn_ir.frontend.data.files import read_spreadsheet
from qbnn_ir.frontend.data.recipes import FITTED_THRESHOLDS
from qbnn_ir.frontend.data.splitting import split
from qbnn_ir.frontend.data.tables import choose
from qbnn_ir.frontend.language.bodies import LAYER_SETTINGS
from qbnn_ir.frontend.language.datasets import DATASET_SETTINGS
from qbnn_ir.frontend.language.settings import keywords_of
from qbnn_ir.model.circuit import LOSSES
from qbnn_ir.options import CHOICES

# Words that a setting takes, where its type does not list them.
_WORDS: dict[str, dict[str, tuple[str, ...]]] = {
    "train": {**CHOICES, "iterations": ("auto",)},
    "fit": {"loss": LOSSES},
    "dataset": {"threshold": ("median", *FITTED_THRESHOLDS), "one_hot": ("all",)},
}
_SECTION = re.compile(r"^(?:Args|Attributes):\n((?: +.*\n?)+)", re.MULTILINE)
_ENTRY = re.compile(r"^ {4}(\w+): (.*(?:\n {5,}.*)*)", re.MULTILINE)


class Setting(NamedTuple):
    meaning: str
    words: tuple[str, ...]


def functions(block: str) -> list[str]:
    """What may follow `NAME =` in a block of this kind."""
    return list(
        filter(None, {"network": LAYER_SETTINGS, "dataset": DATASET_SETTINGS}.get(block, ()))
    )


@cache
def settings(block: str, function: str = "") -> dict[str, Setting]:
    """Those of a call inside a declaration, or with no function those of its block."""
    builders: list[Any]
    if block == "network" and function in LAYER_SETTINGS:
        keys = LAYER_SETTINGS[function]
        builders = [getattr(NetworkBuilder, function), LayerSettings, WeightSettings]
    elif block == "dataset" and function in DATASET_SETTINGS:
        keys = DATASET_SETTINGS[function]
        builders = [split] if function == "split" else [choose, read_spreadsheet, dataset]
    elif block in ("train", "fit") and not function:
        builders = [task if block == "train" else fit_job]
        keys = keywords_of(builders[0])
    else:
        return {}
    return {key: _setting(key, builders, _WORDS.get(block, {}).get(key, ())) for key in keys}


def summary(block: str, function: str) -> str:
    """The first paragraph of a layer's description."""
    is_layer = block == "network" and function in LAYER_SETTINGS
    text = inspect.getdoc(getattr(NetworkBuilder, function)) if is_layer else None
    return " ".join((text or "").partition("\n\n")[0].split())


def _setting(key: str, builders: list[Any], words: tuple[str, ...]) -> Setting:
    meanings = (_entries(builder).get(key) for builder in builders)
    types = (builder.__annotations__[key] for builder in builders if key in builder.__annotations__)
    return Setting(next(filter(None, meanings), ""), words or tuple(_literals(next(types, None))))


def _entries(builder: Any) -> dict[str, str]:
    sections = "\n".join(_SECTION.findall(inspect.getdoc(builder) or ""))
    return {name: " ".join(text.split()) for name, text in _ENTRY.findall(sections)}


def _literals(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [str(argument)] if get_origin(annotation) is Literal else _literals(argument)
