//! What a pack could do, in the host's own sentences. Whoever is about to grant it reads these.

mod foreign;

pub use foreign::{barred, line, named, shell_word};
use toolcrib_policy::{Capabilities, Lifetime, Manifest, Secret, SecretScheme, Size, Tier, ToolSpec, Use};

const KINDS: [(Use, &str); 9] = [
    (Use::Read, "read files"),
    (Use::Write, "write files"),
    (Use::Folders, "read outside the workspace"),
    (Use::Programs, "run programs"),
    (Use::Hosts, "reach hosts"),
    (Use::Secrets, "use secrets"),
    (Use::Env, "see variables"),
    (Use::Tools, "call tools"),
    (Use::Model, "use the model"),
];
/// Each of these can tell a tool something private.
const SOURCES: [Use; 5] = [Use::Read, Use::Folders, Use::Programs, Use::Env, Use::Tools];
const MOST_TOOLS_NAMED: usize = 5;

/// A sentence for each capability that a pack asks for, and for its lifetime.
pub fn abilities(manifest: &Manifest) -> Vec<String> {
    let mut sentences = capabilities(&manifest.capabilities, manifest.highest_tier());
    if sentences.is_empty() {
        sentences.push("It can only compute: it has no files, programs, network or other tools.".to_owned());
    }
    if manifest.lifetime == Lifetime::Session {
        sentences.push("It stays in memory between the calls of a session.".to_owned());
    }
    sentences
}

/// A sentence for each of these, as tools up to this tier would hold them.
pub fn capabilities(held: &Capabilities, highest: Tier) -> Vec<String> {
    let Capabilities { read, write, folders, programs, hosts, env, tools, secrets, model, memory, cpu, .. } = held;
    let above_safe = highest > Tier::Safe;
    let mut sentences = Vec::new();
    let mut can = |verb: &str, things: Vec<String>, rest: &str| {
        sentences.extend((!things.is_empty()).then(|| format!("It can {verb} {}{rest}.", listed(&things))));
    };

    can("read", paths(read.iter()), ", but not hidden files such as .env");
    let writes = if above_safe { "" } else { ", though none of its tools has a tier that may" };
    can("create, change and delete", paths(write.iter()), writes);
    let outside = folders.iter().map(|folder| named(folder.as_str())).collect();
    can("read", outside, ", outside the workspace, where [folders] in your config allows it too");
    can("run", names(programs.iter(), "any program", "programs"), ", confined to what the calling tool may do");
    let methods = if above_safe { "" } else { ", with GET and HEAD only" };
    let place = |host: &String| if host == "*" { "any public host".to_owned() } else { self::host(host) };
    can("reach", hosts.iter().map(place).collect(), methods);
    can("see", names(env.iter(), "every variable", "variables"), " in Toolcrib's environment");
    can("call", names(tools.iter(), "any other tool", "tools"), ", which then can do no more than it can");
    can("send text to", model.then(|| "your model".to_owned()).into_iter().collect(), ", at your cost");
    can("use", memory.iter().map(|size| format!("{size} of memory")).collect(), "");
    can("use", cpu.iter().map(|time| format!("{time} of processor time")).collect(), " in each call");
    sentences.extend(secrets.iter().map(secret));
    sentences
}

type Danger = (fn(&ToolSpec) -> bool, &'static str);

const DANGERS: [Danger; 3] = [
    (
        |tool| holds(tool, Use::Hosts) && SOURCES.iter().any(|&kind| holds(tool, kind)),
        "both read and reach a host, and so could upload what was read.",
    ),
    (
        |tool| holds(tool, Use::Programs) && holds(tool, Use::Write),
        "both run programs and write files. That is arbitrary code, inside the sandbox.",
    ),
    (
        |tool| holds(tool, Use::Programs) && tool.tier == Tier::Dangerous,
        "ask to run a command outside the sandbox or with your git credentials, and can open a local port.",
    ),
];

/// What capabilities allow together that neither does alone.
pub fn warnings(manifest: &Manifest) -> Vec<String> {
    new_warnings(manifest, &[])
}

/// Those that none of the tools `before` called for.
pub(crate) fn new_warnings(manifest: &Manifest, before: &[ToolSpec]) -> Vec<String> {
    let warning = |(applies, danger): &Danger| {
        let tools = manifest.tools.iter().filter(|tool| applies(tool));
        let mut names: Vec<_> = tools.map(|tool| named(tool.name.tool())).collect();
        if names.len() > MOST_TOOLS_NAMED {
            let more = names.drain(MOST_TOOLS_NAMED - 1..).count();
            names.push(format!("{more} more"));
        }
        (!names.is_empty() && !before.iter().any(applies)).then(|| format!("{} can {danger}", listed(&names)))
    };
    DANGERS.iter().filter_map(warning).collect()
}

/// A tool's name, its tier and what it can do, and below that its own description.
pub fn tool(tool: &ToolSpec) -> String {
    let ToolSpec { name, tier, capabilities, description, .. } = tool;
    format!(
        "  {} is {tier}: it can {}.\n{}",
        named(name.tool()),
        kinds(capabilities, *tier),
        described(description, "    ")
    )
}

/// A stranger's description, set off by bars.
pub fn described(description: &str, indent: &str) -> String {
    // Narrower than a terminal, which would otherwise wrap a line and so start one without its bar.
    const WIDTH: usize = 72;
    const LINES: usize = 6;
    barred(description, indent, WIDTH, LINES)
}

/// The kinds of capability that a tool of this tier would hold, to follow "it can".
pub fn kinds(held: &Capabilities, tier: Tier) -> String {
    let usable = KINDS.iter().filter(|(kind, _)| held.has(*kind) && (*kind != Use::Write || tier > Tier::Safe));
    let held: Vec<_> = usable.map(|(_, what)| (*what).to_owned()).collect();
    if held.is_empty() { "only compute".to_owned() } else { listed(&held) }
}

/// A title and its sentences after an empty line, or nothing if there are none.
pub fn section(title: &str, sentences: &[String]) -> String {
    let lines: String = sentences.iter().map(|sentence| format!("  {sentence}\n")).collect();
    if lines.is_empty() { lines } else { format!("\n{title}:\n{lines}") }
}

/// A number of bytes, rounded.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..0x10_0000 => format!("{} KiB", bytes.div_ceil(1024)),
        _ => format!("{:.1} MiB", bytes as f64 / Size::mib(1).0 as f64),
    }
}

fn holds(tool: &ToolSpec, kind: Use) -> bool {
    tool.capabilities.has(kind) && (kind != Use::Write || tool.tier > Tier::Safe)
}

fn secret(Secret { name, host: to, scheme, .. }: &Secret) -> String {
    let how = match scheme {
        SecretScheme::Bearer => " as a bearer token".to_owned(),
        SecretScheme::Basic => " as a user name and password".to_owned(),
        SecretScheme::Header(header) => format!(" in the header {}", named(header)),
        _ => String::new(),
    };
    format!("It can have your secret {} sent to {}{how}. The pack does not see it.", named(name), host(to))
}

fn host(host: &str) -> String {
    // Other letters could look like those of a host that the reader trusts.
    let ascii: String =
        host.chars().map(|c| if c.is_ascii() { c.to_string() } else { c.escape_unicode().to_string() }).collect();
    let setting = host.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).filter(|name| !name.contains('{'));
    match (setting, ascii.strip_suffix('*')) {
        (Some(name), _) => format!("the host in its setting {}", named(name)),
        (None, Some(stem)) => format!("any host whose name starts with {}", named(stem)),
        (None, None) => named(&ascii),
    }
}

fn paths(scope: impl Iterator<Item = impl ToString>) -> Vec<String> {
    let paths: Vec<_> = scope.map(|path| path.to_string()).collect();
    if paths.iter().any(|path| path.is_empty() || path == ".") {
        return vec!["any file in the workspace".to_owned()];
    }
    paths.iter().map(|path| named(path)).collect()
}

fn names<'a>(set: impl Iterator<Item = &'a String>, all: &str, plural: &str) -> Vec<String> {
    let name = |name: &String| match name.strip_suffix('*') {
        Some("") => all.to_owned(),
        Some(stem) => format!("{plural} whose names start with {}", named(stem)),
        None => named(name),
    };
    set.map(name).collect()
}

/// As in "a, b and c".
pub fn listed(things: &[String]) -> String {
    match things {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => things.concat(),
    }
}
