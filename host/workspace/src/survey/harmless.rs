//! The part of a git config that cannot make git run anything: what `git init` and `git clone` write.

const KEYS: [(&str, &[&str]); 11] = [
    ("branch", &["merge", "rebase", "remote"]),
    ("commit", &["gpgsign"]),
    (
        "core",
        &[
            "autocrlf",
            "bare",
            "eol",
            "filemode",
            "ignorecase",
            "logallrefupdates",
            "precomposeunicode",
            "repositoryformatversion",
            "sparsecheckout",
            "sparsecheckoutcone",
            "symlinks",
        ],
    ),
    ("extensions", &["objectformat", "refstorage", "worktreeconfig"]),
    ("gc", &["auto"]),
    ("init", &["defaultbranch"]),
    ("pull", &["ff", "rebase"]),
    ("push", &["autosetupremote", "default"]),
    ("remote", &["fetch", "mirror", "partialclonefilter", "promisor", "tagopt", "url"]),
    ("submodule", &["active", "url"]),
    ("user", &["email", "name"]),
];

/// The harmless lines. It knows only the plainest syntax, so that git cannot read a line another way.
pub(super) fn harmless_part(config: &str, is_safe_worktree: impl Fn(&str) -> bool) -> String {
    let mut section = None;
    let is_harmless = |line: &&str| {
        let line = line.strip_suffix('\n').unwrap_or(line).trim_matches([' ', '\t']);
        if line.starts_with('[') {
            section = header(line);
            return section.is_some();
        }
        let Some(((name, keys), (key, value))) = section.zip(line.split_once(" = ")) else { return line.is_empty() };
        let known = keys.iter().any(|known| known.eq_ignore_ascii_case(key))
            || (name == "core" && key == "worktree" && is_safe_worktree(value));
        // `ext::` runs a command, and a leading dash could be an option to ssh.
        known && is_plain(value) && !value.contains("::") && !value.starts_with('-')
    };
    config.split_inclusive('\n').filter(is_harmless).collect()
}

fn header(line: &str) -> Option<(&'static str, &'static [&'static str])> {
    let inner = line.strip_prefix('[')?.strip_suffix(']')?;
    let name = match inner.split_once(" \"") {
        Some((name, rest)) => rest.strip_suffix('"').filter(|subsection| is_plain(subsection)).map(|_| name)?,
        None => inner,
    };
    KEYS.into_iter().find(|(known, _)| *known == name)
}

fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || c == '\\' || c == '"')
}

#[cfg(test)]
mod tests {
    const CLONED: &str = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = git@example.com:a/b\n[branch \"x/y\"]\n\tremote = origin\n";

    #[test]
    fn only_what_cannot_run_is_kept() {
        let kept = |config: &str| super::harmless_part(config, |path| path == "../sub");
        assert_eq!(kept(CLONED), CLONED);
        assert_eq!(kept("[core]\nworktree = ../sub\nworktree = /\n"), "[core]\nworktree = ../sub\n");
        for (added, left) in [
            ("[core]\n\tfsmonitor = x\n", "[core]\n"),
            ("[core] fsmonitor = x\n\tbare = true\n", ""),
            ("[include]\n\tpath = x\n\turl = y\n", ""),
            ("[remote \"o\"]\n\turl = ext::sh\n", "[remote \"o\"]\n"),
            ("[core \"\"] pager = x #\"]\n", ""),
            ("[user]\n\tname = a\r[core]pager=x\n", "[user]\n"),
        ] {
            assert_eq!(kept(&format!("{CLONED}{added}")), format!("{CLONED}{left}"));
        }
    }
}
