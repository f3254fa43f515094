"""Runs of commands that dwell on one structure, to reach states that the grammar seldom builds.

Lists and streams are held in nodes of limited size, sets change encoding, and a consumer group
needs a long run of sensible commands before its counters mean anything.
"""

import struct
from collections.abc import Callable, Iterator
from random import Random

from .resp import words
from .trace import Send, Sleep

Drill = Callable[[Random], Iterator[Send | Sleep]]
"""One round of a drill: one drawn command, and what inspects its effect."""


def _send(line: str, client: str = "main") -> Send:
    return Send(client, words(*line.split()))


def list_nodes(random: Random) -> Iterator[Send | Sleep]:
    def element() -> str:
        size = random.choice((0, 0, 70, 700, 1360, 2030, 2030, 4080, 8180, 8200))
        return random.choice(("a", "b", "7", "-5000", "70000000000")) + "x" * size

    pick, index = random.choice, random.randint(-5, 5)
    yield _send(
        pick(
            (
                f"{pick(('LPUSH', 'RPUSH'))} l {' '.join(element() for _ in range(pick((1, 3))))}",
                f"LINSERT l {pick(('BEFORE', 'AFTER'))} {pick('ab7')} {element()}",
                f"LSET l {index} {element()}",
                f"LREM l {index} {element()}",
                f"LPOS l {element()} RANK {index or 1} COUNT 0",
                f"LTRIM l {pick((0, 1))} {pick((-1, -2))}",
                f"{pick(('LPOP', 'RPOP'))} l {pick(('', 2))}",
                f"LMOVE l l {pick(('LEFT', 'RIGHT'))} {pick(('LEFT', 'RIGHT'))}",
            )
        )
    )
    yield _send("OBJECT ENCODING l")


def set_encodings(random: Random) -> Iterator[Send | Sleep]:
    pick = random.choice
    key, other, third = (pick("abc") for _ in range(3))
    start, prefix = pick((0, 0, 2, 100)), pick(("", "", "", "m"))
    members = " ".join(f"{prefix}{start + n}" for n in range(pick((1, 3, 127, 129, 511, 513))))
    yield _send(
        pick(
            (
                f"SADD {key} {members}",
                f"SADD {key} {pick(('m', 'x' * 64, 'x' * 65))}",
                f"SREM {key} m {members}",
                f"SMOVE {other} {key} {pick(('m', 1, 101))}",
                f"{pick(('SINTER', 'SUNION', 'SDIFF'))}STORE {key} {other} {third}",
                f"DEL {key}",
            )
        )
    )
    yield _send(f"OBJECT ENCODING {key}")


def stream_nodes(random: Random) -> Iterator[Send | Sleep]:
    pick, ms = random.choice, random.randrange(1, 400)
    threshold = pick((f"MAXLEN {pick('=~')} {ms // 2}", f"MINID {pick('=~')} {ms}"))
    limit = f"LIMIT {pick((0, 20, 150))}" if "~" in threshold and pick((0, 1)) else ""
    references = pick(("", "", "DELREF", "ACKED"))
    if pick((0, 0, 0, 0, 1)):
        size = pick((0, 0, 40, 400))
        yield _send("DEL x")
        for at in range(1, pick((30, 400)), pick((1, 1, 3))):
            fields = pick(("a 1", "a 1", "b 1 a 2")) + "0" * random.randint(0, size)
            yield _send(f"XADD x {at}-{pick((0, 0, 0, 5000))} {fields}")
        yield _send(f"XGROUP CREATE x g {pick((0, ms))}")
    yield _send(
        pick(
            (
                f"XTRIM x {threshold} {limit} {references}",
                f"XADD x {references} {threshold} {limit} * a 1",
                f"XDEL x {' '.join(str(ms + n) for n in range(pick((1, 120))))}",
                f"XREADGROUP GROUP g ann COUNT {pick((2, 120))} {pick(('', 'NOACK'))} STREAMS x >",
                f"XRANGE x {ms} + COUNT 3",
                f"XREVRANGE x {ms} - COUNT 3",
            )
        )
    )
    yield _send("XINFO STREAM x FULL COUNT 2")


def consumer_groups(random: Random) -> Iterator[Send | Sleep]:
    pick = random.choice
    group, consumer, idle = pick("ggh"), pick(("ann", "bo")), pick((0, 0, 500, 2000))
    ms, reader = random.randint(0, 9), f"XREADGROUP GROUP {group} {consumer} COUNT {pick((1, 3))}"
    ids = f"{ms} {random.randint(1, 9)}"
    references = pick(("KEEPREF", "DELREF", "ACKED"))
    retries = pick(("", "", "RETRYCOUNT 3", "FORCE"))
    if pick((0, 0, 0, 1)):
        wait = pick((f"{reader} BLOCK 0 STREAMS x >", f"XREAD BLOCK 0 STREAMS x {pick('$+')}"))
        yield _send(wait, pick(("waiter1", "waiter2", "waiter3")))
    if pick((0, 0, 0, 1)):
        yield Sleep(pick((1, 500, 1000)))
    yield _send("WATCH x", "watcher")
    yield _send(
        pick(
            (
                *[f"XADD x {n} a {n}" for n in random.sample(range(1, 10), 4)],
                f"XADD x {pick(('9-*', '*'))} a b",
                f"XGROUP CREATE x {group} {pick('0$')} MKSTREAM",
                f"XGROUP CREATE x {group} {ms} ENTRIESREAD {ms}",
                f"XGROUP SETID x {group} {ms} {pick(('', 'ENTRIESREAD 2'))}",
                f"XGROUP {pick(('CREATECONSUMER', 'DELCONSUMER'))} x {group} {consumer}",
                f"{reader} {pick(('', 'NOACK'))} STREAMS x {pick('>>0')}",
                f"{reader} CLAIM {idle} STREAMS x >",
                f"XCLAIM x {group} {consumer} {idle} {ids} {retries} {pick(('', 'IDLE 700'))}",
                f"XAUTOCLAIM x {group} {consumer} {idle} {ms} COUNT 2 {pick(('', 'JUSTID'))}",
                f"XNACK x {group} {pick(('SILENT', 'FAIL', 'FATAL'))} IDS 2 {ids} {retries}",
                f"XACK x {group} {ids}",
                f"XACKDEL x {group} {references} IDS 2 {ids}",
                f"XDELEX x {references} IDS 1 {ms}",
                f"XTRIM x MAXLEN {ms} {references}",
                f"XSETID x {ms} {pick(('', 'ENTRIESADDED 9', 'MAXDELETEDID 2'))}",
                f"XCFGSET x IDMP-MAXSIZE {pick((1, 100))}",
                pick(("DEL x", "DEL x", "PEXPIRE x 700", f"XGROUP DESTROY x {group}")),
            )
        )
    )
    yield from (_send(line, "watcher") for line in ("MULTI", "XLEN x", "EXEC"))
    yield _send("XINFO STREAM x FULL", "auditor")


def score_digits(random: Random) -> Iterator[Send | Sleep]:
    def score() -> str:
        return random.choice(
            (
                repr(struct.unpack("d", random.randbytes(8))[0]),
                repr(random.uniform(-1, 1) * 10 ** random.randint(-9, 26)),
                f"{random.randrange(10 ** random.randint(1, 17))}e{random.randint(-12, 12)}",
                f"0x{random.getrandbits(random.choice((1, 8, 70))):x}p{random.randint(-1074, 950)}",
            )
        )

    yield _send("ZADD digits " + " ".join(f"{score()} m{n}" for n in range(30)))
    yield _send("ZRANGE digits 0 -1 WITHSCORES")


def geo_cells(random: Random) -> Iterator[Send | Sleep]:
    """A crowd of places at some scale, often by an edge of the map, and searches at that scale."""
    pick, spread = random.choice, 10 ** random.uniform(-4, 2.5)
    east = pick((0, 180, -180, random.uniform(-180, 180)))
    north = pick((0, 66, -80, 85, random.uniform(-85, 85)))

    def place() -> str:
        longitude = (east + random.uniform(-spread, spread) + 180) % 360 - 180
        return f"{longitude} {max(-85, min(85, north + random.uniform(-spread, spread)))}"

    def kilometres() -> float:
        return spread * random.uniform(10, 250)

    yield _send("DEL map")
    yield _send("GEOADD map " + " ".join(f"{place()} m{n}" for n in range(pick((20, 20, 140)))))
    for _ in range(3):
        centre = pick(("FROMMEMBER m1", f"FROMLONLAT {place()}"))
        extent = pick((f"BYRADIUS {kilometres()}", f"BYBOX {kilometres()} {kilometres()}"))
        search = f"map {centre} {extent} km {pick(('', '', 'DESC', 'COUNT 4 ANY'))}"
        yield _send(f"GEOSEARCH {search} WITHDIST WITHCOORD")
        yield _send(f"GEOSEARCHSTORE near {search} STOREDIST")
        yield _send("ZRANGE near 0 -1 WITHSCORES")
    yield _send("OBJECT ENCODING near")
    yield _send("GEOHASH map m1 m2")


def hyperloglog_layouts(random: Random) -> Iterator[Send | Sleep]:
    """Counters that grow from sparse to dense, and are now and then damaged."""
    pick = random.choice
    key, other = pick("abc"), pick("abc")
    elements = (random.randbytes(random.randint(1, 9)).hex() for _ in range(pick((1, 40, 600))))
    add = _send(f"PFADD {key} {' '.join(elements)}")
    offset = b"%d" % pick((4, 15, 16, 17, random.randrange(3000)))
    damage = Send("main", words("SETRANGE", key, offset, random.randbytes(pick((1, 2)))))
    others = (f"PFMERGE {key} {other}", f"PFCOUNT {key}", f"PFCOUNT {key} {other}", f"DEL {key}")
    yield _send(f"WATCH {key}", "watcher")
    yield pick((add, add, add, add, damage, *map(_send, others * 2)))
    yield from (_send(line, "watcher") for line in ("MULTI", f"GET {key}", "EXEC"))


DRILLS: dict[str, tuple[Drill, ...]] = {
    "list": (list_nodes,),
    "set": (set_encodings,),
    "sorted-set": (score_digits,),
    "geo": (geo_cells,),
    "hyperloglog": (hyperloglog_layouts,),
    "stream": (stream_nodes, consumer_groups),
}
