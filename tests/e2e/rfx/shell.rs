//! Values in `bash` steps. Whatever ran by mistake would leave a file named `ran`.

use toolcrib::{Answer, Call};
use toolcrib_rfx::{File, Sources};

use super::{agent, import, kit, save};
use crate::support::{ErrorKind, Person, Project, json};

/// Shell text with `@` for the placeholder, and what it must print with `@` for the value.
const CONTEXTS: [(&str, &str); 30] = [
    ("printf '<%s>' @", "<@>"),
    ("printf '<%s>' a@b@ {1,2}@", "<a@b@><1@><2@>"),
    ("printf '<%s>' 'a @ b'", "<a @ b>"),
    (r#"printf '<%s>' "a @ b""#, "<a @ b>"),
    (r#"printf '<%s>' "it's @" 'say "@"'"#, r#"<it's @><say "@">"#),
    (r"printf '<%s>' $'\'\t@\x41'", "<'\t@A>"),
    (r#"printf '<%s>' $"a @""#, "<a @>"),
    (r#"printf '<%s>' \@ "\@" '\@' $'\@' \\@"#, r"<@><\@><\@><\@><\@>"),
    (r#"printf '<%s>' $@ "$@" '$@'"#, "<$@><$@><$@>"),
    (r#"x=1; printf '<%s>' $x@ "$x@""#, "<1@><1@>"),
    ("cat <<EOF\n<@> '@' \"@\" \\@ \\$x\nEOF", "<@> '@' \"@\" \\@ $x"),
    ("cat <<'EOF'\n<@> $x `y` \\ \\@\\\nEOF\nprintf '<%s>' @", "<@> $x `y` \\ \\@\\\n<@>"),
    ("cat <<\\EOF; cat <<-\"E\"\n$(a) @.\nEOF\n\t$(b) @.\n\tE", "$(a) @.\n$(b) @."),
    ("cat <<'EOF'\nit's\nEOF\nprintf '<%s>' @", "it's\n<@>"),
    ("cat <<EOF\n$(printf '<%s>' @) ${u:-@}.\nEOF", "<@> @."),
    ("cat <<< @.", "@."),
    (r#"printf %s "$(printf '<%s>' @ '@' "@")""#, "<@><@><@>"),
    (r#"printf %s "$(case a in a) printf '<%s>' @;; esac)@.""#, "<@>@."),
    ("printf %s \"$(cat <<'EOF'\n) ' @.\nEOF\n)\"", ") ' @."),
    (r#"printf %s "`printf '<%s>' @ '@' \"@\"`""#, "<@><@><@>"),
    (r#"x=`y=\`printf '<%s>' @\`; printf %s "$y"`; printf %s "$x""#, "<@>"),
    (r#"printf '<%s>' ${u:-@} "${u:-@}" ${u:-'@'} "${u:-"@"}" "${u:-'@'}""#, "<@><@><@><@><'@'>"),
    (r#"x=a; y=@z; printf '<%s>' "${x/a/@}" "${y#@}" "${y#'@'}""#, "<@><z><z>"),
    ("# it's @\nprintf '<%s>' a#@ # \"@", "<a#@>"),
    ("printf '<%s>' \\\n  @", "<@>"),
    // Bash would not wait for a substitution, and one that outlives it gets a note in the result.
    ("cat <(printf '<%s>' @); while kill -0 $! 2>/dev/null; do :; done", "<@>"),
    (r#"f() { printf '<%s>' "$1"; }; for x in @; do f "$x"; done"#, "<@>"),
    (
        r#"export X=@; [[ $X == @ ]] && printenv X | { cat - <(echo .); while kill -0 $! 2>/dev/null; do :; done; }"#,
        "@\n.",
    ),
    (r#"sh -c 'printf "<%s>" "$1"' sh @"#, "<@>"),
    (r#"case @ in @) [[ @ == @ ]] && [ @ = @ ] && printf '<%s>' $((1 << 2)) @;; esac"#, "<4><@>"),
];

const VALUES: [&str; 14] = [
    "",
    "two  words * ~ {a,b} & é",
    "; touch ran #",
    "$(touch ran)",
    "`touch ran`",
    "'; touch ran; '",
    "\"; touch ran; \"",
    "'$(touch ran)'\"$(touch ran)\"",
    "\\'; touch ran #\\",
    "\ntouch ran\n",
    "\nEOF\nE\ntouch ran\n",
    ")}; touch ran; ${u:-$(",
    "a[$(touch ran)]",
    "<(touch ran) > ran {{ params.v }}",
];

fn step(text: &str) -> String {
    format!("  - bash: {}\n", json!(text.replace('@', "{{ params.v }}")))
}

fn with_steps(name: &str, steps: &str) -> String {
    let params = "params: { properties: { v: { type: string } } }";
    format!(
        "name: {name}\nkind: pipeline\nrisk: dangerous\ningress_cap: 0\ncard: {{ subprocess: true }}\n{params}\nsteps:\n{steps}"
    )
}

/// A step for each context.
pub(super) fn reflex() -> String {
    with_steps("contexts", &CONTEXTS.map(|(text, _)| step(text)).concat())
}

#[test]
fn a_value_is_one_word_of_data_in_every_context() {
    let (project, _) = kit(&[("file", "")]);
    let agent = agent(&project);
    for value in VALUES {
        let text = agent.ok("kit.contexts", json!({ "v": value }));
        assert!(!project.exists("ran"), "{value}");
        let printed: Vec<_> = text.split("\n== ").map(|part| part.split_once("==\n").unwrap_or_default().1).collect();
        assert_eq!(printed.len(), CONTEXTS.len());
        for ((context, expected), printed) in CONTEXTS.into_iter().zip(printed) {
            assert_eq!(printed, expected.replace('@', value), "{context}");
        }
    }
    agent.fails("kit.contexts", json!({ "v": "x".repeat(200_000) }), ErrorKind::InvalidArguments, "over 127 KiB");
}

#[test]
fn arithmetic_takes_only_whole_numbers() {
    let (project, _) = kit(&[]);
    let agent = agent(&project);
    assert!(agent.ok("kit.counts", json!({ "n": "2" })).ends_with("3 4 c z\ntwo"));
    for value in ["a[$(touch ran)]", "PATH=0", ""] {
        agent.fails("kit.counts", json!({ "n": value }), ErrorKind::InvalidArguments, "must be a whole number");
    }
    assert!(!project.exists("ran"));
}

/// Each of these runs its value in plain bash, though the value is quoted.
#[test]
fn a_value_that_bash_would_expand_again_is_refused() {
    let subscript = "a[$(touch ran)]";
    let cases = [
        ("n=@; echo $((n + 1))", subscript),
        ("echo @ | while read -r n; do [[ $n -gt 1 ]]; done", subscript),
        ("declare -i n=@", subscript),
        ("n=@; echo ${!n}", subscript),
        ("n=@; s=abc; echo ${s:n}", subscript),
        ("b[@]=1", subscript),
        ("OPTIND=@", subscript),
        ("bash -c 'echo $(($1))' sh @", subscript),
        ("bash -s @ <<'E'\necho $(($1))\nE", subscript),
        ("function f { let \"$1\"; }; f @", subscript),
        ("test -v @", subscript),
        ("[[ -v @ ]]", subscript),
        ("n=@; read \"$n\" <<< 1", subscript),
        ("n=@; [ $n ]", "-v a[$(>ran)]"),
        ("printf @ 1", "-va[$(touch ran)]"),
        ("declare -a b=@", "($(touch ran))"),
        ("echo >&@", "$(touch ran)"),
        ("echo $(( $(printf %b @) ))", r"a[\x24(touch ran)]"),
        ("read -a a <<< x; declare a=@", "($(touch ran))"),
        ("mapfile a <<< x; typeset a=@", "($(touch ran))"),
        ("f() { local a; read -ra a <<< x; local a=@; }; f", "($(touch ran))"),
        ("declare DIRSTACK=@", "($(touch ran))"),
        ("echo @ | { read n; echo $((n+1)); }", r"a[$\(touch ran)]"),
        ("n=@; n=${n// /}; echo $((n+1))", "a[$ (>ran)]"),
        ("echo @ | { read n; declare -a b=$n; }", r"($\(touch ran))"),
        ("python3 @", "-copen('ran', 'w')"),
        ("sed -n 1p /etc/passwd @", "--expression=1e touch ran"),
    ];
    let project = Project::new(&[]);
    for (index, (text, _)) in cases.iter().enumerate() {
        save(&project, &with_steps(&format!("case-{index}"), &step(text)));
    }
    import(&project).ok();
    let agent = agent(&project);
    for (index, (text, value)) in cases.iter().enumerate() {
        let outcome = agent.call(&format!("kit.case-{index}"), json!({ "v": value }));
        assert!(!project.exists("ran"), "{text}");
        assert!(outcome.is_err_and(|error| error.message.contains("could run it")), "{text}");
    }
    assert!(agent.ok("kit.case-0", json!({ "v": "41" })).ends_with("42"));
}

#[test]
fn what_would_run_a_value_is_refused_at_import() {
    let built_in = toolcrib::Manifest::parse(include_bytes!("../../../plugins/exec/pack.toml")).unwrap();
    let import = |text: String| {
        let file = File { path: "a.rfx.yaml".to_owned(), bytes: format!("rfx: 1\ndescription: A test\n{text}").into() };
        let sources = Sources { reflexes: vec![file], fallback_name: "kit".to_owned(), ..Sources::default() };
        toolcrib_rfx::import(&sources, std::slice::from_ref(&built_in)).map(drop).map_err(|error| error.message)
    };
    let refused = [
        "@",
        "a=1 @ x",
        "./@",
        "env @",
        "x=@; $x",
        "eval echo @",
        // The guard's question has room for five reasons, which these take.
        "git push -f a; git push -f b; git push -f c; git push -f d; git push -f e; env @",
        "sh -c 'echo @'",
        "sudo bash -lc \"echo @\"",
        "echo @ | sh",
        "bash <<'E'\necho @\nE",
        "bash <<< @",
        "trap 'echo @' EXIT",
        "source <(echo @)",
        "PS4=@; set -x; :",
        "find . -exec sh -c 'echo @' ';'",
        "echo @ | xargs -I% sh -c 'echo %'",
        "echo ${@}",
        "cat <<@\nx\n@",
        "read @",
        "printf -v @ x",
        "export @",
        "unset @",
        "compgen -W @",
        "echo 'open @",
        "python3 -c \"print('@')\"",
        "x=@; node -e \"$x\"",
        "timeout 5 perl -pe 's/a/@/'",
        "python3 - <<E\nprint('@')\nE",
        "cat <<E | python3\n@\nE",
        "awk '/@/ { print }' f",
        "sh -c 'python3 -c \"$1\"' sh @",
        "sed -i 's/a/@/' f",
        "python3 /dev/stdin <<E\nprint(@)\nE",
        "echo @ | python3 /proc/self/fd/0",
        "python3 /dev/fd/3 3<<< @ < /dev/null",
        "python3 <(echo @)",
        "echo @ | awk -f /dev/stdin f",
        "echo @ | sed --file=- f",
        "{ echo \"print(@)\"; } | python3",
        "echo @ | (cd sub; python3)",
        "echo @ | python3 3<<< 1",
        "echo @ | python3 < /dev/stdin",
        "echo @ | python3 -i tool.py",
        "echo @ | sh -c python3",
        "exec <<< @; python3",
        "x=@; python3 <<E\nprint($x)\nE",
        "echo @ | python3 -c \"$(cat)\"",
        "echo @ | xargs python3 -c",
        "echo @ | xargs -I% python3 -c 'print(%)'",
        "setsid -w python3 -c \"print('@')\"",
        "any-wrapper --with node python3 -c @",
        "p=python3; $p -c @",
        "bash -s @ <<'E'\npython3 -c \"print($1)\"\nE",
        "echo @ | flock lock -c 'python3 -u'",
        "NODE_OPTIONS=@ node tool.js",
        "node --input-type module -e @",
    ];
    for text in refused {
        let message = import(with_steps("a", &step(text))).expect_err(text);
        assert!(message.starts_with("a.rfx.yaml, line 10: "), "{text}: {message}");
    }
    let accepted = [
        "python3 -c 'import sys; print(sys.argv[1])' @",
        "awk -v x=@ '{ print x }' f",
        "echo @ | python3 tool.py",
        "echo @ | python3 -m json.tool -",
        "python3 - @ <<'E'\nimport sys; print(sys.argv[1], '$x')\nE",
        "python3 /dev/stdin @ <<E\nprint(1)\nE",
        "setsid -w python3 tool.py @",
        "command -v node && python3 --version && cd node && grep -r python @",
        "bash -eu -c 'echo \"$1\"' bash @",
        "timeout 5 grep -e @ f | sed 's/a/b/'",
        "eval \"$(ssh-agent)\"",
        "source env/bin/activate; pytest -k @",
    ];
    for text in accepted {
        assert_eq!(import(with_steps("a", &step(text))), Ok(()), "{text}");
    }
    assert_eq!(import(with_steps("a", &step("sed -n '@p' f")).replace("string", "integer")), Ok(()));

    // The same goes for the tool under its own name, and for a shell in `argv`.
    for call in ["{ command: '{{ params.v }}' }", "{ command: sh, stdin: '{{ params.v }}' }"] {
        assert!(import(with_steps("a", &format!("  - exec.run: {call}"))).unwrap_err().contains("could run"), "{call}");
    }
    for call in ["python3, stdin: '{{ params.v }}'", "'python3 -c \"$X\"', env: { X: '{{ params.v }}' }"] {
        let message = import(with_steps("a", &format!("  - bash: {{ command: {call} }}"))).expect_err(call);
        assert!(message.contains("`python`"), "{message}");
    }
    let startup = "  - bash: { command: ls, env: { BASH_ENV: '{{ params.v }}' } }";
    assert!(import(with_steps("a", startup)).unwrap_err().contains("from `BASH_ENV`"));
    let exec =
        with_steps("a", "").replace("pipeline", "exec").replace("steps:", "argv: [/bin/sh, -c, 'ls {{ params.v }}']");
    assert!(import(exec).unwrap_err().contains("could run"));
}

#[test]
fn the_users_rules_and_the_prompt_see_the_value() {
    let (project, _) = kit(&[]);
    project.config("[commands]\ndeny = ['git gc']\nask = ['git version']");
    let (agent, person) = (agent(&project), Person::new());
    agent.fails("kit.git-verb", json!({ "verb": "gc" }), ErrorKind::Denied, "`git gc` matches");
    assert!(!project.exists("before"));

    let started = agent.start(Call::new("kit.git-verb", json!({ "verb": "version" })).approver(person.clone()));
    let asked = person.asked();
    assert!(
        asked.request.detail.ends_with("with RFX_1=\"version\"\ntouch before; git \"${RFX_1}\""),
        "{}",
        asked.request.detail
    );
    assert!(asked.request.question.contains("`git version`"), "{}", asked.request.question);
    asked.answer(Answer::Once);
    assert!(started.wait().unwrap().text.contains("git version"));
}
