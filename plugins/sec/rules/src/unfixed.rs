//! Patterns with no fixed bytes, tried against the clock before boreal has them.
//!
//! boreal searches for one again from the byte after each match's start, and does not look at the time meanwhile. Over
//! a long run that is quadratic. So the same search is first made here, where it can be stopped.

use std::time::{Duration, Instant};

use boreal_parser::file::YaraFileComponent;
use boreal_parser::hex_string::{Jump, Mask, Token};
use boreal_parser::regex::{
    AssertionKind, BracketedClassItem, ClassKind, Node, PerlClass, PerlClassKind, RepetitionKind, RepetitionRange,
};
use boreal_parser::rule::VariableDeclarationValue;
use toolcrib_strings::Pattern;

/// Reading the clock is a call to the host, and one search reads the bytes about twice at most.
const BETWEEN_CLOCKS: usize = 16;

pub(crate) struct Unfixed {
    /// As `rule:$name`.
    pub name: String,
    /// If so, boreal does not tell when it has reached the cap on matches.
    pub is_private: bool,
    pattern: Pattern,
    /// Whether boreal may reject a match for its neighbours, so that the cap does not end its search.
    is_sifted: bool,
}

impl Unfixed {
    /// From a string's declaration, which boreal has compiled.
    pub fn new(name: String, is_private: bool, declaration: &str) -> Option<Self> {
        let file = boreal_parser::parse(&format!("rule a {{ strings: {declaration}\n condition: true }}")).ok()?;
        let YaraFileComponent::Rule(rule) = file.components.first()? else { return None };
        let string = rule.variables.first()?;
        let modifiers = &string.modifiers;
        let (pattern, is_sifted) = match &string.value {
            VariableDeclarationValue::Bytes(_) => return None,
            VariableDeclarationValue::HexString(tokens) => (format!("(?s){}", hex(tokens)), false),
            VariableDeclarationValue::Regex(regex) => {
                let case = if regex.case_insensitive || modifiers.nocase { "(?i)" } else { "" };
                let dot = if regex.dot_all { "(?s)" } else { "" };
                let narrow = (modifiers.ascii || !modifiers.wide).then(|| spelt(&regex.ast, false));
                let forms = Vec::from_iter(narrow.into_iter().chain(modifiers.wide.then(|| spelt(&regex.ast, true))));
                (format!("{case}{dot}(?:{})", forms.join("|")), modifiers.fullword || modifiers.wide)
            }
        };
        Some(Self { name, is_private, pattern: Pattern::new(&pattern).ok()?, is_sifted })
    }

    /// No fewer matches than boreal finds with a cap of `most`, or None if time ran out.
    fn count(&self, bytes: &[u8], most: usize, deadline: Instant) -> Option<usize> {
        let (mut from, mut count) = (0, 0_usize);
        while from < bytes.len() && (count < most || self.is_sifted) {
            if count.is_multiple_of(BETWEEN_CLOCKS) && Instant::now() > deadline {
                return None;
            }
            let Some(found) = self.pattern.find(bytes, from) else { break };
            (from, count) = (found.start + 1, count + 1);
        }
        Some(count)
    }
}

/// Each one's count or, if together they take more than `time`, the name of the slowest.
pub(crate) fn count_all(all: &[Unfixed], bytes: &[u8], most: usize, time: Duration) -> Result<Vec<usize>, String> {
    let (deadline, mut slowest) = (Instant::now() + time, (Duration::ZERO, ""));
    let counts = all.iter().map(|unfixed| {
        let started = Instant::now();
        let count = unfixed.count(bytes, most, deadline);
        slowest = slowest.max((started.elapsed(), unfixed.name.as_str()));
        count.ok_or_else(|| slowest.1.to_owned())
    });
    counts.collect()
}

fn byte(value: u8) -> String {
    format!(r"\x{value:02x}")
}

fn perl(class: &PerlClass) -> String {
    let letter = match class.kind {
        PerlClassKind::Word => 'w',
        PerlClassKind::Space => 's',
        PerlClassKind::Digit => 'd',
    };
    format!(r"\{}", if class.negated { letter.to_ascii_uppercase() } else { letter })
}

/// In [`Pattern`]'s syntax.
fn spelt(node: &Node, is_wide: bool) -> String {
    let one = |class: String| if is_wide { format!(r"(?:{class}\x00)") } else { class };
    let each = |nodes: &[Node]| Vec::from_iter(nodes.iter().map(|node| spelt(node, is_wide)));
    match node {
        Node::Empty => String::new(),
        Node::Alternation(nodes) => each(nodes).join("|"),
        Node::Concat(nodes) => each(nodes).concat(),
        Node::Group(node) => format!("(?:{})", spelt(node, is_wide)),
        Node::Assertion(AssertionKind::StartLine) => "^".into(),
        Node::Assertion(AssertionKind::EndLine) => "$".into(),
        // boreal checks these afterwards.
        Node::Assertion(_) if is_wide => String::new(),
        Node::Assertion(AssertionKind::WordBoundary) => r"\b".into(),
        Node::Assertion(AssertionKind::NonWordBoundary) => r"\B".into(),
        Node::Dot => one(".".into()),
        Node::Literal(literal) => one(byte(literal.byte)),
        // A repeat after it takes only its last byte, as in YARA.
        Node::Char(character) => character.c.to_string().bytes().map(byte).map(one).collect(),
        Node::Class(ClassKind::Perl(class)) => one(perl(class)),
        Node::Class(ClassKind::Bracketed(class)) => {
            let items = class.items.iter().map(|item| match item {
                BracketedClassItem::Perl(class) => perl(class),
                BracketedClassItem::Literal(literal) => byte(literal.byte),
                BracketedClassItem::Range(first, last) => format!("{}-{}", byte(first.byte), byte(last.byte)),
            });
            one(format!("[{}{}]", if class.negated { "^" } else { "" }, String::from_iter(items)))
        }
        Node::Repetition { node, kind, greedy } => {
            let (least, most) = match *kind {
                RepetitionKind::ZeroOrOne => (0, Some(1)),
                RepetitionKind::ZeroOrMore => (0, None),
                RepetitionKind::OneOrMore => (1, None),
                RepetitionKind::Range(RepetitionRange::Exactly(times)) => (times, Some(times)),
                RepetitionKind::Range(RepetitionRange::AtLeast(least)) => (least, None),
                RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, Some(most)),
            };
            format!("{}{}{}", spelt(node, is_wide), times(least, most), if *greedy { "" } else { "?" })
        }
    }
}

fn times(least: u32, most: Option<u32>) -> String {
    format!("{{{least},{}}}", most.map(|most| most.to_string()).unwrap_or_default())
}

fn hex(tokens: &[Token]) -> String {
    let masked = |value: u8, mask: &Mask| match mask {
        Mask::Left => (0..16).map(|high: u8| byte(high << 4 | value)).collect(),
        Mask::Right => format!("{}-{}", byte(value << 4), byte(value << 4 | 0xf)),
        Mask::All => r"\x00-\xff".into(),
    };
    let parts = tokens.iter().map(|token| match token {
        Token::Byte(value) => byte(*value),
        Token::NotByte(value) => format!("[^{}]", byte(*value)),
        Token::MaskedByte(value, mask) => format!("[{}]", masked(*value, mask)),
        Token::NotMaskedByte(value, mask) => format!("[^{}]", masked(*value, mask)),
        Token::Jump(Jump { from, to }) => format!(".{}?", times(*from, *to)),
        Token::Alternatives(ways) => format!("(?:{})", Vec::from_iter(ways.iter().map(|way| hex(way))).join("|")),
    });
    parts.collect()
}
