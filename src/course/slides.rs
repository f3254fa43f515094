//! A walkthrough for a projector, cut into what each key press adds.

use super::page::{Task, heading, pages, race_frames};
use super::paper::Paper;
use super::rail::Rail;
use crate::lesson::Lesson;
use crate::notation::format_time;
use crate::text;
use crate::text::{Line, Style};
use crate::view::changes;

pub struct Slide {
    pub lines: Vec<Line>,
    /// The walkthrough's clock after it.
    pub time: i64,
}

/// The title, and then each run of prose, each command and each move of a race. Never empty.
pub fn slides(lesson: &Lesson, paper: Paper) -> Vec<Slide> {
    let (pages, lines) = pages(lesson);
    let mut rail = Rail::new(lines);
    let mut title = heading(&lesson.title, "=", paper);
    title.push(clock(rail.lab.now(), "", paper));
    let mut slides = vec![Slide { lines: title, time: rail.lab.now() }];
    for page in pages.iter().filter(|page| !matches!(page.task, Task::Solve(_))) {
        let (mut text, time) = (page.text(paper), rail.lab.now());
        text.extend((!matches!(page.task, Task::Read)).then(Line::default));
        slides.push(Slide { lines: text, time });
        if let Task::Race(show) = page.task {
            let frames = race_frames(lesson, show, paper).into_iter();
            slides.extend(frames.map(|lines| Slide { lines, time }));
        }
        slides.extend(page.lines.clone().map(|_| command(&mut rail, paper)));
    }
    slides
}

fn command(rail: &mut Rail, paper: Paper) -> Slide {
    let before = rail.lab.state().clone();
    let mut lines = rail.type_next(paper.lang);
    let time = rail.lab.now();
    lines.extend((time != before.now()).then(|| clock(time, "   ", paper)));
    lines.extend(changes::draw(&before, rail.lab.state(), paper.lang));
    Slide { lines, time }
}

fn clock(time: i64, indent: &str, paper: Paper) -> Line {
    let time = format_time(time);
    Line::new(Style::Faint, text!("{indent}clock: {time}", "{indent}时钟：{time}").get(paper.lang))
}
