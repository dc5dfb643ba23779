//! A reflex as the importer hands it to the interpreter: checked, with its names resolved and its
//! templates parsed. A pack carries one for each tool, as JSON, beside the interpreter that reads it.

mod fill;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use fill::Values;

/// Tells a program that a person approved the call.
pub const APPROVED: &str = "CRV_RFX_HUMAN_APPROVED";

/// The asset that holds the plan of the tool with this short name.
pub fn asset_name(tool: &str) -> String {
    format!("reflexes/{tool}.json")
}

/// What a reflex does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Plan {
    /// It calls other tools.
    Pipeline(Vec<Step>),
    /// It runs one program.
    Exec(Exec),
}

/// One program, with no shell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exec {
    /// The program, as the grant names it.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<Text>,
    /// The variables that `env` would have set.
    pub variables: Vec<(String, Text)>,
    /// How long it may take.
    pub timeout_ms: u64,
    /// What its values must be, if it is a shell that works on them.
    pub demands: Vec<(Source, Demand)>,
}

/// One call of a pipeline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// Its id, or `step N`.
    pub label: String,
    /// Its tool as the author wrote it.
    pub written: String,
    /// The real tool's full name.
    pub tool: String,
    /// Whether `written` and the arguments are in the `cerveau` dialect.
    pub in_dialect: bool,
    /// The arguments.
    pub arguments: Vec<(String, Field)>,
    /// What its values must be, if a shell works on them.
    pub demands: Vec<(Source, Demand)>,
    /// Its condition.
    pub when: Option<When>,
    /// Whether the run goes on if it fails.
    pub optional: bool,
}

/// A condition on an earlier step.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct When {
    /// The step, from 0.
    pub step: usize,
    /// The state asked about.
    pub state: State,
    /// Whether it must not be in that state.
    pub negated: bool,
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It succeeded.
    Ok,
    /// It failed.
    Failed,
    /// Its condition did not hold.
    Skipped,
}

/// A JSON value with placeholders in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Field {
    /// One with none.
    Fixed(Value),
    /// Exactly one placeholder, which keeps its value's type.
    Whole(Source),
    /// A string.
    Text(Text),
    /// An array.
    List(Vec<Field>),
    /// An object.
    Map(Vec<(String, Field)>),
}

/// A string with placeholders in it.
pub type Text = Vec<Part>;

/// A stretch of a [`Text`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// As written.
    Literal(String),
    /// A placeholder.
    Value(Source),
}

/// What a placeholder stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// The parameter of this name.
    Param(String),
    /// The output of the step with this id.
    Output(String),
}

/// What a value must be like to stay data where a shell gets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Demand {
    /// Anything that fits in a variable.
    Fits,
    /// Free of subscripts and substitutions, since the script has a construct in which bash expands text again.
    Inert,
    /// Not an option, since an interpreter has options that hold code.
    Operand,
    /// A whole number, since it stands in arithmetic.
    Integer,
}
