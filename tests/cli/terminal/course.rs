//! `learn` and `demo` at a keyboard.

use super::screen::Screen;
use super::{CTRL_D, LEFT};
use crate::learn::{LESSON, desk};

#[test]
fn enter_goes_on_only_where_there_is_nothing_to_type() {
    let desk = desk();
    let mut screen = Screen::open(desk.command(&["learn", "week.md"]));
    screen.press("\r").enter("SET lock a NX EX 10", "(sent as alice)").line_is("[week 1/3] main>");
    screen.enter(":next", "main> :sleep 4s").line_is("[week 2/3] main>");
    screen.press("INCR likes\r").shows("Passed!").line_is("[week 2/3] (Enter: go on) main>");
    screen.enter(":solution", "One solution:").press("\r").shows("Number an order").prompts();
    assert_eq!(screen.leave(CTRL_D), Some(0));
}

#[test]
fn on_a_small_screen_a_long_page_waits_until_what_is_above_it_has_been_read() {
    let desk = desk();
    let mut screen = Screen::small(desk.command(&["learn"]));
    screen.line_is("[strings 1/25] (Enter: go on) main>").shows("Type the lines that the lesson");
    screen.press("\r").line_is("[strings 2/25] main>");
    drop(screen);
    desk.write("long.md", LESSON.replace("Add 1 to `likes`.", &"Add 1.\n\n".repeat(10)));
    let mut screen = Screen::small(desk.command(&["learn", "long.md"]));
    screen.prompts().enter("SET lock a NX EX 10", "(sent as alice)").enter(":sleep 4s", "Next:");
    screen.press("TTL lock\r").line_is("[long 1/3] (Enter: go on) main>").shows("(integer) 6");
    screen.press("\r").line_is("[long 2/3] main>");
}

#[test]
fn enter_steps_through_a_counterexample() {
    let desk = desk();
    let mut screen = Screen::open(desk.command(&["race", "lock-lua", "--step"]));
    screen.press("\r").shows("alice> SET lock alice").line_is("[1/3] main>");
}

#[test]
fn progress_survives_two_terminals_that_are_killed() {
    let desk = desk();
    let [mut one, mut two] = [(); 2].map(|()| Screen::open(desk.command(&["learn", "week.md"])));
    one.press(":next\rINCR likes\r").shows("Passed!");
    two.press(":next\r:next\rINCR orders\r").shows("Passed!");
    drop((one, two));
    desk.redlab(&["learn"], ":save out.redis").exits(0);
    let saved = std::fs::read_to_string(desk.path("out.redis")).unwrap();
    assert!(saved.contains("INCR likes") && saved.contains("INCR orders"), "{saved}");
}

#[test]
fn a_demo_goes_forwards_and_back() {
    let desk = desk();
    let mut screen = Screen::start(desk.command(&["demo", "week.md"]));
    screen.shows("[1/5]").press(" ").shows("[2/5]").press(" ").shows("[3/5]").shows("alice> SET");
    screen.press(LEFT).shows("[2/5]");
    assert!(screen.text().contains("Take it.") && !screen.text().contains("alice>"));
    assert_eq!(screen.leave("q"), Some(0));
}
