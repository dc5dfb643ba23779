//! Tools for a model that writes its calls as tagged text.

use std::fmt::Write;

use serde_json::Value;
use toolcrib_dialect::tagged::{self, TaggedCall};
use toolcrib_policy::Error;

use crate::listing::DISPATCHER;
use crate::{Call, CallError, Output, Session, ToolInfo};

const INSTRUCTIONS: &str = "# Tools\n\n\
    To use a tool, write its name as a tag, with a tag inside it for each parameter that you give. Write values as \
    they are: do not escape <, > or &. Write a list or an object as JSON. Calls run in order. After them, end your \
    reply and wait for the results.\n";

/// What came of one call in a reply.
#[derive(Debug)]
#[non_exhaustive]
pub struct TaggedResult {
    /// The tool, as the model named it.
    pub name: String,
    /// Its result, or why it has none.
    pub outcome: Result<Output, CallError>,
}

impl Session {
    /// Runs the calls in a model's reply in order, and gives a result for each. There are none if it is all prose.
    ///
    /// A call may rely on the ones before it, so those after a failure are not run, and their errors say so. If the
    /// reply [cannot be read](Self::parse_tagged), nothing is run.
    ///
    /// ```
    /// use toolcrib::{Dialect, Folders, Host};
    ///
    /// # #[tokio::main]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    /// # std::fs::write(project.path().join("notes.md"), "TODO: ship it\n")?;
    /// # let host = Host::builder(Folders::under(state.path())).built_in(toolcrib_builtin::PACKS).build()?;
    /// let session = host.session(project.path()).dialect(Dialect::named("sourcecraft").unwrap()).open()?;
    /// assert!(session.tagged_prompt().contains("## search_files"));
    ///
    /// let mut results = session.run_tagged("Let me look. <search_files><regex>TODO</regex></search_files>").await?;
    /// assert_eq!(results.remove(0).outcome?.text.trim(), "notes.md:1:TODO: ship it");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn run_tagged(&self, reply: &str) -> Result<Vec<TaggedResult>, Error> {
        let mut results = Vec::<TaggedResult>::new();
        for call in self.parse_tagged(reply)? {
            let name = call.name.clone();
            let outcome = match results.last() {
                Some(TaggedResult { outcome: Err(_), .. }) => {
                    Err(Error::failed("It was not run, since a call before it failed.").into())
                }
                _ => self.run(call.into()).await,
            };
            results.push(TaggedResult { name, outcome });
        }
        Ok(results)
    }

    /// The calls in a model's reply, to look over or to give to [`Self::run`] one by one.
    ///
    /// A reply that was cut off or has two readings is an error, whose message is for the model. Then none of its calls
    /// is given, not even those before the fault.
    pub fn parse_tagged(&self, reply: &str) -> Result<Vec<TaggedCall>, Error> {
        let most = self.host().config().limits.arguments;
        if reply.len() > most.bytes() {
            return Err(Error::limit(format!(
                "A reply may be {most} at most (`arguments` under [limits]). Send less."
            )));
        }
        let is_tool =
            |name: &str| self.real_name(name).is_some() || self.host().has_tool(name) || DISPATCHER.0.is_named(name);
        tagged::parse(reply, is_tool).map_err(|error| Error::invalid(format!("Nothing was run: {error}.")))
    }

    /// For a system prompt: how to write a call as tagged text, and each tool that is listed or loaded.
    pub fn tagged_prompt(&self) -> String {
        self.listed_tools().iter().fold(INSTRUCTIONS.to_owned(), |prompt, tool| prompt + "\n" + &tool.tagged_usage())
    }
}

impl ToolInfo {
    /// Its part of [`Session::tagged_prompt`].
    pub fn tagged_usage(&self) -> String {
        let name = &self.wire_name;
        let required = self.parameters.get("required").and_then(Value::as_array);
        let mut text = format!("## {name}\n{}\n<{name}>\n", self.description);
        for (parameter, schema) in self.parameters.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let need = match &schema["default"] {
                _ if required.is_some_and(|names| names.iter().any(|known| known == parameter)) => {
                    "required".to_owned()
                }
                Value::Null => "optional".to_owned(),
                default => format!("default {}", plain(default)),
            };
            let about = schema["description"].as_str().map(|about| format!(": {about}")).unwrap_or_default();
            let _ = writeln!(text, "<{parameter}>{}, {need}{about}</{parameter}>", kind(schema));
        }
        text + &format!("</{name}>\n")
    }
}

/// What a value must be. Only its schema can say that of a list or an object.
fn kind(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema["type"].as_str()) {
        (Some(choices), _) => choices.iter().map(plain).collect::<Vec<_>>().join(" or "),
        (None, Some(kind @ ("string" | "integer" | "number" | "boolean"))) => kind.to_owned(),
        _ => {
            let mut shape = schema.as_object().cloned().unwrap_or_default();
            shape.retain(|key, _| key != "description" && key != "default");
            format!("JSON that fits {}", Value::Object(shape))
        }
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl From<TaggedCall> for Call {
    fn from(call: TaggedCall) -> Self {
        Self::new(call.name, call.arguments.into())
    }
}
