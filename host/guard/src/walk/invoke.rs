//! Follows one simple command, and whatever it goes on to run.

use std::slice;

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use toolcrib_policy::{Unlisted, quote};

use super::{Walker, mixed};
use crate::lift::Trouble;
use crate::lists::{self, FORK_BOMB, RUNS_A_DOWNLOAD, RUNS_A_SAMPLE, WRITES_A_DISK};
use crate::options::{Options, listed};
use crate::paths::{LONGEST_PATH, is_block_device};
use crate::prefixes;
use crate::word::{HOLES, Origin, Word, show};
use crate::wrappers::{self, Inner, Role};

/// Builtins that only steer the shell, so that `others` passes over them.
const STEERING: &str = ": [ test true false cd pushd popd set shift exit return break continue wait export local eval";
const DECLARING: &str = "export local declare typeset readonly";
const DOWNLOADERS: &str = "curl wget fetch http https xh";
/// Variables that decide what a program's name means, or what it loads.
const REDIRECTING: &str = "PATH LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES GIT_EXEC_PATH \
    GIT_EXTERNAL_DIFF GIT_SSH_COMMAND GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS";

impl Walker<'_> {
    pub(super) fn simple(&mut self, simple: &ast::SimpleCommand, stdin: &Word) -> Word {
        let mut words = simple.word_or_name.as_ref().map(|name| self.fields(&name.value)).unwrap_or_default();
        let declares = words.first().is_some_and(|name| listed(DECLARING, &name.text));
        let before = simple.prefix.iter().flat_map(|prefix| &prefix.0).map(|item| (item, true));
        let after = simple.suffix.iter().flat_map(|suffix| &suffix.0).map(|item| (item, declares));
        let (mut input, mut assignments) = (None, Vec::new());
        for (item, assigns) in before.chain(after) {
            match item {
                Item::IoRedirect(redirect) => input = self.redirect(redirect).or(input),
                Item::AssignmentWord(assignment, _) if assigns => {
                    let (name, value) = self.assignment(assignment);
                    // Before a command, it holds for that command alone, and not for its arguments.
                    if words.is_empty() || declares {
                        self.assign(name, value)
                    } else {
                        assignments.push((name, value))
                    }
                }
                Item::AssignmentWord(_, word) | Item::Word(word) => words.extend(self.fields(&word.value)),
                Item::ProcessSubstitution(..) => words.push(self.unexpected()),
            }
        }
        let stdin = input.as_ref().unwrap_or(stdin);
        if assignments.is_empty() {
            return self.function_or_program(&words, stdin);
        }
        let (printed, _) = self.apart(|walker| {
            assignments.into_iter().for_each(|(name, value)| walker.assign(name, value));
            walker.function_or_program(&words, stdin)
        });
        printed
    }

    fn assignment<'b>(&mut self, assignment: &'b ast::Assignment) -> (&'b str, Word) {
        let value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) => self.value(&word.value),
            ast::AssignmentValue::Array(elements) => {
                let words = elements.iter().flat_map(|(key, value)| key.iter().chain([value]));
                words.map(|word| self.value(&word.value)).fold(Word::unknown(), mixed)
            }
        };
        match &assignment.name {
            ast::AssignmentName::VariableName(name) if !assignment.append => (name, value),
            ast::AssignmentName::VariableName(name) => (name, mixed(value, Word::unknown())),
            ast::AssignmentName::ArrayElementName(name, index) => (name, mixed(value, self.value(index))),
        }
    }

    pub(crate) fn assign(&mut self, name: &str, value: Word) {
        // bash takes these for code.
        let is_code = listed("BASH_ENV PS4", name) || name.starts_with("BASH_FUNC_");
        if is_code || (listed(REDIRECTING, name) && self.settings.others != Unlisted::Allow) {
            self.findings.unknown(&format!("Setting {} changes what programs run", quote(name)), self.settings);
        }
        self.scope.set(name, value);
    }

    /// Returns what it puts on stdin, if it does.
    pub(super) fn redirect(&mut self, redirect: &IoRedirect) -> Option<Word> {
        let (descriptor, target, writes) = match redirect {
            IoRedirect::HereString(descriptor, word) => {
                return Some(self.value(&word.value)).filter(|_| descriptor.unwrap_or(0) == 0);
            }
            IoRedirect::OutputAndError(word, _) => (None, word, true),
            IoRedirect::File(
                descriptor,
                kind,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            ) => (*descriptor, word, !matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput)),
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return None,
            IoRedirect::File(..) | IoRedirect::HereDocument(..) => return Some(self.unexpected()),
        };
        let target = self.value(&target.value);
        if !self.spend(self.work_as_paths(slice::from_ref(&target))) {
            return None;
        }
        if writes && is_block_device(&target, self.scope.folder.as_deref()) {
            WRITES_A_DISK.raise(&[Word::literal(">"), target.clone()], &mut self.findings);
        }
        (descriptor.unwrap_or(writes.into()) == 0).then(|| Word { origin: self.origin_of(&target), ..Word::unknown() })
    }

    /// Any word may be a path, and each folder on the way to it is matched whole. At usual depths that is free.
    fn work_as_paths(&self, words: &[Word]) -> usize {
        let above = self.scope.folder.as_deref().map_or(0, |folder| folder.iter().count());
        let depth = |word: &Word| above + word.text.bytes().take(LONGEST_PATH).filter(|&byte| byte == b'/').count();
        words.iter().map(|word| depth(word).min(LONGEST_PATH / 2).pow(2) / 512).sum()
    }

    fn function_or_program(&mut self, words: &[Word], stdin: &Word) -> Word {
        let Some((name, function)) =
            words.first().and_then(|name| Some((&name.text, self.functions.get(&name.text)?.clone())))
        else {
            return self.invoke(words, stdin, false);
        };
        if function.sure && words[0].is_certain() {
            prefixes::judge(words, true, self.settings, &mut self.findings);
        } else {
            self.invoke(words, stdin, false);
        }
        match self.calls.iter().find(|(caller, _)| caller == name) {
            // With an argument it is more likely a recursion that ends, such as a walk of a tree.
            Some((_, forks)) if self.forks > *forks && words.len() == 1 => FORK_BOMB.raise(words, &mut self.findings),
            Some(_) => {}
            None => return self.call(name, &function.body, Some(words), stdin),
        }
        Word::unknown()
    }

    /// Follows a program or a builtin. With `exempt`, `others` does not apply to it.
    pub(crate) fn invoke(&mut self, words: &[Word], stdin: &Word, exempt: bool) -> Word {
        let size = words.iter().chain([stdin]).map(|word| 1 + word.text.len() / 64).sum::<usize>();
        let work = size + self.work_as_paths(words);
        let Some(program) = words.first().filter(|_| self.spend(work)) else { return Word::default() };
        if let Some(objection) = lists::check(words, self.scope.folder.as_deref(), self.place) {
            objection.raise(words, &mut self.findings);
        }
        self.runs(words, if self.runs_a_sample(words) { Origin::Sample } else { program.origin });

        let wrapped = wrappers::unwrap(words, stdin);
        let only_wraps =
            wrapped.role == Role::Transparent && !wrapped.inner.is_empty() && prefixes::is_installed(program);
        let exempt = exempt || only_wraps || listed(STEERING, &program.shape);
        prefixes::judge(words, exempt, self.settings, &mut self.findings);
        if wrapped.inner.is_empty() {
            return self.builtin(words, stdin);
        }
        let follow = |walker: &mut Self| {
            if let Some(folder) = &wrapped.folder {
                walker.scope.enter(folder);
            }
            wrapped.variables.iter().for_each(|setting| walker.declare(setting));
            let printed = wrapped.inner.iter().map(|inner| match inner {
                Inner::Command(inner) => {
                    walker.deeper(|walker| walker.invoke(inner, stdin, wrapped.role == Role::Runner))
                }
                Inner::Script(text, arguments) => walker.other_shell(words, text, arguments, stdin),
                Inner::Foreign(source) => {
                    walker.runs(words, source.origin);
                    Word::unknown()
                }
                Inner::Unread => {
                    walker.trouble(Trouble::Limit);
                    Word::unknown()
                }
            });
            printed.reduce(mixed).unwrap_or_default()
        };
        if program.is(&["builtin", "command"]) { follow(self) } else { self.apart(follow).0 }
    }

    /// The command `words` takes something from `origin` for code.
    fn runs(&mut self, words: &[Word], origin: Origin) {
        match origin {
            Origin::Ordinary => {}
            Origin::Download => RUNS_A_DOWNLOAD.raise(words, &mut self.findings),
            Origin::Sample => RUNS_A_SAMPLE.raise(words, &mut self.findings),
        }
    }

    fn other_shell(&mut self, outer: &[Word], text: &Word, arguments: &[Word], stdin: &Word) -> Word {
        self.scope.arguments = Some(arguments.into()).filter(|_| !arguments.is_empty());
        // It inherits only the functions that were exported.
        self.spend(self.functions.len());
        let functions = self.functions.clone();
        self.functions.values_mut().for_each(|function| function.sure = false);
        let unread = Word::unknown();
        let printed = self.evaluate(outer, text, if text == stdin { &unread } else { stdin });
        self.functions = functions;
        printed
    }

    /// Follows shell text that the command `outer` is given.
    fn evaluate(&mut self, outer: &[Word], text: &Word, stdin: &Word) -> Word {
        self.runs(outer, text.origin);
        if text.shape.contains(HOLES) {
            self.findings.unknown(&format!("What {} runs is only known at run time", show(outer)), self.settings);
        }
        self.deeper(|walker| walker.script(&text.text, stdin))
    }

    /// Takes in a `NAME=value` that is one word.
    fn declare(&mut self, setting: &Word) {
        if let Some((name, _)) = setting.text.split_once('=') {
            self.assign(name, setting.after(&format!("{name}=")).unwrap_or_default());
        }
    }

    /// What a command does to the shell, and what it likely prints.
    fn builtin(&mut self, words: &[Word], stdin: &Word) -> Word {
        let Some((program, arguments)) = words.split_first() else { return Word::default() };
        let operands = || Options::leading(arguments, "").operands;
        let likely = |word: Word| Word { shape: Word::unknown().shape, ..word };
        match program.program() {
            "cd" | "pushd" => {
                let target = match operands().into_iter().next() {
                    Some(target) if target.text != "-" => target,
                    None if program.text == "cd" => self.scope.get("HOME"),
                    _ => self.scope.get("OLDPWD"),
                };
                // A variable's value is not among the words that were paid for.
                self.spend(target.text.len() / 16);
                self.scope.enter(&target);
            }
            "popd" => self.scope.enter(&Word::unknown()),
            "eval" => return self.evaluate(words, &Word::joined(&operands()), stdin),
            "shift" => self.scope.arguments = None,
            "set" if !operands().is_empty() => self.scope.arguments = None,
            "read" | "mapfile" | "readarray" | "getopts" => {
                let line = Word { origin: stdin.origin, ..Word::unknown() };
                arguments.iter().for_each(|name| self.assign(&name.text, line.clone()));
            }
            "unset" => {
                self.spend(self.functions.len());
                self.functions.values_mut().for_each(|function| function.sure = false);
                arguments.iter().for_each(|name| self.scope.set(&name.text, Word::default()));
            }
            name if listed(DECLARING, name) => arguments.iter().for_each(|setting| self.declare(setting)),
            name if listed(DOWNLOADERS, name) => return Word { origin: Origin::Download, ..Word::unknown() },
            "echo" => return likely(Word::joined(&operands())),
            "printf" if arguments.len() == 1 => {
                return likely(Word { text: arguments[0].text.replace("\\n", "\n"), ..arguments[0].clone() });
            }
            "cat" if arguments.is_empty() => return stdin.clone(),
            "tee" => return stdin.clone(),
            "pwd" => return self.scope.get("PWD"),
            "which" | "command" if operands().len() == 1 => return likely(Word::joined(&operands())),
            "git"
                if Word::joined(arguments).text == "rev-parse --show-toplevel"
                    && self.scope.folder.as_deref() == Some(self.place.root) =>
            {
                return self.scope.get("PWD");
            }
            _ => {}
        }
        let read = arguments.iter().map(|word| self.origin_of(word));
        Word { origin: read.fold(program.origin.max(stdin.origin), Origin::max), ..Word::unknown() }
    }
}
