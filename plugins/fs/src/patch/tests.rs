use similar::TextDiff;

use super::*;

/// The one file that a patch is about, after it.
fn patched(file: &str, patch: &str) -> Result<String> {
    let mut bytes = file.as_bytes().to_vec();
    for step in parse(&tidy(patch), Some("f"))? {
        bytes = step.content.apply(&bytes, Codec::detect(&bytes).unwrap())?.0;
    }
    Ok(String::from_utf8(bytes).unwrap())
}

#[test]
fn a_diff_from_a_to_b_turns_a_into_b() {
    let mut rng = fastrand::Rng::with_seed(6);
    let words = ["a", "a", "b", "", " a", "a ", "-- x", "++ y", "@@ -1 +1 @@", "```", "\\ x", "=======", "- ", "é"];
    let mut applied = 0;
    for _ in 0..6000 {
        let endings = rng.choice([&["\n"][..], &["\n"], &["\r\n"], &["\n", "\r\n"]]).unwrap();
        let variety = rng.usize(2..=words.len());
        let line = |rng: &mut fastrand::Rng| [words[rng.usize(..variety)], rng.choice(endings).unwrap()].concat();
        let old: Vec<_> = (0..rng.usize(..30)).map(|_| line(&mut rng)).collect();
        let mut new = old.clone();
        for _ in 0..rng.usize(..5) {
            let start = rng.usize(..=new.len());
            let end = new.len().min(start + rng.usize(..4));
            new.splice(start..end, (0..rng.usize(..3)).map(|_| line(&mut rng)));
        }
        let [old, new] = [old, new].map(|lines| {
            let text = lines.concat();
            if rng.u8(..4) == 0 { text.trim_end_matches(['\r', '\n']).to_owned() } else { text }
        });
        // With no context, nothing tells a line that is meant to end in LF from a model's.
        let context = rng.usize(usize::from(endings.len() > 1)..4);
        let diff =
            TextDiff::from_lines(&old, &new).unified_diff().context_radius(context).header("a/f", "b/f").to_string();
        if old != new {
            assert_eq!(patched(&old, &diff).map_err(|error| error.message), Ok(new), "{old:?}\n{diff:?}");
            applied += 1;
        }
    }
    assert!(applied > 4000);
}

#[test]
fn a_diff_of_a_file_that_is_only_a_bom_applies() {
    for new in ["", "a\n", "\u{feff}a\n", "\u{feff}a"] {
        let diff = TextDiff::from_lines("\u{feff}", new).unified_diff().header("a/f", "b/f").to_string();
        assert_eq!(patched("\u{feff}", &diff).map_err(|error| error.message).as_deref(), Ok(new), "{diff:?}");
    }
}

#[test]
fn hunks_are_found_however_they_are_dressed() {
    for patch in [
        "@@ ... @@\n a\n-b\n+B\n c\n",
        "@@\n-b\n+B",
        "diff --git a/f b/f\r--- a/f\r+++ b/f\r@@ -2 +2 @@\r-b\r+B\r",
        "--- a/f\n+++ b/f\n@@ -40,9 +40,1 @@ fn x\n a\n-b\n+B\n c\n",
        "--- a/f\n+++ b/f\n@@ -1 +1 @@\n a\n-b\n+B\n",
        "--- f\n+++ f\n a\n-b\n+B\n",
        "Here:\n```diff\n--- a/f\n+++ b/f\n@@\n a\n-b\n+B\n```\n\nThis:\n- fixes b\n",
        "@@\na\n-b\n+B\nc\n\nDone.\n",
        "\u{feff}--- a/f\r\n+++ b/f\r\n@@ -2 +2 @@\r\n-b\r\n+B\r\n",
        "    --- a/f\n    +++ b/f\n    @@\n     a\n    -b\n    +B\n",
        "Subject: x\n\n---\n f | 2 +-\n\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+B\n-- \n2.43.0\n\n",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: f\n@@\n a\n-b\n+B\n\n*** End Patch\nEOF\n",
        "```\n*** Update File: f\n-b\n+B\n```",
        "f\n```\n<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n```\n",
        "------- SEARCH\nb\n=======\nB\n+++++++ REPLACE",
        "<<<<< SEARCH\n:start_line:9\n-------\nb\n=====\nB\n>>>>> REPLACE\n",
    ] {
        for (file, expected) in [("a\nb\nc\n", "a\nB\nc\n"), ("a\r\nb\r\nc", "a\r\nB\r\nc")] {
            assert_eq!(patched(file, patch).map_err(|error| error.message).as_deref(), Ok(expected), "{patch}");
        }
    }
}

#[test]
fn numbers_and_anchors_choose_among_equal_places() {
    let file = "fn a\nx\nfn b\nx\n";
    for patch in [
        "@@ -4 +4 @@\n-x\n+y\n",
        "@@ fn b\n-x\n+y\n",
        "*** Update File: f\n@@ fn b\n-x\n+y\n",
        "*** Update File: f\n@@\n fn b\n@@\n-x\n+y\n",
        "*** Update File: f\n-x\n+y\n*** End of File\n",
        "<<<<<<< SEARCH\n:start_line:4\n-------\nx\n=======\ny\n>>>>>>> REPLACE\n",
    ] {
        assert_eq!(patched(file, patch).unwrap(), "fn a\nx\nfn b\ny\n", "{patch}");
    }
    for patch in ["@@ -3 +3 @@\n-x\n+y\n", "@@\n-x\n+y\n", "*** Update File: f\n@@ fn\n-x\n+y\n"] {
        assert!(patched(file, patch).unwrap_err().message.contains("ambiguous: it matches at lines 2, 4"), "{patch}");
    }
}

#[test]
fn the_file_keeps_its_own_form() {
    for (file, patch, expected) in [
        ("\tif a {\n\t\tb\n\t}\n", "@@\n     if a {\n-        b\n+        c\n     }\n", "\tif a {\n\t\tc\n\t}\n"),
        ("", "--- /dev/null\n+++ b/f\n@@\n+a\n\n+b\n", "a\n\nb\n"),
        ("a\n```\n\nb\n", "@@\n-a\n```\n\n-b\n", "```\n\n"),
        ("a", "@@\n a\n+b\n", "a\nb"),
        ("a\nb", "@@\n a\n-b\n", "a"),
        ("\u{feff}a\n", "@@\n-a\n+b\n", "\u{feff}b\n"),
        ("\u{feff}a\n", "@@ -1 +1 @@\n-\u{feff}a\n+\u{feff}b\n", "\u{feff}b\n"),
        ("\u{feff}a\n", "@@ -1 +1 @@\n-\u{feff}a\n+a\n", "a\n"),
        ("a\n\u{feff}\nb\n", "@@ -2,2 +2,3 @@\n \u{feff}\n b\n+c\n", "a\n\u{feff}\nb\nc\n"),
        ("\u{feff}a\n\u{feff}b\n", "@@ -2 +2 @@\n-\u{feff}b\n+b\n", "\u{feff}a\nb\n"),
        ("\u{feff}a\n\u{feff}b\n", "@@ -2 +2 @@\n-\u{feff}b\n+\u{feff}c\n", "\u{feff}a\n\u{feff}c\n"),
        ("\u{feff}a\n\u{feff}a\n", "@@\n-\u{feff}a\n+\u{feff}b\n", "\u{feff}b\n\u{feff}a\n"),
        ("a\n", "@@ -1 +1 @@\n-a\r\n+b\r\n", "b\n"),
        ("let x = 1;\n", "<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n", "let x = 2;\n"),
        (
            "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n",
            "<<<<<<< SEARCH\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n=======\nab\n>>>>>>> REPLACE\n",
            "ab\n",
        ),
        ("T\n=======\n", "<<<<<<< SEARCH\nT\n\\=======\n=======\nU\n\\=======\n>>>>>>> REPLACE\n", "U\n=======\n"),
    ] {
        assert_eq!(patched(file, patch).map_err(|error| error.message).as_deref(), Ok(expected), "{patch}");
    }
}

#[test]
fn what_cannot_be_applied_says_why() {
    for (patch, expected) in [
        ("please change b", "no hunks"),
        ("--- a/f\n+++ b/f\n", "no hunks"),
        ("@@\n a\n", "no hunks"),
        ("diff --git a/f b/f --- a/f +++ b/f @@ -b +B", "no hunks"),
        ("*** Begin Patch\n*** End Patch\n", "no hunks"),
        ("*** Begin Patch\n*** Change File: f\n", "Line 2 of the patch"),
        ("@@\n+z\n", "does not say where"),
        ("@@ -9,0 +10 @@\n+z\n", "past the end"),
        ("@@\n-b\n+x\n@@\n-b\n+y\n", "Two hunks change line 2"),
        ("@@\n-a\n+x\n@@\n b\n-d\n+y\n", "Hunk 2 does not match the file. The nearest text, which differs at line 3"),
        ("diff --git a/f b/f\nindex 1..2 100644\nBinary files a/f and b/f differ\n", "binary patch"),
        ("diff --git a/f b/f\nnew file mode 120000\n--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n", "symlink"),
        ("<<<<<<< SEARCH\n=======\nx\n>>>>>>> REPLACE\n", "SEARCH is empty"),
    ] {
        let message = patched("a\nb\nc\n", patch).unwrap_err().message;
        assert!(message.contains(expected), "{patch}: {message}");
    }
}

#[test]
fn damaged_markers_never_reach_the_file_or_empty_it() {
    let mut rng = fastrand::Rng::with_seed(7);
    let whole = "<<<<<<< SEARCH\none\n=======\n1\n>>>>>>> REPLACE\n<<<<<<< SEARCH\ntwo\n=======\n2\n>>>>>>> REPLACE\n";
    let mut applied = 0;
    for _ in 0..5000 {
        let mut lines: Vec<_> = whole.split_inclusive('\n').map(str::to_owned).collect();
        for _ in 0..rng.usize(1..3) {
            let at = rng.choice([0, 2, 4, 5, 7, 9]).unwrap();
            let line = lines[at].clone();
            lines[at] = match rng.u8(..7) {
                0 => String::new(),
                1 => line.repeat(2),
                2 => line.trim_end().to_owned(),
                3 => line.chars().skip(rng.usize(..4)).collect(),
                4 => line.to_lowercase(),
                5 => line.replace("SEARCH", "").replace("REPLACE", ""),
                _ => format!(" {line}"),
            };
        }
        if let Ok(after) = patched("one\ntwo\n", &lines.concat()) {
            assert_eq!(after, "1\n2\n", "{}", lines.concat());
            applied += 1;
        }
    }
    assert!(applied > 100);
}

#[test]
fn no_patch_panics() {
    let mut rng = fastrand::Rng::with_seed(8);
    let pieces: Vec<_> = "@@|@@ -1,2 +1 @@|@@ -0,0 +1 @@|@@ -18446744073709551615,0 +1 @@|@@ é|--- a/f|+++ b/f|-é|+é| é|é|-|+||  \t|\\ No|```|\
        \r|-\u{feff}é|*** Update File: f|*** End of File|diff --git \"\\| a|-a|<<<<<<< SEARCH|=======|>>>>>>> REPLACE"
        .split('|')
        .collect();
    let mut text = |most: usize| -> String {
        (0..rng.usize(..most))
            .flat_map(|_| [*rng.choice(&pieces).unwrap(), if rng.u8(..9) == 0 { "" } else { "\n" }])
            .collect()
    };
    let outcomes: Vec<_> = (0..30_000).map(|_| patched(&text(4), &text(8)).is_ok()).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn names_are_read_as_git_and_diff_write_them() {
    for (header, expected) in [
        ("--- a/my file.txt\t\n+++ b/my file.txt\t", "my file.txt"),
        ("--- \"a/caf\\303\\251\\t\\\".txt\"\n+++ \"b/caf\\303\\251\\t\\\".txt\"", "café\t\".txt"),
        ("--- src/f.orig\t2024-01-01 10:00:00\n+++ src/f\t2024-01-01 10:00:01", "src/f"),
        ("--- i/src/f\n+++ w/src/f", "src/f"),
        ("--- a/f\n+++ a/f", "a/f"),
        ("--- /dev/null\n+++ b/b/f", "b/f"),
    ] {
        let patch = format!("{header}\n@@\n+x\n");
        assert_eq!(parse(&patch, None).unwrap()[0].names[0], expected);
    }
}
