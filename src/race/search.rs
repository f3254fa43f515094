//! The breadth-first search, its budget, and the verdicts that it can honestly give.

use super::answer::Answer;
use super::client::Culprit;
use super::graph::Graph;
use super::model::{Edge, Model, Node};
use super::places::{MAX_STEPS, Place};
use super::property::{Kind, Property};
use super::referee::{Referee, Witness};
use super::report::{Failure, Finding, Report, Verdict};
use super::scenario::{Bounds, Scenario};
use super::trace::Trace;
use crate::sandbox::ScriptError;
use crate::text;
use crate::text::Text;

/// How much work passes between two reports of progress.
const PROGRESS_WORK: u64 = 100_000;

/// Both parts are counted, not measured, so a search stops at the same state on every machine.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub bytes: usize,
    /// Steps, and the operations of programs and tests.
    pub work: u64,
}

impl Budget {
    /// For a person who can press Ctrl-C.
    pub const DEFAULT: Budget = Budget { bytes: 800 << 20, work: u64::MAX };
    /// For a race in a lesson, which must end by itself within about a second.
    pub const LESSON: Budget = Budget { bytes: 64 << 20, work: 10_000_000 };
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub states: usize,
    pub steps: u64,
    pub bytes: usize,
}

pub struct Search<'a> {
    scenario: &'a Scenario,
    budget: Budget,
    model: Model,
    graph: Graph,
    referee: Referee<'a>,
    /// The nodes before this one have had all their moves followed.
    expanded: usize,
    steps: u64,
    /// Why the search does not cover every schedule, if it does not.
    doubt: Option<Text>,
}

impl<'a> Search<'a> {
    pub fn new(scenario: &'a Scenario, bounds: Bounds, budget: Budget) -> Self {
        Self::of_answer(scenario, bounds, budget, None)
    }

    /// A search in which the clients can call `answer`.
    pub fn of_answer(
        scenario: &'a Scenario,
        bounds: Bounds,
        budget: Budget,
        answer: Option<&Answer>,
    ) -> Self {
        Search {
            scenario,
            budget,
            model: Model::new(scenario, bounds, answer),
            graph: Graph::default(),
            referee: Referee::new(scenario),
            expanded: 0,
            steps: 0,
            doubt: None,
        }
    }

    pub fn run(self) -> Result<Report, Box<Failure>> {
        self.run_watched(|_| true)
    }

    /// Tells `watch` of its progress every few milliseconds, and stops if that returns false.
    pub fn run_watched(
        mut self,
        mut watch: impl FnMut(Progress) -> bool,
    ) -> Result<Report, Box<Failure>> {
        let start = self.model.start();
        self.visit(start, 0)?;
        let (mut edges, mut next_report) = (Vec::new(), PROGRESS_WORK);
        while self.expanded < self.graph.len() && !self.referee.is_settled() {
            let (work, progress) = (self.work(), self.progress());
            let mut stop = self.overspent(work, progress.bytes);
            if work >= next_report {
                next_report = work + PROGRESS_WORK;
                if !watch(progress) {
                    stop = Some(text!("the search was stopped", "搜索被中止"));
                }
            }
            if stop.is_some() {
                self.doubt = stop.map(|stop| self.doubt.take().unwrap_or(stop));
                break;
            }
            self.expand(&mut edges)?;
        }
        Ok(self.report())
    }

    fn expand(&mut self, edges: &mut Vec<Edge>) -> Result<(), Box<Failure>> {
        let (id, node) = (self.expanded, self.graph.node(self.expanded));
        self.model.edges(&node, edges);
        for edge in edges.iter() {
            if let Err(error) = self.referee.see_edge(&self.model, id, &node, edge) {
                return Err(self.failure(Culprit::Scenario, error, id, Some(*edge)));
            }
            if edge.to != node {
                let to = self.visit(edge.to, id)?;
                if !edge.by.is_fault() {
                    self.graph.add_way(id, to);
                }
            }
        }
        self.steps += edges.len() as u64;
        self.expanded += 1;
        Ok(())
    }

    fn visit(&mut self, node: Node, parent: usize) -> Result<usize, Box<Failure>> {
        let (id, is_new) = self.graph.add(node, parent);
        if !is_new {
            return Ok(id);
        }
        for client in 0..self.model.seats {
            match self.model.place(&node, client) {
                Place::Failed(error) => {
                    let (culprit, error) = self.model.places.errors[error as usize].clone();
                    return Err(self.failure(culprit, error, id, None));
                }
                Place::Overrun if self.doubt.is_none() => {
                    let name = &self.model.places.roles[client].name;
                    self.doubt = Some(text!(
                        "{name} took {MAX_STEPS} steps without finishing: to try again, call retry() instead of looping",
                        "{name} 走了 {MAX_STEPS} 步仍未结束：需要重试时请调用 retry()，不要写循环"
                    ));
                }
                _ => {}
            }
        }
        match self.referee.see_node(&self.model, id, &node) {
            Ok(()) => Ok(id),
            Err(error) => Err(self.failure(Culprit::Scenario, error, id, None)),
        }
    }

    fn progress(&self) -> Progress {
        let Model { server, places, .. } = &self.model;
        let bytes = self.graph.bytes() + server.bytes + places.bytes() + self.referee.bytes();
        Progress { states: self.graph.len(), steps: self.steps, bytes }
    }

    fn work(&self) -> u64 {
        self.steps + self.model.server.work + self.model.places.work() + self.referee.work()
    }

    fn overspent(&self, work: u64, bytes: usize) -> Option<Text> {
        let megabytes = self.budget.bytes >> 20;
        if bytes > self.budget.bytes {
            return Some(text!(
                "the search reached its memory cap of {megabytes} MiB",
                "搜索达到了 {megabytes} MiB 的内存上限"
            ));
        }
        (work > self.budget.work)
            .then(|| text!("the search used up its budget of work", "搜索用完了计算量预算"))
    }

    fn trace(&mut self, Witness { node, then }: Witness) -> Trace {
        Trace::along(self.scenario, &mut self.model, &self.graph.path_to(node), then)
    }

    fn failure(
        &mut self,
        culprit: Culprit,
        error: ScriptError,
        node: usize,
        then: Option<Edge>,
    ) -> Box<Failure> {
        Box::new(Failure { culprit, error, trace: self.trace(Witness { node, then }) })
    }

    fn report(mut self) -> Report {
        let properties = self.scenario.properties.iter().zip(self.referee.witnesses.clone());
        let findings = properties
            .map(|(property, witness)| Finding::new(property, self.verdict(property, witness)))
            .collect();
        Report { bounds: self.model.bounds, states: self.graph.len(), steps: self.steps, findings }
    }

    fn verdict(&mut self, property: &Property, witness: Option<Witness>) -> Verdict {
        let witness = if property.kind == Kind::CanFinish { self.dead_end() } else { witness };
        match (property.kind, witness, &self.doubt) {
            (Kind::Sometimes, Some(_), _) => Verdict::Holds,
            (_, Some(witness), _) => Verdict::Broken(Some(self.trace(witness))),
            (_, None, Some(doubt)) => Verdict::Inconclusive(doubt.clone()),
            (Kind::Sometimes, None, None) => Verdict::Broken(None),
            _ if !self.referee.has_seen_command() => Verdict::Inconclusive(text!(
                "no client ever sends a command, so nothing was tested",
                "没有任何客户端发出过命令，因此什么也没有检验到"
            )),
            (Kind::AtEnd, ..) if !self.referee.has_seen_end => Verdict::Inconclusive(text!(
                "no schedule comes to an end, so it was never tested",
                "没有任何一种顺序能运行到结束，因此无从检验"
            )),
            _ => Verdict::Holds,
        }
    }

    /// The nearest state from which the survivors cannot all finish, without the help of a fault.
    fn dead_end(&mut self) -> Option<Witness> {
        // Whatever was not followed to its end might still finish.
        let doomed = self.graph.cut_off_from(|id| {
            let node = self.graph.node(id);
            let has_overrun = |client| self.model.place(&node, client) == Place::Overrun;
            id >= self.expanded || node.is_over() || (0..self.model.seats).any(has_overrun)
        });
        // A standstill shows the trouble. The point of no return may be the very start.
        let standstill = doomed.iter().find(|&&id| self.model.is_standstill(&self.graph.node(id)));
        standstill.or(doomed.first()).map(|&node| Witness { node, then: None })
    }
}
