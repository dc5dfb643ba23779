//! What a pack could do, in the host's own sentences. Whoever is about to grant it reads these.

use toolcrib::{Capabilities, Lifetime, Manifest, Pack, Secret, SecretScheme, Tier, ToolSpec, Use};

use super::foreign::named;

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

/// A sentence for each capability that the pack asks for.
pub(crate) fn abilities(pack: &Pack) -> Vec<String> {
    let manifest = pack.manifest();
    let Capabilities { read, write, folders, programs, hosts, env, tools, secrets, model, memory, cpu, .. } =
        &manifest.capabilities;
    let above_safe = manifest.tools.iter().any(|tool| tool.tier > Tier::Safe);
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

    if sentences.is_empty() {
        sentences.push("It can only compute: it asks for no files, programs, network or other tools.".to_owned());
    }
    if manifest.lifetime == Lifetime::Session {
        sentences.push("It stays in memory between the calls of a session.".to_owned());
    }
    if pack.is_plain() {
        sentences.push("It was not written for Toolcrib: its tools are what the component exports.".to_owned());
    }
    sentences
}

/// What capabilities allow together that neither does alone.
pub(crate) fn warnings(manifest: &Manifest) -> Vec<String> {
    let warning = |applies: fn(&ToolSpec) -> bool, danger: &str| {
        let tools = manifest.tools.iter().filter(|tool| applies(tool));
        let mut names: Vec<_> = tools.map(|tool| named(tool.name.tool())).collect();
        if names.len() > MOST_TOOLS_NAMED {
            let more = names.drain(MOST_TOOLS_NAMED - 1..).count();
            names.push(format!("{more} more"));
        }
        (!names.is_empty()).then(|| format!("{} can {danger}", listed(&names)))
    };
    let warnings = [
        warning(
            |tool| holds(tool, Use::Hosts) && SOURCES.iter().any(|&kind| holds(tool, kind)),
            "both read and reach a host, and so could upload what was read.",
        ),
        warning(
            |tool| holds(tool, Use::Programs) && holds(tool, Use::Write),
            "both run programs and write files. That is arbitrary code, inside the sandbox.",
        ),
        warning(
            |tool| holds(tool, Use::Programs) && tool.tier == Tier::Dangerous,
            "ask to run a command outside the sandbox or with your git credentials, and can open a local port.",
        ),
    ];
    warnings.into_iter().flatten().collect()
}

/// A tool's tier, and the kinds of capability that it holds, to follow "NAME is".
pub(crate) fn tool(tool: &ToolSpec) -> String {
    let held: Vec<_> =
        KINDS.iter().filter(|(kind, _)| holds(tool, *kind)).map(|(_, what)| (*what).to_owned()).collect();
    format!("{}: it can {}.", tool.tier, if held.is_empty() { "only compute".to_owned() } else { listed(&held) })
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

fn listed(things: &[String]) -> String {
    match things {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => things.concat(),
    }
}
