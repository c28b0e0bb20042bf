"""Turns what a caller gives as X and Y into inputs that the engine reads."""

from __future__ import annotations

import base64
import os
import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy
from numpy.typing import NDArray

from ._errors import InputError
from ._pickling import Payload
from ._staging import Staging

Kind = Literal["path", "array", "sparse", "texts", "files", "series", "objects"]
#: float64 holds every whole number up to this.
EXACT = numpy.float64(2**53)


@dataclass
class Items:
    kind: Kind
    data: Any
    #: The caller's own ids, which need not be strings.
    index: Sequence[Hashable] | None = None
    #: Columns that are no features.
    metadata: dict[str, Any] = field(default_factory=dict)
    #: The items as they were given, where `data` is an array that was made of them.
    listed: list[Any] | None = None

    def __len__(self) -> int:
        return int(self.data.shape[0]) if self.kind == "sparse" else len(self.data)


def is_pandas(value: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def read_sides(given: list[Any], options: dict[str, Any], is_callable: bool) -> list[Items]:
    """Takes from `options` those that are about a frame's columns, and `ids` and `within` where they are lists."""
    if not any(map(is_path, given)) and options.pop("transpose", False):
        chosen = options.pop("columns", None)
        given = [_transposed(each, chosen) for each in given]
    sides = _read_frames(given, options) if any(is_pandas(each, "DataFrame") for each in given) else list(map(_read, given))
    if is_callable and any(map(_needs_pickling, sides)):
        if any(side.kind == "path" for side in sides):
            raise InputError("a path cannot be compared with Python objects", "Read the file, and give both as lists.")
        for side in sides:
            side.kind, side.data = "objects", list(side.data if side.listed is None else side.listed)
    for key in ("ids", "within"):
        if options.get(key) is not None and not is_path(options[key]) and not any(side.kind == "path" for side in sides):
            _take_lists(sides, key, options)
    return sides


def _transposed(given: Any, chosen: Sequence[Hashable] | None) -> Any:
    """The engine could turn the numbers, but not the ids with them."""
    if is_pandas(given, "DataFrame"):
        frame = given if chosen is None else given[list(chosen)]
        return sys.modules["pandas"].DataFrame(_numbers_of(frame).T, index=frame.columns, columns=frame.index)
    side = _read(given)
    if side.kind not in ("array", "sparse") or side.data.ndim != 2 or chosen is not None:
        raise InputError("transpose takes a frame, or numbers on two axes without columns=")
    return side.data.T


def _take_lists(sides: list[Items], key: str, options: dict[str, Any]) -> None:
    lists = [options[key]] if len(sides) == 1 else list(options[key])
    if len(lists) != len(sides) or any(is_path(each) or len(each) != len(side) for side, each in zip(sides, lists)):
        raise InputError(f"{key} needs one entry for each item", "With Y, give two lists: one for X and one for Y.")
    for side, each in zip(sides, lists):
        if key == "ids":
            side.index = each.tolist() if hasattr(each, "tolist") else list(each)
        else:
            side.metadata["group"] = each
    options[key] = None if key == "ids" else "group"


def _read_frames(given: list[Any], options: dict[str, Any]) -> list[Items]:
    if any(map(is_path, given)):
        raise InputError("a frame cannot be matched with a file's columns", "Give both as frames, or both as paths.")
    chosen = options.pop("columns", None)
    apart = [options[key] for key in ("label", "within") if isinstance(options.get(key), str)]
    label, id_column = options.pop("label", None), options.pop("id", None)
    if options.get("text") is not None:
        raise InputError("text names a column of a file", f"Give frame[{options['text']!r}], whose items are its strings.")
    sides: list[Items] = []
    first: list[Hashable] | None = None
    for frame in given:
        if not is_pandas(frame, "DataFrame"):
            sides.append(_read(frame))
            continue
        named = [*apart, *([] if chosen is None else chosen), *([] if id_column is None else [id_column])]
        if missing := [name for name in named if name not in frame.columns]:
            raise InputError(f"the frame has no column {missing[0]!r}")
        frame = frame if id_column is None else frame.set_index(id_column)
        features = _vector_column(frame.drop(columns=apart)) if chosen is None else frame[list(chosen)]
        names = list(features.columns)
        # Columns that are only numbered go by their places.
        if names != list(range(len(names))):
            first = first or names
            if names != first and (set(names) != set(first) or len(set(names)) < max(len(names), len(first))):
                raise InputError("X and Y have different columns", "Name those that they share, with columns=[...].")
            features = features if names == first else features[first]
        metadata = {str(name): frame[name] for name in frame.columns if name not in features.columns and name != "id"}
        if label is not None:
            metadata["label"] = frame[label]
        is_single = len(names) == 1 and _vector_places(features)
        side = _read(features.iloc[:, 0]) if is_single else Items("array", _numbers_of(features), frame.index)
        side.metadata = metadata
        sides.append(side)
    return sides


def _vector_column(frame: Any) -> Any:
    """As in a file, a column of lists is the vector. Beside other numbers it is not taken unasked."""
    places = _vector_places(frame)
    has_numbers = any(dtype.kind in "biuf" for dtype in frame.dtypes)
    return frame.iloc[:, places] if len(places) == 1 and not has_numbers else frame


def _vector_places(frame: Any) -> list[int]:
    places = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind == "O" and len(frame) > 0]
    return [place for place in places if _as_numbers(frame.iat[0, place]) is not None]


def _numbers_of(frame: Any) -> NDArray[Any]:
    frame = frame.infer_objects()
    if vectors := [frame.columns[place] for place in _vector_places(frame)]:
        raise InputError(
            f"the column {vectors[0]!r} holds vectors, and is not the only one with numbers",
            f"Choose with columns={vectors[:1]}.",
        )
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "biuf":
            raise InputError(
                f"the column {name!r} does not hold numbers",
                'Name the features with columns=[...]. To give whole rows to a function, pass frame.to_dict("records").',
            )
    array: NDArray[Any] = frame.to_numpy()
    return array if array.dtype.kind in "biuf" else frame.to_numpy(float, na_value=numpy.nan)


def _read(given: Any) -> Items:
    if is_path(given):
        return Items("path", os.fspath(given))
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(given):
        return Items("sparse", given)
    if isinstance(given, (set, frozenset, bytes)):
        raise InputError(f"a {type(given).__name__} is no ordered list of items", "Give a list, as with sorted(...).")
    index = given.index if is_pandas(given, "Series") else None
    if isinstance(given, Mapping):
        index, given = list(given), list(given.values())
    if numpy.ma.isMaskedArray(given):
        given = numpy.ma.filled(given.astype(float), numpy.nan)
    if hasattr(given, "__array__"):
        array = numpy.asarray(given)
        if array.dtype.kind in "biuf" and array.ndim > 0:
            return Items("array", array, index)
        given = array.tolist() if array.dtype.kind in "UT" else array
    items = list(given)
    if items and all(isinstance(item, str) for item in items):
        return Items("texts", items, index)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return Items("files", items, items if index is None else index)
    if items and all(type(item) in (int, float) for item in items) and numpy.array(items).dtype.kind != "O":
        return Items("array", numpy.array(items), index, listed=items)
    arrays = [array for array in map(_as_numbers, items) if array is not None]
    if not items or len(arrays) < len(items):
        return Items("objects", items, index)
    is_even = len({array.shape for array in arrays}) == 1
    return Items("array", numpy.array(arrays), index, listed=items) if is_even else Items("series", items, index)


def _as_numbers(item: object) -> NDArray[Any] | None:
    if type(item) not in (list, tuple, numpy.ndarray):
        return None
    try:
        array = numpy.asarray(item)
    except ValueError:
        return None
    if array.dtype.kind == "O" and isinstance(item, numpy.ndarray):
        return _as_numbers(item.tolist())
    return array if array.dtype.kind in "biuf" and array.ndim > 0 else None


def _needs_pickling(side: Items) -> bool:
    """The engine gives a function vectors of float64. Single numbers are none, and 64-bit hashes would be rounded."""
    if side.kind != "array" or len(side) == 0:
        return side.kind in ("series", "objects")
    array = side.data
    if array.ndim == 1 or array.size == 0:
        return True
    # NumPy makes floats of lists that mix small and very large whole numbers.
    may_be_whole = array.dtype.kind in "iu" or (side.listed is not None and array.dtype.kind == "f")
    return may_be_whole and bool((array >= EXACT).any() or (array <= -EXACT).any())


def store(side: Items, name: str, staging: Staging, payload: Payload | None, takes_series: bool) -> str | Path:
    """The path that the engine reads the items from. `payload` is there if the metric is a callable."""
    if side.kind == "path":
        return str(side.data)
    if len(side) == 0:
        raise InputError(f"{name} holds no items")
    if side.kind == "array":
        return staging.array(name, side.data)
    if side.kind == "sparse":
        return staging.sparse(name, side.data)
    if side.kind == "files":
        return staging.table(name, ({"id": place, "file": os.path.abspath(path)} for place, path in enumerate(side.data)))
    if side.kind == "texts":
        return staging.table(name, ({"text": text} for text in side.data))
    if payload:
        return staging.table(name, ({"text": base64.b64encode(payload.item(item)).decode()} for item in side.data))
    if side.kind == "series" and takes_series:
        return staging.array(name, _padded([numpy.asarray(item, float) for item in side.data]))
    what = "items of unequal length" if side.kind == "series" else "items that are not all vectors, all strings or all paths"
    raise InputError(f"{name} holds {what}", "Only a callable metric takes any objects.")


def _padded(series: list[NDArray[Any]]) -> NDArray[Any]:
    if len({each.shape[1:] for each in series}) > 1:
        raise InputError("the series differ in their number of channels", "Give each as steps x channels.")
    padded = numpy.full((len(series), max(map(len, series)), *series[0].shape[1:]), numpy.nan)
    for row, each in zip(padded, series):
        row[: len(each)] = each
    return padded


def store_ids(sides: list[Items], staging: Staging) -> list[Path]:
    """The files for `--ids`, which also carry the metadata."""
    needed = [side.index is not None or bool(side.metadata) for side in sides]
    paths = []
    for side in sides[: len(needed) - needed[::-1].index(True)] if any(needed) else []:
        if side.kind == "path":
            raise InputError("Y has ids of its own, and X is a path", "Give Y without ids, or exchange the two.")
        ids = ids_of(side)
        columns = {name: cells_of(column) for name, column in side.metadata.items()}
        paths.append(staging.table("ids", (dict(zip(["id", *columns], row)) for row in zip(ids, *columns.values()))))
    return paths


def ids_of(side: Items) -> list[str]:
    """As the engine has them: the caller's own as text, else the places.

    One that repeats or is unfit gets `~` and its place. A bare place could pass for another item's id.
    """
    ids = [str(each) for each in (range(len(side)) if side.index is None else side.index)]
    counts = Counter(ids)
    for place, each in enumerate(ids):
        fit = (each if each.isprintable() else "".join(filter(str.isprintable, each)))[:1024].strip()
        if fit != each or not fit or counts[each] > 1:
            ids[place] = f"{fit}~{place}"
            while ids[place] in counts:
                ids[place] = "~" + ids[place]
    return ids


def cells_of(column: Any) -> list[str]:
    """A column of metadata as text, which is empty where a value is missing."""
    values = column.tolist() if hasattr(column, "tolist") else column
    return ["" if _is_missing(value) else str(value) for value in values]


def _is_missing(value: object) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value
