"""Talks to the pairgrid program. cli/channel/channel.ts describes the protocol."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from typing import IO, Any, cast

from pairgrid_command import find_command

from ._errors import KINDS, PairgridError
from ._progress import Progress

SOCKET_BYTES = 4 << 20
OPPOSITES = {"header": "--no-header", "packed": "--unpacked", "series": "--no-series"}
REPEATED = {"ids", "file", "param", "labels", "heat_map"}


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """Keyword arguments as the command's flags: `top_k=5` is `--top-k=5`."""
    words = []
    for key, given in options.items():
        flag = "--" + key.replace("_", "-")
        value = given.tolist() if hasattr(given, "tolist") else given
        if value is True:
            words.append(flag)
        elif value is False and key in OPPOSITES:
            words.append(OPPOSITES[key])
        elif value is None or value is False:
            continue
        elif not isinstance(value, (list, tuple)):
            words.append(f"{flag}={value}")
        elif key in REPEATED:
            words += [f"{flag}={each}" for each in value]
        else:
            words.append(f"{flag}={','.join(map(str, value))}")
    return words


class Channel:
    """One process of the program. It sees the current folder and the environment as they were when it started."""

    def __init__(self, place: tuple[int, str, dict[str, str]]) -> None:
        self.place = place
        self.said = tempfile.TemporaryFile("a+b")
        # Cells pass through a socket in half the time that they take through a pipe.
        ours, theirs = socket.socketpair()
        with ours, theirs:
            for end in (ours, theirs):
                end.setblocking(True)
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES)
            # In a session of its own, it hears of Ctrl-C or a kernel's death only by the end of its input, and stops cleanly.
            self.process = subprocess.Popen(
                [*find_command(), "channel"],
                stdin=subprocess.PIPE,
                stdout=theirs.fileno(),
                stderr=self.said,
                start_new_session=True,
            )
            self.requests, self.replies = cast(IO[bytes], self.process.stdin), open(ours.detach(), "rb")
        _open.add(self)

    def ask(self, request: Mapping[str, Any], progress: Progress, into: memoryview | None) -> dict[str, Any]:
        """Gives the last reply. Raw bytes fill `into`."""
        with contextlib.suppress(BrokenPipeError):
            self.requests.write(json.dumps(request).encode() + b"\n")
            self.requests.flush()
        filled = 0
        while (line := self.replies.readline()).endswith(b"\n"):
            reply: dict[str, Any] = json.loads(line, object_hook=_with_infinity)
            if "note" in reply:
                progress.note(reply["note"])
            elif "progress" in reply:
                progress.update(**reply["progress"])
            elif "bytes" in reply and into is not None:
                filled += self.replies.readinto(into[filled : filled + reply["bytes"]])
            elif "result" in reply and into is not None and filled != len(into):
                raise PairgridError(f"the engine sent {filled} bytes of cells in place of {len(into)}")
            else:
                for text in self.take_said().splitlines():
                    progress.note(text)
                return reply
        raise PairgridError(f"the engine ended with the status {self.process.wait()}", self.take_said()[-4000:])

    def take_said(self) -> str:
        self.said.seek(0)
        text = self.said.read()
        self.said.truncate(0)
        return text.decode(errors="replace").strip()

    def close(self) -> None:
        """Waits until the work in hand has stopped. A second Ctrl-C does not wait."""
        _open.discard(self)
        try:
            with contextlib.suppress(BrokenPipeError):
                self.requests.close()
            self.replies.close()
            self.process.wait()
        finally:
            self.process.kill()
            self.said.close()


def _with_infinity(fields: dict[str, Any]) -> Any:
    return fields["infinity"] * float("inf") if fields.keys() == {"infinity"} else fields


_open: set[Channel] = set()
_idle: list[Channel] = []


class Engine:
    """Asks the program things, in the workspace that was current when this was made."""

    def __init__(self, progress: bool = True) -> None:
        self.progress = progress
        self.home: str | None = None
        self.home = self.read("home")

    def command(self, name: str, /, *arguments: object, watch: Progress | None = None, **options: Any) -> Any:
        """What the command prints with `--json`."""
        return self._ask({"command": [name, *flags_of(options), "--", *map(str, arguments)]}, watch)

    def read(self, reading: str, into: memoryview | None = None, **options: Any) -> Any:
        return self._ask({"reading": reading, "options": options}, None, into)

    def _ask(self, request: Mapping[str, Any], watch: Progress | None, into: memoryview | None = None) -> Any:
        with watch or Progress(self.progress) as progress, self._channel() as channel:
            reply = channel.ask({**request, "home": self.home}, progress, into)
        if "error" in reply:
            error = reply["error"]
            raise KINDS[error["kind"]](error["message"], error.get("advice"))
        return reply["result"]

    @contextlib.contextmanager
    def _channel(self) -> Iterator[Channel]:
        """Lends a process. It is kept for the next request, which then needs no start."""
        place = (os.stat(".").st_ino, os.getcwd(), dict(os.environ))
        channel = None
        with contextlib.suppress(IndexError):
            while (spare := _idle.pop()).place != place or spare.process.poll() is not None:
                spare.close()
            channel = spare
        channel = channel or Channel(place)
        try:
            yield channel
        except BaseException:
            channel.close()
            raise
        _idle.append(channel)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _leave_to_parent() -> None:
    """A forked child must neither use its parent's processes nor keep their input open."""
    with open(os.devnull, "wb") as nowhere:
        for channel in _open:
            for pipe in (channel.requests, channel.replies):
                os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)
    _idle.clear()


os.register_at_fork(after_in_child=_leave_to_parent)
