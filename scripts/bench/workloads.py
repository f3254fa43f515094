"""The commands that are timed. Each workload takes a size and a source of chance."""

from collections.abc import Callable, Iterator
from random import Random

Workload = Callable[[int, Random], Iterator[str]]

RELEASE = "if redis.call('GET',KEYS[1])==ARGV[1] then return redis.call('DEL',KEYS[1]) end return 0"


def mixed(size: int, dice: Random) -> Iterator[str]:
    """What an application sends: every basic type, reads and writes, quotes and expiry."""
    keys = max(size // 100, 10)
    templates = [
        'SET user:{key}:name "name {n}"',
        "SET session:{key} token-{n} EX 3600",
        "GET user:{key}:name",
        "GET session:{key}",
        "INCR views:{key}",
        "HSET profile:{key} field{small} {n}",
        "HGET profile:{key} field{small}",
        "LPUSH queue:{key} job{n}",
        "RPOP queue:{key}",
        "SADD tags:{key} tag{small}",
        "SISMEMBER tags:{key} tag{small}",
        "ZADD board:{key} {n} player{small}",
        "ZSCORE board:{key} player{small}",
        "ZREVRANGE board:{key} 0 2",
        "SETBIT visits:{key} {small} 1",
        "DEL session:{key}",
    ]
    for template in dice.choices(templates, k=size):
        key, small, n = dice.randrange(keys), dice.randrange(20), dice.randrange(100_000)
        yield template.format(key=key, small=small, n=n)


def phases(*templates: str) -> Workload:
    """Sends each template `size` times in turn. `n` counts up and `r` is random, below the size."""

    def workload(size: int, dice: Random) -> Iterator[str]:
        for template in templates:
            for n in range(size):
                yield template.format(n=n, r=dice.randrange(size), x=dice.uniform(-80, 80))

    return workload


def then(first: Workload, *commands: str) -> Workload:
    def workload(size: int, dice: Random) -> Iterator[str]:
        yield from first(size, dice)
        yield from commands

    return workload


def smaller(by: int, workload: Workload) -> Workload:
    return lambda size, dice: workload(size // by, dice)


def bitmaps(size: int, dice: Random) -> Iterator[str]:
    """Two bitmaps, of 64 MiB each at a size of a million."""
    bits = size * 2**29 // 1_000_000
    for key in "ab":
        yield f"SETBIT {key} {bits - 1} 1"
        for _ in range(size // 10):
            yield f"SETBIT {key} {dice.randrange(bits)} 1"
    for operator in ("AND", "OR", "XOR") * 4:
        yield from (f"BITOP {operator} c a b", "BITCOUNT c", "BITCOUNT a", "BITPOS c 1")


small_strings = phases("SET key:{n} value:{r}")

FAMILIES: dict[str, Workload] = {
    "strings": phases("SET key:{n} value:{r}", "GET key:{r}", "APPEND key:{r} x"),
    "floats": smaller(10, phases("INCRBYFLOAT price:{r} {x:.2f}", "INCRBYFLOAT total {x:.2f}")),
    "expiring keys": phases("SET key:{n} v PX 9{r:07}", "TTL key:{r}", "EXPIRE key:{r} 5000"),
    "list": then(phases("RPUSH l item:{n}", "LPOP l", "LPUSH l item:{n}"), "LRANGE l 0 -1"),
    "set": then(phases("SADD s m:{n}", "SISMEMBER s m:{r}", "SADD t m:{r}"), "SINTERSTORE u s t"),
    "hash": then(phases("HSET h f:{n} {r}", "HGET h f:{r}", "HINCRBY h f:{r} 1"), "HGETALL h"),
    "leaderboard": phases("ZADD z {r} p:{n}", "ZINCRBY z 5 p:{r}", "ZREVRANK z p:{r}"),
    "bitmaps": bitmaps,
    "scripts": smaller(10, phases("SET lock:{n} t{n}", f'EVAL "{RELEASE}" 1 lock:{{n}} t{{n}}')),
    "stream": phases("XADD x * sensor {r} value {n}"),
    "hyperloglog": then(phases("PFADD p user:{r}"), "PFCOUNT p"),
    "geo": smaller(
        10, phases("GEOADD g {x:.5f} 30.{r} p:{n}", "GEOSEARCH g FROMMEMBER p:{r} BYRADIUS 5 km")
    ),
}


def homework(dice: Random) -> str:
    """Twenty lines that earn full marks on `first-homework`, with some looking around."""
    answers = [
        "INCRBY page:views 5",
        *(f"SETBIT visits:42 {day} 1" for day in dice.sample([0, 3, 10], 3)),
        "BITCOUNT visits:42",
        "SET lock:order me NX EX 30",
        "ZINCRBY board 15 ada",
        dice.choice(["ZREVRANGE board 0 2", "ZRANGE board 0 2 REV WITHSCORES"]),
    ]
    looks = ["GET page:views", "TTL lock:order", "ZSCORE board ada", "GETBIT visits:42 {n}"]
    while len(answers) < 20:
        look = dice.choice(looks).format(n=dice.randrange(400))
        answers.insert(dice.randrange(len(answers)), look)
    return "\n".join(answers) + "\n"
