//! A session's dialect: the names that its model is shown, and the way back to the real ones.
//!
//! Only top-level calls are translated, in the pipeline's name step. Everything after that sees real names.

mod bookmarks;
mod config;

pub(crate) use bookmarks::Bookmarks;
pub(crate) use config::check_config;
use serde_json::Value;
use toolcrib_dialect::{Alias, Dialect, Said};
use toolcrib_policy::{Error, ErrorKind, Origin, Params, Tier, ToolName, check_arguments, quote};

use crate::frame::Frame;
use crate::registry::Tool;
use crate::{CallError, Host, Output, Session, ToolInfo, results};

/// A call in real names.
pub(crate) struct Translated {
    pub(crate) tool: String,
    pub(crate) arguments: Result<Value, Error>,
    pub(crate) spoken: Spoken,
}

/// How a call was put, so that its answer can be in the same words.
pub(crate) struct Spoken {
    dialect: Dialect,
    through: Option<Through>,
    /// The file, if a repeat of the call is to go on in it.
    bookmark: Option<String>,
}

/// The row that a call came through.
struct Through {
    alias: &'static Alias,
    /// The real tool that it led to.
    tool: &'static str,
    /// The arguments before they were translated.
    given: Value,
}

impl Host {
    /// Whether the registry has this tool, be it usable or not. This reads no pack's code.
    pub(crate) fn has_tool(&self, name: &str) -> bool {
        let Some((pack, tool)) = ToolName::split(name) else { return false };
        // A pack that cannot be used says why when it is called.
        let entry = self.0.registry.entry(pack);
        entry.is_some_and(|entry| entry.manifest().map_or(true, |manifest| manifest.tool(tool).is_some()))
    }
}

impl Session {
    /// The real tool behind a name that is the dialect's own, whether or not that tool exists.
    pub(crate) fn real_name(&self, name: &str) -> Option<String> {
        let dialect = self.0.dialect?;
        dialect.alias(name).map(|alias| alias.tool.to_owned()).or_else(|| dialect.displaced(name))
    }

    /// Refuses a name of the dialect's whose tool is not there.
    pub(crate) fn check_available(&self, name: &str) -> Result<(), Error> {
        let resolved =
            self.0.dialect.map_or(Ok(None), |dialect| dialect.resolve(name, |tool| self.host().has_tool(tool)));
        resolved.map(drop).map_err(|error| Error::not_found(format!("{error}. tools_list shows what there is.")))
    }

    /// A row always wins its name, even if its tool is absent or denied. Otherwise installing a pack could change
    /// what a prompt's `read_file` runs.
    pub(crate) fn translate(&self, dialect: Dialect, name: String, arguments: Value) -> Translated {
        let mut spoken = Spoken { dialect, through: None, bookmark: None };
        let Some(alias) = dialect.alias(&name) else {
            return Translated { tool: dialect.displaced(&name).unwrap_or(name), arguments: Ok(arguments), spoken };
        };
        let given = match &arguments {
            Value::Null => Some(Default::default()),
            Value::String(text) => serde_json::from_str(text).ok(),
            other => other.as_object().cloned(),
        };
        let tool = given.as_ref().map_or(alias.tool, |given| alias.pick(given));
        // What is not an object gets its error from the schema.
        let translated = given.map_or_else(|| Ok(arguments.clone()), |given| alias.translate(given).map(Value::Object));
        let translated = translated.map_err(|error| Error::invalid(format!("{}: {error}.", alias.wire_name())));
        spoken.through = Some(Through { alias, tool, given: arguments });
        Translated { tool: tool.to_owned(), arguments: self.check_available(&name).and(translated), spoken }
    }

    /// A tool as the dialect has it: once for each of its rows, or else once under our name.
    pub(crate) fn present(&self, dialect: Dialect, mut tool: ToolInfo) -> Vec<ToolInfo> {
        let name = tool.name.to_string();
        let as_row = |alias: &Alias| ToolInfo {
            wire_name: alias.wire_name(),
            description: dialect.reword(&alias.description(&tool.description)),
            parameters: alias.schema(tool.parameters.clone(), |other| self.may_use(other)),
            ..tool.clone()
        };
        let rows: Vec<_> = dialect.aliases_of(&name).map(as_row).collect();
        if !rows.is_empty() {
            return rows;
        }
        (tool.wire_name, tool.description) = (dialect.wire_name(&name), dialect.reword(&tool.description));
        if let Some(rival) = dialect.rival(&name) {
            let (taken, dialect) = (quote(&rival.wire_name()), dialect.name);
            tool.description += &format!(" (This is {name}. In the {dialect} dialect, {taken} is another tool.)");
        }
        vec![tool]
    }

    fn may_use(&self, tool: &str) -> bool {
        self.host().0.registry.find(tool).ok().flatten().is_some_and(|tool| tool.check_usable(self).is_ok())
    }
}

impl Spoken {
    /// Whether the call was made under one of the dialect's own names.
    pub(crate) fn is_alias(&self) -> bool {
        self.through.is_some()
    }

    /// Moves a repeated read on to where the last one stopped.
    pub(crate) fn resume(&mut self, session: &Session, arguments: &mut Value) {
        if self.through.as_ref().is_some_and(|through| through.alias.resumes()) {
            self.bookmark = session.0.bookmarks.resume(arguments);
        }
    }

    /// The same complaint about the arguments, from the schema that the model was shown.
    pub(crate) fn complaint(&mut self, session: &Session, tool: &Tool, real: Error) -> Error {
        let Some(Through { alias, given, .. }) = &mut self.through else { return real };
        let shown = Params::from_schema(&alias.schema(tool.spec().params.schema(), |_| true).into());
        let limits = &session.host().config().limits;
        check_arguments(&alias.wire_name(), &shown, given.take(), limits).err().unwrap_or(real)
    }

    /// Keeps the reader's place, and puts the tool's advice into the dialect's names. A call that was turned away has
    /// no frame.
    pub(crate) fn answer(&self, frame: Option<&Frame>, outcome: &mut Result<Output, CallError>) {
        let alias = self.through.as_ref().map(|through| through.alias);
        // A refusal keeps the real name, which is the one that the user has to look for in the config.
        if let (Some(Through { alias, tool, .. }), Err(error)) = (&self.through, &mut *outcome)
            && error.kind == ErrorKind::Denied
            && error.message.contains(tool)
        {
            error.message += &format!("\n[{tool} is what you call {}.]", alias.wire_name());
        }
        let Some(frame) = frame else { return };
        let (bookmarks, spec) = (&frame.session().0.bookmarks, frame.tool.spec());
        if spec.tier > Tier::Safe {
            bookmarks.clear();
        }
        if let (Some(path), Ok(output)) = (&self.bookmark, &*outcome) {
            bookmarks.keep(path, output);
        }
        if frame.tool.owner.pack.origin() == Origin::BuiltIn {
            // A command that failed has data, and its output is in the message.
            let said =
                if outcome.as_ref().is_err_and(|error| error.data.is_none()) { Said::Error } else { Said::Output };
            self.dialect.reword_notes(spec.name.as_str(), alias, said, results::text_of(outcome));
        }
    }
}
