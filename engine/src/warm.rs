//! Bringing what the next commands will read into the processor's cache.
//!
//! A lookup is a chain of waits for memory: the index, the entry, the collection, its member. Here
//! many commands take each link together, so that their waits overlap. No round branches on what it
//! is itself fetching. A wrong guess costs only time.

use std::hint::black_box;

use crate::bytes::Bytes;
use crate::database::Database;
use crate::number::parse_double;
use crate::table::Table;
use crate::value::Value;

/// How many of the coming commands [`warm`] looks at.
pub const WARMED_TOGETHER: usize = 64;
const FITS_IN_CACHE: usize = 1 << 20;

pub fn warm<'a>(db: &Database, commands: impl Iterator<Item = &'a [Bytes]>) {
    if db.weight() <= FITS_IN_CACHE {
        return;
    }
    let keys = commands
        .take(WARMED_TOGETHER)
        .filter_map(|argv| Some((db.table(), argv.get(1)?, &argv[2..])));
    let values = look_up(&collect(keys));
    fetch(values.iter().map(|(value, _)| value.sharers()));

    let (mut fields, mut members, mut scores) = (Vec::new(), Vec::new(), Vec::new());
    let mut places = Vec::new();
    for (value, args) in values {
        let (first, last) = (args.first(), args.last());
        match value {
            Value::Hash(hash) => seek(&mut fields, hash.table(), first, ()),
            Value::Set(set) => set.table().map_or((), |all| seek(&mut members, all, first, ())),
            Value::SortedSet(set) => match set.table() {
                Some(table) => {
                    seek(&mut scores, table, last, set);
                    if let [score, _] = args {
                        places.extend(parse_double(score).map(|score| (score, set)));
                    }
                }
                None => sample(set.stretch_near(0.0), |entry| entry.score),
            },
            Value::List(list) => fetch(list.ends()),
            Value::String(string) => _ = black_box(string.first().copied()),
            Value::Stream(_) => {}
        }
    }
    look_up(&fields);
    look_up(&members);
    places.extend(look_up(&scores).into_iter().map(|(&score, set)| (score, set)));
    for leaf in collect(places.into_iter().map(|(score, set)| set.stretch_near(score))) {
        fetch(leaf.iter().step_by(2).map(|entry| entry.score));
    }
}

/// A key to find in a table, and what the caller wants to have beside its value.
type Search<'a, V, T> = (&'a Table<V>, &'a Bytes, T);

/// Fetches a small table at once, and notes a search in a large one.
fn seek<'a, V, T>(
    searches: &mut Vec<Search<'a, V, T>>,
    table: &'a Table<V>,
    key: Option<&'a Bytes>,
    extra: T,
) {
    match key {
        Some(key) if table.is_indexed() => searches.push((table, key, extra)),
        _ => sample(table.entries(), |(key, _)| key.is_inline()),
    }
}

/// The values that the keys probably have.
fn look_up<'a, V, T: Copy>(searches: &[Search<'a, V, T>]) -> Vec<(&'a V, T)> {
    fetch(searches.iter().map(|(table, key, _)| table.first_slot(key)));
    let guess = |&(table, key, extra): &Search<'a, V, T>| Some((table.guess(key)?, extra));
    let entries = collect(searches.iter().filter_map(guess));
    fetch(entries.iter().map(|((key, _), _)| key.is_inline()));
    entries.into_iter().map(|((_, value), extra)| (value, extra)).collect()
}

/// Reads items at even steps. The processor fetches their neighbours by itself.
fn sample<T, R>(items: &[T], read: impl Fn(&T) -> R) {
    const STEPS: usize = 4;
    let at = |step| step * items.len().saturating_sub(1) / STEPS;
    fetch((0..=STEPS).filter_map(|step| items.get(at(step))).map(read));
}

fn fetch<R>(reads: impl IntoIterator<Item = R>) {
    reads.into_iter().for_each(|read| _ = black_box(read));
}

fn collect<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::with_capacity(items.size_hint().1.unwrap_or(0));
    all.extend(items);
    all
}
