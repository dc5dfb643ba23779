//! Text made to exhaust the guard. Without its bounds these tests would crash or never end.

use toolcrib_guard::Verdict;
use toolcrib_policy::{CommandSettings, Unlisted};

use crate::{asks_every_time, is_denied, judge, runs};

const NESTS: [(&str, &str); 19] = [
    ("(", ")"),
    ("( ", " )"),
    ("$(", ")"),
    ("\"$(", ")\""),
    ("${x:-", "}"),
    ("$((", "))"),
    ("$[", "]"),
    ("cat <(", ")"),
    ("{ ", "; }"),
    ("f() { ", "; }; f; f"),
    ("if ", "; then :; fi"),
    ("for x in a b c; do ", "; done"),
    ("case x in x) ", "\nesac"),
    ("x=(", ")"),
    ("x@(", ")"),
    ("env ", ""),
    ("eval ", ""),
    ("cat <<A\n$(", ")\nA\n"),
    ("find . . . . -exec ", " {}"),
];

fn failed(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Deny { why, .. } if why.contains("guard failed"))
}

#[test]
fn nesting_is_bounded_whether_or_not_it_is_closed() {
    let mut settings = CommandSettings::default();
    settings.deny.push("touch".into());
    for (open, close) in NESTS {
        for depth in [4, 45, 5_000] {
            let opened = open.repeat(depth) + "$(touch x)";
            for text in [opened.clone() + &close.repeat(depth), opened] {
                let verdict = judge(&text, &settings);
                assert!(!runs(&verdict) && !failed(&verdict), "{open} × {depth}: {verdict:?}");
            }
        }
    }
}

#[test]
fn what_is_too_big_to_read_asks() {
    let doubling = format!("x=ab;{}", "x=$x$x;".repeat(60));
    let calls: String = (1..40).map(|at| format!("f{at}() {{ f{0}; f{0}; }};", at - 1)).collect();
    for text in ["$(".repeat(100_000), "ls;".repeat(200_000), "a".repeat(16 << 20), doubling, calls] {
        assert!(asks_every_time(&judge(&text, &CommandSettings::default())), "{}", &text[..40]);
    }
    let mut settings = CommandSettings::default();
    settings.others = Unlisted::Deny;
    assert!(is_denied(&judge(&"$(".repeat(100), &settings)));
}

/// In each, something long is used many times. The text is their sum, and the work would be their product.
#[test]
fn what_is_used_again_is_paid_for_again() {
    let (deep, long) = ("a/".repeat(2000), "a".repeat(200_000));
    for text in [
        format!("cd {deep}; cat{}", " a".repeat(100)),
        format!("cd {deep}; cat{}", " <a".repeat(100)),
        format!("HOME='{long}'; {}", "cd;".repeat(100)),
    ] {
        assert!(asks_every_time(&judge(&text, &CommandSettings::default())), "{}", &text[text.len() - 20..]);
    }
}

#[test]
fn padding_does_not_hide_where_find_starts() {
    let verdict = |text: String| judge(&text, &CommandSettings::default());
    assert!(runs(&verdict(format!("find{} -name x -exec rm -rf {{}} +", " a".repeat(50)))));
    assert!(is_denied(&verdict(format!("find ~{} -exec rm -rf {{}} +", " a".repeat(50)))));
    for padding in [" a".repeat(1000), format!(" '{}'", "a".repeat(4000))] {
        assert!(asks_every_time(&verdict(format!("find ~{padding} -exec rm -rf{} \\;", " {}".repeat(300)))));
    }
}

#[test]
fn large_data_and_odd_words_are_no_cause_for_alarm() {
    let texts = [
        format!("cat > big.js <<'EOF'\n{}EOF", "f(`${((((a[b[c[ 'x\n".repeat(50_000)),
        format!("echo '{}'", "$(".repeat(100_000)),
        format!("echo {}", "a[".repeat(2_000)),
        format!("echo {}", "{a,b}".repeat(100)),
        format!("echo {}", "{".repeat(1_000)),
        format!("[[ {} x ]]", "! ( ".repeat(2_000)),
        "echo 99999999999999999999>x ~99999999999999999999999 {1..99999999999999999999}".to_owned(),
        "echo \u{2}7\u{3} \u{0} é".to_owned(),
    ];
    for text in texts {
        assert!(runs(&judge(&text, &CommandSettings::default())), "{}", &text[..text.floor_char_boundary(40)]);
    }
}

#[test]
fn random_text_never_makes_it_fail() {
    let tokens = "$( ( ) (( )) { } ${ [ ] [[ ]] ` ' \" \\ $ $' \n ; ;; & | < > << <<- <( # = , .. * ~ é - -c / 1 x x= \
        case in esac if then fi for do done function coproc time ! eval sh env xargs find -exec git rm -rf cd alias";
    let tokens: Vec<_> = tokens.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5_000 {
        let parts =
            (0..random.usize(1..24)).flat_map(|_| [tokens[random.usize(..tokens.len())], ["", " "][random.usize(..2)]]);
        let text: String = parts.collect();
        assert!(!failed(&judge(&text, &CommandSettings::default())), "{text:?}");
    }
}
