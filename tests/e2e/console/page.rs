//! The page, in a real browser. Each script starts the console, an MCP client and Chromium, and checks what it sees.

use super::served::log_calls;
use crate::clients::typescript;
use crate::support::{Project, Ran};

#[track_caller]
fn visit(project: &Project, script: &str) {
    Ran::of(typescript(project, script).arg(Project::binary()), b"").ok();
}

#[test]
fn a_waiting_call_is_approved_and_a_question_answered_but_not_by_a_stray_click() {
    visit(&Project::new(&[(".mcp.json", "{\"server\": \"old\"}\n")]), "console-answers");
}

#[test]
fn an_edit_is_undone_and_a_changed_rule_holds() {
    let project = Project::new(&[("notes.txt", "eggs\nmilk\n")]);
    project.config(
        "# My rules\n[modes.execute]\ndeny = [\n  \"web\", # too slow\n]\n\n\
         # It has nothing to say\n[[hooks]]\nname = \"witness\"\nwhen = \"before\"\ntools = [\"fs.edit\"]\n\
         command = \"cat >/dev/null\"\n",
    );
    visit(&project, "console-changes");
}

#[test]
fn a_tools_markup_stays_text_and_unseen_characters_are_shown() {
    visit(Project::new(&[]).config("[rules]\nask = [\"exec.run\"]\n"), "console-markup");
}

#[test]
fn a_page_with_no_token_or_from_another_origin_is_refused() {
    visit(&Project::new(&[]), "console-access");
}

#[test]
fn any_of_ten_thousand_calls_can_be_reached_on_a_small_page() {
    let project = Project::new(&[]);
    log_calls(&project, "0123456789ab", 10_000);
    visit(&project, "console-long");
}
