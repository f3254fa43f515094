//! The class table, JSON, CSV, feedback and sheets.

use std::fs;

use serde_json::{Value, json};

use super::{RIGHT, SEVEN, grade_class, zip};
use crate::support::{Desk, Outcome};

#[test]
fn the_class_table_has_marks_pass_rates_mistakes_and_problems() {
    let table = grade_class(&[]).split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "| wrong-top-four | 2 | 2 | 3 | 2 | 9 |",
        "| unread-half | 2 | 2 | 0 | 0 | ? |",
        "25 of 30 marked",
        "| views/added | page:views has grown by 5 | 21 (84%) |",
        "| 2 | board/top-three | ZREVRANGE board 0 3 (1) |",
        "unread-empty: unread-empty.txt: it is empty",
    ] {
        assert!(table.contains(words), "no {words:?} in {table}");
    }
}

#[test]
fn json_has_the_fixed_fields() {
    let desk = Desk::new();
    let args = ["grade", "first-homework", "ann.txt", "--json", "--exercise", "views"];
    let report: Value =
        serde_json::from_str(desk.write("ann.txt", RIGHT).redlab(&args, "").exits(0)).unwrap();
    let check = json!({"name": "added", "passed": true, "message": "page:views has grown by 5"});
    let views = json!({"id": "views", "score": 2, "max_score": 2, "checks": [check]});
    let ann =
        json!({"id": "ann", "name": "ann", "score": 2, "problem": null, "exercises": [views]});
    let lesson = "first-homework";
    assert_eq!(
        report,
        json!({"format": 1, "lesson": lesson, "seed": 1, "max_score": 2, "students": [ann]})
    );
}

#[test]
fn csv_opens_in_excel_with_no_formula_and_no_silent_zero() {
    let desk = Desk::new();
    desk.write("class/=1+1;@a.txt", SEVEN)
        .write("class/张伟.txt", RIGHT)
        .write("class/-bo.txt", "");
    assert_eq!(
        desk.redlab(&["grade", "first-homework", "class", "--csv"], "").exits(0),
        "\u{feff}id,name,score,max_score,views,visits,lock,board,problem\r\n\
         '-bo,'-bo,,10,,,,,'-bo.txt: it is empty\r\n\
         '=1+1;'@a,'=1+1;'@a,7,10,2,2,0,3,\r\n\
         张伟,张伟,10,10,2,2,3,3,\r\n"
    );
}

#[test]
fn feedback_names_the_check_the_line_and_a_set_up_that_reproduces_it() {
    let work = RIGHT.replace("INCRBY page:views", "INCRBY pageviews");
    let desk = Desk::new();
    desk.write("all.zip", zip(&[("Con:.txt", work.as_bytes()), ("con?.txt", RIGHT.as_bytes())]));
    desk.redlab(&["grade", "first-homework", "all.zip", "--feedback", "out"], "").exits(0);
    let read = |name: &str| fs::read_to_string(desk.path(name)).unwrap();
    assert!(read("out/con_-feedback-2.txt").contains("Score: 10/10"));
    let feedback = read("out/Con_-feedback.txt");
    let near = r#"uses the key "pageviews", but the task's key is "page:views""#;
    for words in ["Score: 8/10", "FAILED  added", "wanted: ", near, "line 1: INCRBY pageviews 5"] {
        assert!(feedback.contains(words), "no {words:?} in {feedback}");
    }
    let set_up = feedback.lines().find(|line| line.trim().starts_with("SET page:views")).unwrap();
    let replies = desk.redlab(&["--raw"], format!("{set_up}\n{work}GET page:views")).stdout;
    let seen = feedback.lines().find(|line| line.contains("seen: ")).unwrap();
    assert!(seen.contains(replies.lines().last().unwrap()), "{seen} / {replies}");
}

/// Grades Ann (10 points), Bo (7), Cy (a picture) and Di (10) into the sheet. Returns its copy too.
fn fill(sheet: impl AsRef<[u8]>, options: &[&str]) -> (Outcome, Vec<u8>) {
    let desk = Desk::new();
    desk.write("class/ann_1_91_a.txt", RIGHT).write("class/bo_2_92_a.txt", SEVEN);
    desk.write("class/cy_3_93_a.png", "").write("class/di_4_94_a.txt", RIGHT);
    let args = [&["grade", "first-homework", "class", "--sheet", "s.csv"], options].concat();
    let outcome = desk.write("s.csv", &sheet).redlab(&args, "");
    assert_eq!(fs::read(desk.path("s.csv")).unwrap(), sheet.as_ref());
    (outcome, fs::read(desk.path("s-graded.csv")).unwrap_or_default())
}

/// The text without the marks in `{}`, and with them.
fn before_and_after(text: &str) -> (String, String) {
    (text.split(['{', '}']).step_by(2).collect(), text.replace(['{', '}'], ""))
}

#[test]
fn a_moodle_worksheet_changes_only_in_its_grades() {
    let (before, after) = before_and_after(
        "\u{feff}Identifier,Full name,Grade,Maximum Grade,Last modified (grade),Feedback comments\r\n\
         Participant 1,\"Lee, Ann\",{10},10.00,-,\"two\nlines\"\r\n\
         Participant 2,吴波,{7},10.00,-,=kept\r\n\
         Participant 3,Cy,,10.00,-,\r\n\
         Participant 12,Ed,,10.00,-,\r\n",
    );
    let (outcome, copy) = fill(before, &[]);
    outcome
        .says("di (4) is not in the sheet")
        .says("no submission from Participant 12, Ed")
        .exits(0);
    assert_eq!(String::from_utf8(copy).unwrap(), after);
}

#[test]
fn a_canvas_gradebook_is_matched_by_id_and_asks_for_its_column() {
    let (before, after) = before_and_after(
        "Student,ID,SIS User ID,Section,Quiz (70),Redis 1 (71)\n\
         \x20   Points Possible,,,,5,10.00\n\
         \"Wu, Bo\",2,1,A,4,{7}\n\
         Ann,1,002,A,5,{10}\n\
         Di,4,,A,,\n\
         Di,4,,B,,\n",
    );
    fill(&before, &[]).0.says("--column").says("Redis 1 (71)").exits(2);
    let (outcome, copy) = fill(before, &["--column", "redis 1"]);
    outcome.says("di (4) is a duplicate").exits(0);
    assert_eq!(String::from_utf8(copy).unwrap(), after);
}

#[test]
fn a_localised_sheet_with_another_maximum_is_scaled_only_when_asked() {
    let (before, after) = before_and_after(
        "ID;Name;Bewertung;Bestwertung\nTeilnehmer/in1;Ann;{25};25,00\nTeilnehmer/in2;Bo;{17,5};25,00\n",
    );
    fill(&before, &["--column", "Bewertung"]).0.says("--out-of 25").exits(2);
    let (_, copy) = fill(before, &["--column", "Bewertung", "--out-of", "25"]);
    assert_eq!(String::from_utf8(copy).unwrap(), after);
}

#[test]
fn a_sheet_in_gbk_keeps_its_bytes() {
    let (_, copy) = fill(b"ID,Name,Grade\n1,\xd5\xc5\xce\xb0,\n", &[]);
    assert_eq!(copy, b"ID,Name,Grade\n1,\xd5\xc5\xce\xb0,10\n");
}

#[test]
fn a_chinese_class_list_is_matched_by_student_number() {
    let (_, copy) = fill("序号,学号,成绩\n1,2,\n2,1,\n", &[]);
    assert_eq!(copy, "序号,学号,成绩\n1,2,7\n2,1,10\n".as_bytes());
    let desk = Desk::new();
    desk.write("ann.txt", RIGHT).write("s.csv", b"ID,\xb3\xc9\xbc\xa8\nann,\n");
    let args = ["grade", "first-homework", "ann.txt", "--sheet", "s.csv"];
    desk.redlab(&args, "").says("CSV UTF-8").exits(2);
}

#[test]
fn feedback_quotes_the_line_that_is_about_the_failed_check_once() {
    let feedback = |answer: &str| {
        let outcome =
            Desk::new().write("a.txt", answer).redlab(&["grade", "first-homework", "a.txt"], "");
        outcome.stdout
    };
    let other_member = feedback("ZINCRBY board 5 ada\nZADD board 1 me");
    assert!(other_member.contains("where: line 1: ZINCRBY board 5 ada\n"), "{other_member}");
    let own_data = feedback("SET page:views 0\nINCRBY page:views 5\nEXPIRE page:views 9");
    assert_eq!(own_data.matches("line 2").count(), 1, "{own_data}");
    assert!(own_data.contains("line 1 throws away what \"page:views\" already held"), "{own_data}");
}

#[test]
fn a_copy_that_was_edited_is_kept() {
    let desk = Desk::new();
    desk.write("ann.txt", RIGHT).write("s.csv", "ID,Grade\nann,\n").write("s-graded.csv", "mine");
    desk.redlab(&["grade", "first-homework", "ann.txt", "--sheet", "s.csv"], "").exits(0);
    let read = |name: &str| fs::read_to_string(desk.path(name)).unwrap();
    assert_eq!([read("s-graded.csv"), read("s-graded-2.csv")], ["mine", "ID,Grade\nann,10\n"]);
}
