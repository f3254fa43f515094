#!/bin/sh
redis-cli INCRBY page:views 5
redis-cli SETBIT visits:42 0 1
redis-cli SETBIT visits:42 3 1
redis-cli SETBIT visits:42 10 1
redis-cli BITCOUNT visits:42
docker exec -it redis redis-cli -c SET lock:order me NX EX 30
docker exec -it redis redis-cli -c ZINCRBY board 15 ada
docker exec -it redis redis-cli -c ZREVRANGE board 0 2
