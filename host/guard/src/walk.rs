//! Follows a script as the shell would, without running it.

mod expand;
mod invoke;
mod samples;
mod scope;

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use brush_parser::ast::{self, AndOr, Command, CompoundCommand, CompoundList, SeparatorOperator};
use brush_parser::{ParserOptions, parse_tokens, uncached_tokenize_str};
use toolcrib_policy::{CommandSettings, Patterns};

use crate::Place;
use crate::findings::Findings;
use crate::lift::{DEEPEST, Piece, Trouble, lift};
use crate::word::Word;
use scope::Scope;

/// The name that a process substitution is given.
pub(crate) const PIPE: &str = "/dev/fd/63";
const LONGEST_TEXT: usize = 1 << 20;
/// All the work that one judgement may do, in about the time that it takes to parse a byte.
const FUEL: usize = 400_000;
/// Loops are followed once for each value, up to this many rounds in all when they nest.
const MOST_ROUNDS: usize = 32;

pub(crate) struct Walker<'a> {
    place: Place<'a>,
    settings: &'a CommandSettings,
    samples: &'a Patterns,
    findings: Findings,
    pieces: Vec<Piece>,
    scope: Scope,
    functions: BTreeMap<String, Function>,
    /// The functions being followed, each with the number of forks at its start.
    calls: Vec<(String, usize)>,
    /// How many pipelines and background lists enclose this point.
    forks: usize,
    /// How many enclosing constructs may skip this point, or run it in another shell.
    doubts: usize,
    rounds: usize,
    depth: usize,
    fuel: usize,
}

#[derive(Clone)]
struct Function {
    body: Rc<ast::FunctionBody>,
    /// Whether its name is sure to mean it, and not a program.
    sure: bool,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(place: Place<'a>, settings: &'a CommandSettings, samples: &'a Patterns) -> Self {
        Self {
            place,
            settings,
            samples,
            findings: Findings::default(),
            pieces: Vec::new(),
            scope: Scope::new(place),
            functions: BTreeMap::new(),
            calls: Vec::new(),
            forks: 0,
            doubts: 0,
            rounds: 1,
            depth: 0,
            fuel: FUEL,
        }
    }

    pub(crate) fn into_findings(self) -> Findings {
        self.findings
    }

    /// Follows shell text. Like all that follows commands, it returns what they likely print.
    pub(crate) fn script(&mut self, text: &str, stdin: &Word) -> Word {
        if text.len() > LONGEST_TEXT {
            self.trouble(Trouble::Limit);
        } else if self.spend(text.len() / 16) {
            let (flat, trouble) = lift(text, &mut self.pieces);
            if let Some(trouble) = trouble {
                self.trouble(trouble);
            }
            return self.flat(&flat, stdin);
        }
        Word::unknown()
    }

    fn flat(&mut self, flat: &str, stdin: &Word) -> Word {
        if !self.spend(flat.len()) {
            return Word::unknown();
        }
        let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
        let tokens = uncached_tokenize_str(flat, &options.tokenizer_options()).ok();
        match tokens.and_then(|tokens| parse_tokens(&tokens, &options).ok()) {
            Some(program) => {
                let items = program.complete_commands.into_iter().flat_map(|list| list.0);
                self.list(&CompoundList(items.collect()), stdin)
            }
            None => self.salvage(flat),
        }
    }

    /// bash runs the lines before a syntax error, and may read what the parser cannot. So whatever
    /// looks like a command is still judged.
    fn salvage(&mut self, flat: &str) -> Word {
        const LEADING: [&str; 9] = ["if", "then", "else", "elif", "while", "until", "do", "{", "!"];
        self.trouble(Trouble::Syntax);
        let mut piped = Word::unknown();
        for fragment in flat.split_inclusive(['\n', ';', '&', '|', '(', ')']) {
            let words = fragment.split([' ', '\n', ';', '&', '|', '(', ')']).filter(|word| !word.is_empty());
            let mut command = Vec::new();
            for word in words {
                let expanded = self.fields(word);
                if !command.is_empty() || !(LEADING.contains(&word) || word.contains('=')) {
                    command.extend(expanded);
                }
            }
            let printed = self.invoke(&command, &piped, false);
            piped = if fragment.ends_with('|') { printed } else { Word::unknown() };
        }
        piped
    }

    fn trouble(&mut self, trouble: Trouble) {
        match trouble {
            Trouble::Syntax => self.findings.unknown("The command does not parse", self.settings),
            Trouble::Limit => {
                self.findings
                    .ask("The command is too long or too deeply nested for the guard to read".to_owned(), None);
                self.findings.unknown("Part of the command was not read", self.settings);
            }
        }
    }

    /// Whether there was fuel for this much work.
    fn spend(&mut self, work: usize) -> bool {
        let had_some = self.fuel > 0;
        self.fuel = self.fuel.saturating_sub(work + 1);
        if had_some && self.fuel == 0 {
            self.trouble(Trouble::Limit);
        }
        self.fuel > 0
    }

    fn deeper(&mut self, follow: impl FnOnce(&mut Self) -> Word) -> Word {
        if self.depth >= 2 * DEEPEST {
            self.spend(FUEL);
        }
        if !self.spend(0) {
            return Word::unknown();
        }
        self.depth += 1;
        let printed = follow(self);
        self.depth -= 1;
        printed
    }

    /// Follows something whose changes to the shell do not last. Returns the scope it ended with too.
    fn apart(&mut self, follow: impl FnOnce(&mut Self) -> Word) -> (Word, Scope) {
        self.spend(self.scope.size() / 8);
        let before = self.scope.clone();
        self.doubts += 1;
        let printed = follow(self);
        self.doubts -= 1;
        (printed, mem::replace(&mut self.scope, before))
    }

    /// Follows something that may or may not run. What it changes is unknown afterwards.
    fn perhaps(&mut self, follow: impl FnOnce(&mut Self) -> Word) -> Word {
        let (printed, after) = self.apart(follow);
        self.scope.merge(&after);
        printed
    }

    fn forked(&mut self, follow: impl FnOnce(&mut Self) -> Word) -> Word {
        self.forks += 1;
        let (printed, _) = self.apart(follow);
        self.forks -= 1;
        printed
    }

    fn list(&mut self, list: &CompoundList, stdin: &Word) -> Word {
        let printed = list.0.iter().map(|ast::CompoundListItem(chain, separator)| match separator {
            SeparatorOperator::Async => self.forked(|walker| walker.chain(chain, stdin)),
            SeparatorOperator::Sequence => self.chain(chain, stdin),
        });
        printed.reduce(mixed).unwrap_or_default()
    }

    fn chain(&mut self, chain: &ast::AndOrList, stdin: &Word) -> Word {
        let mut printed = self.pipeline(&chain.first, stdin);
        self.doubts += 1;
        for next in &chain.additional {
            let more = match next {
                AndOr::And(pipeline) => self.pipeline(pipeline, stdin),
                AndOr::Or(pipeline) => self.perhaps(|walker| walker.pipeline(pipeline, stdin)),
            };
            printed = mixed(printed, more);
        }
        self.doubts -= 1;
        printed
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, stdin: &Word) -> Word {
        let mut piped = None;
        for command in &pipeline.seq {
            let stdin = piped.as_ref().unwrap_or(stdin);
            piped = Some(match pipeline.seq.len() {
                1 => self.command(command, stdin),
                _ => self.forked(|walker| walker.command(command, stdin)),
            });
        }
        piped.unwrap_or_default()
    }

    fn command(&mut self, command: &Command, stdin: &Word) -> Word {
        self.deeper(|walker| match command {
            Command::Simple(simple) => walker.simple(simple, stdin),
            Command::Compound(compound, redirects) => walker.redirected(compound, redirects.as_ref(), stdin),
            Command::Function(definition) => walker.define(definition),
            Command::ExtendedTest(..) => walker.unexpected(),
        })
    }

    /// For a construct that flat text should not hold.
    fn unexpected(&mut self) -> Word {
        self.trouble(Trouble::Syntax);
        Word::unknown()
    }

    /// The body is judged at once, since a trap or another shell may call it unseen.
    fn define(&mut self, definition: &ast::FunctionDefinition) -> Word {
        let name = self.value(&definition.fname.value).text;
        let body = Rc::new(definition.body.clone());
        self.functions.insert(name.clone(), Function { body: body.clone(), sure: self.doubts == 0 });
        self.apart(|walker| {
            walker.scope.folder = None;
            walker.call(&name, &body, None, &Word::unknown())
        });
        Word::default()
    }

    fn call(&mut self, name: &str, body: &ast::FunctionBody, words: Option<&[Word]>, stdin: &Word) -> Word {
        let arguments = mem::replace(&mut self.scope.arguments, words.map(Rc::from));
        self.calls.push((name.to_owned(), self.forks));
        self.doubts += 1;
        let printed = self.redirected(&body.0, body.1.as_ref(), stdin);
        self.doubts -= 1;
        self.calls.pop();
        self.scope.arguments = arguments;
        printed
    }

    fn redirected(&mut self, compound: &CompoundCommand, redirects: Option<&ast::RedirectList>, stdin: &Word) -> Word {
        let mut input = None;
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            input = self.redirect(redirect).or(input);
        }
        self.compound(compound, input.as_ref().unwrap_or(stdin))
    }

    fn compound(&mut self, compound: &CompoundCommand, stdin: &Word) -> Word {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list, stdin),
            CompoundCommand::Subshell(subshell) => self.apart(|walker| walker.list(&subshell.list, stdin)).0,
            CompoundCommand::Arithmetic(arithmetic) => self.value(&arithmetic.expr.value),
            CompoundCommand::ArithmeticForClause(clause) => {
                for expression in [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten() {
                    self.value(&expression.value);
                }
                self.branches([&clause.body.list], stdin)
            }
            CompoundCommand::ForClause(clause) => self.for_loop(clause, stdin),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                mixed(self.list(&clause.0, stdin), self.branches([&clause.1.list], stdin))
            }
            CompoundCommand::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                mixed(
                    self.list(&clause.condition, stdin),
                    self.branches([&clause.then].into_iter().chain(others), stdin),
                )
            }
            CompoundCommand::CaseClause(clause) => {
                for word in clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]) {
                    self.value(&word.value);
                }
                self.branches(clause.cases.iter().filter_map(|case| case.cmd.as_ref()), stdin)
            }
            CompoundCommand::Coprocess(_) => self.unexpected(),
        }
    }

    fn branches<'b>(&mut self, lists: impl IntoIterator<Item = &'b CompoundList>, stdin: &Word) -> Word {
        lists.into_iter().map(|list| self.perhaps(|walker| walker.list(list, stdin))).fold(Word::unknown(), mixed)
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, stdin: &Word) -> Word {
        let mut values: Vec<_> = clause.values.iter().flatten().flat_map(|word| self.fields(&word.value)).collect();
        if values.is_empty() || values.len() * self.rounds > MOST_ROUNDS {
            values = vec![Word::unknown()];
        }
        let rounds = self.rounds;
        self.rounds *= values.len();
        let printed = values.into_iter().map(|value| {
            self.assign(&clause.variable_name, value);
            self.branches([&clause.body.list], stdin)
        });
        let printed = printed.fold(Word::unknown(), mixed);
        self.rounds = rounds;
        printed
    }
}

/// What two commands print together.
fn mixed(first: Word, second: Word) -> Word {
    Word { origin: first.origin.max(second.origin), ..Word::unknown() }
}
