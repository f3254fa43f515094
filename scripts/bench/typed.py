"""How long the shell takes to answer a key press, with many keys loaded."""

import os
import pty
import select
import statistics
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager

from scripts.bench import workloads
from scripts.bench.stage import Row, Stage

PATIENCE_SECONDS = 120
# What is typed first, the key press that is timed, and what ends the wait for it.
PRESSES = {
    "typing a letter, to its hint": ("SE", "T", "key value"),
    "Tab on a key": ("GET the:only:ke", "\t", "key:so:named"),
    "a command": ("APPEND fresh four", "\r", "(integer) 4"),
    "`:undo`, and a PING after it": (":undo", "\rPING\r", "PONG"),
}


def press(terminal: int, keys: str, until: str) -> float:
    start, shown = time.perf_counter(), b""
    os.write(terminal, keys.encode())
    while until.encode() not in shown:
        if not select.select([terminal], [], [], PATIENCE_SECONDS)[0]:
            raise SystemExit(f"after {keys!r} the shell did not show {until!r}: {shown[-300:]!r}")
        shown += os.read(terminal, 1 << 16)
    return (time.perf_counter() - start) * 1000


def settle(terminal: int, keys: str) -> None:
    os.write(terminal, keys.encode())
    while select.select([terminal], [], [], 0.3)[0]:
        os.read(terminal, 1 << 16)


@contextmanager
def opened(stage: Stage) -> Iterator[int]:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    env = {"TERM": "xterm", "REDLAB_HOME": str(stage.folder / "home")}
    with subprocess.Popen(
        [stage.binary], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    ) as run:
        try:
            press(ours, "", "main")
            yield ours
        finally:
            run.kill()


def shell(stage: Stage) -> Iterator[Row]:
    size = max(stage.sizes)
    text, _ = stage.write("keys", workloads.small_strings(size, stage.dice))
    times: dict[str, list[float]] = {name: [] for name in PRESSES}
    with opened(stage) as terminal:
        settle(terminal, f":load {text}\r")
        press(terminal, "APPEND the:only:key:so:named loaded\r", "(integer) 6")
        for _ in range(stage.rounds):
            for name, (before, key, until) in PRESSES.items():
                settle(terminal, "\x15" + before)
                times[name].append(press(terminal, key, until))
    for name, each in times.items():
        yield Row(f"the shell with {size:,} keys: {name}", "ms", statistics.median(each), {})
