//! A step of the walkthrough: the student types its lines, and may try anything in between.

use super::{Desk, Doing, Tutor, remark};
use crate::course::attempt::name;
use crate::course::page::spelling;
use crate::course::paper;
use crate::notation::{Action, Directive, Record, Request};
use crate::text;
use crate::text::{Line, Style};
use crate::view::changes;

/// The next page waits if it would leave less than this of a step's replies on the screen.
const REPLY_ROWS: usize = 4;

impl Tutor<'_> {
    pub(super) fn begin_step(&mut self, desk: &mut impl Desk) {
        self.doing = Doing::Typing;
        desk.show(desk.paper().say(Style::Warning, &text!("Type:", "请输入：")));
        let due = &self.rail.lines[self.rail.at..self.pages[self.at].lines.end];
        desk.show(due.iter().flat_map(|record| paper::code(&spelling(record), true)).collect());
        desk.show(vec![Line::default()]);
    }

    pub(super) fn take_step(&mut self, record: &Record, desk: &mut impl Desk) {
        let lines = self.pages[self.at].lines.clone();
        let mut label = text!("Next: ", "下一行：");
        match &record.action {
            _ if self.rail.is_next(record) => self.accept(record, desk),
            Action::Directive(Directive::Request(Request::Lesson(_))) => {
                let note = text!(
                    "This is no exercise: just type the lines shown. :next types them for you.",
                    "这一步不是练习，照着输入即可；也可以用 :next 让它自动输入。"
                );
                remark(desk, &note);
            }
            Action::Directive(Directive::Reset(_)) => {
                self.rewind(lines.start, desk);
                return self.begin_step(desk);
            }
            Action::Directive(Directive::Undo)
                if desk.lab().mark() == self.mark && self.rail.at > lines.start =>
            {
                self.rewind(self.rail.at - 1, desk);
            }
            _ => {
                desk.run(record);
                if name(record).is_some() && name(record) == name(self.rail.lines[self.rail.at]) {
                    label = text!("Not quite. Next: ", "和课程里的不太一样。下一行：");
                }
            }
        }
        if self.rail.at == lines.end {
            return match self.has_room(REPLY_ROWS, desk.paper()) {
                true => self.open(self.at + 1, desk),
                false => self.doing = Doing::Waiting(Default::default()),
            };
        }
        let margin = Line::new(Style::Warning, label.get(desk.paper().lang));
        desk.show(vec![paper::commands(&margin, &spelling(self.rail.lines[self.rail.at]))]);
    }

    pub(super) fn type_the_rest(&mut self, desk: &mut impl Desk) {
        while self.rail.at < self.pages[self.at].lines.end {
            desk.show(self.rail.type_next(desk.paper().lang));
        }
        self.lend(self.rail.lab.fork(), desk);
    }

    fn accept(&mut self, typed: &Record, desk: &mut impl Desk) {
        if changes::differ(self.rail.lab.state(), desk.lab().state()) {
            let note = text!(
                "(Back on the lesson's data: your own changes are undone.)",
                "（已回到课程的数据，你刚才试验时做的改动已撤销。）"
            );
            remark(desk, &note);
        }
        let speaker = self.rail.lines[self.rail.at].client.as_ref();
        if let Some(name) =
            speaker.filter(|name| typed.client.is_none() && *name != desk.lab().current().name)
        {
            remark(desk, &text!("(sent as {name})", "（已由 {name} 发送）"));
        }
        desk.show(self.rail.run_next(desk.paper().lang));
        self.lend(self.rail.lab.fork(), desk);
    }

    fn rewind(&mut self, line: usize, desk: &mut impl Desk) {
        self.rail.seek(line);
        self.lend(self.rail.lab.fork(), desk);
    }
}
