//! The table of counts and times for each tool.

use toolcrib::ToolFigures;

use super::one_line;

pub(super) fn table(tools: &[ToolFigures]) -> String {
    let mut rows = vec![["tool", "count", "failed", "p50", "p95", "max"].map(str::to_owned)];
    rows.extend(tools.iter().map(|figures| {
        let [p50, p95, max] = [figures.p50_us, figures.p95_us, figures.max_us].map(duration);
        [one_line(&figures.tool), figures.count.to_string(), figures.failures.to_string(), p50, p95, max]
    }));
    let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or_default();
    let line = |[tool, count, failed, p50, p95, max]: [String; 6]| {
        format!("{tool:<width$}  {count:>6}  {failed:>6}  {p50:>9}  {p95:>9}  {max:>9}\n")
    };
    rows.into_iter().map(line).collect()
}

pub(super) fn duration(micros: u64) -> String {
    match micros {
        ..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.2} s", micros as f64 / 1e6),
    }
}
