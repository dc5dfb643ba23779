//! The user's hooks.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{NameSet, Span, ToolName};

/// One `[[hooks]]` table of the config.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HookSettings {
    /// What results and the audit log call it, or else its place in the config, from 1. They never show its command,
    /// which may hold a secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Run by `/bin/sh -c` in the workspace's root, with the host's environment and no terminal.
    pub command: String,
    /// Whether it runs before a call or after it.
    pub when: HookTime,
    /// The tools (`fs.write`, `fs_write`) or packs (`fs`) that it runs for. A tool that its pack lacks is an error.
    #[serde(default = "NameSet::everything")]
    pub tools: NameSet,
    /// How long one run may take, after which it and its process group are killed.
    #[serde(default = "default_timeout")]
    pub timeout: Span,
}

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HookTime {
    /// Once the rules have let a call through, before the tool runs.
    Before,
    /// Once the tool has given its result or its error.
    After,
}

fn default_timeout() -> Span {
    Span::seconds(30)
}

impl fmt::Display for HookTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl HookSettings {
    /// Whether `tools` names this tool, by its full name, its wire name or its pack.
    pub fn applies_to(&self, tool: &ToolName) -> bool {
        [tool.as_str(), tool.pack(), &tool.wire()].iter().any(|name| self.tools.contains(name))
    }

    /// The words of its command that may name files: absolute, from `~/`, or relative to the root.
    ///
    /// This errs towards too many, so a word may as well name a folder or nothing. What follows a
    /// variable or a substitution, as in `$PWD/check.sh`, is given as relative too.
    pub fn paths(&self) -> Vec<&str> {
        let command = self.command.as_str();
        let mut found = Vec::new();
        let is_break = |c: char| c.is_whitespace() || "'\"`;&|<>()=".contains(c);
        // Quotes may hold one name with spaces in it, or a whole command for another shell.
        let quoted = ['\'', '"'].into_iter().flat_map(|quote| command.split(quote).skip(1).step_by(2));
        for word in command.split(is_break).chain(quoted) {
            let before = &command[..word.as_ptr().addr() - command.as_ptr().addr()];
            let path = match word.split_once('/') {
                Some((first, rest)) if first.starts_with('$') => rest,
                Some(("", rest)) if before.ends_with([')', '`']) || ends_with_quoted_variable(before) => rest,
                _ => word,
            };
            let last = path.rsplit('/').next().unwrap_or(path);
            if !matches!(last, "" | "." | ".." | "~") && !path.starts_with(['-', '$']) && !found.contains(&path) {
                found.push(path);
            }
        }
        found
    }
}

/// As `"$PWD"` and `"$(pwd)"` do.
fn ends_with_quoted_variable(text: &str) -> bool {
    let closed = text.matches('"').count().is_multiple_of(2);
    closed && text.strip_suffix('"').and_then(|text| text.rsplit('"').next()).is_some_and(|inner| inner.contains('$'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    fn hook(keys: &str) -> HookSettings {
        Config::parse(format!("[[hooks]]\nwhen = 'before'\n{keys}").as_bytes()).unwrap().hooks.remove(0)
    }

    #[test]
    fn a_script_is_among_the_paths_however_it_is_written() {
        for (command, script) in [
            ("./check.sh", "./check.sh"),
            ("python3 -u tools/check.py --strict", "tools/check.py"),
            ("sh 'my hooks/check.sh'", "my hooks/check.sh"),
            ("sh \"/work/my shop/check.sh\"", "/work/my shop/check.sh"),
            ("sh -c 'true&&node check.js|cat'", "check.js"),
            ("jq --from-file=rules.jq", "rules.jq"),
            ("sh <check.sh", "check.sh"),
            ("\"$PWD\"/check.sh", "check.sh"),
            ("\"${PWD}/my hooks/check.sh\"", "my hooks/check.sh"),
            ("$(git rev-parse --show-toplevel)/bin/check", "bin/check"),
            ("~/shop/check.sh", "~/shop/check.sh"),
        ] {
            let hook = hook(&format!("command = '''{command} '''"));
            assert!(hook.paths().contains(&script), "{command}: {:?}", hook.paths());
        }
    }

    #[test]
    fn options_and_plain_folders_are_not_paths() {
        assert_eq!(hook("command = 'ruff -q . .. src/ $X ./ ruff'").paths(), ["ruff"]);
    }

    #[test]
    fn a_tool_is_named_in_any_of_its_forms() {
        let write = ToolName::new(&"fs".parse().unwrap(), "write").unwrap();
        for (tools, applies) in [("fs.write", true), ("fs_write", true), ("fs", true), ("fs.*", true), ("f", false)] {
            assert_eq!(hook(&format!("command = 'x'\ntools = '{tools}'")).applies_to(&write), applies, "{tools}");
        }
    }

    #[test]
    fn a_misspelt_time_is_an_error() {
        let error = Config::parse(b"[[hooks]]\ncommand = 'x'\nwhen = 'befor'").unwrap_err().to_string();
        assert!(error.contains("Did you mean `before`?"), "{error}");
    }
}
