"""A wall clock for a real server that stands still until it is set."""

import mmap
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

START_MS = 1_767_225_600_000  # 2026-01-01T00:00:00Z, where `redlab run` starts


@dataclass(frozen=True)
class Clock:
    env: dict[str, str]
    """The environment that makes a process read this clock."""
    cell: memoryview

    def set(self, unix_ms: int) -> None:
        self.cell[0] = unix_ms


@contextmanager
def steerable_clock() -> Iterator[Clock]:
    with TemporaryDirectory() as folder:
        library, file = Path(folder, "clock.so"), Path(folder, "now")
        source = Path(__file__).with_name("clock.c")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        file.write_bytes(bytes(8))
        with file.open("r+b") as handle:
            cell = memoryview(mmap.mmap(handle.fileno(), 8)).cast("q")
        clock = Clock({"LD_PRELOAD": str(library), "CLOCK_FILE": str(file)}, cell)
        clock.set(START_MS)
        yield clock
