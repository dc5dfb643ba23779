//! Hidden and protected paths.

use std::sync::LazyLock;

use crate::patterns::{fold, prefixes};
use crate::{FileSettings, Patterns, Refusal, RelPath, Rule, quote};

const ENV_VARIANTS: &str = ".env.*";
const ENV_TEMPLATES: [&str; 3] = [".example", ".sample", ".template"];

static HIDDEN: LazyLock<Patterns> = LazyLock::new(|| {
    let names = [".env", ENV_VARIANTS, ".ssh", ".aws", ".netrc", "id_rsa", "id_ecdsa", "id_ed25519"];
    Patterns::new(names).expect("the built-in patterns are valid")
});

static PROTECTED: LazyLock<Patterns> = LazyLock::new(|| {
    let at_any_depth = PathRules::PROTECTED_PATHS.iter().map(|path| format!("**/{path}"));
    Patterns::new(at_any_depth.chain(["*.code-workspace".to_owned()])).expect("the built-in patterns are valid")
});

/// Which paths no tool may see, and which none may change without asking.
///
/// The rules take resolved paths. Letter case and Unicode form make no difference to them.
#[derive(Clone, Debug, Default)]
pub struct PathRules {
    settings: FileSettings,
    /// Toolcrib's own folders, folded.
    private: Vec<String>,
}

impl PathRules {
    /// Whatever makes git, an editor or an agent run a command later. All of `.git` is here: beside
    /// hooks and config, a rebase's to-do list runs commands, and no file tool has work in there.
    pub const PROTECTED_PATHS: [&str; 17] = [
        ".git",
        ".husky",
        ".toolcrib",
        "toolcrib.lock",
        ".mcp.json",
        ".vscode/tasks.json",
        ".vscode/launch.json",
        ".vscode/settings.json",
        ".vscode/mcp.json",
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/hooks",
        ".codex",
        ".cursor/mcp.json",
        ".cursor/hooks.json",
        ".cursor/cli.json",
        ".gemini/settings.json",
    ];

    /// The built-in rules, with the user's changes.
    pub fn new(settings: FileSettings) -> Self {
        Self { settings, private: Vec::new() }
    }

    /// Hides a folder of Toolcrib's own. No setting shows it again.
    pub fn hide_private(&mut self, folder: &RelPath) {
        self.private.push(fold(folder.as_str()).into_owned());
    }

    /// Refuses a path that is hidden, or lies in a hidden folder.
    pub fn check_visible(&self, path: &RelPath) -> Result<(), Refusal> {
        let folded = fold(path.as_str());
        if prefixes(&folded).any(|prefix| self.is_private(prefix)) {
            let cause = format!("{} belongs to Toolcrib itself", path.quoted());
            return Err(Refusal::new(Rule::Hidden, cause, "No setting opens it to tools."));
        }
        match innermost(&folded, &self.settings.unhide, |prefix| self.hiding(prefix)) {
            None => Ok(()),
            Some(pattern) => Err(Refusal::new(
                Rule::Hidden,
                format!("{} is hidden by the pattern {}", path.quoted(), quote(pattern)),
                "The user can add it to `unhide` under [files] in Toolcrib's config.",
            )),
        }
    }

    /// Whether an entry of a visible folder is hidden. A walk asks this of every name it meets.
    pub fn hides_entry(&self, path: &RelPath) -> bool {
        let folded = fold(path.as_str());
        self.is_private(&folded) || (self.hiding(&folded).is_some() && self.settings.unhide.find(&folded).is_none())
    }

    /// The pattern that protects `path`, if one does.
    pub fn protecting(&self, path: &RelPath) -> Option<&str> {
        let protecting = |prefix: &str| self.settings.protected.find(prefix).or_else(|| PROTECTED.find(prefix));
        innermost(&fold(path.as_str()), &self.settings.unprotect, protecting)
    }

    /// Whether a pattern names this very path, rather than a folder above it.
    pub fn protects_entry(&self, path: &RelPath) -> bool {
        let folded = fold(path.as_str());
        self.settings.protected.find(&folded).or_else(|| PROTECTED.find(&folded)).is_some()
    }

    /// Whether a pattern for samples names this very path, rather than a folder above it.
    pub fn is_sample_entry(&self, path: &RelPath) -> bool {
        self.settings.samples.matches(path)
    }

    /// Whether the user lifted all protection from `path`.
    pub fn is_unprotected(&self, path: &RelPath) -> bool {
        self.settings.unprotect.covers(path)
    }

    /// One spelling for all that the rules take as the same path.
    pub fn key(path: &RelPath) -> String {
        fold(path.as_str()).into_owned()
    }

    fn is_private(&self, folded: &str) -> bool {
        self.private.iter().any(|folder| folder == folded)
    }

    fn hiding(&self, folded: &str) -> Option<&str> {
        let is_template = || ENV_TEMPLATES.iter().any(|ending| folded.ends_with(ending));
        let built_in = || HIDDEN.find(folded).filter(|&pattern| pattern != ENV_VARIANTS || !is_template());
        self.settings.hidden.find(folded).or_else(built_in)
    }
}

/// The rule nearest to the end of the path decides, so that an exception for a folder does not
/// expose a secret in it, while one for a file works inside a covered folder.
fn innermost<'a>(folded: &str, exceptions: &Patterns, rule: impl Fn(&str) -> Option<&'a str>) -> Option<&'a str> {
    prefixes(folded).take_while(|prefix| exceptions.find(prefix).is_none()).find_map(rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(rules: &PathRules, path: &str) -> bool {
        rules.check_visible(&path.parse().unwrap()).is_err()
    }

    #[test]
    fn secrets_are_hidden_in_any_spelling() {
        let rules = PathRules::default();
        for path in [".env", "a/.ENV", ".env.local", ".ssh/config", "k/id_rsa", ".\u{17f}sh/x", ".e\u{200c}nv"] {
            assert!(hidden(&rules, path), "{path}");
        }
        for path in ["tokenizer.rs", ".env.example", ".env.prod.sample", "config/app.toml", "id_rsa.pub", "."] {
            assert!(!hidden(&rules, path), "{path}");
        }
    }

    #[test]
    fn users_add_and_remove_patterns() {
        let rules = PathRules::new(FileSettings {
            hidden: Patterns::new(["caf\u{e9}/", "/keys/*.pem"]).unwrap(),
            unhide: Patterns::new([".env.test", ".aws"]).unwrap(),
            ..FileSettings::default()
        });
        for path in ["x/CAFE\u{301}/a", "caf\u{e9}/.env.example", "keys/a.pem", ".aws/id_rsa"] {
            assert!(hidden(&rules, path), "{path}");
        }
        for path in ["x/keys/a.pem", ".env.test", ".aws/config"] {
            assert!(!hidden(&rules, path), "{path}");
        }
    }

    #[test]
    fn what_runs_later_is_protected() {
        let rules = PathRules::default();
        let protected = |path: &str| rules.protecting(&path.parse().unwrap()).is_some();
        for path in [".git/hooks/pre-commit", "sub/.GIT", ".toolcrib/a", "a/.mcp.json", ".claude/hooks/x.sh"] {
            assert!(protected(path), "{path}");
        }
        for path in [".gitignore", ".github/a.yml", ".vscode/extensions.json", ".claude/notes.md"] {
            assert!(!protected(path), "{path}");
        }
    }
}
