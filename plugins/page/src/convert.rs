//! Turns elements into Markdown.

use std::collections::HashSet;

use url::{Position, Url};

use crate::Page;
use crate::code::quoted;
use crate::content::Strictness;
use crate::dom::{self, Data, Node, attribute, has_class, heading_level, is_block, name};
use crate::sections::{self, Section};
use crate::writer::{Gap, Writer};

/// Below this, only the words are kept. The parser's bound does not hold for misnested tags.
const DEEPEST: usize = 200;
const LONGEST_ADDRESS: usize = 2000;

pub(crate) struct Converter<'a> {
    pub(crate) out: Writer,
    pub(crate) strictness: Strictness,
    pub(crate) is_in_cell: bool,
    address: Option<Url>,
    base: Option<&'a Url>,
    depth: usize,
    /// In a heading or a term, where a block only parts words.
    is_one_line: bool,
    /// The level of the heading or the definition that this is under.
    pub(crate) level: usize,
    /// The links since the last heading, with their words.
    linked: HashSet<(String, String)>,
}

pub(crate) fn page<'a>(
    root: Node<'a>,
    strictness: Strictness,
    title: &str,
    address: &str,
    base: Option<&'a Url>,
) -> Page {
    let (out, address, linked) = (Writer::default(), Url::parse(address).ok(), HashSet::new());
    let mut converter =
        Converter { out, strictness, is_in_cell: false, address, base, depth: 0, is_one_line: false, level: 0, linked };
    if !title.is_empty() && !dom::nodes(root, |node| strictness.skips(node)).any(|node| name(node) == "h1") {
        converter.out.put(&format!("# {title}"));
        converter.out.gap(Gap::Paragraph);
    }
    let start = converter.out.end();
    converter.node(root);
    let mut page = converter.out.page;
    if page.text.len() == start && strictness != Strictness::Everything {
        return Page::default();
    }
    sections::complete(&mut page.sections, &page.text);
    page
}

impl<'a> Converter<'a> {
    pub(crate) fn node(&mut self, node: Node<'a>) {
        if let Data::Text(text) = node.value() {
            return self.out.text(text);
        }
        if self.out.is_full() {
            self.out.page.is_cut = true;
            return;
        }
        if self.strictness.skips(node) {
            // A permalink is often what has the id.
            return dom::id(node).filter(|_| name(node) == "a").into_iter().for_each(|id| self.out.anchor(id));
        }
        dom::id(node).into_iter().for_each(|id| self.out.anchor(id));
        if self.depth >= DEEPEST {
            return self.out.text(&format!(" {} ", self.words(node)));
        }
        self.depth += 1;
        self.element(node);
        self.depth -= 1;
    }

    fn element(&mut self, node: Node<'a>) {
        match name(node) {
            "a" => self.link(node),
            "img" => self.image(node),
            "code" if !self.is_one_line && node.children().any(|child| name(child) == "br") => self.code_block(node),
            "code" | "kbd" | "samp" | "tt" => self.inline_code(node),
            "span" if has_class(node, "grammar-literal") => self.inline_code(node),
            "b" | "strong" => self.span(node, "**"),
            "em" | "i" => self.span(node, "*"),
            "del" | "s" | "strike" => self.span(node, "~~"),
            "sup" | "sub" => self.script(node),
            "math" => self.math(node),
            "input"
                if attribute(node, "type") == Some("checkbox")
                    && node.ancestors().take(2).any(|up| name(up) == "li") =>
            {
                self.out.text(if attribute(node, "checked").is_some() { "[x] " } else { "[ ] " });
            }
            own if self.is_one_line && (is_block(own) || own == "br") => {
                self.out.gap(Gap::Space);
                self.children(node);
                self.out.gap(Gap::Space);
            }
            "br" => self.out.gap(Gap::Line),
            "pre" | "xmp" | "listing" => self.code_block(node),
            "table" => self.table(node),
            "ul" | "ol" | "menu" => self.list(node),
            "li" => self.item(node, "- ".to_owned()),
            "dl" => self.definitions(node),
            "blockquote" => self.quote(node),
            "p" if has_class(node, "admonition-title") || has_class(node, "rubric") => {
                self.out.gap(Gap::Paragraph);
                self.span(node, "**");
                self.out.gap(Gap::Paragraph);
            }
            "span" if has_class(node, "label") && node.parent().is_some_and(|up| has_class(up, "footnote")) => {
                self.children(node);
                self.out.glue(Gap::Space);
            }
            // rustdoc's fields and badges, which its styles set apart.
            "span" if has_class(node, "section-header") => self.block(node),
            "span" if has_class(node, "stab") => {
                self.out.gap(Gap::Space);
                self.span(node, "*");
            }
            own => match heading_level(node) {
                Some(level) if !self.is_in_cell => self.heading(node, level),
                _ if is_block(own) => self.block(node),
                _ => self.children(node),
            },
        }
    }

    pub(crate) fn children(&mut self, node: Node<'a>) {
        node.children().for_each(|child| self.node(child));
    }

    pub(crate) fn block(&mut self, node: Node<'a>) {
        self.out.gap(Gap::Paragraph);
        self.children(node);
        self.out.gap(Gap::Paragraph);
    }

    pub(crate) fn words(&self, node: Node<'a>) -> String {
        dom::words(node, |node| self.strictness.skips(node))
    }

    /// For an element whose children are not visited.
    pub(crate) fn anchors_in(&mut self, node: Node<'a>) {
        node.descendants().skip(1).filter_map(dom::id).for_each(|id| self.out.anchor(id));
    }

    pub(crate) fn one_line(&mut self, node: Node<'a>) {
        let was = std::mem::replace(&mut self.is_one_line, true);
        self.children(node);
        self.is_one_line = was;
        self.out.settle_anchors();
    }

    fn span(&mut self, node: Node<'a>, mark: &'static str) {
        if self.out.is_inside(mark) {
            return self.children(node);
        }
        self.out.open(mark, mark.to_owned());
        self.children(node);
        self.out.close();
    }

    fn script(&mut self, node: Node<'a>) {
        if self.out.is_at_line_start() {
            return self.children(node);
        }
        let (opening, closing) = dom::script_marks(node, |node| self.strictness.skips(node));
        self.out.open(opening, closing.to_owned());
        self.children(node);
        self.out.close();
    }

    fn math(&mut self, node: Node<'a>) {
        let source = node.descendants().find(|&below| name(below) == "annotation").map(|source| self.words(source));
        match source.as_deref().or(attribute(node, "alttext")) {
            Some(source) => self.out.text(&format!("${source}$")),
            None => self.children(node),
        }
    }

    fn link(&mut self, node: Node<'a>) {
        let target = attribute(node, "href").and_then(|href| self.resolve(href));
        // A place on this page is a `section` away, and an address costs more tokens than most sentences.
        let is_here = |url: &Url| {
            self.address.as_ref().is_some_and(|own| own[..Position::AfterQuery] == url[..Position::AfterQuery])
        };
        let Some(target) = target.filter(|url| !is_here(url)) else { return self.children(node) };
        let (target, words) = (written(&target), self.words(node));
        if words == target || (!words.is_empty() && !self.linked.insert((target.clone(), words))) {
            return self.children(node);
        }
        self.out.open("[", format!("]({target})"));
        self.children(node);
        self.out.close();
    }

    fn image(&mut self, node: Node<'a>) {
        let Some(alt) = attribute(node, "alt").filter(|alt| !alt.trim().is_empty()) else { return };
        let source = ["src", "data-src"].iter().find_map(|key| self.resolve(attribute(node, key)?));
        let source = source.filter(|_| !node.ancestors().take(3).any(|up| name(up) == "a"));
        self.out.open("![", source.map_or_else(|| "]".to_owned(), |url| format!("]({})", written(&url))));
        self.out.text(alt.trim());
        self.out.close();
    }

    fn resolve(&self, reference: &str) -> Option<Url> {
        let url = Url::options().base_url(self.base).parse(reference).ok()?;
        (matches!(url.scheme(), "http" | "https" | "mailto" | "ftp") && url.as_str().len() <= LONGEST_ADDRESS)
            .then_some(url)
    }

    fn heading(&mut self, node: Node<'a>, level: usize) {
        let is_code = has_class(node, "code-header");
        self.level = level;
        self.headline(node, level, is_code);
        // rustdoc puts the version before the heading, where it would pass for the last item's.
        let since = || {
            node.prev_siblings().flat_map(|before| before.descendants()).take(50).find(|&near| has_class(near, "since"))
        };
        if let Some(since) = is_code.then(since).flatten() {
            self.out.text(&format!("Since {}", self.words(since)));
            self.out.gap(Gap::Paragraph);
        }
    }

    /// Writes a heading, and starts its section.
    pub(crate) fn headline(&mut self, node: Node<'a>, level: usize, is_code: bool) {
        let words = self.words(node);
        if words.is_empty() {
            return self.anchors_in(node);
        }
        self.linked.clear();
        self.out.force(Gap::Paragraph);
        self.out.line(&"#".repeat(level.min(6)));
        self.out.gap(Gap::Space);
        let start = self.out.line_start();
        if is_code {
            self.anchors_in(node);
            self.out.put(&quoted(&words));
        } else {
            self.one_line(node);
        }
        // An id such as `method.len` or `json.dump` is a shorter name than a signature.
        let id = dom::id(node).or_else(|| node.parent().filter(|&parent| name(parent) == "section").and_then(dom::id));
        let id = id.filter(|id| is_code && !id.starts_with("impl-") && !id.starts_with("cmdoption-"));
        self.out.page.sections.push(Section::new(id.unwrap_or(&words), level, start));
        self.out.gap(Gap::Paragraph);
    }

    fn quote(&mut self, node: Node<'a>) {
        self.out.force(Gap::Paragraph);
        self.out.indent(None, "> ");
        self.children(node);
        self.out.outdent();
        self.out.gap(Gap::Paragraph);
    }
}

/// An address that cannot end its link early.
fn written(url: &Url) -> String {
    let text = url.as_str().replace(' ', "%20");
    let depth = text.bytes().try_fold(0_usize, |depth, byte| match byte {
        b'(' => Some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    if depth == Some(0) { text } else { text.replace('(', "%28").replace(')', "%29") }
}
