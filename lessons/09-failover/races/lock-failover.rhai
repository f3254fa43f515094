format(1);
title("A lock that is lost in a failover | 主从切换时丢失的锁");

const RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then "
    + "return redis.call('DEL', KEYS[1]) else return 0 end";

clients(["alice", "bob"], |me| {
    if redis("SET", "lock", me, "NX", "EX", 10) == () { retry(); }
    enter("work");
    leave("work");
    redis("EVAL", RELEASE, 1, "lock", me);
});

// Database 0 stands for the master, and database 1 for its replica.
// 0 号数据库代表主节点，1 号数据库代表从节点。
helper("failover", |me| {
    // The master answers first and replicates later. This is the last that the replica hears.
    // 主节点先回复、后复制。这是从节点收到的最后一次同步。
    redis("COPY", "lock", "lock", "DB", 1);
    // The master dies, and the replica takes its place. | 主节点宕机，从节点顶替它。
    redis("SWAPDB", 0, 1);
});

always("exclusive", "at most one client works at a time | 同一时刻最多只有一个客户端在干活", |w| w.inside("work") <= 1)
    .why("The new master never heard of the first lock, so it granted a second. | 新的主节点根本不知道第一把锁，于是又发出了第二把。");
can_finish("progress", "whoever stays alive gets a turn | 只要不崩溃，每个客户端都能轮到");
sometimes("someone-works", "the lock can be taken | 锁是拿得到的", |w| w.inside("work") == 1);

explore(#{ breaks: ["exclusive"] });
