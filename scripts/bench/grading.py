"""Grading a class, beside merely piping each file through redis-cli."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from scripts.bench.stage import Command, Row, Stage, milliseconds, peak_megabytes
from scripts.bench.workloads import homework

CLASS_SIZES = (1_000, 10_000)
PIPE_EACH = 'folder=$1; shift; for file in "$folder"/*; do "$@" < "$file" || exit; done'


def grading(stage: Stage) -> Iterator[Row]:
    for size in CLASS_SIZES:
        folder = stage.folder / f"class-{size}"
        folder.mkdir()
        for student in range(size):
            (folder / f"s{student}.txt").write_text(homework(stage.dice))
        grade: Command = [stage.binary, "grade", "first-homework", folder, "--json"]
        report = json.loads(subprocess.check_output(list(map(str, grade))))
        if [student["score"] for student in report["students"]] != [report["max_score"]] * size:
            raise SystemExit(f"{grade} did not give everyone full marks")
        yield stage.compare(
            f"grading {size:,} submissions; one `redis-cli < file` each",
            "ms",
            partial(milliseconds, grade),
            partial(pipe_each, stage, folder),
        )
        work = f"grading {size:,} submissions, all processes"
        yield stage.alone(work, "MiB", partial(peak_megabytes_of_family, grade))


def pipe_each(stage: Stage, folder: Path, peer: Path) -> float:
    with stage.serving(peer) as server:
        return milliseconds(["sh", "-c", PIPE_EACH, "sh", folder, *server.cli()])


def peak_megabytes_of_family(command: Command) -> float:
    """The sum of the peaks of a program and its children, read every millisecond."""
    peaks: dict[int, float] = {}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            # A process may end between two looks.
            with suppress(OSError, IndexError):
                peaks[process.pid] = peak_megabytes(process.pid)
                for children in Path(f"/proc/{process.pid}/task").glob("*/children"):
                    for child in map(int, children.read_text().split()):
                        peaks[child] = peak_megabytes(child)
            time.sleep(0.001)
    if len(peaks) < 2:
        raise SystemExit("the worker processes were not seen in /proc")
    return sum(peaks.values())
