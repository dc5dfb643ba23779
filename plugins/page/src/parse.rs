//! Builds a tree with html5ever, within bounds on its depth and its size.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use ego_tree::{NodeId, NodeMut, Tree};
use html5ever::buffer_queue::BufferQueue;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts};
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, Tracer, TreeBuilder, TreeBuilderOpts, TreeSink};
use html5ever::{Attribute, LocalName, QualName, TokenizerResult, local_name, ns};

use crate::crowding::Crowding;
use crate::dom::{Data, is_block};

/// The standard's algorithm looks through all open elements at each tag, so its time is quadratic in their number.
const MOST_OPEN: usize = 192;
/// Nodes and attributes.
const MOST_PARTS: usize = 1_000_000;
/// Of one tag, whose time is quadratic in their number too.
const MOST_ATTRIBUTES: usize = 1000;
/// How many bytes are read between two looks at that number.
const PIECE: usize = 1024;

/// The tree, and whether the end of the document was left out.
pub(crate) fn document(html: &str) -> (Tree<Data>, bool) {
    let sink = Sink { tree: RefCell::new(Tree::new(Data::Other)), parts: Cell::new(0) };
    let builder = TreeBuilder::new(sink, TreeBuilderOpts { scripting_enabled: false, ..Default::default() });
    let bounded = Bounded { builder, room: Cell::new(0), dropped: RefCell::default(), has_token: Cell::new(false) };
    // It would drop a byte order mark from the start of every piece.
    let tokenizer = Tokenizer::new(bounded, TokenizerOpts { discard_bom: false, ..Default::default() });
    let is_whole = feed(&tokenizer, html.strip_prefix('\u{feff}').unwrap_or(html));
    tokenizer.end();
    let sink = tokenizer.sink.builder.sink;
    (sink.tree.into_inner(), !is_whole || sink.parts.get() > MOST_PARTS)
}

/// Returns false if it stopped inside a tag with too many attributes.
fn feed(tokenizer: &Tokenizer<Bounded>, html: &str) -> bool {
    let (whole, input) = (StrTendril::from(html), BufferQueue::default());
    let (mut start, mut counted, mut crowding) = (0, 0, Crowding::default());
    while start < html.len() {
        let end = html.ceil_char_boundary(start + PIECE);
        input.push_back(whole.subtendril(start as u32, (end - start) as u32));
        while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
        if tokenizer.sink.has_token.take() {
            // Any tag that is still open started in this piece.
            (counted, crowding) = (start, Crowding::default());
        } else {
            crowding.read(&html[std::mem::replace(&mut counted, end)..end]);
            if crowding.attributes() > MOST_ATTRIBUTES {
                return false;
            }
        }
        start = end;
    }
    true
}

/// Keeps from the builder the tags that nest too deep. Their text still arrives.
struct Bounded {
    builder: TreeBuilder<Handle, Sink>,
    /// How many start tags may pass before the open elements are counted again.
    room: Cell<usize>,
    /// The start tags that were kept back, and whose end tags must be too.
    dropped: RefCell<HashMap<LocalName, usize>>,
    /// Whether any token has ended since this was last cleared.
    has_token: Cell<bool>,
}

struct Count(Cell<usize>);

impl Tracer for Count {
    type Handle = Handle;

    fn trace_handle(&self, _: &Handle) {
        self.0.update(|count| count + 1);
    }
}

impl Bounded {
    fn admits(&self, tag: &Tag) -> bool {
        let mut dropped = self.dropped.borrow_mut();
        if tag.kind == TagKind::EndTag {
            return dropped.get_mut(&tag.name).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
        }
        if self.room.get() > 0 {
            self.room.update(|room| room - 1);
            return true;
        }
        let open = Count(Cell::new(0));
        self.builder.trace_handles(&open);
        // A cell can open its row and its row's group too.
        self.room.set(MOST_OPEN.saturating_sub(open.0.get()) / 3);
        // Without its tag, a script's source would pass for text.
        let spare = usize::from(matches!(&*tag.name, "script" | "style")) * 8;
        let fits = open.0.get() < MOST_OPEN + spare;
        if !fits {
            *dropped.entry(tag.name.clone()).or_default() += 1;
        } else if open.0.get() < MOST_OPEN {
            dropped.clear();
        }
        fits
    }
}

impl TokenSink for Bounded {
    type Handle = Handle;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Handle> {
        if !matches!(token, Token::ParseError(_)) {
            self.has_token.set(true);
        }
        match token {
            _ if self.builder.sink.parts.get() > MOST_PARTS => TokenSinkResult::Continue,
            Token::TagToken(tag) if !self.admits(&tag) => match is_block(&tag.name) || &*tag.name == "br" {
                true => self.builder.process_token(Token::CharacterTokens(" ".into()), line),
                false => TokenSinkResult::Continue,
            },
            token => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Clone)]
struct Handle(NodeId, QualName);

struct Sink {
    tree: RefCell<Tree<Data>>,
    parts: Cell<usize>,
}

impl Sink {
    fn nameless(id: NodeId) -> Handle {
        Handle(id, QualName::new(None, ns!(), local_name!("")))
    }

    fn create(&self, data: Data) -> NodeId {
        self.parts.update(|parts| parts + 1);
        self.tree.borrow_mut().orphan(data).id()
    }

    fn with<T>(&self, id: NodeId, change: impl FnOnce(NodeMut<Data>) -> T) -> T {
        change(self.tree.borrow_mut().get_mut(id).expect("a handle is of this tree"))
    }

    /// The node to insert after `previous`, unless it is text that could be added to that.
    fn joined(&self, previous: Option<NodeId>, new: NodeOrText<Handle>) -> Option<NodeId> {
        let text = match new {
            NodeOrText::AppendNode(node) => return Some(node.0),
            NodeOrText::AppendText(text) => text,
        };
        let join = |mut node: NodeMut<Data>| match node.value() {
            Data::Text(before) => {
                before.push_tendril(&text);
                true
            }
            _ => false,
        };
        (!previous.is_some_and(|id| self.with(id, join))).then(|| self.create(Data::Text(text)))
    }

    fn has_parent(&self, node: &Handle) -> bool {
        self.with(node.0, |mut node| node.parent().is_some())
    }
}

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Self;
    type ElemName<'a> = &'a QualName;

    fn finish(self) -> Self {
        self
    }

    fn get_document(&self) -> Handle {
        Self::nameless(self.tree.borrow().root().id())
    }

    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a QualName {
        &target.1
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> Handle {
        self.parts.update(|parts| parts + attributes.len());
        let mut kept = Vec::with_capacity(attributes.len());
        kept.extend(attributes.into_iter().map(|attribute| (attribute.name.local, attribute.value)));
        Handle(self.create(Data::Element(name.local.clone(), kept)), name)
    }

    fn create_comment(&self, _: StrTendril) -> Handle {
        Self::nameless(self.create(Data::Other))
    }

    fn create_pi(&self, _: StrTendril, data: StrTendril) -> Handle {
        self.create_comment(data)
    }

    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        let last = self.with(parent.0, |mut parent| parent.last_child().map(|last| last.id()));
        if let Some(child) = self.joined(last, child) {
            self.with(parent.0, |mut parent| parent.append_id(child).id());
        }
    }

    fn append_before_sibling(&self, sibling: &Handle, new: NodeOrText<Handle>) {
        let previous = self.with(sibling.0, |mut sibling| sibling.prev_sibling().map(|previous| previous.id()));
        if let Some(new) = self.joined(previous, new).filter(|_| self.has_parent(sibling)) {
            self.with(new, |mut new| new.detach());
            self.with(sibling.0, |mut sibling| sibling.insert_id_before(new).id());
        }
    }

    fn append_based_on_parent_node(&self, element: &Handle, previous: &Handle, child: NodeOrText<Handle>) {
        if self.has_parent(element) { self.append_before_sibling(element, child) } else { self.append(previous, child) }
    }

    fn remove_from_parent(&self, target: &Handle) {
        self.with(target.0, |mut node| node.detach());
    }

    fn reparent_children(&self, node: &Handle, new_parent: &Handle) {
        while let Some(child) = self.with(node.0, |mut node| node.first_child().map(|child| child.id())) {
            self.with(new_parent.0, |mut parent| parent.append_id(child).id());
        }
    }

    fn get_template_contents(&self, target: &Handle) -> Handle {
        target.clone()
    }

    fn same_node(&self, a: &Handle, b: &Handle) -> bool {
        a.0 == b.0
    }

    fn parse_error(&self, _: Cow<'static, str>) {}

    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}

    fn set_quirks_mode(&self, _: QuirksMode) {}

    fn add_attrs_if_missing(&self, _: &Handle, _: Vec<Attribute>) {}
}
