//! A web page's main content as Markdown, by section and in parts. No I/O.
//!
//! ```
//! use toolcrib_page::{Page, View};
//!
//! let address = "https://docs.example/guide#use";
//! let page = Page::from_html("<nav>Home</nav><h1>Guide</h1><h2 id=use>Use</h2>Run <code>go</code>.", address);
//! let view = View { section: None, address, start_index: 0, most: 20_000 };
//! assert_eq!(page.show(&view).unwrap(), "## Use\n\nRun `go`.");
//! ```
//!
//! The Markdown is for a model to read, not for a renderer, so next to nothing in it is escaped.

mod code;
mod content;
mod convert;
mod crowding;
mod dom;
mod head;
mod lists;
mod outline;
mod parse;
mod sections;
mod table;
#[cfg(test)]
mod tests;
mod view;
mod writer;

use std::ops::Range;

use content::Strictness;
pub use head::declared_charset;
use sections::Section;
pub use view::{Miss, View};

/// The most bytes of a page that are worth passing in. More may not fit in a guest's memory.
pub const LARGEST: usize = 10 << 20;

/// With less text than this, a page that has scripts is probably an empty shell for them.
const SHELL: usize = 200;

/// A page's text, and where its parts are. Every position is a byte offset in the text.
#[derive(Default)]
pub struct Page {
    text: String,
    title: String,
    sections: Vec<Section>,
    /// Each id, and the start of the line that it leads to.
    anchors: Vec<(String, usize)>,
    frames: Vec<Frame>,
    redirect: Option<String>,
    is_shell: bool,
    /// The page was too complex to convert whole.
    is_cut: bool,
}

/// The inside of a code block or a table, and what a part of it needs around it to be understood.
struct Frame {
    inside: Range<usize>,
    head: String,
    tail: String,
}

impl Page {
    /// Converts a document. Its links are resolved against `address`.
    pub fn from_html(html: &str, address: &str) -> Self {
        let (tree, is_cut) = parse::document(html);
        let document = tree.root();
        let (title, base) = (head::title(document), head::base(document, address));
        let convert = |root, strictness| convert::page(root, strictness, &title, address, base.as_ref());
        let (root, strictness) = content::main(document);
        let mut page = convert(root, strictness);
        let has_scripts = document.descendants().any(|node| dom::name(node) == "script");
        let is_shell = has_scripts && page.text.len() < SHELL;
        if page.is_empty() {
            page = convert(document, Strictness::Everything);
        }
        let redirect = head::redirect(document, base.as_ref());
        Self { title, redirect, is_shell, is_cut: is_cut || page.is_cut, ..page }
    }

    /// Text that is shown as it is, and has no sections.
    pub fn from_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Text that is shown as it is, and has a section for each `#` heading.
    pub fn from_markdown(text: String) -> Self {
        Self { sections: sections::of_markdown(&text), text, ..Self::default() }
    }

    /// All of its text.
    pub fn markdown(&self) -> &str {
        &self.text
    }

    /// Its `<title>`, or nothing.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// Whether it has no text.
    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// Whether scripts are likely to supply its content.
    pub fn is_shell(&self) -> bool {
        self.is_shell
    }

    /// Where a `<meta>` refresh sends a browser at once.
    pub fn redirect(&self) -> Option<&str> {
        self.redirect.as_deref()
    }
}
