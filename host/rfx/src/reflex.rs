//! One `NAME.rfx.yaml`.

use serde_json::{Map, Value};
use toolcrib_policy::{NameSet, Params, Tier, ToolName, quote};
use toolcrib_rfx_plan::Plan;

use crate::card::{self, Card};
use crate::node::{Node, Remark, Result, Table};
use crate::steps::{self, Nested};
use crate::tools::Tools;
use crate::{File, exec, schema, yaml};

const KEYS: [&str; 13] = [
    "rfx",
    "name",
    "description",
    "kind",
    "risk",
    "modes",
    "ingress_cap",
    "params",
    "card",
    "contract",
    "steps",
    "argv",
    "timeout",
];
const RISKS: [(&str, Tier); 3] = [("safe", Tier::Safe), ("sensitive", Tier::Sensitive), ("dangerous", Tier::Dangerous)];
const MODES: [(&str, &[&str]); 3] =
    [("discussion", &["discussion"]), ("brainstorming", &["plan"]), ("autopilot", &["execute", "auto"])];
const LONGEST_DESCRIPTION: usize = 200;
const DEFAULT_CAP: u32 = 4000;

pub(crate) struct Reflex<'a> {
    pub(crate) file: &'a File,
    pub(crate) tool: ToolName,
    pub(crate) description: String,
    /// The tier that it claims, and the line where.
    pub(crate) risk: (Tier, usize),
    /// Our names for its modes, if it has any.
    pub(crate) modes: Vec<&'static str>,
    pub(crate) cap: u32,
    /// Its parameters as the manifest has them, and as the host reads them.
    pub(crate) params: (Map<String, Value>, Params),
    pub(crate) card: Card,
    pub(crate) contract: Map<String, Value>,
    pub(crate) plan: Plan,
    pub(crate) needs: Needs,
    pub(crate) nested: Vec<Nested>,
}

/// What a reflex's work takes, whatever its risk and its card say.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// The highest tier, and what needs it.
    pub(crate) tier: Option<(Tier, String)>,
    pub(crate) tools: NameSet,
    pub(crate) programs: NameSet,
    /// The line of the first step that runs a command of the author's choosing.
    pub(crate) subprocess: Option<usize>,
    /// Whether it has a step that is meant to write.
    pub(crate) writes: bool,
    /// Whether it has a command, which writes if the reflex's risk lets it.
    pub(crate) may_write: bool,
}

impl Needs {
    pub(crate) fn raise(&mut self, tier: Tier, why: impl FnOnce() -> String) {
        if self.tier.as_ref().is_none_or(|(highest, _)| tier > *highest) {
            self.tier = Some((tier, why()));
        }
    }
}

pub(crate) fn read<'a>(file: &'a File, tools: &Tools<'_>, remarks: &mut Vec<Remark>) -> Result<Reflex<'a>> {
    let document = yaml::parse(&file.bytes)?;
    let table = Table::of_document(&document, "a reflex", &KEYS)?;
    let tool = name(table.need("name")?, file, tools, remarks)?;
    let description = description(table.need("description")?)?;
    let is_exec = table.need("kind")?.choice("`kind`", &[("pipeline", false), ("exec", true)])?;
    let risk = table.need("risk")?;
    let risk = (risk.choice("`risk`", &RISKS)?, risk.line);
    let modes =
        table.each("modes").iter().map(|mode| mode.choice("a mode", &MODES)).collect::<Result<Vec<_>>>()?.concat();
    let cap = table.get("ingress_cap").map_or(Ok(DEFAULT_CAP), |cap| cap.count("`ingress_cap`"))?;
    let written = table.get("params").map(|params| schema::read(params, remarks)).transpose()?.unwrap_or_default();
    let params = serde_json::from_value(written.clone().into()).map_err(|error| document.remark(error.to_string()))?;
    let card = card::read(table.get("card"), remarks)?;
    let contract = table.get("contract").map(contract).transpose()?.unwrap_or_default();

    let (foreign, kind) = if is_exec { (&["steps"][..], "pipeline") } else { (&["argv", "timeout"][..], "exec") };
    if let Some(entry) = foreign.iter().find_map(|key| table.entry(key)) {
        return Err(Remark::new(entry.line, format!("`{}` is only for `kind: {kind}`", entry.key)));
    }
    let (mut needs, mut nested) = (Needs::default(), Vec::new());
    let plan = if is_exec {
        Plan::Exec(exec::read(table, &params, &card, &mut needs)?)
    } else {
        Plan::Pipeline(steps::read(table.need("steps")?, &params, &card, tools, &mut needs, &mut nested)?)
    };
    Ok(Reflex {
        file,
        tool,
        description,
        risk,
        modes,
        cap,
        params: (written, params),
        card,
        contract,
        plan,
        needs,
        nested,
    })
}

fn name(node: &Node, file: &File, tools: &Tools<'_>, remarks: &mut Vec<Remark>) -> Result<ToolName> {
    let name = node.text("`name`")?;
    if name != file.stem() {
        return Err(node.remark(format!("`name` must be the file's, {}, not {}", quote(file.stem()), quote(name))));
    }
    let short = tools.short_name(name);
    let tool = ToolName::new(tools.pack, &short).map_err(|error| node.remark(error.message))?;
    if tools.reflexes.iter().filter(|other| tools.short_name(other) == short).count() > 1 {
        return Err(node.remark(format!("two reflexes would be the tool {tool}: rename one")));
    }
    if short != name {
        remarks.push(node.remark(format!("the name is too long for clients, so the tool is {tool}")));
    }
    Ok(tool)
}

fn description(node: &Node) -> Result<String> {
    let text = node.text("`description`")?.trim();
    if !(1..=LONGEST_DESCRIPTION).contains(&text.len()) {
        return Err(
            node.remark(format!("`description` must have 1 to {LONGEST_DESCRIPTION} bytes, not {}", text.len()))
        );
    }
    Ok(text.to_owned())
}

fn contract(node: &Node) -> Result<Map<String, Value>> {
    let table = node.table("`contract`", &["max_ms", "output_regex", "must_not_contain"])?;
    let mut contract = Map::new();
    let most = table.get("max_ms").map(|most| most.count("`max_ms`")).transpose()?;
    contract.extend(most.filter(|most| *most > 0).map(|most| ("max_ms".to_owned(), most.into())));
    if let Some(node) = table.get("output_regex") {
        let pattern = node.text("`output_regex`")?;
        regex_lite::Regex::new(pattern)
            .map_err(|error| node.remark(format!("`output_regex` cannot be used: {error}")))?;
        contract.insert("output_regex".into(), pattern.into());
    }
    if table.get("must_not_contain").is_some() {
        let texts = table.each("must_not_contain").iter().map(|item| item.text("`must_not_contain`").map(Value::from));
        contract.insert("must_not_contain".into(), texts.collect::<Result<_>>()?);
    }
    Ok(contract)
}
