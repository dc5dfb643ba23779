//! Reads just enough of git's config to find the files that it runs or includes.

/// Keys whose value is a command, by their last part.
const COMMANDS: [&str; 15] = [
    "askpass",
    "clean",
    "cmd",
    "command",
    "driver",
    "editor",
    "external",
    "fsmonitor",
    "helper",
    "pager",
    "process",
    "program",
    "smudge",
    "sshcommand",
    "textconv",
];

#[derive(Debug, PartialEq)]
pub(super) enum Pointer {
    /// Relative to the config file.
    Include(String),
    /// Relative to the work tree.
    Hooks(String),
    /// Relative to the work tree.
    Program(String),
}

pub(super) fn pointers(config: &str) -> Vec<Pointer> {
    let (mut pointers, mut section) = (Vec::new(), String::new());
    for mut line in config.replace("\\\r\n", "").replace("\\\n", "").lines() {
        line = line.trim_start_matches('\u{feff}').trim();
        if let Some(header) = line.strip_prefix('[') {
            section = header.split([' ', '\t', ']', '.']).next().unwrap_or_default().to_ascii_lowercase();
            let end = header.find("\"]").map(|at| at + 2).or(header.find(']').map(|at| at + 1));
            line = &header[end.unwrap_or(header.len())..];
        }
        let Some((key, value)) = line.split_once('=') else { continue };
        let (key, value) = (key.trim().to_ascii_lowercase(), unquote(value));
        match (section.as_str(), key.as_str()) {
            _ if value.is_empty() || key.starts_with(['#', ';']) => {}
            ("include" | "includeif", "path") => pointers.push(Pointer::Include(value)),
            ("core", "hookspath") => pointers.push(Pointer::Hooks(value)),
            (section, key) if section == "alias" || COMMANDS.contains(&key) => {
                let words = value.split(|c: char| c.is_whitespace() || "!\"';|&()".contains(c));
                let names_file = |word: &&str| word.contains(['/', '.']) && !word.ends_with(['/', '.']);
                pointers.extend(words.filter(names_file).map(|word| Pointer::Program(word.to_owned())));
            }
            _ => {}
        }
    }
    pointers
}

fn unquote(value: &str) -> String {
    let (mut text, mut quoted, mut chars) = (String::new(), false, value.chars());
    while let Some(c) = chars.next() {
        match c {
            '"' => quoted = !quoted,
            '\\' => text.extend(chars.next()),
            '#' | ';' if !quoted => break,
            _ => text.push(c),
        }
    }
    text.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::Pointer::{Hooks, Include, Program};

    #[test]
    fn finds_what_git_would_run() {
        let config = "[Core] HooksPath = \"my hooks\" ; why\r\n\teditor = vi\n[includeIf \"gitdir:a]\"]\n path = ../x\\\n.cfg\n\
                      [filter \"f\"]\n clean = sh tools/clean.sh %f\n[alias]\n # a = !no.sh\n all = add .\n[remote \"o\"]\n url = a/b\n";
        let expected = [Hooks("my hooks".into()), Include("../x.cfg".into()), Program("tools/clean.sh".into())];
        assert_eq!(super::pointers(config), expected);
    }
}
