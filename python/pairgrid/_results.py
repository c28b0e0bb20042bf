from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import numpy
from numpy.typing import DTypeLike, NDArray


class CellCounts(TypedDict):
    total: int
    value: int
    empty: int
    failed: int
    pending: int
    skipped: int


class Status(TypedDict, total=False):
    """The main fields of what `pairgrid status NAME --json` prints. The others are there too."""

    name: str
    state: Literal["running", "interrupted", "complete", "failed", "cancelled"]
    reason: str
    rows: int
    columns: int
    cells: CellCounts
    pairs: dict[str, int]
    progress: float
    evictions: int
    kernel: str | None
    elapsedSeconds: float
    coreSeconds: float | None
    undercounted: bool
    workers: list[dict[str, Any]]
    failures: list[dict[str, Any]]


class Neighbour(TypedDict):
    id: Hashable
    value: float


@dataclass(frozen=True, eq=False)
class Clusters:
    """The cluster of each item. As an array, it is `labels`."""

    #: In input order. Noise is -1.
    labels: NDArray[numpy.intp] = field(repr=False)
    #: The place of each cluster's representative among the items.
    representatives: NDArray[numpy.intp] = field(repr=False)
    ids: Sequence[Hashable] = field(repr=False)
    #: What `pairgrid cluster --json` prints.
    summary: dict[str, Any]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return numpy.array(self.labels, dtype)

    def to_pandas(self) -> Any:
        """A frame by id, with the columns `cluster` and `representative`."""
        import pandas

        chosen = [self.ids[self.representatives[label]] if label >= 0 else None for label in self.labels]
        return pandas.DataFrame({"cluster": self.labels, "representative": chosen}, index=self.ids)
