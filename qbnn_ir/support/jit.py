"""Numba kernels whose compiled code is kept on disk, and is never stale."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (qbnn_ir[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(signature: Any = None, **options: Any) -> Callable[[F], F]:
    """Like `numba.njit(cache=True)`, which watches only the kernel's own file for changes.

    This also watches the files that it imports, and compiles afresh where no folder is writable.
    """

    def compiled(function: F) -> F:
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):
            dispatcher.enable_caching()
            stamp = _fingerprint(Path(function.__code__.co_filename))
            dispatcher._cache._cache_file._source_stamp = stamp
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return cast(F, dispatcher)

    return compiled


@cache
def _fingerprint(file: Path) -> bytes:
    """A hash of the file, and of each of our modules that it imports at any remove."""
    digest, files = hashlib.sha256(), [file]
    for current in files:
        digest.update(source := current.read_bytes())
        for package, names in _IMPORT.findall(source.decode()):
            folder = _ROOT.joinpath(*package.split("."))
            modules = (folder, *(folder / name for name in re.findall(r"\w+", names)))
            found = (module.with_suffix(".py") for module in modules)
            files += [module for module in found if module not in files and module.is_file()]
    return digest.digest()
