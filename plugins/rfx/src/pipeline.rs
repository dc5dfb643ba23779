//! Runs a pipeline's steps, each as a nested call.

use std::collections::BTreeMap;

use toolcrib_dialect::CERVEAU;
use toolcrib_rfx_plan::{Source, State, Step, Values};
use toolcrib_sdk::{Error, Image, Output, Result, Value, json, session};

use crate::{cuts, shell};

/// The host refuses a result with more.
const MOST_IMAGES: usize = 20;

/// What the steps have given so far.
#[derive(Default)]
struct Report {
    sections: Vec<String>,
    states: Vec<State>,
    data: Vec<Value>,
    images: Vec<Image>,
}

pub(crate) fn run(steps: &[Step], mut values: Values) -> Result<Output> {
    let mut report = Report::default();
    // For each output that is not whole, the error of a step that uses it.
    let mut cut = BTreeMap::<&str, Error>::new();
    for (index, step) in steps.iter().enumerate() {
        if step.when.is_some_and(|when| (report.states.get(when.step) == Some(&when.state)) == when.negated) {
            report.add(step, State::Skipped, "");
            continue;
        }
        let mut sources = step.arguments.iter().flat_map(|(_, field)| field.sources());
        if let Some(error) = sources.find_map(|source| match source {
            Source::Output(id) => cut.remove(id.as_str()),
            Source::Param(_) => None,
        }) {
            return Err(report.end(step, error));
        }
        // `optional` is for a tool that may fail. A value that is missing is a mistake in the call.
        let arguments = match arguments(step, &values) {
            Ok(arguments) => arguments,
            Err(why) => return Err(report.end(step, Error::invalid(why))),
        };
        session::progress(&format!("{} ({})", step.label, step.written), index as u64, Some(steps.len() as u64));
        let outcome = session::call(&step.tool, &arguments.to_string());
        let (state, text) = match if step.tool == shell::RUN { shell::to_the_end(outcome) } else { outcome } {
            Ok(Output { text, images, .. }) => {
                report.images.extend(images);
                (State::Ok, text)
            }
            Err(error) if step.optional => (State::Failed, error.message),
            Err(error) => return Err(report.end(step, error)),
        };
        report.add(step, state, &text);
        match cuts::whole(step, &arguments, &text) {
            Ok(whole) => drop(values.outputs.insert(step.label.clone(), whole.into())),
            Err(error) => drop(cut.insert(&step.label, error)),
        }
    }
    report.images.truncate(MOST_IMAGES);
    let data = json!({ "steps": report.data }).to_string();
    Ok(Output { text: report.sections.join("\n"), data: Some(data), images: report.images })
}

fn arguments(step: &Step, values: &Values) -> Result<Value, String> {
    values.meet(&step.demands)?;
    let given = values.object(&step.arguments)?;
    match CERVEAU.alias(&step.written).filter(|_| step.in_dialect) {
        Some(alias) => alias.translate(given).map(Value::Object).map_err(|error| format!("{}: {error}.", alias.name)),
        None => Ok(given.into()),
    }
}

impl Report {
    fn add(&mut self, step: &Step, state: State, text: &str) {
        let word = match state {
            State::Ok => "ok",
            State::Failed => "FAILED",
            State::Skipped => "skipped",
        };
        let section = format!("== {} ({}) [{word}] ==\n{text}", step.label, step.written);
        self.sections.push(section.trim_end_matches('\n').to_owned());
        self.states.push(state);
        self.data.push(json!({ "label": step.label, "tool": step.tool, "state": state }));
    }

    /// The step's error, of the same kind, after all that came before it.
    fn end(mut self, step: &Step, error: Error) -> Error {
        self.add(step, State::Failed, &error.message);
        Error::new(error.kind, self.sections.join("\n")).with_data(&json!({ "steps": self.data }))
    }
}
