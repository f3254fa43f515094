"""Draws the README's picture from the release binary's own output: python3 -m scripts.picture"""

import os
import pty
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from html import escape

from scripts import ROOT

COMMAND = "race lock-lua --stalls 1"
COLOURS = dict(enumerate(["#ff7b72", "#7ee787", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd"], 31))
STYLES = {1: "font-weight:bold", 2: "opacity:.6"} | {n: f"fill:{c}" for n, c in COLOURS.items()}
COLUMN, ROW, MARGIN = 8.5, 19, 16


def on_a_terminal() -> str:
    """redlab colours only what goes to a terminal."""
    ours, theirs = pty.openpty()
    command = [str(ROOT / "target" / "release" / "redlab"), "--lang", "en", *COMMAND.split()]
    output = b""
    with subprocess.Popen(command, stdout=theirs, stderr=subprocess.DEVNULL, env={}):
        os.close(theirs)
        with suppress(OSError):  # Linux's way of saying that the other end has closed.
            while chunk := os.read(ours, 4096):
                output += chunk
    return output.decode()


def spans(line: str) -> Iterator[tuple[str, str]]:
    for codes, text in re.findall(r"\x1b\[([\d;]*)m([^\x1b]*)", "\x1b[0m" + line):
        yield ";".join(STYLES[n] for n in map(int, codes.split(";")) if n in STYLES), text


def main() -> None:
    lines = [list(spans(line)) for line in f"$ redlab {COMMAND}\n{on_a_terminal()}".splitlines()]
    width = 2 * MARGIN + COLUMN * max(sum(len(text) for _, text in line) for line in lines)
    svg = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" '
        f'height="{2 * MARGIN + ROW * len(lines)}" font-family="monospace" font-size="14">',
        '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
    ]
    for row, line in enumerate(lines, 1):
        parts = (f'<tspan style="{css}">{escape(text)}</tspan>' for css, text in line if text)
        position = f'x="{MARGIN}" y="{MARGIN + ROW * row - 5}"'
        svg.append(f'<text {position} fill="#e6edf3" xml:space="preserve">{"".join(parts)}</text>')
    (ROOT / "docs" / "race.svg").write_text("\n".join([*svg, "</svg>\n"]), "utf-8")


if __name__ == "__main__":
    main()
