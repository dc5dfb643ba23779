//! The list of tools as model APIs want it, and choosing what is on it from a user's message.

use serde_json::{Value, json};
use toolcrib_policy::Tier;

use crate::{Session, ToolInfo};

/// An API's form for a tool's definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// OpenAI's Chat Completions, and the many endpoints like it.
    OpenAi,
    /// OpenAI's Responses.
    OpenAiResponses,
    /// Anthropic's Messages.
    Anthropic,
    /// MCP's `tools/list`, with annotations from the tier.
    Mcp,
}

impl ToolInfo {
    /// Its definition, for a request's `tools`.
    pub fn definition(&self, shape: Shape) -> Value {
        let Self { wire_name: name, description, parameters, .. } = self;
        match shape {
            Shape::OpenAi => json!({
                "type": "function",
                "function": { "name": name, "description": description, "parameters": parameters },
            }),
            // There the default is strict, which would make every optional parameter required.
            Shape::OpenAiResponses => json!({
                "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false,
            }),
            Shape::Anthropic => json!({ "name": name, "description": description, "input_schema": parameters }),
            Shape::Mcp => {
                let mut hints = json!({ "readOnlyHint": self.tier == Tier::Safe, "openWorldHint": self.open_world });
                self.is_destructive()
                    .into_iter()
                    .for_each(|is_destructive| hints["destructiveHint"] = is_destructive.into());
                json!({ "name": name, "description": description, "inputSchema": parameters, "annotations": hints })
            }
        }
    }

    /// Whether what it changes may be past undoing, unless it changes nothing. This comes from the tier, which the
    /// host enforces, and not from anything that the tool says.
    pub fn is_destructive(&self) -> Option<bool> {
        (self.tier != Tier::Safe).then_some(self.tier == Tier::Dangerous || self.open_world)
    }
}

impl Session {
    /// The definitions of the tools that are listed or loaded. Ask again before each request to the model, since
    /// `tools.load` and [`Self::preload`] add to them.
    pub fn definitions(&self, shape: Shape) -> Vec<Value> {
        self.listed_tools().iter().map(|tool| tool.definition(shape)).collect()
    }

    /// Loads each pack whose name, or one of whose keywords, is in a user's message, so that the model has its tools
    /// without asking. Returns the packs that this added to the list. It changes no authority.
    ///
    /// A keyword counts as a whole word in any case, with or without a plural's `s`. Chinese and Japanese have no
    /// spaces, so there it counts anywhere.
    ///
    /// ```
    /// # use toolcrib::{Folders, Host};
    /// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # let host = Host::builder(Folders::under(state.path())).built_in(toolcrib_builtin::PACKS).build()?;
    /// # let session = host.session(project.path()).open()?;
    /// assert_eq!(session.preload("Which commits broke it?"), ["git"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn preload(&self, message: &str) -> Vec<String> {
        let message = message.to_lowercase();
        let mut packs = self.packs();
        packs.retain(|pack| pack.keywords.iter().chain([&pack.name]).any(|word| mentions(&message, word)));
        let is_added = |name: &String| {
            let before = self.loaded_packs();
            self.load(name).is_ok() && self.loaded_packs() > before
        };
        packs.into_iter().map(|pack| pack.name).filter(is_added).collect()
    }
}

/// `message` is in lower case.
fn mentions(message: &str, keyword: &str) -> bool {
    /// Scripts from here on are written without spaces, or have one sign to a word.
    const CJK: char = '\u{2e80}';
    let keyword = keyword.trim().to_lowercase();
    let is_letter = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < CJK);
    let is_whole = |(at, found): (usize, &str)| {
        let (before, after) = (&message[..at], &message[at + found.len()..]);
        let ends = |ending| after.strip_prefix(ending).is_some_and(|rest| !is_letter(rest.chars().next()));
        !(is_letter(found.chars().next()) && is_letter(before.chars().next_back()))
            && (!is_letter(found.chars().next_back()) || ["", "s", "es"].into_iter().any(ends))
    };
    !keyword.is_empty() && message.match_indices(&keyword).any(is_whole)
}

#[cfg(test)]
mod tests {
    use super::mentions;

    #[test]
    fn a_keyword_is_a_word_where_there_are_words() {
        for (message, keyword) in [
            ("use git.", "Git"),
            ("two branches", "branch"),
            ("请用git提交", "git"),
            ("请提交代码", "提交"),
            ("a c++17", "c++"),
        ] {
            assert!(mentions(message, keyword), "{message}");
        }
        for (message, keyword) in [("a digit", "git"), ("github", "git"), ("comité", "comit"), ("anything", " ")] {
            assert!(!mentions(message, keyword), "{message}");
        }
    }
}
