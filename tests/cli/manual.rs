//! The manual says what the program does.

use std::fs;

use redlab_engine::commands;

use crate::support::{files_under, project};

#[test]
fn compatibility_lists_exactly_the_supported_commands() {
    let mut table = "| family | commands |\n| --- | --- |\n".to_owned();
    let mut families: Vec<_> = commands::all().iter().map(|command| command.family).collect();
    families.sort_by_key(|family| family.name());
    families.dedup();
    for family in families {
        let members = commands::all().iter().filter(|command| command.family == family);
        let mut names: Vec<_> = members.map(|command| command.name).collect();
        names.sort();
        table += &format!("| {} | {} |\n", family.name(), names.join(", "));
    }
    let page = fs::read_to_string(project("docs/compatibility.md")).unwrap();
    assert!(page.contains(&format!("{table}\n")), "the page should have this table:\n{table}");
}

#[test]
fn every_link_leads_to_a_file() {
    for page in files_under(&project("docs"), "md").into_iter().chain([project("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let is_there = target.contains("://") || page.parent().unwrap().join(target).exists();
            assert!(is_there, "{} links to {target}", page.display());
        }
    }
}
