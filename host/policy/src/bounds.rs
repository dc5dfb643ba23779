//! What one session is limited to, beyond its mode.

use crate::{Capabilities, Error, NameSet, Refusal, RelPath, Rule, Scope, Tier, ToolName, ToolPattern};

/// A ceiling on every call of a session, nested ones included. The default limits nothing, and each method
/// only takes away.
///
/// ```
/// use toolcrib_policy::{Bounds, Tier};
///
/// let editor = Bounds::default().tier(Tier::Sensitive).tools(["fs", "git.diff"])?.write(["docs"])?;
/// # Ok::<(), toolcrib_policy::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Bounds {
    tier: Option<Tier>,
    tools: Option<NameSet>,
    read: Option<Scope>,
    write: Option<Scope>,
    programs: Option<NameSet>,
    hosts: Option<NameSet>,
}

impl Bounds {
    /// No tool above this tier.
    pub fn tier(self, tier: Tier) -> Self {
        self.intersect(&Self { tier: Some(tier), ..Self::default() })
    }

    /// Only these tools: each a name such as `fs.read`, a pack, or the start of a name and `*`.
    pub fn tools(self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let add = |tools: &mut NameSet, pattern: &str| tools.add(ToolPattern::try_from(pattern.to_owned())?.as_str());
        Ok(self.intersect(&Self { tools: gathered(patterns, add)?, ..Self::default() }))
    }

    /// Only these folders and files under the root may be read, by tools and by their commands.
    pub fn read(self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        Ok(self.intersect(&Self { read: gathered(paths, Scope::add)?, ..Self::default() }))
    }

    /// Only these may be written.
    pub fn write(self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        Ok(self.intersect(&Self { write: gathered(paths, Scope::add)?, ..Self::default() }))
    }

    /// Only these programs may be started. What they start in turn is held by the sandbox alone.
    pub fn programs(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        Ok(self.intersect(&Self { programs: gathered(names, NameSet::add)?, ..Self::default() }))
    }

    /// Only these hosts may be reached.
    pub fn hosts(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        Ok(self.intersect(&Self { hosts: gathered(names, NameSet::add)?, ..Self::default() }))
    }

    /// What both allow.
    pub fn intersect(&self, other: &Self) -> Self {
        fn both<T: Clone>(ours: &Option<T>, theirs: &Option<T>, meet: impl Fn(&T, &T) -> T) -> Option<T> {
            ours.iter().chain(theirs).cloned().reduce(|ours, theirs| meet(&ours, &theirs))
        }
        Self {
            tier: both(&self.tier, &other.tier, |ours, theirs| *ours.min(theirs)),
            tools: both(&self.tools, &other.tools, NameSet::intersect),
            read: both(&self.read, &other.read, Scope::intersect),
            write: both(&self.write, &other.write, Scope::intersect),
            programs: both(&self.programs, &other.programs, NameSet::intersect),
            hosts: both(&self.hosts, &other.hosts, NameSet::intersect),
        }
    }

    /// Refuses a tool that lies outside them.
    pub fn admits(&self, tool: &ToolName, tier: Tier) -> Result<(), Refusal> {
        if let Some(most) = self.tier.filter(|most| tier > *most) {
            return Err(Self::refusal(format!("{tool} is {tier}, and this session has only {most} tools")));
        }
        match self.tools.as_ref().filter(|tools| !tools.contains(tool.as_str())) {
            Some(tools) => Err(Self::refusal(format!("{tool} is not among this session's tools, which are {tools}"))),
            None => Ok(()),
        }
    }

    /// Whether they limit paths, programs or hosts, which only the sandbox can hold a command to.
    pub fn needs_confinement(&self) -> bool {
        self.read.is_some() || self.write.is_some() || self.programs.is_some() || self.hosts.is_some()
    }

    /// The refusal of something that lies outside a session's bounds.
    pub fn refusal(cause: String) -> Refusal {
        Refusal::new(Rule::Bounds, cause, "Only whoever opened the session, or made its token, can give more.")
    }

    /// What is left of `held`.
    pub(crate) fn narrow(&self, held: &Capabilities) -> Capabilities {
        let mut left = held.clone();
        self.read.iter().for_each(|read| left.read = left.read.intersect(read));
        self.write.iter().for_each(|write| left.write = left.write.intersect(write));
        self.programs.iter().for_each(|programs| left.programs = left.programs.intersect(programs));
        self.hosts.iter().for_each(|hosts| left.hosts = left.hosts.intersect(hosts));
        // The user's extra folders go with the whole root.
        if self.read.as_ref().is_some_and(|read| !read.contains(&RelPath::root())) {
            left.folders = Default::default();
        }
        left
    }
}

fn gathered<T: Default>(
    members: impl IntoIterator<Item = impl AsRef<str>>,
    add: impl Fn(&mut T, &str) -> Result<(), Error>,
) -> Result<Option<T>, Error> {
    let mut set = T::default();
    members.into_iter().try_for_each(|member| add(&mut set, member.as_ref()))?;
    Ok(Some(set))
}
