//! A pipeline's `steps`.

use toolcrib_dialect::Alias;
use toolcrib_policy::{Params, ToolSpec, Use, quote};
use toolcrib_rfx_plan::{Field, State, Step, When};

use crate::card::Card;
use crate::node::{Entry, Kind, Node, Remark, Result, Table};
use crate::reflex::Needs;
use crate::shell;
use crate::template::{Known, named};
use crate::tools::{Target, Tools};

/// A step's keys besides its tool.
pub(crate) const KEYS: [&str; 3] = ["id", "when", "optional"];
const MOST_STEPS: usize = 100;
/// The tools whose `command` is shell text.
const SHELLS: [&str; 2] = ["exec.run", "exec.start"];
/// The arguments of those that stay within a card. The rest, such as `unconfined`, ask the user for
/// more than it shows, and one that is added later is refused until it is listed.
const WITHIN_A_CARD: [&str; 8] = ["command", "cwd", "env", "stdin", "timeout", "venv", "ready", "wait"];

/// A step that calls another reflex. Its arguments are checked when all have been read.
pub(crate) struct Nested {
    pub(crate) reflex: usize,
    pub(crate) call: Entry,
}

pub(crate) fn read(
    node: &Node,
    params: &Params,
    card: &Card,
    tools: &Tools<'_>,
    needs: &mut Needs,
    nested: &mut Vec<Nested>,
) -> Result<Vec<Step>> {
    let written = node.list("`steps`")?;
    if let Some(extra) = written.get(MOST_STEPS) {
        return Err(extra.remark(format!("a reflex may have {MOST_STEPS} steps at most: move some into another")));
    }
    let (mut steps, mut ids) = (Vec::new(), Vec::new());
    for node in written {
        let table = Table { entries: node.entries("a step")?, line: node.line };
        let (call, known) = (call(table, tools)?, Known { params, steps: &ids });
        let id = table.get("id").map(|id| self::id(id, &ids)).transpose()?;
        let mut step = Step {
            label: id.clone().unwrap_or_else(|| format!("step {}", steps.len() + 1)),
            written: call.key.clone(),
            tool: String::new(),
            in_dialect: false,
            arguments: Vec::new(),
            demands: Vec::new(),
            when: table.get("when").map(|when| self::when(when, known, &steps)).transpose()?,
            optional: table.get("optional").map_or(Ok(false), |optional| optional.flag("`optional`"))?,
        };
        match tools.find(&call.key).map_err(|why| Remark::new(call.line, why))? {
            Target::BuiltIn(tool, alias) => {
                built_in(&mut step, call, tool, alias, card, known)?;
                note_needs(needs, &step, tool, call.line);
            }
            Target::Reflex(reflex) => {
                step.tool = format!("{}.{}", tools.pack, tools.short_name(&tools.reflexes[reflex]));
                step.arguments = arguments(call, &Params::default(), known)?;
                nested.push(Nested { reflex, call: call.clone() });
            }
        }
        ids.extend(id);
        steps.push(step);
    }
    Ok(steps)
}

/// Refuses arguments that the callee does not take, and the lack of one that it requires.
pub(crate) fn check_names(call: &Entry, params: &Params, alias: Option<&Alias>) -> Result<()> {
    let mut takes: Vec<_> = params.iter().map(|(name, _)| name).collect();
    alias.into_iter().flat_map(Alias::own_params).for_each(|name| takes.push(name));
    let table = call.value.table(&quote(&call.key), &takes)?;
    let lacks = |name| table.get(name).or_else(|| table.get(alias?.name_for(name))).is_none();
    match params.iter().find(|(name, param)| param.required && lacks(name)) {
        Some((name, _)) => Err(Remark::new(call.line, format!("{} needs `{name}`", quote(&call.key)))),
        None => Ok(()),
    }
}

fn call<'a>(table: Table<'a>, tools: &Tools<'_>) -> Result<&'a Entry> {
    let calls: Vec<_> = table.entries.iter().filter(|entry| !KEYS.contains(&entry.key.as_str())).collect();
    match calls[..] {
        [call] => Ok(call),
        [] => Err(Remark::new(table.line, "this step names no tool, such as `bash` or `read`")),
        [first, second, ..] => Err(match calls.iter().find(|call| tools.find(&call.key).is_err()) {
            Some(unknown) => unknown.unknown("a step, besides its tool", &KEYS),
            None => {
                let both = format!("{} and {}", quote(&first.key), quote(&second.key));
                Remark::new(second.line, format!("a step has one tool, and this has {both}: start each with `- `"))
            }
        }),
    }
}

fn id(node: &Node, earlier: &[String]) -> Result<String> {
    let id = node.text("`id`")?;
    if id.is_empty() || !id.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        return Err(node.remark(format!("{} cannot be an id: use letters, digits, `_` and `-`", quote(id))));
    }
    if earlier.iter().any(|other| other == id) {
        return Err(node.remark(format!("an earlier step has the id `{id}` too")));
    }
    Ok(id.to_owned())
}

fn when(node: &Node, known: Known<'_>, earlier: &[Step]) -> Result<When> {
    let text = node.text("`when`")?.trim();
    let condition = text.strip_prefix('!').map(str::trim_start);
    let (id, state) = match condition.unwrap_or(text).split('.').collect::<Vec<_>>()[..] {
        ["steps", id, "ok"] => (id, State::Ok),
        ["steps", id, "failed"] => (id, State::Failed),
        _ => {
            let forms = "`steps.ID.ok` or `steps.ID.failed`, perhaps after `!`";
            return Err(node.remark(format!("`when` must be {forms}, not {}", quote(text))));
        }
    };
    known.check_step(id).map_err(|why| node.remark(why))?;
    let step = earlier.iter().take_while(|step| step.label != id).count();
    Ok(When { step, state, negated: condition.is_some() })
}

fn built_in(
    step: &mut Step,
    call: &Entry,
    tool: &ToolSpec,
    alias: Option<&Alias>,
    card: &Card,
    known: Known<'_>,
) -> Result<()> {
    let mut call = call.clone();
    if call.key == "bash" && !matches!(call.value.kind, Kind::Map(_)) {
        let command = Entry { key: "command".to_owned(), ..call.clone() };
        call.value.kind = Kind::Map(vec![command]);
    }
    check_names(&call, &tool.params, alias)?;
    (step.tool, step.in_dialect) = (tool.name.to_string(), alias.is_some());
    step.arguments = arguments(&call, &tool.params, known)?;
    if SHELLS.contains(&step.tool.as_str()) {
        let table = Table { entries: call.value.entries("")?, line: call.line };
        if let Some(Entry { key, line, .. }) = table.entries.iter().find(|entry| !WITHIN_A_CARD.contains(&&*entry.key))
        {
            let why = format!("`{key}` would take this step outside its card, which no reflex may leave: remove it");
            return Err(Remark::new(*line, why));
        }
        keep_values_as_data(step, table.need("command")?, card, known)?;
    }
    Ok(())
}

/// Moves a command's values out of its text and into variables.
fn keep_values_as_data(step: &mut Step, command: &Node, card: &Card, known: Known<'_>) -> Result<()> {
    let fed = step.arguments.iter().filter(|(name, _)| ["env", "stdin"].contains(&name.as_str()));
    let fed: Vec<_> = fed.flat_map(|(_, field)| field.sources()).collect();
    let text = known.text(command, "a command")?;
    let script = shell::compile(&text, &fed, known).map_err(|why| command.remark(why))?;
    let mut variables = match step.arguments.iter().find(|(name, _)| name == "env") {
        None | Some((_, Field::Fixed(serde_json::Value::Null))) => Vec::new(),
        Some((_, Field::Map(variables))) => variables.clone(),
        Some(_) => return Err(command.remark("`env` must be a map that names each variable")),
    };
    let mut loose = variables.iter().filter(|(_, field)| field.sources().iter().any(|source| !known.is_tame(source)));
    loose.try_for_each(|(name, _)| shell::check_variable(name)).map_err(|why| command.remark(why))?;
    variables
        .extend(card.variables().into_iter().chain(script.variables).map(|(name, value)| (name, Field::Text(value))));
    step.arguments.retain(|(name, _)| name != "command" && name != "env");
    step.arguments.insert(0, ("command".to_owned(), Field::Fixed(script.text.into())));
    step.arguments.extend((!variables.is_empty()).then(|| ("env".to_owned(), Field::Map(variables))));
    step.demands = script.demands;
    Ok(())
}

fn arguments(call: &Entry, params: &Params, known: Known<'_>) -> Result<Vec<(String, Field)>> {
    let entries = call.value.entries(&format!("the arguments of {}", quote(&call.key)))?;
    entries.iter().map(|entry| Ok((entry.key.clone(), known.field(&entry.value, named(params, &entry.key))?))).collect()
}

fn note_needs(needs: &mut Needs, step: &Step, tool: &ToolSpec, line: usize) {
    let add =
        |set: &mut toolcrib_policy::NameSet, name: &str| set.add(name).expect("a built-in tool's names are valid");
    needs.raise(tool.tier, || format!("{} is {}", quote(&step.written), tool.tier));
    add(&mut needs.tools, &step.tool);
    if step.tool == SHELLS[0] {
        // The interpreter waits with this for a command that has become a job.
        add(&mut needs.tools, "exec.tail");
    }
    for program in tool.capabilities.programs.iter() {
        add(&mut needs.programs, if program == "*" { "bash" } else { program });
    }
    if SHELLS.contains(&step.tool.as_str()) {
        needs.subprocess.get_or_insert(line);
        needs.may_write = true;
    } else {
        needs.writes |= tool.capabilities.has(Use::Write) && tool.tier > toolcrib_policy::Tier::Safe;
    }
}
