//! Running one try in a lab, an atomic step at a time, and keeping what each command was told.

use redlab_engine::Reply;

use super::answer::{Act, Try};
use crate::lab::{Event, Lab};
use crate::lesson::model::Allowed;
use crate::notation::{Action, ClockSetting, Directive, Record, Request};

/// The replies that are kept of one run, by their weight. A try that is told more is cut short.
pub(super) const MAX_HEARD: usize = 16 << 20;

/// A reply, and the place in the try of the command that it answers. A command in a transaction
/// hears its own part of EXEC's reply, and never `QUEUED`.
#[derive(Clone)]
pub(super) struct Heard {
    pub act: usize,
    pub reply: Reply,
}

pub(super) struct Playback {
    allowed: Allowed,
    next: usize,
    weight: usize,
    pub heard: Vec<Heard>,
    /// By each client's place in the lab.
    clients: Vec<Client>,
}

#[derive(Default)]
struct Client {
    latest: Option<usize>,
    queued: Vec<usize>,
}

impl Playback {
    pub fn new(allowed: Allowed) -> Self {
        Playback { allowed, next: 0, weight: 0, heard: Vec::new(), clients: Vec::new() }
    }

    pub fn is_overfull(&self) -> bool {
        self.weight > MAX_HEARD
    }

    /// Runs the next of `acts`, which must exist.
    pub fn step(&mut self, acts: &Try, lab: &mut Lab) {
        let (at, act) = (self.next, &acts[self.next]);
        self.next += 1;
        if self.is_overfull() || !self.allowed.admits(&act.record.action) {
            return;
        }
        if !self.allowed.sleep && matches!(act.record.action, Action::Command { .. }) {
            let speaker = act.record.client.as_deref().unwrap_or(lab.current().name);
            let parked = lab.clients().find(|who| lab.wait(*who).is_some() && who.name == speaker);
            if let Some(client) = parked {
                self.time_out(client.nth, lab);
            }
        }
        let record = act.record_at(lab.now());
        // In a pasted terminal, what follows `exit` was typed on a new connection.
        if let Some(Request::Exit) = lab.run(&record, &mut |event| self.observe(event, at, act)) {
            direct(Directive::Crash(lab.current().name.into()), lab);
        }
    }

    /// Ends the waits that the try leaves behind. Those of the set-up's clients go on.
    pub fn finish(&mut self, lab: &mut Lab) {
        for nth in 0..self.clients.len() {
            if self.clients[nth].latest.is_some() {
                self.time_out(nth, lab);
            }
        }
    }

    /// Without moving the clock, or a BRPOP from another exercise would shorten this one's leases.
    fn time_out(&mut self, nth: usize, lab: &mut Lab) {
        if cancel_wait(nth, lab) {
            self.deliver(nth, Reply::NilArray);
        }
    }

    fn observe(&mut self, event: Event, at: usize, act: &Act) {
        match event {
            Event::Replied(call, reply) => {
                let client = self.client(call.client.nth);
                client.latest = Some(at);
                let in_transaction =
                    || call.state.client(call.id).is_some_and(|c| c.in_transaction());
                match &reply {
                    Reply::Status(word) if **word == *b"QUEUED" && in_transaction() => {
                        return client.queued.push(at);
                    }
                    Reply::Array(_, replies) if !client.queued.is_empty() && act.is("EXEC") => {
                        // From the back, since discarded transactions have left theirs in front.
                        let queued = std::mem::take(&mut client.queued).into_iter().rev();
                        for (act, reply) in queued.zip(replies.iter().rev()).rev() {
                            self.hear(act, reply.clone());
                        }
                    }
                    _ => {}
                }
                self.hear(at, reply);
            }
            Event::Parked(call) => self.client(call.client.nth).latest = Some(at),
            Event::Delivered { client, reply, .. } => self.deliver(client.nth, reply),
            _ => {}
        }
    }

    fn deliver(&mut self, nth: usize, reply: Reply) {
        if let Some(act) = self.client(nth).latest {
            self.hear(act, reply);
        }
    }

    fn hear(&mut self, act: usize, reply: Reply) {
        self.weight += reply.weight();
        self.heard.push(Heard { act, reply });
    }

    fn client(&mut self, nth: usize) -> &mut Client {
        self.clients.resize_with(self.clients.len().max(nth + 1), Client::default);
        &mut self.clients[nth]
    }
}

/// Returns whether the nth client was parked.
pub(super) fn cancel_wait(nth: usize, lab: &mut Lab) -> bool {
    let Some(client) = lab.clients().nth(nth).filter(|client| lab.wait(*client).is_some()) else {
        return false;
    };
    direct(Directive::Cancel(Some(client.name.into())), lab);
    true
}

fn direct(directive: Directive, lab: &mut Lab) {
    lab.run(&Record { action: Action::Directive(directive), ..Record::default() }, &mut |_| {});
}

impl Allowed {
    /// Whether a line of an answer counts. `learn` can refuse the others as they are typed.
    pub fn admits(self, action: &Action) -> bool {
        match action {
            Action::Directive(Directive::Sleep(_) | Directive::Clock(ClockSetting::Set(_))) => {
                self.sleep
            }
            Action::Directive(Directive::Crash(_)) => self.crash,
            _ => true,
        }
    }
}
