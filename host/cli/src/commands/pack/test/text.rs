//! A trial's report, for a person.

use std::path::Path;

use toolcrib::market::wording::{barred, named};
use toolcrib::{escape_controls, quote};
use toolcrib_trial::{Entry, Failure, Findings, Recorded, Report, TooHigh, Unasked, Wildcard};

/// Enough for a traceback.
const MOST_LINES: usize = 60;
const WIDEST_LINE: usize = 400;

pub(super) fn recorded(cases: &[Recorded], file: &Path) -> String {
    let mut text = String::new();
    for Recorded { case, replies, failure } in cases {
        text += &match failure {
            None => format!("saved   {}: {}\n", named(case), count(*replies, "reply", "replies")),
            Some(failure) => format!("FAILED  to record {}\n{}", named(case), explained(failure)),
        };
    }
    if cases.iter().any(|case| case.replies > 0) {
        return text + &format!("The replies are in {}.\n\n", quote(&file.to_string_lossy()));
    }
    text + "Nothing was recorded. That takes a case that makes a request, and has no replies of its own.\n\n"
}

pub(super) fn report(report: &Report, passed: bool) -> String {
    let mut text = String::new();
    for case in &report.cases {
        let place = if case.failures.is_empty() { String::new() } else { format!(" (line {})", case.line) };
        text += &outcome(&format!("{}{place}", named(&case.name)), &case.failures);
    }
    for tool in &report.generated {
        let calls = match tool.calls {
            0 => "no generated arguments fit its schema".to_owned(),
            _ if !tool.failures.is_empty() => format!("generated call {} (seed {})", tool.calls, report.seed),
            _ => format!("{}, {} with an error", count(tool.calls, "generated call", "generated calls"), tool.errors),
        };
        text += &outcome(&format!("{}: {calls}", tool.tool), &tool.failures);
    }
    text += &findings(&report.capabilities);

    let cases = report.cases.iter().filter(|case| case.failures.is_empty()).count();
    let mut parts = vec![match report.cases.len() {
        0 => "there are no cases".to_owned(),
        all => format!("{cases} of {} passed", count(all, "case", "cases")),
    }];
    if !report.generated.is_empty() {
        let tools = report.generated.iter().filter(|tool| tool.failures.is_empty()).count();
        parts.push(format!(
            "{tools} of {} passed on generated arguments",
            count(report.generated.len(), "tool", "tools")
        ));
    }
    if !report.capabilities.is_exact() {
        parts.push("the manifest differs from what the pack did".to_owned());
    }
    text + &format!("\n{}: {}.", if passed { "Passed" } else { "Failed" }, parts.join("; "))
}

fn outcome(title: &str, failures: &[Failure]) -> String {
    let verdict = if failures.is_empty() { "ok" } else { "FAILED" };
    format!("{verdict:8}{title}\n{}", failures.iter().map(explained).collect::<String>())
}

fn explained(Failure { what, detail, paste }: &Failure) -> String {
    let paste = paste.iter().flat_map(|lines| lines.lines()).map(|line| format!("    {line}\n"));
    format!(
        "  {}\n{}{}",
        escape_controls(what),
        barred(detail, "    ", WIDEST_LINE, MOST_LINES),
        paste.collect::<String>()
    )
}

fn findings(Findings { unused, unasked, too_high, wildcards, withheld, unproven }: &Findings) -> String {
    let entry = |Entry { kind, value }: &Entry| format!("  {kind}: {}\n", named(value));
    let refusal = |Unasked { case, refusal }: &Unasked| {
        let place =
            case.as_deref().map_or_else(|| "On generated arguments".to_owned(), |case| format!("In {}", named(case)));
        format!("  {place}:\n{}", barred(refusal, "    ", WIDEST_LINE, MOST_LINES))
    };
    let tier = |TooHigh { tool, tier, enough }: &TooHigh| {
        format!("  {tool} is {tier}, and did only what a {enough} tool may.\n")
    };
    let wildcard = |Wildcard { entry: Entry { kind, value }, used }: &Wildcard| {
        let used: Vec<_> = used.iter().map(|name| named(name)).collect();
        format!("  {kind}: of {}, the cases used {}\n", named(value), used.join(", "))
    };
    let mut idle: String = unused.iter().map(entry).collect();
    if !idle.is_empty() && !unproven.is_empty() {
        let tools: Vec<_> = unproven.iter().map(|tool| tool.as_str()).collect();
        idle += &format!("  No call to {} succeeded, so a case for that may show a use.\n", tools.join(" or "));
    }
    let sections = [
        ("Used, but not asked for", unasked.iter().map(refusal).collect()),
        ("Asked for, but unused", idle),
        ("Tier higher than needed", too_high.iter().map(tier).collect()),
        ("Perhaps wider than needed", wildcards.iter().map(wildcard).collect()),
        ("Not granted in a test without --allow", withheld.iter().map(entry).collect()),
    ];
    sections
        .iter()
        .filter(|(_, lines)| !lines.is_empty())
        .map(|(title, lines)| format!("\n{title}:\n{lines}"))
        .collect()
}

fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
