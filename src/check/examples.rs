//! The examples of a document in order, found on a second thread while the earlier ones run.

use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use crate::notation::Batch;
use crate::notation::prose::{self, Certainty, Example, Found, Spelling};

/// In a document that has this line, each code fence starts on an empty database.
const FENCES_APART: &str = "<!-- check: each fence alone -->";
/// A run is handed over at this many examples, or this many bytes of them.
const RUN_LEN: usize = 2048;
const RUN_BYTES: usize = 256 << 10;

/// Some neighbouring examples.
#[derive(Default)]
pub(super) struct Examples {
    pub records: Batch,
    traits: Vec<Traits>,
}

struct Traits {
    certainty: Certainty,
    spelling: Spelling,
    starts_afresh: bool,
}

impl Examples {
    /// Visits some of them, saying whether each starts again on an empty database.
    #[inline]
    pub fn visit(
        &self,
        range: Range<usize>,
        spare: &mut Example,
        mut visit: impl FnMut(&Example, bool),
    ) {
        for at in range {
            let Traits { certainty, spelling, starts_afresh } = self.traits[at];
            (spare.certainty, spare.spelling) = (certainty, spelling);
            self.records.copy(at, &mut spare.record);
            visit(spare, starts_afresh);
        }
    }
}

pub(super) fn read(text: &[u8], mut visit: impl FnMut(&Examples)) {
    let (full, runs) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        scope.spawn(move || find(text, |run| _ = full.send(run)));
        runs.into_iter().for_each(|run| visit(&run));
    });
}

fn find(text: &[u8], mut hand_over: impl FnMut(Examples)) {
    let starts_line = |at: usize| at == 0 || text[at - 1] == b'\n';
    let are_apart = memchr::memmem::find_iter(text, FENCES_APART).any(starts_line);
    let (mut run, mut last_edge) = (Examples::default(), None);
    prose::read(text, |found| {
        let Found::Example(&Example { ref record, certainty, spelling, edge, .. }) = found else {
            return;
        };
        let starts_afresh = are_apart && last_edge.replace(edge).is_some_and(|last| last != edge);
        run.records.push(record);
        run.traits.push(Traits { certainty, spelling, starts_afresh });
        if run.records.len() >= RUN_LEN || run.records.text_len() >= RUN_BYTES {
            hand_over(Examples { records: run.records.take(), traits: run.traits.split_off(0) });
        }
    });
    hand_over(run);
}
