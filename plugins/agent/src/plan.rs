//! `agent.plan`.

use serde::{Deserialize, Serialize};
use toolcrib_kit::codec::Codec;
use toolcrib_kit::counted;
use toolcrib_kit::text::one_line;
use toolcrib_sdk::{Error, ErrorKind, Output, Result, json, workspace};

use crate::shelf::{LARGEST, Shelf};
use crate::{PlanArgs, markdown};

const KIND: &str = "plan";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) title: Option<String>,
    pub(crate) steps: Vec<String>,
    /// All that was written, if the steps were taken from it.
    pub(crate) markdown: Option<String>,
    pub(crate) path: Option<String>,
}

pub(crate) fn run(PlanArgs { title, steps, markdown, path, earlier }: PlanArgs) -> Result<Output> {
    let mut plan = match (steps.filter(|steps| !steps.is_empty()), markdown, path) {
        (None, None, None) if title.is_none() => return show(earlier),
        (Some(steps), None, None) => Plan { steps, ..Plan::default() },
        (None, Some(text), None) => from_markdown(text)?,
        (None, None, Some(path)) => from_file(&path)?,
        _ => return Err(Error::invalid("Give one of `steps`, `markdown` and `path`.")),
    };
    plan.title = title.or(plan.title).map(|title| one_line(&title, 200));
    plan.steps = plan.steps.iter().map(|step| one_line(step, usize::MAX)).filter(|step| !step.is_empty()).collect();
    if plan.steps.is_empty() {
        return Err(Error::invalid("The plan has no steps. Write them as a list, or each under a heading."));
    }
    Shelf::open(KIND)?.put(&json!(plan))?;
    let named = plan.title.as_ref().map(|title| format!(" \"{title}\"")).unwrap_or_default();
    Ok(Output::from(format!("Committed the plan{named}: {}.", counted(plan.steps.len(), "step")))
        .with_data(&json!(plan)))
}

fn show(earlier: Option<i64>) -> Result<Output> {
    let Some(found) = Shelf::open(KIND)?.get::<Plan>(earlier)? else {
        return Ok("There is no plan. Commit one with `steps` or `markdown`.".into());
    };
    let Plan { title, steps, markdown, path } = &found.value;
    // The copy would be a way round this call's bounds.
    if path.as_ref().is_some_and(|path| workspace::stat(path).is_err_and(|error| error.kind == ErrorKind::Denied)) {
        return Ok(format!("The plan is from a file that you may not read.{}", found.note()).into());
    }
    let text = markdown.clone().unwrap_or_else(|| {
        let numbered = steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}"));
        title.iter().map(|title| format!("# {title}")).chain(numbered).collect::<Vec<_>>().join("\n")
    });
    Ok(Output::from(text.trim_end().to_owned() + &found.note()).with_data(&json!(found.value)))
}

fn from_file(path: &str) -> Result<Plan> {
    let file = workspace::read(path)?;
    let codec = Codec::detect(&file.bytes).ok_or_else(|| Error::invalid(format!("`{path}` is not text.")))?;
    Ok(Plan { path: Some(file.path), ..from_markdown(codec.decode(&file.bytes).to_string())? })
}

fn from_markdown(text: String) -> Result<Plan> {
    if text.len() > LARGEST {
        return Err(Error::limit("A plan may be 64 KiB at most. Give its `steps` alone."));
    }
    let (title, steps) = markdown::outline(text.trim_start_matches('\u{feff}'));
    Ok(Plan { title, steps, markdown: Some(text), path: None })
}
