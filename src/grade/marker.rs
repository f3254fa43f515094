//! Marking one student: finding each exercise's answer among their files, and judging it.

use unicode_truncate::UnicodeTruncateStr;

use super::doubt::{self, Suspect};
use super::paper::{Paper, Part, View, no_commands};
use super::readings::readings;
use super::report::{Marks, Miss, Rubric, Score, Task};
use super::retries::without_repeats;
use super::stray::misread;
use super::upload::{Upload, unpack};
use super::{MAX_DRAFTS, one_line};
use crate::help::slip;
use crate::lesson::{Answer, CheckResult, Exercise, Failure, Fault, Grade, Judge, Lesson, Sample};
use crate::text;
use crate::text::{Lang, Text, harmless};

/// The columns of a student's command that feedback quotes.
const QUOTE_WIDTH: usize = 120;
/// How many unread files are named.
const MAX_NAMED: usize = 3;

pub struct Marker<'a> {
    lesson: &'a Lesson,
    seed: u64,
    judge: Judge,
    /// The ids of all the lesson's exercises.
    ids: Vec<&'a str>,
    /// Those to mark, each with its place among all.
    chosen: Vec<(usize, &'a Exercise)>,
    lang: Lang,
}

/// An exercise's best grade, and the file that earned it unless it took several.
struct Best<'p> {
    grade: Grade,
    paper: Option<&'p Paper>,
}

impl<'a> Marker<'a> {
    /// Marks every exercise, or `only` one.
    pub fn new(
        lesson: &'a Lesson,
        seed: u64,
        only: Option<&str>,
        lang: Lang,
    ) -> Result<Self, Vec<Fault>> {
        let ids: Vec<_> = lesson.exercises().map(|exercise| &*exercise.id).collect();
        let all = lesson.exercises().enumerate();
        let chosen: Vec<_> = all.filter(|(_, e)| only.is_none_or(|id| id == e.id)).collect();
        let known = ids.join(", ");
        let cause = match only {
            _ if !chosen.is_empty() => {
                return Ok(Marker {
                    lesson,
                    seed,
                    judge: Judge::new(lesson, seed)?,
                    ids,
                    chosen,
                    lang,
                });
            }
            Some(id) if !ids.is_empty() => text!(
                "there is no exercise {id}: the lesson has {known}",
                "没有练习 {id}：这门课的练习有 {known}"
            ),
            _ => text!("the lesson has no exercise to grade", "这门课没有可以评分的练习"),
        };
        Err(vec![Fault::new(&lesson.file, 0, cause)])
    }

    /// Refuses a lesson whose own solution would lose marks.
    pub fn rubric(&self) -> Result<Rubric, Vec<Fault>> {
        let task = |(_, exercise): &(usize, &Exercise)| {
            let answer = exercise.solutions.first().map(Sample::answer);
            let grade = self.judge.grade(exercise, answer.as_ref().unwrap_or(&Answer::new([])));
            if answer.is_some() && !grade.passed() {
                let cause = text!(
                    "this exercise's own solution loses marks, so nobody was graded: run `redlab check` on the lesson",
                    "这道练习的参考答案拿不到满分，因此没有评分：请先用 `redlab check` 检查课程"
                );
                return Err(vec![Fault::new(&self.lesson.file, exercise.line, cause)]);
            }
            let (id, title) = (exercise.id.clone(), exercise.title.clone());
            Ok(Task { id, title, max_score: grade.max_score, checks: grade.checks })
        };
        let tasks = self.chosen.iter().map(task).collect::<Result<_, _>>()?;
        let (lesson, title) = (self.lesson.id.clone(), self.lesson.title.clone());
        Ok(Rubric { lesson, title, seed: self.seed, tasks })
    }

    pub fn mark(&self, uploads: Vec<Upload>) -> Marks {
        let (papers, unread) = self.read(uploads);
        if papers.is_empty() {
            let nothing = || text!("no file was handed in", "没有提交任何文件");
            return Marks::refused(unread.unwrap_or_else(nothing).get(self.lang));
        }
        let mut marks = Marks::default();
        let mut is_any_attempted = false;
        for &(nth, exercise) in &self.chosen {
            let views = self.views(nth, exercise, &papers);
            let best = self.best(exercise, &views);
            let grade = &best.grade;
            let is_attempted = grade.score > 0 || views.iter().any(|v| self.attempts(exercise, v));
            is_any_attempted |= is_attempted;
            if marks.problem.is_none() {
                let unread = unread.clone().filter(|_| !is_attempted);
                let doubt = self.doubt(exercise, grade, &views, is_attempted).or(unread);
                marks.problem = doubt.map(|doubt| one_line(doubt.get(self.lang)));
            }
            marks.scores.push(self.score(exercise, &best, papers.len() > 1));
        }
        if !is_any_attempted && marks.problem.is_none() && papers.iter().all(doubt::is_mostly_prose)
        {
            return Marks::refused(in_file(&papers[0].name, &no_commands()).get(self.lang));
        }
        marks.unread = unread.map(|unread| one_line(unread.get(self.lang)));
        marks
    }

    /// The files that hold something to grade, and what is wrong with the others.
    fn read(&self, uploads: Vec<Upload>) -> (Vec<Paper>, Option<Text>) {
        let (mut papers, mut unread) = (Vec::new(), Vec::new());
        let has_race = self.chosen.iter().any(|(_, exercise)| exercise.is_race());
        for Upload { name, content } in unpack(uploads) {
            let paper = content.and_then(|text| Paper::read(name.clone(), text, &self.ids));
            let paper = paper.and_then(|paper| match paper.blankness() {
                Some(cause) if !(has_race && paper.has_program(Part::Whole)) => Err(cause),
                _ => Ok(paper),
            });
            match paper {
                Ok(paper) => papers.push(paper),
                Err(cause) => unread.push(in_file(&name, &cause)),
            }
        }
        if unread.len() > MAX_NAMED {
            let more = unread.split_off(MAX_NAMED).len();
            unread.push(text!("and {more} more", "另有 {more} 个文件"));
        }
        let join = |a: Text, b: Text| text!("{a}; {b}", "{a}；{b}"; a, b);
        (papers, unread.into_iter().reduce(join))
    }

    /// An exercise that nothing is marked for may still be answered, under a marker that was
    /// forgotten or misspelt.
    fn views<'p>(&self, nth: usize, exercise: &Exercise, papers: &'p [Paper]) -> Vec<View<'p>> {
        let has_own = papers.iter().any(|paper| paper.has_part(nth));
        let view = |paper: &'p Paper| match paper.is_marked() {
            true if paper.has_part(nth) => Some((paper, Part::Own(nth))),
            true if has_own => None,
            true if exercise.alone => Some((paper, Part::Unclaimed)),
            _ => Some((paper, Part::Whole)),
        };
        papers.iter().filter_map(view).collect()
    }

    fn best<'p>(&self, exercise: &Exercise, views: &[View<'p>]) -> Best<'p> {
        let mut views = views.to_vec();
        if views.len() > 1 {
            // Among equal scores the first is kept, and feedback should be about a real attempt.
            views.sort_by_cached_key(|view| !self.attempts(exercise, view));
        }
        let (mut best, mut trouble) = (None::<Best>, None);
        for (answer, paper) in readings(exercise, &views, |stray| stray.is_labelled) {
            let grade = self.judge.grade(exercise, &answer);
            if grade.passed() && grade.trouble.is_none() {
                return Best { grade, paper };
            }
            trouble = trouble.or(grade.trouble.clone());
            if best.as_ref().is_none_or(|best| grade.score > best.grade.score) {
                best = Some(Best { grade, paper });
            }
        }
        let Best { grade, paper } = best.expect("every exercise sees some paper");
        Best { grade: Grade { trouble, ..grade }, paper }
    }

    fn attempts(&self, exercise: &Exercise, &(paper, part): &View) -> bool {
        let keys = self.judge.keys(exercise);
        paper.records_of(part).any(|record| doubt::concerns(record, keys))
            || exercise.is_race() && paper.has_program(part)
    }

    /// Why a person should look before the grade counts.
    fn doubt(
        &self,
        exercise: &Exercise,
        grade: &Grade,
        views: &[View],
        is_attempted: bool,
    ) -> Option<Text> {
        let (id, keys) = (&exercise.id, self.judge.keys(exercise));
        if let Some(trouble) = &grade.trouble {
            return Some(in_file(id, &trouble.message()));
        }
        let mut earners = views.chunks(1).filter(|view| self.best(exercise, view).grade.score > 0);
        if views.len() > MAX_DRAFTS && earners.nth(MAX_DRAFTS).is_some() {
            return Some(text!(
                "more than {MAX_DRAFTS} files answer {id}: if they are several students' work, give their folder or zip itself to `redlab grade`",
                "超过 {MAX_DRAFTS} 个文件都回答了 {id}：如果它们是多名学生的作业，请把所在的文件夹或 zip 直接交给 `redlab grade`"
            ));
        }
        if grade.passed() {
            return None;
        }
        let is_shared = |view: &View| {
            let needs_own = exercise.alone && self.ids.len() > 1;
            let is_own = matches!(view.1, Part::Own(_)) || self.chosen.len() == 1;
            (needs_own && !is_own && self.attempts(exercise, view)).then(|| {
                text!(
                    "the answer to {id} cannot be told from the others: put \"# exercise: {id}\" above it",
                    "无法把 {id} 的答案和其他答案分开：请在它上面加一行“# exercise: {id}”"
                )
            })
        };
        let in_view = |view @ &(paper, part): &View| {
            let suspect = Suspect { paper, part, exercise, keys, is_attempted };
            let doubt = is_shared(view).or_else(|| suspect.doubt())?;
            Some(in_file(&paper.name, &doubt))
        };
        let doubt = views.iter().find_map(in_view);
        let doubt = doubt.or_else(|| self.better_in_talk(exercise, grade, views));
        doubt.or_else(|| views.iter().find_map(|view| self.better_once(exercise, grade, view)))
    }

    /// A repeat may be a second run of the answer, or may be the mistake.
    fn better_once(&self, exercise: &Exercise, grade: &Grade, view: &View) -> Option<Text> {
        let (line, answer) = without_repeats(view, self.judge.keys(exercise))?;
        let (id, Grade { score, max_score, .. }) =
            (&exercise.id, self.judge.grade(exercise, &answer));
        let cause = text!(
            "{id} would earn {score}/{max_score} if repeats, as on line {line}, counted once",
            "第 {line} 行等处重复了前面的命令：若只算一次，{id} 可得 {score}/{max_score} 分"
        );
        (score > grade.score).then(|| in_file(&view.0.name, &cause))
    }

    /// A command in a sentence may be an answer or a warning against one, so it earns no marks.
    fn better_in_talk(&self, exercise: &Exercise, grade: &Grade, views: &[View]) -> Option<Text> {
        let keys = self.judge.keys(exercise);
        let talk = views.iter().find_map(|(paper, part)| {
            let mut strays = paper.strays_of(*part);
            let stray = strays.find(|s| doubt::concerns(&s.record, keys))?;
            Some(in_file(&paper.name, &misread(stray.record.line)))
        })?;
        readings(exercise, views, |_| true)
            .any(|(answer, _)| self.judge.grade(exercise, &answer).score > grade.score)
            .then_some(talk)
    }

    fn score(&self, exercise: &Exercise, Best { grade, paper }: &Best, names_file: bool) -> Score {
        let miss = |(check, result): (usize, &CheckResult)| {
            let failure = result.failure.as_ref()?;
            let (message, command) = explain(failure, *paper, names_file);
            let replay = match &failure.schedule {
                Some(schedule) => Some(schedule.get(self.lang)),
                None => (!exercise.is_race()).then_some(&*failure.set_up),
            };
            let message = harmless(message.get(self.lang)).into_owned();
            let replay = replay.map(|replay| harmless(replay).into_owned());
            Some(Miss { check, message, command, replay, is_race: exercise.is_race() })
        };
        Score {
            points: grade.score,
            misses: grade.checks.iter().enumerate().filter_map(miss).collect(),
        }
    }
}

/// The failure's message, and the student's command that it quotes.
fn explain(failure: &Failure, paper: Option<&Paper>, names_file: bool) -> (Text, Option<String>) {
    let blamed = paper.zip(failure.line);
    let Some((paper, record)) = blamed.and_then(|(paper, at)| Some((paper, paper.record_at(at)?)))
    else {
        return (failure.message(), None);
    };
    let command = one_line(&String::from_utf8_lossy(&record.source));
    let command = command.unicode_truncate(QUOTE_WIDTH).0.to_owned();
    let (line, file) = (record.line, one_line(&paper.name));
    let place = match names_file {
        true => text!("line {line} of {file}: {command}", "{file} 第 {line} 行：{command}"),
        false => text!("line {line}: {command}", "第 {line} 行：{command}"),
    };
    let notes = slip(&record.source, false).into_iter().chain(failure.notes.clone()).collect();
    (Failure { notes, ..failure.clone() }.message_at(Some(place)), Some(command))
}

fn in_file(name: &str, cause: &Text) -> Text {
    text!("{name}: {cause}", "{name}：{cause}"; cause)
}
