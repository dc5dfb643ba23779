//! Programs that run other commands.

use crate::find::Find;
use crate::git::Git;
use crate::options::{Options, listed};
use crate::word::Word;

/// Something that a program goes on to run.
pub(crate) enum Inner {
    Command(Vec<Word>),
    /// Shell text, and its `$0`, `$1` and so on.
    Script(Word, Vec<Word>),
    /// A file of shell text, or another language's text: all that matters is where it came from.
    Foreign(Word),
    /// More than the guard will read.
    Unread,
}

/// Which of the two commands `others` applies to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// The inner: the outer does nothing but run it, like `timeout`.
    Transparent,
    /// The outer, which supplies the inner, like `uv run`.
    Runner,
    /// Both, like `sudo` or `find`.
    #[default]
    Both,
}

#[derive(Default)]
pub(crate) struct Wrapped {
    pub(crate) role: Role,
    pub(crate) inner: Vec<Inner>,
    /// Where the inner commands run, if somewhere else.
    pub(crate) folder: Option<Word>,
    /// The `NAME=value` words that it sets for them.
    pub(crate) variables: Vec<Word>,
}

use Role::{Both, Runner, Transparent};

/// Each wrapper's words, its options that take a value, how many operands come before the
/// command, and its role.
const WRAPPERS: [(&str, &str, usize, Role); 38] = [
    ("builtin", "", 0, Transparent),
    ("busybox", "", 0, Transparent),
    ("caffeinate", "-t -w", 0, Transparent),
    ("chrt", "", 1, Transparent),
    ("command", "", 0, Transparent),
    ("env", "-u --unset -C --chdir -S --split-string -a --argv0", 0, Transparent),
    ("exec", "-a", 0, Transparent),
    ("flock", "-w --timeout -E --conflict-exit-code", 1, Transparent),
    ("ionice", "-c --class -n --classdata", 0, Transparent),
    ("nice", "-n --adjustment", 0, Transparent),
    ("nohup", "", 0, Transparent),
    ("setsid", "", 0, Transparent),
    ("stdbuf", "-i -o -e --input --output --error", 0, Transparent),
    ("taskset", "", 1, Transparent),
    ("time", "-f --format -o --output", 0, Transparent),
    ("timeout", "-s --signal -k --kill-after", 1, Transparent),
    ("unbuffer", "", 0, Transparent),
    ("watch", "-n --interval", 0, Transparent),
    ("xargs", "-a --arg-file -d --delimiter -E -I -L -n --max-args -P --max-procs -s --max-chars", 0, Transparent),
    ("chroot", "", 1, Both),
    ("doas", "-u -C", 0, Both),
    ("ltrace", "-e -o -p -s", 0, Both),
    ("parallel", "-j --jobs -n -N -a", 0, Both),
    ("strace", "-e -o -p -s -E -P -u", 0, Both),
    ("sudo", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -r -t -T -U", 0, Both),
    ("unshare", "", 0, Both),
    ("xvfb-run", "-s --server-args -n -e -f", 0, Both),
    ("bundle exec", "", 0, Runner),
    ("bunx", "-p --package", 0, Runner),
    ("conda run", "-n --name -p --prefix --cwd", 0, Runner),
    ("npm exec", "-p --package -w --workspace", 0, Runner),
    ("npx", "-p --package", 0, Runner),
    ("pipenv run", "", 0, Runner),
    ("pipx run", "--spec", 0, Runner),
    ("pnpm exec", "", 0, Runner),
    ("poetry run", "", 0, Runner),
    ("uv run", "--with --python -p --project --directory --package --extra --group --env-file", 0, Runner),
    ("uvx", "--from --with --python -p", 0, Runner),
];
pub(crate) const SHELLS: &str = "sh bash dash zsh ksh mksh ash";
pub(crate) const INTERPRETERS: &str = "python node perl ruby php fish pwsh";
/// The bytes that one `find` may have copied, to give its commands each of its paths.
const MOST_FILLED: usize = 1 << 20;
const STDIN: [&str; 3] = ["-", "/dev/stdin", "/dev/fd/0"];

/// What `words` goes on to run, given what is on its stdin.
pub(crate) fn unwrap(words: &[Word], stdin: &Word) -> Wrapped {
    let Some((program, arguments)) = words.split_first() else { return Wrapped::default() };
    let language = program.program().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match program.program() {
        name if listed(SHELLS, name) => shell(arguments, stdin),
        _ if listed(INTERPRETERS, language) => interpreter(language, arguments, stdin),
        "source" | "." => arguments.first().map(|file| script_file(file, &[], stdin)).unwrap_or_default(),
        "su" | "runuser" | "script" => {
            let options = Options::anywhere(arguments, "-c --command");
            wrapped(Both, options.values("-c --command").map(script))
        }
        "trap" => {
            let operands = Options::leading(arguments, "").operands;
            wrapped(Transparent, operands.first().filter(|text| operands.len() > 1 && text.text != "-").map(script))
        }
        "alias" => {
            let value =
                |word: &Word| word.after(word.text.split_inclusive('=').next().filter(|name| name.ends_with('='))?);
            wrapped(
                Both,
                arguments.iter().filter_map(value).map(|text| script(&Word::joined(&[text, Word::several()]))),
            )
        }
        "find" => find(arguments),
        "git" => Git::read(words).map(|git| wrapped(Both, git_runs(&git))).unwrap_or_default(),
        name => from_table(name, arguments, stdin).unwrap_or_default(),
    }
}

fn wrapped(role: Role, inner: impl IntoIterator<Item = Inner>) -> Wrapped {
    Wrapped { role, inner: inner.into_iter().collect(), ..Wrapped::default() }
}

fn script(text: &Word) -> Inner {
    Inner::Script(text.clone(), Vec::new())
}

fn find(arguments: &[Word]) -> Wrapped {
    let Find { found, commands, .. } = Find::read(arguments);
    // Both lists come from the text, so their product needs a bound.
    let words = || commands.iter().flatten();
    let size =
        (commands.len() + words().count()) * size_of::<Word>() + words().map(|word| word.text.len()).sum::<usize>();
    let (places, paths) = (words().filter(|word| word.text == "{}").count(), found.iter().map(|path| path.text.len()));
    let filled = size.saturating_mul(found.len() - 1).saturating_add(places.saturating_mul(paths.sum()));
    // An unknown path passes for an ordinary one, so padding would otherwise hide `~`.
    let (found, unread) =
        if filled > MOST_FILLED { (vec![Word::unknown()], Some(Inner::Unread)) } else { (found, None) };
    let fill = |command: &Vec<Word>, path| Inner::Command(command.iter().map(|word| word.filled("{}", path)).collect());
    wrapped(Both, commands.iter().flat_map(|command| found.iter().map(|path| fill(command, path))).chain(unread))
}

fn from_table(name: &str, arguments: &[Word], stdin: &Word) -> Option<Wrapped> {
    let (arguments, valued, skipped, role) = WRAPPERS.into_iter().find_map(|(words, valued, skipped, role)| {
        let arguments = match words.split_once(' ') {
            None if words == name => arguments,
            Some((first, second)) if first == name && arguments.first()?.text == second => &arguments[1..],
            _ => return None,
        };
        Some((arguments, valued, skipped, role))
    })?;
    let options = Options::leading(arguments, valued);
    let mut command = options.operands.get(skipped..)?.to_vec();
    let mut outcome = wrapped(role, []);
    if matches!(name, "env" | "sudo") {
        let is_setting = |word: &&Word| word.shape.contains('=') || word.text == "-";
        outcome.variables = command.drain(..command.iter().take_while(is_setting).count()).collect();
    }
    outcome.folder = match name {
        "env" => options.value("-C --chdir").cloned(),
        "sudo" => options.value("-D --chdir").cloned(),
        "uv" => options.value("--directory").cloned(),
        _ => None,
    };
    let split = options.value("-S --split-string").filter(|_| name == "env");
    outcome.inner.push(match (name, split) {
        (_, Some(text)) => script(&Word::joined(&[std::slice::from_ref(text), &command].concat())),
        ("command", _) if options.has("-v -V") => return None,
        ("sudo" | "doas", _) if command.is_empty() && options.has("-s -i --shell --login") => script(stdin),
        _ if command.is_empty() => return None,
        ("watch", _) => script(&Word::joined(&command)),
        ("flock", _) if command[0].is(&["-c", "--command"]) => script(command.get(1)?),
        ("parallel", _) => {
            command.truncate(command.iter().take_while(|word| !word.text.starts_with(":::")).count());
            command.push(Word::several());
            script(&Word::joined(&command))
        }
        ("xargs", _) => Inner::Command(xargs(command, &options, stdin)),
        _ => Inner::Command(command),
    });
    Some(outcome)
}

fn xargs(mut command: Vec<Word>, options: &Options, stdin: &Word) -> Vec<Word> {
    let marker = options.value("-I --replace").map(|marker| marker.text.as_str());
    if let Some(marker) = marker.or(options.has("-i --replace").then_some("{}")) {
        return command.iter().map(|word| word.filled(marker, &Word::unknown())).collect();
    }
    let items = stdin.text.split_whitespace().take(64);
    command.extend(items.map(|item| Word { globs: stdin.globs, origin: stdin.origin, ..Word::likely(item) }));
    command.push(Word::several());
    command
}

fn shell(arguments: &[Word], stdin: &Word) -> Wrapped {
    // `+x` and `+o name` turn options off, and are read like `-x` and `-o name`.
    let signed = |word: &Word| {
        if word.is_certain() && word.text.starts_with('+') {
            Word::literal(&word.text.replacen('+', "-", 1))
        } else {
            word.clone()
        }
    };
    let options = Options::leading(&arguments.iter().map(signed).collect::<Vec<_>>(), "-o -O --rcfile --init-file");
    match options.operands.split_first() {
        _ if options.has("-n --version --help") => Wrapped::default(),
        Some((text, rest)) if options.has("-c") => wrapped(Transparent, [Inner::Script(text.clone(), rest.to_vec())]),
        Some((file, _)) if !options.has("-s") => script_file(file, &options.operands, stdin),
        _ => wrapped(Transparent, [script(stdin)]),
    }
}

fn script_file(file: &Word, arguments: &[Word], stdin: &Word) -> Wrapped {
    if file.is(&STDIN) {
        wrapped(Transparent, [Inner::Script(stdin.clone(), arguments.to_vec())])
    } else if file.text == crate::walk::PIPE {
        wrapped(Transparent, [script(&Word { origin: file.origin, ..Word::unknown() })])
    } else {
        wrapped(Both, [Inner::Foreign(file.clone())])
    }
}

fn interpreter(language: &str, arguments: &[Word], stdin: &Word) -> Wrapped {
    let inline = match language {
        "python" | "fish" | "pwsh" => "-c",
        "php" => "-r",
        _ => "-e -E --eval --print",
    };
    if let ("python", [flag, module @ ..]) = (language, arguments)
        && flag.text == "-m"
    {
        return wrapped(Runner, [Inner::Command(module.to_vec())]);
    }
    let options = Options::leading(arguments, inline);
    let file = options.operands.first().filter(|file| !file.is(&STDIN));
    wrapped(Both, [Inner::Foreign(options.value(inline).or(file).unwrap_or(stdin).clone())])
}

fn git_runs(git: &Git) -> Vec<Inner> {
    let Some((subcommand, arguments)) = git.subcommand() else { return Vec::new() };
    if let Some(alias) = &git.alias {
        let head = alias.after("!").unwrap_or_else(|| Word::joined(&[Word::literal("git"), alias.clone()]));
        return vec![script(&Word::joined(&[&[head], arguments].concat()))];
    }
    match (subcommand, arguments) {
        ("bisect", [run, command @ ..]) if run.text == "run" => vec![Inner::Command(command.to_vec())],
        ("submodule", _) => match Options::leading(arguments, "").operands.split_first() {
            Some((each, rest)) if each.text == "foreach" => {
                vec![script(&Word::joined(&Options::leading(rest, "").operands))]
            }
            _ => Vec::new(),
        },
        ("rebase", _) => Options::anywhere(arguments, "-x --exec -X -s").values("-x --exec").map(script).collect(),
        _ => Vec::new(),
    }
}
