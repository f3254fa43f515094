"""Checks the four output flags, and the reading of quotes, against real redis-cli.

Both programs get the same lines and must print the same bytes. A line is only used if the two
engines agree on its reply, so that what shows here is a fault of reading or printing.
"""

import subprocess
from collections.abc import Iterator
from random import Random

from scripts.real_redis import HOST, programs

from .catalog import is_about_the_server
from .episodes import UNPREDICTABLE, Episode, Menu
from .redlab import Redlab
from .server import SENT_ALONE, Server
from .trace import Action, Send, quote

FLAGS = ("--no-raw", "--raw", "--csv", "--json")
EPISODES = 10
QUOTING_LINES = 2000
MARK = "end-of-reply"
FRAGMENTS = (
    *r"""a b 7 杭 é " " " ' ' \ \\ \" \' \n \r \t \a \b \q \x41 \xfF \x00 \x4 \xzz \X41""".split(),
    *(" ", " ", "\t", "{", ";", "$", ","),
)


def compare(redlab: Redlab, redis: Server, menu: Menu, seed: int) -> bool:
    random = Random(seed)
    scripts = [_agreed_lines(redlab, redis, Episode(menu, random)) for _ in range(EPISODES)]
    runs = [(flag, lines) for flag in FLAGS for lines in scripts]
    runs.append(("--csv", [line for _ in range(QUOTING_LINES) for line in _quoting(random)]))
    differences = [
        text for flag, lines in runs for text in _differences(redlab, redis, flag, lines)
    ]
    for text in sorted(set(differences), key=len)[:10]:
        print(text)
    compared = sum(len(lines) for _, lines in runs)
    print(f"formats: {compared:,} lines through redis-cli, {len(differences)} differences")
    return not differences


def _agreed_lines(redlab: Redlab, redis: Server, episode: Episode) -> list[str]:
    sends: list[Action] = [
        Send("main", action.argv)
        for action in episode.actions
        if isinstance(action, Send)
        and action.name not in SENT_ALONE | UNPREDICTABLE | {"multi"}
        and not is_about_the_server(action.name)
    ]
    [ours], [theirs] = redlab.play([sends]), redis.play([sends])
    lines = []
    for mine, real in zip(ours.turns, theirs.turns, strict=False):
        if mine != real or not isinstance(mine.action, Send):
            break
        lines.append(" ".join(map(quote, mine.action.argv)))
    return lines


def _quoting(random: Random) -> tuple[str, str]:
    """A line of random quotes and escapes, and one that shows the words that it was read as."""
    text = "".join(random.choices(FRAGMENTS, k=random.randint(1, 6)))
    around = random.choice(("", '"', "'"))
    return f"RPUSH words {around}{text}{around}", "LPOP words 100"


def _differences(redlab: Redlab, redis: Server, flag: str, lines: list[str]) -> Iterator[str]:
    marked = [text for line in lines for text in (line, f"ECHO {MARK}")]
    redis.reset()
    cli = [str(programs() / "redis-cli"), "-2", "-h", HOST, "-p", str(redis.port), flag]
    piped = "".join(f"{line}\n" for line in marked).encode()
    real = subprocess.run(cli, input=piped, capture_output=True, check=True).stdout
    # redlab names an unreadable line on standard error.
    expected = real.replace(b"Invalid argument(s)\n", b"").split(MARK.encode())
    actual = redlab.output_for(flag, marked).split(MARK.encode())
    for line, theirs, ours in zip(lines, expected, actual, strict=False):
        if theirs != ours:
            yield f"{flag} {line}\n    redis-cli: {theirs[:300]!r}\n    redlab:    {ours[:300]!r}"
    if len(actual) != len(expected):
        yield f"{flag}: {len(expected) - 1} replies from redis-cli, {len(actual) - 1} from redlab"
