//! What one call holds.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::scope::FolderSet;
use crate::{
    AdminArea, Bounds, Capabilities, Grant, Manifest, Mode, NameSet, Origin, PackName, Refusal, RelPath, Rule, Scope,
    Tier, ToolName, ToolSpec,
};

/// Manifest ∩ grant ∩ tier ∩ mode ∩, for a nested call, all that its caller holds.
///
/// It can be made only from those parts and then narrowed. It cannot be deserialised, and no
/// method widens it. Two are equal when they allow the same, whoever holds them.
#[derive(Clone, Debug)]
pub struct Authority {
    tier: Tier,
    held: Capabilities,
    /// Those of the call chain's modes that limit which paths may be written.
    editing: Vec<Mode>,
    /// Whether the top-level call is to a built-in pack.
    under_built_in: bool,
    /// What it held before its session's bounds took something away, kept to say that they refused.
    unbounded: Option<Arc<Capabilities>>,
    source: Arc<Source>,
}

/// The parts that an authority came from, kept to say which of them refused.
#[derive(Debug)]
struct Source {
    tool: ToolName,
    pack: PackName,
    origin: Origin,
    asked: Capabilities,
    granted: Capabilities,
    caller: Option<ToolName>,
}

/// One thing that a call wants, in the words that a refusal needs.
struct Want<'a> {
    action: String,
    kind: &'a str,
    value: &'a str,
}

impl Authority {
    /// The authority of a call to `tool`, or why there can be none.
    pub fn new(
        manifest: &Manifest,
        tool: &ToolSpec,
        origin: Origin,
        grant: &Grant,
        mode: &Mode,
        caller: Option<&Self>,
    ) -> Result<Self, Refusal> {
        grant.admits(manifest, tool, origin)?;
        mode.admits(tool, origin)?;
        let mut held = tool.capabilities.intersect(&grant.capabilities);
        if origin != Origin::BuiltIn {
            held.admin.clear();
        } else if held.read.contains(&RelPath::root()) {
            // A built-in pack cannot name the user's folders, so they go with the whole root.
            held.folders = FolderSet::everything();
        }
        let mut editing: Vec<_> = mode.edits().map(|_| mode.clone()).into_iter().collect();
        if let Some(caller) = caller {
            caller.check_call(tool)?;
            // These three are the callee's own: they open nothing to the caller.
            let (secrets, memory, cpu) = (held.secrets.clone(), held.memory, held.cpu);
            held = Capabilities { secrets, memory, cpu, ..held.intersect(&caller.held) };
            editing.extend(caller.editing.iter().filter(|&other| other != mode).cloned());
        }
        if tool.tier == Tier::Safe {
            held.write = Scope::default();
            if held.can_upload() {
                held.hosts = NameSet::default();
            }
        }
        let source = Source {
            tool: tool.name.clone(),
            pack: manifest.name.clone(),
            origin,
            asked: tool.capabilities.clone(),
            granted: grant.capabilities.clone(),
            caller: caller.map(|caller| caller.source.tool.clone()),
        };
        let under_built_in = caller.map_or(origin == Origin::BuiltIn, |caller| caller.under_built_in);
        Ok(Self { tier: tool.tier, held, editing, under_built_in, unbounded: None, source: Arc::new(source) })
    }

    /// What is left of it in a session with these bounds, or why there can be no call there.
    pub fn within(mut self, bounds: &Bounds) -> Result<Self, Refusal> {
        bounds.admits(&self.source.tool, self.tier)?;
        if bounds.needs_confinement() {
            let left = bounds.narrow(&self.held);
            self.unbounded.get_or_insert(Arc::new(std::mem::replace(&mut self.held, left)));
        }
        Ok(self)
    }

    /// What is left of it where `mode` holds as well, as a parent's does in a sub-session.
    pub fn also_under(mut self, mode: &Mode, tool: &ToolSpec) -> Result<Self, Refusal> {
        mode.admits(tool, self.source.origin)?;
        if mode.edits().is_some() && !self.editing.contains(mode) {
            self.editing.push(mode.clone());
        }
        Ok(self)
    }

    /// The call's tier.
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The capabilities that are left. A mode may narrow `write` further: ask [`Self::check_write`].
    pub fn held(&self) -> &Capabilities {
        &self.held
    }

    /// Whether the call may read, and write, all of the user's extra folders: it may if it holds the
    /// whole root, under a built-in pack. A mode may narrow writing further, as it does in the root.
    /// Any other call reads only those that it holds as `folders`.
    pub fn holds_extra_folders(&self) -> (bool, bool) {
        let holds = |scope: &Scope| self.under_built_in && scope.contains(&RelPath::root());
        (holds(&self.held.read), holds(&self.held.write))
    }

    /// Refuses a resolved path that the call may not read.
    pub fn check_read(&self, path: &RelPath) -> Result<(), Refusal> {
        if self.held.folders.contains(path) {
            return Ok(());
        }
        let needed = self.scope_for(path)?;
        self.check(
            |held| held.read.contains(&needed),
            || Want { action: format!("read {}", path.quoted()), kind: "read", value: needed.as_str() },
        )
    }

    /// Refuses a resolved path that the call may not write.
    pub fn check_write(&self, path: &RelPath) -> Result<(), Refusal> {
        let tool = &self.source.tool;
        if self.tier == Tier::Safe {
            return Err(Refusal::new(
                Rule::Tier,
                format!("{tool} is a safe tool, and may not write {}", path.quoted()),
                "Only a tool that its manifest makes sensitive can write.",
            ));
        }
        let needed = self.scope_for(path)?;
        self.check(
            |held| held.write.contains(&needed),
            || Want { action: format!("write {}", path.quoted()), kind: "write", value: needed.as_str() },
        )?;
        for mode in &self.editing {
            if let Some(edits) = mode.edits().filter(|edits| !edits.matches(path)) {
                let allowed = edits.as_slice().join(" and ");
                return Err(Refusal::new(
                    Rule::Mode,
                    format!("{} mode allows edits only to {allowed}, not to {}", mode.name(), path.quoted()),
                    "The user can choose execute with `--mode`.",
                ));
            }
        }
        Ok(())
    }

    /// Refuses a program that the call may not start.
    pub fn check_program(&self, name: &str) -> Result<(), Refusal> {
        let want = || Want { action: format!("run {}", crate::quote(name)), kind: "programs", value: name };
        self.check(|held| held.programs.contains(name), want)
    }

    /// Refuses an environment variable that the call may not see.
    pub fn check_variable(&self, name: &str) -> Result<(), Refusal> {
        let want = || Want { action: format!("see the variable {}", crate::quote(name)), kind: "env", value: name };
        self.check(|held| held.env.contains(name), want)
    }

    /// Refuses a host, or `host:port`, that the call may not reach.
    pub fn check_host(&self, name: &str) -> Result<(), Refusal> {
        let want = || Want { action: format!("reach {}", crate::quote(name)), kind: "hosts", value: name };
        self.check(|held| held.hosts.contains(name), want)
    }

    /// Refuses a call that may not use the model.
    pub fn check_model(&self) -> Result<(), Refusal> {
        self.check(|held| held.model, || Want { action: "use the model".to_owned(), kind: "model", value: "true" })
    }

    /// What the call's children may write. The OS cannot enforce a mode's patterns, so under those
    /// it is nothing.
    pub fn children_write(&self) -> Scope {
        if self.editing.is_empty() { self.held.write.clone() } else { Scope::default() }
    }

    /// Refuses a part of the `admin` import that the call does not hold.
    pub fn check_admin(&self, area: AdminArea) -> Result<(), Refusal> {
        if self.held.admin.contains(&area) {
            return Ok(());
        }
        Err(Refusal::new(
            if self.source.caller.is_some() { Rule::Caller } else { Rule::Import },
            format!("{} may not use the host's {area}", self.source.tool),
            "Only a built-in pack that asks for it may, and never on behalf of another pack.",
        ))
    }

    /// What a scope must hold to cover `path`. Extra folders go with the whole root.
    fn scope_for<'a>(&self, path: &'a RelPath) -> Result<Cow<'a, RelPath>, Refusal> {
        match (path.is_outside(), self.under_built_in) {
            (false, _) => Ok(Cow::Borrowed(path)),
            (true, true) => Ok(Cow::Owned(RelPath::root())),
            (true, false) => Err(Refusal::new(
                Rule::Root,
                format!("{} is outside the workspace", path.quoted()),
                "Only built-in packs write the extra folders. Another reads those that it is granted as `folders`.",
            )),
        }
    }

    fn check_call(&self, callee: &ToolSpec) -> Result<(), Refusal> {
        let name = callee.name.as_str();
        self.check(
            |held| held.tools.contains(name),
            || Want { action: format!("call {name}"), kind: "tools", value: name },
        )?;
        if callee.tier > self.tier {
            return Err(Refusal::new(
                Rule::Tier,
                format!("{} is {}, and may not call {name}, which is {}", self.source.tool, self.tier, callee.tier),
                "A tool can call only tools of its own tier or below.",
            ));
        }
        Ok(())
    }

    fn check<'a>(
        &self,
        allows: impl Fn(&Capabilities) -> bool,
        want: impl FnOnce() -> Want<'a>,
    ) -> Result<(), Refusal> {
        if allows(&self.held) {
            return Ok(());
        }
        let Source { tool, pack, origin, asked, granted, caller } = &*self.source;
        let Want { action, kind, value } = want();
        if self.unbounded.as_deref().is_some_and(&allows) {
            return Err(Bounds::refusal(format!("{tool} may not {action} in this session")));
        }
        let (rule, remedy) = match caller {
            _ if !allows(asked) => {
                (Rule::Manifest, format!("Its pack must ask for that with `{kind}` in its manifest."))
            }
            Some(caller) if allows(granted) => {
                (Rule::Caller, format!("It was called by {caller}, which must hold that itself."))
            }
            _ => {
                let value = if value.is_empty() { "." } else { value };
                let flag = crate::quote(&format!("--allow {kind}={value}"));
                (Rule::Grant, origin.remedy(pack, flag.trim_matches('`'), kind))
            }
        };
        Err(Refusal::new(rule, format!("{tool} may not {action}"), remedy))
    }
}

impl PartialEq for Authority {
    fn eq(&self, other: &Self) -> bool {
        (self.tier, &self.held, &self.editing, self.under_built_in)
            == (other.tier, &other.held, &other.editing, other.under_built_in)
    }
}

impl Eq for Authority {}

impl Hash for Authority {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.tier, &self.held, &self.editing, self.under_built_in).hash(state);
    }
}
