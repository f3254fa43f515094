"""Replies that Redis leaves to chance.

Real Redis is not sent such a command itself, but a script that runs it and also lists all that it
could have chosen from. For SPOP the script then removes what the other side chose, so that the two
stay in step. A script does this in one command, and so works inside MULTI too.
"""

from collections import Counter

from .resp import Argv, Reply, words

PICKS = {"spop", "srandmember", "hrandfield", "zrandmember", "randomkey"}
SCANS = {"scan", "sscan", "hscan", "zscan"}
BY_CHANCE = PICKS | SCANS

SURVEY = """
local protocol, name, size = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3])
local argv = {unpack(ARGV, 4, 3 + size)}
local key = argv[2]
if name == 'spop' then
  argv[2] = 'the copy that SPOP takes from'
  redis.call('COPY', key, argv[2])
end
redis.setresp(protocol)
local reply = redis.pcall(unpack(argv))
if type(reply) == 'table' and reply.err then return reply end

if name:find('scan') then
  local encoding = name ~= 'scan' and redis.call('OBJECT', 'ENCODING', key) or ''
  argv[name == 'scan' and 2 or 3] = '0'
  argv[size + 1], argv[size + 2] = 'COUNT', '100000000'
  return {redis.call(unpack(argv))[2], encoding, reply}
end
local all
if name == 'randomkey' then
  all = redis.call('KEYS', '*')
else
  all = redis.call(name == 'spop' and 'srandmember' or name, key, 100000000, unpack(argv, 4))
end
if name == 'spop' then
  redis.call('DEL', argv[2])
  for i = 4 + size, #ARGV do redis.call('SREM', key, ARGV[i]) end
end
redis.setresp(2) -- False now stands for nil, which would end the list.
return {all, '', reply or false}
"""


def survey(name: str, argv: Argv, chosen: Reply, protocol: int) -> Argv:
    """What to send real Redis in place of `argv`, to which the other side answered `chosen`."""
    popped = [leaf.text for leaf in chosen.leaves() if leaf.kind == b"$" and name == "spop"]
    return words("EVAL", SURVEY, 0, protocol, name, len(argv), *argv, *popped)


def is_possible(name: str, argv: Argv, chosen: Reply, surveyed: Reply) -> bool:
    if surveyed.failed:
        return False
    population, encoding, sample = surveyed.items
    if name in SCANS:
        return _is_possible_page(name, argv, chosen, population, encoding.text)
    width = 2 if len(argv) == 4 else 1  # WITHVALUES, WITHSCORES
    if not population.items:
        return chosen == sample
    picks = _entries(chosen, width)
    may_repeat = len(argv) > 2 and argv[2].startswith(b"-")
    return (
        _shape(chosen) == _shape(sample)
        and picks.keys() <= _entries(population, width).keys()
        and (may_repeat or picks.total() == len(picks))
    )


def _is_possible_page(
    name: str, argv: Argv, page: Reply, everything: Reply, encoding: bytes
) -> bool:
    if [item.kind for item in page.items] != [b"$", b"*"]:
        return False
    cursor, found = page.items
    width = 2 if name == "zscan" or (name == "hscan" and not _omits_values(argv)) else 1
    seen, expected = _entries(found, width), _entries(everything, width)
    finished = cursor.text == b"0"
    if encoding.startswith((b"listpack", b"intset")):  # These come whole, whatever the cursor.
        return finished and seen == expected
    if finished and argv[1 if name == "scan" else 2] == b"0":
        return seen.keys() == expected.keys()
    return cursor.text.isdigit() and seen.keys() <= expected.keys()


def _omits_values(hscan: Argv) -> bool:
    options = [word.lower() for word in hscan[2:]]
    return any(
        b == b"novalues" and a != b"match" for a, b in zip(options, options[1:], strict=False)
    )


def _entries(reply: Reply, width: int) -> Counter[tuple[Reply, ...]]:
    leaves = tuple(reply.leaves())
    return Counter(leaves[at : at + width] for at in range(0, len(leaves), width))


def _shape(reply: Reply) -> Reply:
    return Reply(reply.kind, b"", tuple(map(_shape, reply.items)))
