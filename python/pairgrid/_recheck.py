"""Compares some of the workers' cells with what the callable gives in the caller's own Python.

Workers import packages afresh, so they lack a setting or a patch that was made in memory, and no pickle shows that.
"""

from __future__ import annotations

import base64
import contextlib
import json
import math
import os
import select
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy

from ._errors import PairgridError
from ._items import Items

#: Workers may have another processor, which adds in another order.
TOLERANCE = 1e-5
#: No further cell is begun after this long.
ENOUGH_SECONDS = 1.0
#: A fork can hang in a library whose threads it lacks. It gets this long, beyond the time of its calls.
PATIENCE_SECONDS = 5.0


@dataclass
class Recheck:
    function: Callable[..., Any]
    sides: list[Items]
    is_block: bool

    @property
    def needs_items(self) -> bool:
        """Whether the engine must read the inputs again. Objects are at hand as they are."""
        return any(side.kind != "objects" for side in self.sides)

    def verify(self, name: str, cells: list[dict[str, Any]], seconds_per_call: float) -> None:
        """A callable that cannot run here, or that gives other values each time, proves nothing."""
        stored = [float(cell["value"]) for cell in cells]
        scale = max((abs(value) for value in stored if math.isfinite(value)), default=0.0)

        def differences() -> Iterator[tuple[int, list[float]]]:
            started = time.monotonic()
            for at, cell in enumerate(cells):
                values = self._values(cell)
                if not any(_is_close(value, stored[at], scale) for value in values):
                    if numpy.array_equal(values, self._values(cell), equal_nan=True):
                        yield at, values
                    return
                if time.monotonic() - started > ENOUGH_SECONDS:
                    return

        found = _in_fork(lambda: next(differences(), None), PATIENCE_SECONDS + 8 * seconds_per_call)
        if found:
            at, values = found
            raise PairgridError(
                f"for the items at {cells[at]['row']} and {cells[at]['column']}, the metric gives {values[0]!r} here, "
                f"but it gave {stored[at]!r} in the workers of {name}",
                "Workers do not see a package's setting or patch that was made in memory, so make it inside the function. "
                "If the difference is meant, add skip_checks=True.",
            )

    def _values(self, cell: dict[str, Any]) -> list[float]:
        """All that the cell may hold: one of several values, or the second of the mirror cell's pair."""
        stored = cell["items"] or [{}, {}]
        a = self._item(self.sides[0], cell["row"], stored[0])
        b = self._item(self.sides[-1], cell["column"], stored[1])
        values = _numbers(self.function(a, b))
        return values + _numbers(self.function(b, a)) if len(values) > 1 and len(self.sides) == 1 else values

    def _item(self, side: Items, place: int, stored: dict[str, Any]) -> Any:
        """As the function gets it in a worker."""
        if side.kind == "objects":
            item = side.data[place]
        elif "path" in stored:
            item = Path(stored["path"]) if all(each.kind == "files" for each in self.sides) else stored["path"]
        else:
            item = _decode(base64.b64decode(stored["bytes"]), stored["layout"])
        kind = stored.get("layout", {}).get("kind")
        if not self.is_block or kind == "sparse":
            return item
        return item[numpy.newaxis] if kind == "vector" else [item]


def _decode(data: bytes, layout: dict[str, Any]) -> Any:
    kind = layout["kind"]
    if kind == "vector":
        return numpy.frombuffer(data, layout["dtype"]).reshape(layout.get("shape", -1))
    if kind == "series":
        return numpy.frombuffer(data, layout["dtype"]).reshape(-1, *layout["step"])
    if kind == "sparse":
        import scipy.sparse

        count = len(data) // 12
        parts = numpy.frombuffer(data[: 8 * count]), numpy.frombuffer(data[8 * count :], "int32"), [0, count]
        return scipy.sparse.csr_matrix(parts, shape=(1, layout["dimensions"]))
    return data if kind == "bits" else data.decode("utf-8" if kind == "text" else "latin-1")


def _numbers(answer: Any) -> list[float]:
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    if isinstance(answer, (list, tuple)):
        return [number for part in answer for number in _numbers(part)]
    dense = answer.toarray() if hasattr(answer, "toarray") else answer
    return [float(number) for number in numpy.asarray(dense, float).ravel()]


def _is_close(a: float, b: float, scale: float) -> bool:
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE * scale) or (math.isnan(a) and math.isnan(b))


def _in_fork(work: Callable[[], Any], seconds: float) -> Any:
    """What `work` returns in a copy of this process, so that it changes nothing here. None if it fails or is late."""
    reading, writing = os.pipe()
    with open(reading, "rb") as answer:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                child = os.fork()
            if child == 0:
                _answer(work, writing)
        except OSError:
            return None
        finally:
            os.close(writing)
        try:
            waiting = select.poll()
            waiting.register(answer)
            return json.loads(answer.readline() or "null") if waiting.poll(1000 * seconds) else None
        finally:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _answer(work: Callable[[], Any], pipe: int) -> NoReturn:
    try:
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
            os.write(pipe, json.dumps(work()).encode() + b"\n")
    finally:
        os._exit(0)
