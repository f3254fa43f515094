"""`redlab serve` under redis-benchmark's default tests."""

import csv
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from scripts import real_redis
from scripts.bench import workloads
from scripts.bench.stage import Row, Stage, milliseconds

TESTS = (
    "ping_inline ping_mbulk set get incr lpush rpush lpop rpop sadd hset spop zadd zpopmin "
    "lrange_100 lrange_300 lrange_500 lrange_600 mset xadd"
).split()
# What the tests that come before it in a default run have left for a test to take.
FILLED_BY = {"get": "set", "lpop": "lpush", "rpop": "rpush", "spop": "sadd", "zpopmin": "zadd"}
PIPELINES = (1, 16)


def benchmark(stage: Stage) -> Iterator[Row]:
    """Wall time is often redis-benchmark's own limit, so the server's CPU time is shown too."""
    for pipeline in PIPELINES:
        for test in TESTS:
            cpu: dict[Path, list[float]] = {}
            measure = partial(microseconds, stage, test, pipeline, cpu)
            work = f"redis-benchmark {test}, -P {pipeline}"
            yield stage.compare(work, "µs a request", partial(measure, stage.binary), measure)
            peers = {name: median(cpu[program]) for name, program in stage.peers().items()}
            yield Row(work, "CPU µs a request", median(cpu[stage.binary]), peers)


def scan(stage: Stage) -> Iterator[Row]:
    """A scan needs a client that follows its cursors, so it goes through the server."""

    def whole(keys: Path, program: Path) -> float:
        with stage.serving(program) as server:
            milliseconds(server.cli("--pipe"), keys)
            return milliseconds(server.cli("--scan", "--count", "1000"))

    for size in stage.sizes:
        _, keys = stage.write("keys", workloads.small_strings(size, stage.dice))
        measure = partial(whole, keys)
        yield stage.compare(f"a full SCAN, {size:,}", "ms", partial(measure, stage.binary), measure)


def microseconds(
    stage: Stage, test: str, pipeline: int, cpu: dict[Path, list[float]], program: Path
) -> float:
    """Returns the wall time, and adds the CPU time to the program's list."""
    # A short pipelined run would be over in a few of redis-benchmark's milliseconds.
    requests = min(stage.sizes) * (1 if "lrange" in test else max(pipeline // 2, 1))
    with stage.serving(program) as server:

        def rates(test: str) -> list[float]:
            options = ["-p", server.port, "-n", requests, "-P", pipeline, "-t", test, "--csv"]
            command = [str(real_redis.programs() / "redis-benchmark"), *map(str, options)]
            rows = csv.DictReader(subprocess.check_output(command, text=True).splitlines())
            return [float(row["rps"]) for row in rows]

        if test in FILLED_BY:
            rates(FILLED_BY[test])
        before = cpu_nanoseconds(server.pid)
        # An LRANGE test pushes as many items first, and that is part of its CPU time.
        rate = rates(test)[-1]
        spent = (cpu_nanoseconds(server.pid) - before) / 1000 / requests
        cpu.setdefault(program, []).append(spent)
        return 1e6 / rate


def cpu_nanoseconds(pid: int) -> int:
    """Linux only."""
    tasks = (Path(task, "schedstat") for task in os.scandir(f"/proc/{pid}/task"))
    return sum(int(task.read_text().split()[0]) for task in tasks)
