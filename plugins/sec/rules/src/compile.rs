//! Compiles namespaces together, so that a file is read once for all of them.

use std::collections::BTreeSet;

use boreal::compiler::{AddRuleError, CompilerBuilder, CompilerParams};
use boreal::module::Console;
use boreal::{Compiler, Scanner};

use crate::unfixed::Unfixed;
use crate::{Problem, Source};

/// A rule that is added beside global ones, and matches if they all hold. boreal's verdict on a public global rule can
/// be another's when a private one precedes it, but its verdict on the rules that they govern is right.
pub(crate) const WITNESS: &str = "toolcrib_global_rules_hold";
/// Each term of a sum is a level, and boreal's 40 would refuse a rule that adds up the counts of its strings.
const DEEPEST_CONDITION: u32 = 128;

/// Compiled rules.
pub struct Rules {
    pub(crate) scanner: Scanner,
    pub(crate) tally: Tally,
}

/// What compiling showed.
#[derive(Default)]
pub(crate) struct Tally {
    pub strings: usize,
    pub unfixed: Vec<Unfixed>,
    /// By namespace, rule and name.
    pub wide_xors: BTreeSet<[String; 3]>,
    far_jumps: Vec<String>,
    asks_for_verification: bool,
}

impl Rules {
    /// Compiles each source that can be, and says what is wrong with the others.
    pub fn compile(mut sources: Vec<Source>) -> (Self, Vec<Problem>) {
        let mut problems = Vec::new();
        loop {
            // Rules that log must compile, though nobody is listening.
            let mut compiler = CompilerBuilder::new().add_module(Console::with_callback(drop)).build();
            let params = CompilerParams::default().max_condition_depth(DEEPEST_CONDITION);
            compiler.set_params(params.disable_includes(true).compute_statistics(true));
            let (mut tally, before) = (Tally::default(), problems.len());
            sources.retain(|source| add(&mut compiler, source, &mut tally).map_err(|why| problems.push(why)).is_ok());
            // The compiler keeps a broken source's first rules, which may be wrong without a global one after them.
            if problems.len() == before {
                return (Self { scanner: compiler.finalize(), tally }, problems);
            }
        }
    }

    /// How many there are, private ones too.
    pub fn count(&self) -> usize {
        self.scanner.rules().filter(|rule| rule.name != WITNESS).count()
    }

    /// The strings, as `rule:$name`, that YARA can match over more than [`REACH`](crate::REACH) bytes and these cannot.
    pub fn far_jumps(&self) -> &[String] {
        &self.tally.far_jumps
    }

    /// Whether one seems to ask if a signature is valid, which is never checked.
    pub fn ask_for_verification(&self) -> bool {
        self.tally.asks_for_verification
    }
}

fn add(compiler: &mut Compiler, source: &Source, tally: &mut Tally) -> Result<(), Problem> {
    let mut witness = source.has_public_global.then(|| format!("rule {WITNESS} {{ condition: true }}"));
    for (file, range) in &source.parts {
        let located = |error: AddRuleError| {
            let diagnostic = error.to_diagnostic();
            let within = diagnostic.labels.first().map_or(0, |label| label.range.start);
            Problem::new(file, range.start + within, diagnostic.message)
        };
        if let Some(witness) = witness.take() {
            compiler.add_rules_str_in_namespace(witness, &source.namespace).map_err(located)?;
        }
        let text = &file.text[range.clone()];
        let status = compiler.add_rules_str_in_namespace(text, &source.namespace).map_err(located)?;
        for rule in status.statistics() {
            let is_private =
                |name: &str| source.private_strings.iter().any(|(of, it)| **of == *rule.name && it == name);
            let unfixed = rule.strings.iter().filter(|string| string.literals.is_empty());
            tally.unfixed.extend(unfixed.filter_map(|string| {
                Unfixed::new(format!("{}:${}", rule.name, string.name), is_private(&string.name), &string.expr)
            }));
            tally.strings += rule.strings.len();
        }
        tally.asks_for_verification |= text.contains("pe.is_signed") || text.contains("].verified");
    }
    tally.wide_xors.extend(source.wide_xors.iter().cloned().map(|(rule, name)| [source.namespace.clone(), rule, name]));
    tally.far_jumps.extend_from_slice(&source.far_jumps);
    Ok(())
}
