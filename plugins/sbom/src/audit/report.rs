//! The verdict, as text and as data.

use toolcrib_kit::counted;
use toolcrib_kit::text::{clip, notes};
use toolcrib_osv::Finding;
use toolcrib_osv::vex::Statement;
use toolcrib_sdk::{Error, Output, Result, Value, json};

use super::gaps::Gaps;
use super::scope::Scope;
use crate::load::shown;

const ALIASES_SHOWN: usize = 2;
const SUMMARY_SHOWN: usize = 120;

pub(super) struct Report<'a> {
    pub(super) scope: &'a Scope,
    /// The service or the folder.
    pub(super) source: String,
    /// Worst first.
    pub(super) rows: Vec<Row<'a>>,
    pub(super) gaps: Gaps,
    pub(super) notes: Vec<String>,
}

pub(super) struct Row<'a> {
    pub(super) finding: &'a Finding,
    pub(super) statement: Option<&'a Statement>,
}

impl Row<'_> {
    pub(super) fn is_set_aside(&self) -> bool {
        self.statement.is_some_and(Statement::sets_aside)
    }
}

impl Report<'_> {
    /// An audit that could check nothing has failed.
    pub(super) fn output(&self, offset: usize, limit: usize) -> Result<Output> {
        let (aside, open): (Vec<&Row>, Vec<&Row>) = self.rows.iter().partition(|row| row.is_set_aside());
        let total = self.scope.packages.len() + self.scope.unfit;
        let checked = self.scope.packages.len() - self.gaps.skipped();
        let (verdict, headline) = match open.len() {
            0 if self.gaps.is_empty() => ("clean", "Clean: no findings".to_owned()),
            0 => ("incomplete", "Incomplete: no findings, but not everything could be checked".to_owned()),
            count => ("vulnerable", format!("Vulnerable: {} ({})", counted(count, "finding"), levels(&open))),
        };
        let part = if checked == total { String::new() } else { format!("{checked} of ") };
        let mut first = format!("{headline}. Checked {part}{} against {}.", counted(total, "package"), self.source);
        if !aside.is_empty() {
            first += &format!(" Set aside by OpenVEX: {}.", aside.len());
        }
        if self.scope.private > 0 {
            first += &format!(" Left out as private: {}.", self.scope.private);
        }
        let mut lines = vec![first];
        // Before the findings, where no cap can cut them off.
        if !self.gaps.is_empty() {
            lines.push("Not checked:".to_owned());
            lines.extend(self.gaps.lines());
            lines.extend((!open.is_empty()).then(|| "Findings:".to_owned()));
        }
        lines.extend(open.iter().skip(offset - 1).take(limit).map(|row| self.line(row)));
        let (count, last) = (open.len(), offset.saturating_add(limit) - 1);
        if last < count {
            lines.push(format!("[Findings {offset}-{last} of {count}. Pass offset={} for more.]", last + 1));
        } else if offset > count.max(1) {
            lines.push(format!("[There is no finding {offset}.]"));
        }
        let text = lines.join("\n") + &notes(&self.scope.notes) + &notes(&self.notes);
        let data = json!({
            "verdict": verdict,
            "complete": self.gaps.is_empty(),
            "packages": total,
            "checked": checked,
            "private": self.scope.private,
            "findings": open.iter().map(|row| self.data(row)).collect::<Value>(),
            "set_aside": aside.iter().map(|row| self.data(row)).collect::<Value>(),
            "gaps": self.gaps.data(),
            "notes": self.scope.notes.iter().chain(&self.notes).map(String::as_str).collect::<Value>(),
        });
        if checked == 0 && self.rows.is_empty() {
            return Err(Error::failed(text).with_data(&data));
        }
        Ok(Output::from(text).with_data(&data))
    }

    fn line(&self, Row { finding, statement }: &Row) -> String {
        let rating = match (finding.severity.score(), finding.severity.level.word()) {
            (Some(score), level) => format!("{level} {score:.1}"),
            (None, level) => level.to_owned(),
        };
        let dev = self.scope.listed[finding.package].dev.then_some("dev");
        let marks = [dev, finding.informational.as_deref(), statement.map(|statement| statement.status.as_str())];
        let marks: String = marks.into_iter().flatten().map(|mark| format!(" [{}]", shown(mark))).collect();
        let ids: Vec<String> = finding.ids().take(1 + ALIASES_SHOWN).map(|id| shown(id)).collect();
        let fix = match finding.fix() {
            Some(fix) => format!("fixed in {}", shown(fix)),
            None if finding.is_confirmed => "no fixed version".to_owned(),
            None => "on the service's word alone".to_owned(),
        };
        let (package, summary) = (self.scope.label(finding.package), shown(&clip(&finding.summary, SUMMARY_SHOWN)));
        format!("{rating} {package}{marks}: {}; {fix}. {summary}", ids.join(", ")).trim_end().to_owned()
    }

    fn data(&self, Row { finding, statement }: &Row) -> Value {
        let (package, listed) = (&self.scope.packages[finding.package], &self.scope.listed[finding.package]);
        json!({
            "ecosystem": package.ecosystem.name(),
            "package": package.name,
            "version": listed.version,
            "purl": listed.purl,
            "dev": listed.dev,
            "id": finding.id,
            "aliases": finding.aliases,
            "severity": finding.severity.level.word(),
            "score": finding.severity.score(),
            "summary": finding.summary,
            "fixed": finding.fix(),
            "informational": finding.informational,
            "confirmed": finding.is_confirmed,
            "vex": statement.map(|statement| json!({ "status": statement.status, "reason": statement.reason })),
        })
    }
}

/// `1 critical, 4 high`.
fn levels(rows: &[&Row]) -> String {
    let level = |row: &Row| row.finding.severity.level;
    let runs = rows.chunk_by(|one, next| level(one) == level(next));
    runs.map(|run| format!("{} {}", run.len(), level(run[0]).word())).collect::<Vec<_>>().join(", ")
}
