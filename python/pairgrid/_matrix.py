from __future__ import annotations

import contextlib
import functools
import tempfile
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

from ._engine import Engine
from ._errors import FailedCellsError, InputError, PairgridError, UnfinishedError
from ._failures import Sources, with_traceback
from ._items import cells_of, is_pandas, is_path
from ._recheck import Recheck
from ._results import Clusters, Neighbour, Status
from ._staging import Staging


def open(name: str, *, allow_failed: bool = False, progress: bool = True) -> Matrix:
    """A matrix of the workspace, finished or not. Its ids are strings."""
    return Matrix(Engine(progress), name, allow_failed, [], {})


class Matrix:
    """A stored matrix, from `pairwise` or `open`. Nothing is read until it is asked for.

    `matrix[rows, columns]` reads a window by places, as NumPy would. A cell without a value is NaN. The methods' `options`
    are the flags of the command that each names, as in `as_distance="1 - x"`.
    """

    def __init__(
        self,
        engine: Engine,
        name: str,
        allow_failed: bool,
        indexes: list[Sequence[Hashable] | None],
        sources: Sources,
        recheck: Recheck | None = None,
    ) -> None:
        self.name, self.allow_failed = name, allow_failed
        self._engine, self._indexes, self._sources = engine, indexes, sources
        self._recheck = recheck
        status = self._status()
        self.shape: tuple[int, int] = status["rows"], status["columns"]
        self._created = status["createdAt"]

    @property
    def status(self) -> Status:
        """The run's state and counts, as they are now."""
        status = self._status()
        if status["createdAt"] != self._created:
            raise InputError(f"{self.name} has been replaced by another matrix", "Get the new one with pairgrid.open.")
        return status  # type: ignore[no-any-return]

    @property
    def dtype(self) -> numpy.dtype[Any]:
        return numpy.dtype(self._form["dtype"])  # type: ignore[no-any-return]

    @property
    def rows(self) -> Sequence[Hashable]:
        """The ids of the rows."""
        return self._ids(0)

    @property
    def columns(self) -> Sequence[Hashable]:
        """The ids of the columns."""
        return self._ids(-1)

    def wait(self) -> Matrix:
        """Returns once the run is complete. Ctrl-C ends the waiting, and not a run in the background."""
        self._explained("wait")
        self._check()
        return self

    def resume(self, **options: Any) -> Matrix:
        """Goes on with a run that has stopped, as `pairgrid resume`. `retry_failed=True` computes failed cells again."""
        if self._explained("resume", **options)["state"] != "running":
            self._check()
        return self

    def cancel(self) -> None:
        """Stops the run and its jobs. It can be resumed."""
        self._engine.command("cancel", self.name)

    def logs(self) -> str:
        """What the function printed, and what the run's masters said."""
        return str(self._engine.command("logs", self.name)["text"])

    def to_numpy(self, *, value: str | None = None, **options: Any) -> NDArray[Any]:
        """Every cell. The options are those of `pairgrid export`."""
        if options:
            return self._exported("matrix.npy", numpy.load, {"value": value, **options})  # type: ignore[no-any-return]
        return self.window(slice(None), slice(None), value=value)

    def to_pandas(self, **options: Any) -> Any:
        """Every cell, in a frame that is labelled with the ids."""
        import pandas

        return pandas.DataFrame(self.to_numpy(**options), index=self.rows, columns=self.columns, copy=False)

    def to_sparse(self, **options: Any) -> Any:
        """The cells that have a value, as SciPy's CSR matrix, laid out as `pairgrid export` to `.npz` has them."""
        import scipy.sparse

        return self._exported("matrix.npz", scipy.sparse.load_npz, options)

    def window(self, rows: Any, columns: Any, *, value: str | None = None, partial: bool = False) -> NDArray[Any]:
        """The cells of these rows and columns, each a slice or a list of places. `partial` reads an unfinished run."""
        self._check(partial)
        places = [_places(key, length) for key, length in zip((rows, columns), self.shape)]
        cells = numpy.empty([len(each) for each in places], self.dtype)
        if cells.size > 0:
            row_places, column_places = map(_as_request, places)
            into = cells.data.cast("B")
            self._engine.read("cells", into, name=self._address(), value=value, rows=row_places, columns=column_places)
        return cells

    def neighbours(
        self, id: Hashable, *, top_k: int | None = None, threshold: float | None = None, **options: Any
    ) -> list[Neighbour]:
        """The items closest to one, the closest first, as `pairgrid neighbours`."""
        self._check()
        sides = [-1] if options.pop("column", False) else [0, -1]
        side, places = next(((side, places) for side in sides if (places := self._find(side, id))), (0, []))
        if len(places) != 1:
            raise InputError(f"{self.name} has {len(places) or 'no'} items with the id {id!r}")
        known = self._engine_ids[side][places[0]]
        found = self._engine.command(
            "neighbours", self._address(), known, top_k=top_k, threshold=threshold, column=side < 0, **options
        )
        other, wanted = -1 - side, {each["id"] for each in found}
        ids = {text: own for text, own in zip(self._engine_ids[other], self._ids(other)) if text in wanted}
        return [{"id": ids[each["id"]], "value": float(each["value"])} for each in found]

    neighbors = neighbours

    def cluster(self, threshold: float, method: str = "components", **options: Any) -> Clusters:
        """Puts the items in clusters, as `pairgrid cluster`."""
        self._check()
        summary = self._engine.command(
            "cluster", self._address(), threshold=threshold, method=method, **self._with_labels(options)
        )
        found = self._engine.read("clusters", name=summary["name"])
        labels, representatives = (numpy.array(found[key], numpy.intp) for key in ("clusters", "representatives"))
        return Clusters(labels, representatives, self.rows, summary)

    def tree(self, method: str = "nj", **options: Any) -> str:
        """The tree of the items in Newick format, as `pairgrid tree`."""
        self._check()
        name = self._engine.command("tree", self._address(), method=method, **options)["name"]
        return str(self._engine.read("newick", name=name))

    def quality(self, labels: Any = None, **options: Any) -> dict[str, Any]:
        """How well the values tell same from different, as `pairgrid quality --json`.

        `labels` has one label for each item, in order; with Y, it is two such lists. With `by`, `groups` has each group's result.
        """
        self._check()
        whole, *groups = self._engine.command("quality", self._address(), **self._with_labels({"labels": labels, **options}))
        return {**whole, "groups": groups} if groups else dict(whole)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        keys = [*key, slice(None)][: max(2, len(key))] if isinstance(key, tuple) else [key, slice(None)]
        if len(keys) != 2:
            raise IndexError("a matrix has two axes")
        wanted: list[Any] = []
        within: list[Any] = []
        for each, length in zip(keys, self.shape):
            if isinstance(each, slice) or each is Ellipsis:
                wanted.append(slice(None) if each is Ellipsis else each)
                within.append(slice(None))
            else:
                chosen = numpy.arange(length)[each]
                places, inverse = numpy.unique(chosen, return_inverse=True)
                wanted.append(places)
                within.append(inverse.reshape(numpy.shape(chosen)))
        return self.window(*wanted)[tuple(within)]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return numpy.asarray(self.to_numpy(), dtype)

    def __repr__(self) -> str:
        status = self.status
        state = status["state"] if status["state"] == "complete" else f"{status['state']}, {status['progress']:.0%} done"
        failed = f", {status['cells']['failed']:,} cells failed" if status["cells"]["failed"] else ""
        return f"<pairgrid.Matrix {self.name}: {status['rows']:,} x {status['columns']:,}, {state}{failed}>"

    def _repr_svg_(self) -> str | None:
        """A notebook shows this heat map, unless the run is unfinished."""
        return str(self._engine.read("heatMap", name=self._address())) if self.status["state"] == "complete" else None

    def _status(self) -> Any:
        return self._engine.command("status", self.name)

    def _address(self) -> str:
        """Until a replacement is complete, its name stands for the earlier matrix."""
        return str(self._engine.read("listedName", name=self.name))

    @functools.cached_property
    def _form(self) -> Any:
        return self._engine.read("form", name=self._address())

    @functools.cached_property
    def _engine_ids(self) -> list[list[str]]:
        return self._engine.read("ids", name=self._address())  # type: ignore[no-any-return]

    def _ids(self, side: int) -> Sequence[Hashable]:
        index = self._indexes[side] if self._indexes else None
        return self._engine_ids[side] if index is None else index

    def _find(self, side: int, id: Hashable) -> list[int]:
        places = [place for place, each in enumerate(self._ids(side)) if each == id]
        return places or [place for place, each in enumerate(self._ids(side)) if str(each) == str(id)]

    def _explained(self, command: str, **options: Any) -> Any:
        try:
            return self._engine.command(command, self.name, **options)
        except PairgridError as error:
            raise with_traceback(error, self._engine, self.name, self._sources) from None

    def _check(self, partial: bool = False) -> None:
        """Refuses a matrix whose NaN would pass for answers."""
        status = self.status
        state, failed = status["state"], status["cells"]["failed"]
        if state == "failed" and not partial:
            error = PairgridError(f"{self.name} has failed: {status.get('reason')}")
            raise with_traceback(error, self._engine, self.name, self._sources)
        if state != "complete" and not partial:
            reason = f": {status['reason']}" if "reason" in status else ""
            advice = "Wait for it with .wait()." if state == "running" else "Make the same call again, or .resume(), to go on."
            raise UnfinishedError(f"{self.name} is {state}, {status['progress']:.0%} done{reason}", advice)
        if failed and not self.allow_failed:
            causes = [
                f"{group['cells']:,} as {group['example']['row']} against {group['example']['column']}: {group['message']}"
                for group in status["failures"]
            ]
            summary = "\n".join([f"{failed:,} of the cells of {self.name} failed", *causes])
            advice = "With allow_failed=True they read as NaN. This error's .matrix.resume(retry_failed=True) tries them again."
            refusal = with_traceback(FailedCellsError(summary, advice), self._engine, self.name, self._sources)
            assert isinstance(refusal, FailedCellsError)
            refusal.matrix = Matrix(self._engine, self.name, True, self._indexes, self._sources, self._recheck)
            raise refusal
        if state == "complete" and self._recheck:
            seconds_per_call = (status["coreSeconds"] or 0) / max(1, status["pairs"]["computed"])
            # Inputs that have changed or gone since the run leave nothing to compare.
            with contextlib.suppress(InputError):
                cells = self._engine.read("sample", name=self._address(), withItems=self._recheck.needs_items)
                self._recheck.verify(self.name, cells, seconds_per_call)
            self._recheck = None

    def _staging(self) -> Staging:
        return Staging(self._engine.read("setting")["home"])

    def _exported(self, name: str, load: Callable[[Path], Any], options: dict[str, Any]) -> Any:
        self._check(bool(options.get("partial")))
        with tempfile.TemporaryDirectory(dir=self._staging().folder) as folder:
            self._engine.command("export", self._address(), out=Path(folder, name), **options)
            return load(Path(folder, name))

    def _with_labels(self, options: dict[str, Any]) -> dict[str, Any]:
        """Labels that are given as lists become side tables."""
        labels = options.get("labels")
        if labels is None or is_path(labels):
            return options
        lists = [labels] if self._form["self"] else list(labels)
        if len(lists) != len(self._engine_ids) or any(not hasattr(each, "__len__") for each in lists):
            raise InputError("labels needs two lists: one for the rows, and one for the columns")
        if not self._form["self"] and all(map(is_path, lists)):
            return options
        tables = []
        for side, each in zip((0, -1), lists):
            if len(each) != self.shape[side]:
                raise InputError(f"there are {len(each):,} labels for {self.shape[side]:,} items")
            index = self._indexes[side] if self._indexes else None
            if is_pandas(each, "Series") and is_pandas(index, "Index") and not each.index.equals(index):
                raise InputError(
                    "the labels have another index than the items", "Give labels.loc[X.index], or labels.to_numpy()."
                )
            rows = ({"id": id, "label": label} for id, label in zip(self._engine_ids[side], cells_of(each)))
            tables.append(self._staging().table("labels", rows))
        return {**options, "labels": tables, "label": "label"}


def _places(key: Any, length: int) -> range | NDArray[Any]:
    return range(length)[key] if isinstance(key, slice) else numpy.arange(length)[key].reshape(-1)


def _as_request(places: range | NDArray[Any]) -> object:
    if isinstance(places, range):
        return {"start": places.start, "stop": places.stop} if places.step == 1 else list(places)
    return places.tolist()
