//! Reading a state without changing it.

use redlab_engine::value::Kind;
use redlab_engine::{Bytes, Engine, Reply, State};

use super::server::limits;

/// Runs a command on a copy, as a new client of this database.
pub fn read(state: &State, db: usize, argv: &[Bytes]) -> Reply {
    let mut engine = Engine::new(0, 0).with_limits(limits());
    engine.restore(state.clone());
    let client = engine.connect();
    engine.execute(client, &["SELECT".into(), (db as i64).into()]);
    engine.execute(client, argv).unwrap_or(Reply::Nil)
}

/// All that a key holds, whatever its type.
pub fn contents(state: &State, db: usize, key: &Bytes) -> Reply {
    let Some(value) = state.db(db).value(key) else { return Reply::Nil };
    let (name, rest): (_, &[&str]) = match value.kind() {
        Kind::String => ("GET", &[]),
        Kind::List => ("LRANGE", &["0", "-1"]),
        Kind::Set => ("SMEMBERS", &[]),
        Kind::SortedSet => ("ZRANGE", &["0", "-1", "WITHSCORES"]),
        Kind::Hash => ("HGETALL", &[]),
        Kind::Stream => ("XRANGE", &["-", "+"]),
    };
    let argv = [name.into(), key.clone()].into_iter().chain(rest.iter().map(|&word| word.into()));
    read(state, db, &argv.collect::<Vec<_>>())
}
