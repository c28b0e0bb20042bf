from __future__ import annotations

import functools
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._engine import Engine
from ._errors import InputError, PairgridError, UnfinishedError
from ._failures import Sources, with_traceback
from ._items import Items, ids_of, is_pandas, is_path, read_sides, store, store_ids
from ._matrix import Matrix
from ._metrics import borrow, builtin_name, check_name, is_borrowed
from ._pickling import Payload
from ._progress import Progress
from ._recheck import Recheck
from ._staging import Staging

#: How the engine read the files that were written for it here is no news.
OWN_READING = re.compile(
    r"read [\d,]+ items? from |(Ids|Items|Metadata): |Each item has |Sparse vectors |Bits: [\d,]+, one |[\d,]+ rows? without text"
)


def pairwise(
    X: Any,
    Y: Any = None,
    metric: str | Callable[..., Any] = "euclidean",
    *,
    top_k: int | None = None,
    threshold: float | None = None,
    pool: str | Sequence[str] | None = None,
    name: str | None = None,
    wait: bool = True,
    allow_failed: bool = False,
    progress: bool = True,
    n_jobs: int | None = None,
    params: Mapping[str, Any] | None = None,
    files: Sequence[str | os.PathLike[str]] = (),
    ensure_all_finite: bool | str = True,
    **options: Any,
) -> Matrix:
    """Compares every item of X with every item of Y, or of X. The same call again resumes the run, or returns its matrix.

    X, Y: an array, a DataFrame, a sparse matrix, a list, Series or dict of strings, paths or any objects, or a path.
    metric: a built-in's name, a name that `pairwise_distances` knows, a callable, or anything that `--using` takes.
    top_k, threshold: keep only each row's K closest, or only the pairs at least this close.
    pool: where to compute; by default on this machine.
    name: of the stored matrix; by default one is made from the content.
    wait: if false, the run goes on in the background, also after Python has ended.
    allow_failed: let cells for which the function failed read as NaN, in place of an exception.
    progress: show a bar and the engine's notes.
    n_jobs: the cores to use; by default all.
    params: arguments of the metric.
    files: files and folders that the function opens.
    ensure_all_finite: as in scikit-learn, for SciPy's metrics. Built-ins refuse NaN, and a callable is given it.
    options: the other flags of `pairgrid run`, as in `symmetric=True`. Any other keyword is an argument of the metric.
    """
    engine = Engine(progress)
    setting = engine.read("setting")
    staging = Staging(setting["home"])
    is_flag = {key: "--" + key.replace("_", "-") in setting["flags"] for key in options}
    params = {**{key: options.pop(key) for key in is_flag if not is_flag[key]}, **(params or {})}
    if clash := sorted(options.keys() & {"using", "param", "file", "detach", "json", "verbose"}):
        raise TypeError(f"pairwise() got an unexpected keyword argument {clash[0]!r}")
    if not callable(metric) and not isinstance(metric, str):
        raise InputError(f"metric must be a name or a callable, and is {type(metric).__name__}")
    sides = read_sides([X] if Y is None else [X, Y], options, callable(metric))
    options.update(top_k=top_k, threshold=threshold, pool=pool, name=name, file=[files] if is_path(files) else list(files))
    options["detach"] = not wait and not options.get("master_job")
    if n_jobs is not None:
        options.setdefault("cores", n_jobs if n_jobs >= 0 else max(1, len(os.sched_getaffinity(0)) + 1 + n_jobs))

    label = metric if isinstance(metric, str) else getattr(metric, "__name__", "function")
    if isinstance(metric, str):
        check_name(metric, sides, ensure_all_finite)
    recheck = None
    if callable(metric) and not options.get("skip_checks"):
        recheck = Recheck(_with_params(metric, params), sides, bool(options.get("block")))
    if isinstance(metric, str) and is_borrowed(metric):
        metric, params = borrow(metric, sides, params), {}
        options.update(block=True, symmetric=Y is None)
    payload = Payload()
    takes_series = any(each["name"] == metric and each["takes"] == "series" for each in setting["builtins"])
    inputs = [store(side, axis, staging, payload if callable(metric) else None, takes_series) for side, axis in zip(sides, "XY")]
    has_id_file = options.get("ids") is not None
    _add_reading(options, sides, staging)
    if callable(metric):
        entry = _store_function(_with_params(metric, params), label, sides, payload, staging)
        options.update(using=f"{entry}:compare", file=[*options["file"], entry.with_name("function.pickle")])
    else:
        options.update(using=builtin_name(metric), param=[f"{key}={value}" for key, value in params.items()])
    if re.fullmatch(r"(?!exec:|stream:)(.*\.py(:\w*)?|[\w.]+(?<!\.js)(?<!\.ts)(?<!\.[cm][jt]s):\w+)", options["using"], re.S):
        options.setdefault("python", None if options.get("wrap") else sys.executable)

    obvious = None if any(side.kind == "path" for side in sides) else OWN_READING
    indexes = [
        range(len(side)) if side.index is None and not (side.kind == "path" or has_id_file) else side.index for side in sides
    ]
    while True:
        run_name, is_ours = _run(engine, inputs, options, Progress(progress, obvious), payload.sources)
        matrix = Matrix(engine, run_name, allow_failed, indexes, payload.sources, recheck)
        if not wait:
            return matrix
        if is_ours and not options.get("master_job"):
            matrix._check()
            return matrix
        try:
            return matrix.wait()
        except UnfinishedError:
            # If another master had the run and has stopped, as that of a restarted kernel does, this call goes on.
            if is_ours or matrix.status["state"] != "interrupted":
                raise


def _run(
    engine: Engine, inputs: list[str | Path], options: dict[str, Any], watch: Progress, sources: Sources
) -> tuple[str, bool]:
    """The run's name, and whether this call has been its master."""
    try:
        return engine.command("run", *inputs, watch=watch, **options)["name"], True
    except InputError as error:
        # With `replace`, the run that is going may be other work.
        if not options.get("replace") and (running := re.match(r"(\S+) is already running", error.message)):
            return running[1], False
        raise
    except PairgridError as error:
        raise with_traceback(error, engine, watch.name, sources) from None


def _with_params(function: Callable[..., Any], params: dict[str, Any]) -> Callable[..., Any]:
    try:
        inspect.signature(function, follow_wrapped=False).bind(None, None, **params)
    except TypeError as error:
        raise TypeError(
            f"the metric cannot be called with two items{' and ' if params else ''}{', '.join(params)}: {error}"
        ) from None
    except ValueError:
        # Compiled code need not have a signature.
        pass
    return functools.partial(function, **dict(sorted(params.items()))) if params else function


def _store_function(function: Callable[..., Any], label: str, sides: list[Items], payload: Payload, staging: Staging) -> Path:
    kinds = {side.kind for side in sides}
    items = kinds.pop() if kinds in ({"objects"}, {"files"}) else "plain"
    header = json.dumps({"python": sys.implementation.cache_tag, "items": items}).encode() + b"\n"
    # With a hyphen in its name, the file can hide no module.
    entry = f"py-{re.sub(r'[^A-Za-z0-9]+', '-', str(label)).strip('-')[:40]}.py"
    host = Path(__file__).with_name("_host.py").read_bytes()
    return staging.files({entry: host, "function.pickle": header + payload.function(function)})


def _add_reading(options: dict[str, Any], sides: list[Items], staging: Staging) -> None:
    """Tells the engine how to read the stored items, and which pairs of them are wanted."""
    if any(side.kind in ("texts", "objects") for side in sides):
        options.setdefault("text", "text")
    if options.get("ids") is None:
        options["ids"] = store_ids(sides, staging)
    pairs = options.get("pairs")
    if isinstance(pairs, Matrix):
        options["pairs"] = pairs.name
    elif pairs is not None and not is_path(pairs):
        listed = pairs.itertuples(index=False) if is_pandas(pairs, "DataFrame") else pairs
        row_id, column_id = (_id_finder(side) for side in (sides[0], sides[-1]))
        options["pairs"] = staging.table(
            "pairs", ({"row": row_id(row), "column": column_id(column)} for row, column, *_ in listed)
        )


def _id_finder(side: Items) -> Callable[[Any], str]:
    if side.index is None:
        return str
    ids = dict(zip(side.index, ids_of(side)))
    if len(ids) < len(side):
        raise InputError("pairs name items by their ids, and some items have the same id")

    def find(given: Any) -> str:
        if given not in ids:
            raise InputError(f"pairs: no item has the id {given!r}")
        return ids[given]

    return find
