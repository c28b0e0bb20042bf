"""Failures, interrupts, progress, and runs that outlive their caller."""

import decimal
import os
import pathlib
import pty
import random
import signal
import time

import numpy
import pairgrid
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal


def ratio(a, b):
    return a / b if b != 7 else float("inf")


def test_failed_cells_raise_with_the_functions_traceback():
    with pytest.raises(pairgrid.FailedCellsError) as caught:
        pairgrid.pairwise([7, 0, 2], metric=ratio)
    line = ratio.__code__.co_firstlineno + 1
    assert f'File "{__file__}", line {line}, in ratio\n    return a / b if' in str(caught.value)
    assert "3 of the cells" in str(caught.value) and "ZeroDivisionError" in str(caught.value)
    with pytest.raises(pairgrid.FailedCellsError):
        pairgrid.open(caught.value.matrix.name).to_numpy()
    allowed = pairgrid.pairwise([7, 0, 2], metric=ratio, allow_failed=True)
    assert_array_equal(allowed[2], [numpy.inf, numpy.nan, 1])
    with pytest.warns(pairgrid.PairgridWarning, match="failed cell"):
        assert allowed.neighbours(2) == [{"id": 0, "value": numpy.inf}]


def test_a_function_that_always_fails_stops_the_run():
    with pytest.raises(pairgrid.PairgridError, match=r"(?s)stopped early.*in ratio\n.*TypeError"):
        pairgrid.pairwise([f"text {i}" for i in range(40)], metric=ratio)


# The calls are slow until a file appears, so that nothing here depends on how fast the machine is.
CELL = """
import os, sys, time, pairgrid
gate = os.path.abspath("gate")
def slow(a, b):
    time.sleep(0 if os.path.exists(gate) else 0.05)
    return 200 * a + b
try:
    matrix = pairgrid.pairwise(range(200), metric=slow, name=sys.argv[1], wait=sys.argv[2] == "wait")
    print(matrix.status["state"])
except KeyboardInterrupt:
    print("KeyboardInterrupt", pairgrid.open(sys.argv[1]).status["state"])
"""
EXPECTED = numpy.arange(40000).reshape(200, 200)


def until(name, holds):
    for _ in range(2400):
        try:
            if holds(pairgrid.open(name).status):
                return pairgrid.open(name)
        except pairgrid.InputError:
            pass
        time.sleep(0.1)
    raise TimeoutError


def test_ctrl_c_and_a_killed_caller_stop_the_run_and_the_same_cell_resumes_it(start_python, run_python, tmp_path):
    terminal, its_end = pty.openpty()
    caller = start_python(
        CELL, "stopped", "wait", stderr=its_end, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    os.close(its_end)
    shown = b""
    while b"pairs/s" not in shown:
        shown += os.read(terminal, 4096)
    assert b"\r----" in shown
    caller.send_signal(signal.SIGINT)
    assert caller.communicate()[0].strip() == "KeyboardInterrupt interrupted"
    os.close(terminal)
    with pytest.raises(pairgrid.UnfinishedError, match="interrupted"):
        pairgrid.open("stopped").to_numpy()

    caller = start_python(CELL, "stopped", "wait")
    until("stopped", lambda status: status["state"] == "running" and status["workers"])
    caller.kill()
    until("stopped", lambda status: status["state"] == "interrupted")

    (tmp_path / "gate").touch()
    assert run_python(CELL, "stopped", "wait") == "complete"
    matrix = pairgrid.open("stopped")
    assert_array_equal(matrix, EXPECTED)
    assert (len(matrix.status["attempts"]), matrix.status["pairs"]["computed"]) == (3, 40000)


def test_an_unfinished_replacement_does_not_read_as_the_earlier_matrix(tmp_path):
    earlier = pairgrid.pairwise([[1], [5]], name="twice")
    gate = str(tmp_path / "gate")

    def held(a, b):
        while not os.path.exists(gate):
            time.sleep(0.05)
        return 9

    try:
        later = pairgrid.pairwise([[1], [5]], metric=held, name="twice", replace=True, wait=False, n_jobs=1)
        assert numpy.isnan(later.window([0], [1], partial=True)).all()
        with pytest.raises(pairgrid.InputError, match="replaced"):
            earlier.to_numpy()
    finally:
        (tmp_path / "gate").touch()
    assert later.wait()[0, 1] == 9


def test_a_run_outlives_its_caller_and_the_same_cell_finds_it(run_python, tmp_path):
    try:
        assert run_python(CELL, "behind", "go") == "running"
        assert run_python(CELL, "behind", "go") == "running"
        matrix = pairgrid.open("behind")
        with pytest.raises(pairgrid.UnfinishedError, match=r"\.wait\(\)"):
            matrix[0, 0]
        assert numpy.isnan(matrix.window(slice(None), slice(None), partial=True)).any()
    finally:
        (tmp_path / "gate").touch()
    assert_array_equal(matrix.wait(), EXPECTED)
    assert len(matrix.status["attempts"]) == 1


def number_in(item):
    if isinstance(item, (str, pathlib.Path)):
        return int(pathlib.Path(item).read_text() if os.path.isabs(item) else item)
    return int(item if isinstance(item, int) else item.sum())


def third(a, b):
    return float(decimal.Decimal(number_in(a) + number_in(b)) / 3)


def thirds(A, B):
    return [[third(a, b) for b in B] for a in A]


@pytest.mark.parametrize("kind", ["array", "top-k", "block", "sparse", "objects", "texts", "files", "table"])
def test_a_setting_that_workers_lack_is_refused(kind, tmp_path):
    array, files = numpy.array([[1], [4], [10]]), [tmp_path / name for name in ("1", "4", "10")]
    for file in files:
        file.write_text(file.name)
    (tmp_path / "t.csv").write_text("id,x\na,1\nb,4\nc,10\n")
    others = {"objects": [1, 4, 10], "texts": ["1", "4", "10"], "files": files, "table": tmp_path / "t.csv"}
    items = scipy.sparse.csr_matrix(array) if kind == "sparse" else others.get(kind, array)
    options = {"top-k": {"top_k": 1, "score": "distance"}, "block": {"metric": thirds, "block": True}}.get(kind, {})
    with decimal.localcontext(prec=2):
        with pytest.raises(pairgrid.PairgridError, match=r"(?s)gives \d\.\d+ here, but it gave \d\.(666|333).*in memory"):
            pairgrid.pairwise(items, **{"metric": third, **options})
    if kind in ("array", "top-k"):
        assert pairgrid.pairwise(items, metric=third, **options)[0, 1] == pytest.approx(5 / 3)


def test_the_callers_own_calls_leave_no_trace(capfd):
    seen = []

    def noisy(a, b):
        seen.append(a)
        print("called")
        return random.random()

    assert pairgrid.pairwise(["a", "b"], metric=noisy, progress=False).shape == (2, 2)
    assert seen == [] and "called" not in "".join(capfd.readouterr())
