//! The ways in which a student may have meant their files. An exercise takes the best.

use std::collections::{BTreeSet, HashMap};

use redlab_engine::State;

use super::paper::{Paper, View};
use super::retries::first_run;
use super::stray::Stray;
use crate::lesson::{Answer, Exercise, Kind};
use crate::notation::{Action, Record, Request};

/// Each comes with its file, unless it takes several, which may be drafts of one answer or pieces
/// of it. The plainest come first, and the others are only made when they are asked for.
pub(super) fn readings<'p>(
    exercise: &Exercise,
    views: &[View<'p>],
    takes: fn(&Stray) -> bool,
) -> impl Iterator<Item = (Answer, Option<&'p Paper>)> {
    let as_written = views.iter().map(|&(paper, part)| match exercise.is_race() {
        true => (paper.answer(part).or_program(&paper.program(part), 1), Some(paper)),
        false => (paper.answer(part), Some(paper)),
    });
    let groups = views.chunks(1).chain((views.len() > 1).then_some(views));
    let others = groups.flat_map(move |group| {
        let paper = (group.len() == 1).then(|| group[0].0);
        let is_known = usize::from(paper.is_some());
        variants(exercise, group, takes)
            .skip(is_known)
            .map(move |records| (Answer::new(records.into_iter().cloned()), paper))
    });
    as_written.chain(others)
}

/// The files' commands in a row: first as they are written.
fn variants<'p>(
    exercise: &Exercise,
    views: &[View<'p>],
    takes: fn(&Stray) -> bool,
) -> impl Iterator<Item = Vec<&'p Record>> {
    let mut selections = Vec::<Vec<&Record>>::new();
    for (has_asides, has_strays) in [(true, false), (false, false), (true, true), (false, true)] {
        let takes = |stray: &Stray| has_strays && takes(stray);
        let records = views.iter().flat_map(|(paper, part)| paper.pick(*part, has_asides, takes));
        let records: Vec<_> = records.collect();
        let is_same = |known: &Vec<&Record>| {
            known.len() == records.len()
                && known.iter().zip(&records).all(|(a, b)| std::ptr::eq(*a, *b))
        };
        if !selections.iter().any(is_same) {
            selections.push(records);
        }
    }
    selections.into_iter().flat_map(move |records| {
        let mut databases: BTreeSet<_> = records.iter().filter_map(|r| selected(r)).collect();
        databases.retain(|db| *db != 0 && !is_about_databases(exercise));
        let home = (!databases.is_empty()).then_some(0);
        let apart: Vec<_> =
            home.into_iter().chain(databases).map(|db| sent_to(db, &records)).collect();
        let runs = [records].into_iter().chain(apart);
        runs.flat_map(|records| {
            let first = first_run(&records);
            [records].into_iter().chain(first)
        })
    })
}

fn is_about_databases(exercise: &Exercise) -> bool {
    let (first, more) = match &exercise.kind {
        Kind::Commands { set_up, checks } => (set_up, &checks[..]),
        Kind::Race(scenario) => (scenario, &[][..]),
    };
    [first]
        .into_iter()
        .chain(more)
        .any(|script| script.source.to_uppercase().contains("\"SELECT\""))
}

fn selected(record: &Record) -> Option<usize> {
    let [_, db] = &record.argv[..] else { return None };
    let db = record.is("SELECT").then_some(db)?;
    str::from_utf8(db).ok()?.parse().ok().filter(|db| *db < State::DATABASES)
}

/// The work done in one database, to be run in the one that has the set-up.
fn sent_to<'p>(db: usize, records: &[&'p Record]) -> Vec<&'p Record> {
    let mut places = HashMap::new();
    let is_there = |record: &&'p Record| {
        let place = places.entry(&record.client).or_insert(0);
        if let Some(next) = selected(record) {
            *place = next;
            return false;
        }
        if record.request() == Some(&Request::Exit) {
            *place = 0;
        }
        let is_directive = matches!(record.action, Action::Directive(_));
        *place == db || is_directive || record.is("FLUSHALL")
    };
    records.iter().copied().filter(is_there).collect()
}
