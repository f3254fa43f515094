class UnreadProgram {
    void run(Jedis jedis) { jedis.incrBy("page:views", 5); }
}
