//! When each name expires, and which is next.

use std::collections::BTreeSet;

use crate::bytes::Bytes;
use crate::table::Table;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Deadlines {
    by_name: Table<i64>,
    by_time: BTreeSet<(i64, Bytes)>,
}

impl Deadlines {
    pub const fn new() -> Self {
        Deadlines { by_name: Table::new(), by_time: BTreeSet::new() }
    }

    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn get(&self, name: &Bytes) -> Option<i64> {
        self.by_name.get(name).copied()
    }

    /// Sets or removes a deadline, and returns the old one.
    #[inline]
    pub fn set(&mut self, name: &Bytes, deadline: Option<i64>) -> Option<i64> {
        // Most writes find no deadline and leave none.
        if deadline.is_none() && self.by_name.is_empty() {
            return None;
        }
        self.change(name, deadline)
    }

    fn change(&mut self, name: &Bytes, deadline: Option<i64>) -> Option<i64> {
        let old = match deadline {
            Some(time) => self.by_name.insert(name, time),
            None => self.by_name.swap_remove(name),
        };
        if old != deadline {
            old.map(|time| self.by_time.remove(&(time, name.clone())));
            deadline.map(|time| self.by_time.insert((time, name.clone())));
        }
        old
    }

    pub fn next(&self) -> Option<i64> {
        self.by_time.first().map(|(time, _)| *time)
    }

    /// The first name whose time has come.
    pub fn due(&self, now: i64) -> Option<Bytes> {
        self.by_time.first().filter(|(time, _)| *time <= now).map(|(_, name)| name.clone())
    }

    pub fn weight(&self) -> usize {
        2 * self.by_name.weight()
    }
}
