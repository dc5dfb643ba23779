//! Lists, and lists of definitions.

use crate::convert::Converter;
use crate::dom::{self, Data, Node, attribute, has_class, name};
use crate::sections::Section;
use crate::writer::Gap;

impl<'a> Converter<'a> {
    pub(crate) fn list(&mut self, list: Node<'a>) {
        let is_nested = list.ancestors().take(3).any(|up| name(up) == "li");
        self.out.force(if is_nested { Gap::Line } else { Gap::Paragraph });
        let stated = |node, key| attribute(node, key).and_then(|value| value.trim().parse::<i32>().ok());
        let (mut number, start) = (stated(list, "start").unwrap_or(1), self.out.end());
        for child in list.children() {
            if name(child) != "li" || self.strictness.skips(child) {
                self.node(child);
                continue;
            }
            number = stated(child, "value").unwrap_or(number);
            dom::id(child).into_iter().for_each(|id| self.out.anchor(id));
            if self.out.end() > start || is_nested {
                self.out.glue(Gap::Line);
            }
            self.item(child, if name(list) == "ol" { format!("{number}. ") } else { "- ".to_owned() });
            number = number.saturating_add(1);
        }
        self.out.gap(Gap::Paragraph);
    }

    pub(crate) fn item(&mut self, item: Node<'a>, marker: String) {
        self.out.gap(Gap::Line);
        let rest = &"    "[..marker.len().min(4)];
        self.out.indent(Some(marker), rest);
        self.children(item);
        self.out.outdent();
        self.out.gap(Gap::Line);
    }

    pub(crate) fn definitions(&mut self, list: Node<'a>) {
        // Each group may be wrapped in a `div`.
        let parts = list
            .children()
            .flat_map(|child| if name(child) == "div" { child.children().collect() } else { vec![child] });
        let is_blank = |part: Node| matches!(part.value(), Data::Text(text) if text.trim().is_empty());
        let parts: Vec<_> = parts.filter(|&part| !is_blank(part) && !self.strictness.skips(part)).collect();
        self.out.force(Gap::Paragraph);
        for (index, group) in parts.chunk_by(|&a, &b| name(a) == "dt" || name(b) != "dt").enumerate() {
            let (terms, rest) = group.split_at(group.iter().take_while(|&&part| name(part) == "dt").count());
            let (first, level) = (self.out.page.sections.len(), self.level);
            // Sphinx's functions and classes are sections in all but name.
            if !self.is_in_cell && terms.first().is_some_and(|&term| has_class(term, "sig")) {
                self.level += 1;
                for &term in terms {
                    dom::id(term).into_iter().for_each(|id| self.out.anchor(id));
                    if term == terms[0] {
                        self.headline(term, level + 1, true);
                    } else {
                        self.inline_code(term);
                        self.out.gap(Gap::Paragraph);
                    }
                }
                rest.iter().for_each(|&part| self.node(part));
            } else {
                if index > 0 {
                    self.out.glue(Gap::Line);
                }
                self.definition(terms, rest);
            }
            self.level = level;
            let end = self.out.end();
            self.out.page.sections[first..].iter_mut().filter(|section| section.level == level + 1).for_each(
                |section| {
                    section.end.get_or_insert(end);
                },
            );
        }
        self.out.force(Gap::Paragraph);
    }

    fn definition(&mut self, terms: &[Node<'a>], rest: &[Node<'a>]) {
        if terms.is_empty() {
            return rest.iter().for_each(|&part| self.node(part));
        }
        let start = self.out.end();
        self.out.indent(Some("- ".to_owned()), "  ");
        for &term in terms {
            if self.out.end() > start {
                self.out.glue(Gap::None);
                self.out.text(", ");
            }
            dom::id(term).into_iter().for_each(|id| self.out.anchor(id));
            self.one_line(term);
        }
        if self.out.end() > start {
            if terms.iter().any(|&term| dom::id(term).is_some()) {
                let name = terms.iter().map(|&term| self.words(term)).collect::<Vec<_>>().join(", ");
                let section = Section::new(&name, self.level + 1, self.out.line_start());
                self.out.page.sections.push(section);
            }
            if !rest.is_empty() && !self.out.page.text.ends_with(':') {
                self.out.glue(Gap::None);
                self.out.put(":");
            }
            self.out.glue(Gap::Space);
        }
        self.level += 1;
        rest.iter().for_each(|&part| self.node(part));
        self.out.outdent();
        self.out.gap(Gap::Line);
    }
}
