//! Tables of data. One that only lays out a page becomes its blocks.

use crate::convert::Converter;
use crate::dom::{self, Node, attribute, heading_level, name};
use crate::writer::Gap;

const MOST_COLUMNS: usize = 64;
/// In bytes. Spans and links can make a table far larger than its source.
const LARGEST_GRID: usize = 24 << 20;
/// A cell that spans rows is repeated in each, if it is this short.
const LONGEST_REPEATED: usize = 120;

#[derive(Default)]
struct Row {
    cells: Vec<String>,
    anchors: Vec<String>,
}

impl<'a> Converter<'a> {
    pub(crate) fn table(&mut self, table: Node<'a>) {
        let skip = |node| self.strictness.skips(node) || matches!(name(node), "td" | "th" | "caption");
        let rows = dom::nodes(table, skip).filter(|&node| name(node) == "tr");
        let is_cell = |&node: &Node| matches!(name(node), "td" | "th") && !self.strictness.skips(node);
        let all_rows: Vec<Vec<_>> = rows.map(|row| row.children().filter(is_cell).collect()).collect();
        let rows: Vec<_> = all_rows.iter().filter(|cells| !cells.is_empty()).map(Vec::as_slice).collect();
        let is_header =
            |&cell: &Node| name(cell) == "th" || cell.ancestors().nth(1).is_some_and(|up| name(up) == "thead");
        let has_header = rows.first().and_then(|cells| cells.last()).is_some_and(is_header);
        if self.is_in_cell || is_layout(table, &rows, has_header) {
            return self.block(table);
        }
        for caption in table.children().filter(|&child| name(child) == "caption") {
            self.node(caption);
        }
        let mut grid = self.grid(&all_rows);
        let width = grid.iter().map(|row| row.cells.len()).max().unwrap_or_default();
        if !has_header {
            grid.insert(0, Row::default());
        }
        self.out.force(Gap::Paragraph);
        let (mut head, mut start) = (String::new(), 0);
        for (index, mut row) in grid.into_iter().enumerate() {
            row.anchors.iter().for_each(|id| self.out.anchor(id));
            row.cells.resize(width, String::new());
            let line = format!("| {} |", row.cells.join(" | "));
            self.out.line(&line);
            if index == 0 {
                let rule = format!("|{}", "---|".repeat(width));
                (head, start) = (format!("{line}\n{rule}"), self.out.end());
                self.out.line(&rule);
            }
        }
        self.out.frame(start, head, String::new());
        self.out.gap(Gap::Paragraph);
    }

    /// The rows, with each cell in the column where a browser would put it.
    fn grid(&mut self, rows: &[Vec<Node<'a>>]) -> Vec<Row> {
        // For each column, the rows that a cell from above still covers, and its text.
        let mut covered = vec![(0_usize, String::new()); MOST_COLUMNS];
        let (mut grid, mut size, mut group) = (Vec::new(), 0, None);
        for cells in rows {
            // A row with no cells of its own is not shown, but spans count it.
            let Some(first) = cells.first() else {
                covered.iter_mut().for_each(|(left, _)| *left = left.saturating_sub(1));
                continue;
            };
            // A span ends with its `thead`, `tbody` or `tfoot`.
            if group != first.ancestors().nth(1) {
                group = first.ancestors().nth(1);
                covered.iter_mut().for_each(|(left, _)| *left = 0);
            }
            let (mut row, size_before) = (Row::default(), size);
            row.anchors.extend(first.parent().and_then(dom::id).map(str::to_owned));
            for &cell in cells {
                fill(&mut row.cells, &mut covered);
                let span = |key| attribute(cell, key).and_then(|value| value.trim().parse().ok()).unwrap_or(1_usize);
                let mut text = self.cell(cell, &mut row.anchors);
                size += text.len();
                if size > LARGEST_GRID {
                    self.out.page.is_cut = true;
                    return grid;
                }
                for _ in 0..span("colspan").min(MOST_COLUMNS.saturating_sub(row.cells.len())).max(1) {
                    if let Some(column) = covered.get_mut(row.cells.len()) {
                        let repeated = if text.len() <= LONGEST_REPEATED { &text } else { "(as above)" };
                        // Zero means all that are left.
                        *column = (span("rowspan").checked_sub(1).unwrap_or(usize::MAX), repeated.to_owned());
                    }
                    row.cells.push(std::mem::take(&mut text));
                }
            }
            while covered.iter().skip(row.cells.len()).any(|(left, _)| *left > 0) {
                if covered[row.cells.len()].0 == 0 {
                    row.cells.push(String::new());
                }
                fill(&mut row.cells, &mut covered);
            }
            size = size_before + row.cells.iter().map(|cell| cell.len() + size_of::<String>()).sum::<usize>();
            grid.push(row);
        }
        grid
    }

    fn cell(&mut self, cell: Node<'a>, anchors: &mut Vec<String>) -> String {
        let outer = std::mem::take(&mut self.out);
        self.is_in_cell = true;
        self.node(cell);
        self.is_in_cell = false;
        self.out.settle_anchors();
        let inner = std::mem::replace(&mut self.out, outer).page;
        anchors.extend(inner.anchors.into_iter().map(|(id, _)| id));
        inner.text.lines().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("<br>").replace('|', "\\|")
    }
}

/// Adds the cells from above that come next.
fn fill(cells: &mut Vec<String>, covered: &mut [(usize, String)]) {
    while let Some((left @ 1.., text)) = covered.get_mut(cells.len()) {
        *left -= 1;
        cells.push(text.clone());
    }
}

fn is_layout(table: Node, rows: &[&[Node]], has_header: bool) -> bool {
    let width = rows.iter().map(|cells| cells.len()).max().unwrap_or_default();
    let is_structure = |node| heading_level(node).is_some() || matches!(name(node), "table" | "pre");
    matches!(attribute(table, "role"), Some("presentation" | "none"))
        || width > MOST_COLUMNS * 4
        || (!has_header && (width < 2 || rows.len() < 2 || table.descendants().skip(1).any(is_structure)))
}
