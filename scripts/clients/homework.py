"""An answer to `first-homework`, as a student would write it. Its argument is the port."""

import sys

import redis

r = redis.Redis(port=int(sys.argv[1]), decode_responses=True)

r.incrby("page:views", 5)

with r.pipeline() as pipe:
    for day in (0, 3, 10):
        pipe.setbit("visits:42", day, 1)
    pipe.execute()
print(r.bitcount("visits:42"))

r.set("lock:order", "me", nx=True, ex=30)

r.zincrby("board", 15, "ada")
print(r.zrevrange("board", 0, 2, withscores=True))
