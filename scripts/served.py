"""Runs `redlab serve` on a free loopback port."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from scripts import real_redis


@contextmanager
def serving(binary: Path, options: Sequence[str], env: Mapping[str, str]) -> Iterator[int]:
    """Gives its port. It is killed when the block ends."""
    port = real_redis.free_port()
    with real_redis.listening([str(binary), "serve", "--port", str(port), *options], port, env):
        yield port
