"""Hosts a user's Python function for a pairgrid worker. messages.ts describes the protocol. Runs on Python 3.6 and later."""

import array
import functools
import importlib.util
import json
import mmap
import os
import resource
import struct
import sys
import threading
import time
import traceback

HALT, NEXT, BOARD_HEADER = 0, 1, 8
MAX_TEXT = 8192
MAX_STRETCH, STRETCH_SECONDS = 2048, 0.1
NAN = float("nan")
UNPREPARED = object()
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Mistake(Exception):
    """A fault that needs neither a type nor a traceback to be understood."""


def convert(key, text, parameter):
    """Gives a --param the type of the argument's annotation or default."""
    for kind in (bool, int, float):
        annotated = parameter.annotation in (kind, kind.__name__)
        if not annotated and not (parameter.annotation is parameter.empty and type(parameter.default) is kind):
            continue
        try:
            if kind is bool:
                return TRUTH[text.lower()]
            # A default of 1 does not rule out 1.5.
            return kind(text) if annotated or text.strip().lstrip("+-").isdigit() else float(text)
        except (KeyError, ValueError):
            raise Mistake("--param {}={} is no {}".format(key, text, kind.__name__))
    return text


def bind(function, items, params):
    """Passes each --param that the function names after its items as a keyword; an argument `params` takes them all."""
    code = getattr(function, "__code__", None)
    if not params and code is not None and "params" not in code.co_varnames:
        return function
    import inspect

    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return function
    by_name = {key.replace("-", "_"): text for key, text in params.items()}
    keywords = {}
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords = dict(by_name, **keywords)
        elif place < items or parameter.kind is parameter.VAR_POSITIONAL:
            continue
        elif parameter.name in by_name:
            keywords[parameter.name] = convert(parameter.name, by_name[parameter.name], parameter)
        elif parameter.name == "params":
            keywords["params"] = params
    return functools.partial(function, **keywords) if keywords else function


def items_of(side):
    if "paths" in side:
        return side["paths"]
    with open(side["file"], "rb") as file:
        data = file.read()
    layout, offsets = side["layout"], side["offsets"]
    if layout["kind"] == "vector":
        try:
            import numpy
        except ImportError:
            raise Mistake("vectors are passed as NumPy arrays, and {} has no NumPy".format(sys.executable))
        # Read-only, so that no call can change what the next one sees.
        return list(numpy.frombuffer(data, layout["dtype"]).reshape(side["count"], layout["dimensions"]))
    if layout["kind"] == "sequence":
        data = data.decode("latin-1")
    return [data[start:end] for start, end in zip(offsets, offsets[1:])]


@functools.lru_cache(maxsize=None)
def packer(count):
    return struct.Struct("%dd" % count).pack


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def output_of(answer):
    """A transform's answer as bytes, and what they are."""
    if isinstance(answer, str):
        return answer.encode("utf-8"), "text"
    if isinstance(answer, (bytes, bytearray, memoryview)):
        return answer, "bytes"
    if hasattr(answer, "__array__"):
        vector = answer.__array__().ravel()
        dtype = "float32" if vector.dtype.name == "float32" else "float64"
        return vector.astype(dtype).tobytes(), dtype
    if isinstance(answer, (list, tuple, array.array)):
        return array.array("d", iter(answer)).tobytes(), "float64"
    raise Mistake("returned {}, not bytes, text or a vector of numbers".format(type(answer).__name__))


class Host:
    """One method per request."""

    def __init__(self):
        self.prepared = {}
        self.stretch = []

    def load(self, entry, name, params):
        sys.dont_write_bytecode = True
        sys.argv = [entry]
        # As if the file were run as a script, but the other files are found too when it lies in a subfolder.
        sys.path[:1] = [os.path.dirname(entry), os.getcwd()]
        stem = os.path.splitext(os.path.basename(entry))[0]
        spec = importlib.util.spec_from_file_location("user_" + stem if stem in sys.modules else stem, entry)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        self.function = getattr(module, name, None)
        if not callable(self.function):
            names = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == spec.name]
            raise Mistake("it has no function named " + name + (", only " + ", ".join(names) if names else ""))
        self.params = params
        self.bound = {}
        self.prepare_item = None
        if callable(getattr(module, "prepare", None)):
            self.prepare_item = bind(module.prepare, 1, params)
        return {"prepares": self.prepare_item is not None}

    def call_taking(self, items):
        if items not in self.bound:
            self.bound[items] = bind(self.function, items, self.params)
        return self.bound[items]

    def tile(self, sides, shift, board):
        self.compare = self.call_taking(2)
        self.sides, self.shift = sides, shift
        self.items = self.raw = [items_of(side) for side in sides]
        if self.prepare_item:
            self.items = [
                [self.prepared.get(self.key(side, index), UNPREPARED) for index in range(side["count"])] for side in sides
            ]
        with open(board, "r+b") as file:
            view = memoryview(mmap.mmap(file.fileno(), 0))
        self.header, self.values = view[:BOARD_HEADER].cast("i"), view[BOARD_HEADER:].cast("d")
        return {}

    @staticmethod
    def key(side, index):
        return "{}:{}".format(side["hash"], side["start"] + index)

    def prepare(self, side, index):
        before = peak_memory()
        item, source = self.raw[side][index], self.sides[side]
        value = self.prepare_item(item.copy() if hasattr(item, "copy") else item)
        self.prepared[self.key(source, index)] = value
        for other, items in zip(self.sides, self.items):
            place = source["start"] + index - other["start"]
            if other["hash"] == source["hash"] and 0 <= place < other["count"]:
                items[place] = value
        return {"grew": peak_memory() - before}

    def run(self, to, careful, **request):
        start = request["from"]
        rows, columns = self.items
        width = len(columns)
        size = 1
        for row in range(start // width, (to - 1) // width + 1):
            base = row * width
            column, end = max(0, row + self.shift, start - base), min(width, to - base)
            while column < end:
                column += self.run_stretch(rows[row], columns[column : min(end, column + size)], base + column)
                if self.header[HALT]:
                    return {}
                if not careful:
                    size = min(MAX_STRETCH, size * 2)
        return {}

    def run_stretch(self, a, stretch, cell):
        """Publishing costs more than a trivial call, so it is done for several at once. Returns how many were made."""
        compare, unprepared = (lambda a, b: None) if a is UNPREPARED else self.compare, UNPREPARED
        answers = []
        self.stretch = stretch
        try:
            if self.prepare_item:
                for b in stretch:
                    answers.append(None if b is unprepared else compare(a, b))
            else:
                for b in stretch:
                    answers.append(compare(a, b))
        finally:
            self.publish(answers, cell)
        return len(answers)

    def cut_stretches(self):
        """On a thread of its own. Emptying the list ends the loop over it after the call in flight, at no cost per call."""
        while True:
            time.sleep(STRETCH_SECONDS)
            del self.stretch[:]

    def publish(self, answers, cell):
        try:
            self.values[cell : cell + len(answers)] = memoryview(packer(len(answers))(*answers)).cast("d")
            self.header[NEXT] = cell + len(answers)
        except (struct.error, TypeError, ValueError, OverflowError):
            for cell, answer in enumerate(answers, cell):
                try:
                    self.values[cell] = NAN if answer is None else answer
                except (TypeError, ValueError, OverflowError):
                    raise Mistake("returned {}, not a number".format(type(answer).__name__))
                self.header[NEXT] = cell + 1

    def forget(self, keys):
        for key in keys:
            self.prepared.pop(key, None)

    def transform(self, input, output):
        answer = self.call_taking(1)(input)
        if answer is None:
            return {"wrote": "nothing"}
        data, wrote = output_of(answer)
        with open(output, "wb") as file:
            file.write(data)
        return {"wrote": wrote}


def describe(error):
    if isinstance(error, Mistake):
        return {"error": str(error)}
    if isinstance(error, MemoryError):
        return {"error": "out of memory", "fatal": True}
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame[0] != __file__ and not frame[0].startswith("<frozen")]
    trace = "".join(traceback.format_list(own) + traceback.format_exception_only(type(error), error))
    text = str(error)
    return {"error": (type(error).__name__ + (": " + text if text else ""))[:MAX_TEXT], "trace": trace[-MAX_TEXT:]}


def serve(request_pipe, reply_pipe):
    host, pid = Host(), os.getpid()
    threading.Thread(target=host.cut_stretches, daemon=True).start()
    with open(request_pipe, "rb") as requests, open(reply_pipe, "wb") as replies:
        for line in requests:
            request = json.loads(line.decode("utf-8"))
            try:
                reply = getattr(host, request.pop("op"))(**request)
            except BaseException as error:
                reply = describe(error)
            if os.getpid() != pid:
                # The function forked, and its child came back here.
                os._exit(0)
            if reply is not None:
                replies.write(json.dumps(reply).encode("ascii") + b"\n")
                replies.flush()


if __name__ == "__main__":
    serve(*sys.argv[1:])
