//! What would happen to a call, worked out by the checks that a real one meets. Nothing runs.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolcrib_guard::Verdict;
use toolcrib_policy::{
    Authority, Confinement, Error, HookTime, Role, Rule, Ruling, Tier, ToolName, Use, check_arguments, quote,
};

use crate::guarding::{self, Line};
use crate::registry::Tool;
use crate::standing::{self, Holder};
use crate::{Session, listing, rules};

/// What would happen to a call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The tool that would run.
    pub tool: ToolName,
    /// The strictest of the checks' decisions.
    pub decision: Decision,
    /// Each check, in the order that a call meets them.
    pub checks: Vec<Check>,
    /// What can be said without deciding anything, such as the hooks that would run.
    pub notes: Vec<String>,
}

/// One rule's part in an [`Explanation`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The rule.
    pub rule: Rule,
    /// What it decides.
    pub decision: Decision,
    /// Why, and for a refusal what would allow it.
    pub message: String,
}

/// From the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// It goes ahead.
    Allow,
    /// A person is asked.
    Ask,
    /// It is refused.
    Deny,
}

/// A call's tool, its authority and its arguments.
type Left = (Tool, Authority, Value);

struct Explainer<'a> {
    session: &'a Session,
    tool: &'a Tool,
    checks: Vec<Check>,
    notes: Vec<String>,
}

impl Session {
    /// Says what would happen to a call, and why. No pack code or hook runs, and nothing is written.
    ///
    /// Arguments may be left out. Those named `path` and `paths`, and the `command` of `exec`, are judged.
    /// In a remote workspace that takes [`Self::fetch_explanation`].
    pub fn explain(&self, tool: &str, arguments: Value) -> Result<Explanation, Error> {
        let (mut explanation, left) = self.explain_near(tool, arguments)?;
        let note = "The workspace's machine was not asked, so no path or command was judged.";
        explanation.notes.extend(left.map(|_| note.to_owned()));
        Ok(explanation)
    }

    /// The same, with what is left for a remote workspace's machine to [judge](Self::judge).
    pub(crate) fn explain_near(&self, tool: &str, arguments: Value) -> Result<(Explanation, Option<Left>), Error> {
        let (name, arguments) = listing::unwrap_dispatch(tool.to_owned(), arguments, &self.host().config().limits)?;
        let (name, arguments) = match self.0.dialect {
            Some(dialect) => {
                let translated = self.translate(dialect, name, arguments);
                (translated.tool, translated.arguments?)
            }
            None => (name, arguments),
        };
        let tool = self.host().0.registry.find(&name)?.ok_or_else(|| self.unknown_tool(&name))?;
        let mut explainer = Explainer { session: self, tool: &tool, checks: Vec::new(), notes: Vec::new() };
        let mut left = None;
        match explainer.walk(arguments) {
            Ok((authority, arguments)) if self.machine().is_some() => left = Some((tool.clone(), authority, arguments)),
            Ok((authority, arguments)) => explainer.judge(&authority, &arguments),
            Err(refusal) => explainer.refused(refusal),
        }
        let Explainer { checks, notes, .. } = explainer;
        let decision = checks.iter().map(|check| check.decision).max().unwrap_or(Decision::Deny);
        Ok((Explanation { tool: tool.spec().name.clone(), decision, checks, notes }, left))
    }

    /// The checks that take the workspace's files, and their notes.
    pub(crate) fn judge(&self, tool: &Tool, authority: &Authority, arguments: &Value) -> (Vec<Check>, Vec<String>) {
        let mut explainer = Explainer { session: self, tool, checks: Vec::new(), notes: Vec::new() };
        explainer.judge(authority, arguments);
        (explainer.checks, explainer.notes)
    }
}

impl Explainer<'_> {
    /// Stops at a refusal that leaves nothing more to judge.
    fn walk(&mut self, arguments: Value) -> Result<(Authority, Value), Error> {
        let (spec, owner, modes) = (self.tool.spec(), &self.tool.owner, self.session.modes());
        let (name, tier, manifest, origin) = (&spec.name, spec.tier, owner.pack.manifest(), owner.pack.origin());
        let config = self.session.host().config();
        owner.grant.admits(manifest, spec, origin)?;
        self.allowed(Rule::Grant, format!("{name} is {tier}, and its pack is granted {} tools", owner.grant.tier));
        let authority = rules::authority(self.session, self.tool, &modes, None)?;
        self.allowed(Rule::Mode, format!("{} mode admits it", modes[0].name()));
        match rules::ruling(self.session, self.tool, &modes) {
            Ruling::Allow { rule, why } => self.allowed(rule, why),
            Ruling::Ask { rule, why, may_stand, .. } => self.asks(rule, why, &rules::subjects(name, may_stand)),
            Ruling::Deny(refusal) => return Err(refusal.into()),
        }

        let arguments = match check_arguments(name.as_str(), &spec.params, arguments.clone(), &config.limits) {
            Ok(checked) => checked.parse().unwrap_or_default(),
            Err(error) => {
                self.notes.push(format!("With just these arguments, a call would be turned away. {error}"));
                arguments
            }
        };
        for hook in config.hooks.iter().filter(|hook| hook.applies_to(name)) {
            let power = if hook.when == HookTime::Before { ", and may deny, ask or change the arguments" } else { "" };
            self.notes.push(format!("The hook {} would run {} the call{power}.", quote(&hook.command), hook.when));
        }
        Ok((authority, arguments))
    }

    fn judge(&mut self, authority: &Authority, arguments: &Value) {
        for given in [&arguments["path"], &arguments["paths"]] {
            let paths = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
            paths.iter().filter_map(Value::as_str).for_each(|path| self.path(authority, path));
        }
        if let Some(command) = self.tool.spec().argument(Role::Shell, arguments).as_str() {
            self.command(command, arguments);
        }
    }

    fn path(&mut self, authority: &Authority, path: &str) {
        // The path of a tool that runs programs is theirs to work on, as with `git.add`.
        let (spec, shown) = (self.tool.spec(), quote(path));
        let writes =
            spec.tier > Tier::Safe && spec.capabilities.has(Use::Write) && !spec.capabilities.has(Use::Programs);
        match self.session.widest_workspace().view(authority, &|| false).judge_path(path, writes) {
            Ok(Some(why)) => self.asks(Rule::Protected, format!("{shown} is protected: {why}"), &[]),
            Ok(None) if writes => self.allowed(Rule::Protected, format!("{shown} is neither hidden nor protected")),
            Ok(None) => self.allowed(Rule::Hidden, format!("{shown} is not hidden")),
            Err(error) => self.refused(error),
        }
    }

    fn command(&mut self, command: &str, arguments: &Value) {
        let argument = |role| self.tool.spec().argument(role, arguments);
        let folder = self.session.root().join(argument(Role::Folder).as_str().unwrap_or_default());
        let unconfined = argument(Role::Unconfined) == true;
        let level = if unconfined { Confinement::None } else { toolcrib_confine::support().level };
        let given = argument(Role::Variables).as_object().into_iter().flatten();
        let env: Vec<_> = given.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect();
        let line = Line::Shell(command.to_owned());
        match guarding::judge(self.session, &line, &env, &folder, level == Confinement::Full) {
            Verdict::Allow { why } => self.allowed(Rule::Guard, why),
            Verdict::Ask { why, subjects } => {
                let subjects: Vec<_> = subjects.iter().map(|subject| format!("command {subject}")).collect();
                self.asks(Rule::Guard, why, &subjects);
            }
            Verdict::Deny { why, remedy } => self.add(Rule::Guard, Decision::Deny, format!("{why}. {remedy}")),
        }
        if unconfined {
            self.asks(Rule::Confinement, "a command outside the sandbox always asks".to_owned(), &[]);
        } else if level < self.session.host().config().confinement {
            self.asks(Rule::Confinement, format!("confinement here is {level}, which the config does not accept"), &[]);
        }
    }

    fn allowed(&mut self, rule: Rule, why: String) {
        self.add(rule, Decision::Allow, why);
    }

    fn asks(&mut self, rule: Rule, why: String, subjects: &[String]) {
        if standing::holds(self.session, &Holder::of([&self.tool.owner.pack]), subjects) {
            self.allowed(Rule::Approval, format!("{why}, and a standing approval covers it"));
        } else {
            self.add(rule, Decision::Ask, why);
        }
    }

    fn refused(&mut self, error: Error) {
        match error.rule {
            Some(rule) => self.add(rule, Decision::Deny, error.message),
            None => self.notes.push(error.message),
        }
    }

    fn add(&mut self, rule: Rule, decision: Decision, message: String) {
        self.checks.push(Check { rule, decision, message });
    }
}
