"""The counterexamples that the race explorer finds in the built-in scenarios, as files."""

import json
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from .redlab import RUN_SECONDS, Redlab

CLIENTS = (2, 3)
FAULTS = (0, 1)


def counterexamples(redlab: Redlab, folder: Path) -> Iterator[Path]:
    """Writes each distinct one that any mix of clients, crashes and stalls gives."""
    seen: set[str] = set()
    ids = [scenario["id"] for scenario in _race(redlab)]
    for scenario, clients, crashes, stalls in product(ids, CLIENTS, FAULTS, FAULTS):
        flags = [f"--clients={clients}", f"--crashes={crashes}", f"--stalls={stalls}"]
        for found in _race(redlab, scenario, *flags)["runs"][0]["properties"]:
            if found["trace"] and found["trace"] not in seen:
                seen.add(found["trace"])
                file = folder / f"{scenario}{''.join(flags)}-{found['name']}.redis"
                file.write_text(found["trace"], encoding="utf-8")
                yield file


def _race(redlab: Redlab, *arguments: str) -> Any:
    command = [str(redlab.binary), "race", "--json", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, timeout=RUN_SECONDS)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(command)} ended with status {done.returncode}")
    return json.loads(done.stdout)
