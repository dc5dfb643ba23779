//! The guard as a pure function. No command here is ever run.

mod hostile;
mod lists;
mod samples;
mod settings;

use std::path::Path;

use toolcrib_guard::{Place, Verdict, judge_shell};
use toolcrib_policy::CommandSettings;

/// Hands `judge` the place of a confined command at the root of `/home/ann/shop`.
fn at_the_root(judge: impl FnOnce(Place<'_>) -> Verdict) -> Verdict {
    let root = Path::new("/home/ann/shop");
    judge(Place { root, folder: root, home: root.parent(), disposable: &["/tmp".into()], variables: &[] })
}

fn judge(text: &str, settings: &CommandSettings) -> Verdict {
    at_the_root(|place| judge_shell(text, place, settings))
}

/// Checks a table, and reports every row that is wrong.
#[track_caller]
fn expect(texts: &[&str], settings: &CommandSettings, right: impl Fn(&Verdict) -> bool) {
    let judged = texts.iter().map(|text| (text, judge(text, settings)));
    let wrong: Vec<_> = judged.filter(|(_, verdict)| !right(verdict)).map(|row| format!("{row:?}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn runs(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Allow { .. })
}

fn asks(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Ask { .. })
}

fn asks_every_time(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Ask { subjects, .. } if subjects.is_empty())
}

fn is_denied(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Deny { .. })
}

/// Places where a command really runs, with `@` for it.
const CONTEXTS: &[&str] = &[
    "@",
    "ls; @",
    "ls && @",
    "ls || @",
    "ls | @",
    "ls\n@",
    "@ &",
    "! @",
    "time -p @",
    "(@)",
    "( (@) )",
    "((@) )",
    "{ @; }",
    "coproc @",
    "X=1 @",
    "2>/dev/null @",
    "if @; then :; fi",
    "if false; then :; elif true; then :; else @; fi",
    "while true; do @; done",
    "for x in a b; do @; done",
    "select x in a b; do @; done",
    "for ((i = 0; i < 2; i++)); do @; done",
    "(case x in a) ;; (b | c) @;; esac)",
    "f() { @; }; f",
    "function f { @; }",
    "echo $(@)",
    "echo \"a $(@) b\"",
    "echo `@`",
    "echo $\\\n(@)",
    "echo $(case x in x) @;; esac)",
    "echo $(echo ')'; @)",
    "echo $(ls # )\n@)",
    "echo ${x:-$(@)}",
    "echo \"${x:-'$(@)'}\"",
    "echo $((1 + $(@)))",
    "echo {a,$(@)}",
    "echo \\$'a\\'; @",
    "((x = 1 << 2))\n@",
    "x=$(@)",
    "x=(a $(@))",
    "x[$(@)]=1",
    "[[ -n $(@) ]]",
    "ls > $(@)",
    "cat <(@)",
    "ls > >(@)",
    "cat <<< $(@)",
    "cat <<EOF\n$(@)\nEOF",
    "cat <<-EOF\n\t`@`\n\tEOF",
    "cat <<'EOF' > $(@)\ntext\nEOF",
    "cat <<A <<'B'\na\nA\nb\nB\n@",
    "echo \"$(cat <<'EOF'\nit's ) (\nEOF\n)\"; @",
    "env -i A=1 @",
    "env -S '@'",
    "sudo -u root -E @",
    "nohup @",
    "timeout -s KILL 5 @",
    "nice -n 5 ionice -c3 stdbuf -oL @",
    "command @",
    "exec @",
    "ls | xargs -n 1 @",
    "find . -name x -exec @ \\;",
    "flock /tmp/lock -c '@'",
    "watch -n1 '@'",
    "uv run --with x @",
    "sh -c '@'",
    "/bin/bash -euo pipefail -c \"@\"",
    "sudo bash -lc 'sh -c \"@\"'",
    "su ann -c '@'",
    "bash <<'EOF'\n@\nEOF",
    "echo '@' | sh",
    "eval '@'",
    "eval @",
    "c='@'; eval \"$c\"",
    "trap '@' EXIT",
    "git submodule foreach '@'",
    "git -c alias.x='!@' x",
    "@\n)",
    "@\necho 'unclosed",
];

#[track_caller]
fn expect_everywhere(command: &str, settings: &CommandSettings, right: impl Fn(&Verdict) -> bool) {
    let texts: Vec<_> = CONTEXTS.iter().map(|context| context.replace('@', command)).collect();
    expect(&texts.iter().map(String::as_str).collect::<Vec<_>>(), settings, right);
}
