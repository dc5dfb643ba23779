//! One server as another client writes it.

use heck::ToShoutySnakeCase;
use toolcrib::{Error, Session, Value, quote};

use crate::gateway::references::{is_name, pieces};
use crate::gateway::server::Table;
use crate::gateway::settings::Settings;

/// Keys that would change how a server starts or signs in, and what to do without them.
const UNREAD: [(&str, &str); 4] = [
    ("envFile", "give it those variables with `toolcrib mcp update --env`"),
    ("headersHelper", "give it those headers with `toolcrib mcp update --header`"),
    ("oauth", "give it a token with `toolcrib mcp update --header`"),
    ("auth", "give it a token with `toolcrib mcp update --header`"),
];

/// With remarks on what was not carried over. Lists of tools that the other client runs unasked never are.
pub(super) fn settings(entry: &Value, session: &Session) -> Result<(Settings, Vec<String>), Error> {
    let text = |key: &str| entry.get(key).filter(|value| !value.is_null()).map(|value| word(key, value, session));
    let table = |key: &str| match &entry[key] {
        Value::Null => Ok(Table::new()),
        Value::Object(members) => {
            let given = members.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Ok((name.clone(), word(key, value, session)?))).collect()
        }
        _ => Err(Error::invalid(format!("Its `{key}` is not an object."))),
    };
    if entry["type"] == "sse" {
        return Err(Error::invalid("It speaks the older SSE. Add it by its streamable HTTP address, if it has one."));
    }
    let args = match &entry["args"] {
        Value::Null => None,
        Value::Array(words) => Some(words.iter().map(|one| word("args", one, session)).collect::<Result<_, _>>()?),
        _ => return Err(Error::invalid("Its `args` is not a list.")),
    };
    let mut settings = Settings {
        command: text("command").transpose()?,
        url: text("url").or_else(|| text("serverUrl")).transpose()?,
        enabled: Some(entry["disabled"] != true),
        ..Settings::default()
    };
    let unread = UNREAD.iter().filter(|(key, _)| !entry[key].is_null());
    let mut remarks: Vec<_> = unread.map(|(key, advice)| format!("Its `{key}` is not read: {advice}.")).collect();
    let Some(command) = &settings.command else {
        return Ok((Settings { headers: table("headers")?, ..settings }, remarks));
    };
    if command.rsplit('/').next() == Some("toolcrib") || command.ends_with("toolcrib/scripts/run") {
        return Err(Error::invalid("It is Toolcrib itself."));
    }
    (settings.args, settings.env) = (args, table("env")?);
    // Cursor takes a whole command line here.
    if settings.args.is_none() && !command.contains(['"', '\'', '\\']) && !std::path::Path::new(command).exists() {
        let mut words = command.split_whitespace().map(str::to_owned).collect::<Vec<_>>().into_iter();
        (settings.command, settings.args) = (words.next().or(Some(String::new())), Some(words.collect()));
    }
    if let Some(rest) = settings.command.as_ref().and_then(|command| command.strip_prefix("~/")) {
        settings.command = Some(word("command", &format!("${{userHome}}/{rest}").into(), session)?);
    }
    if let Some(folder) = text("cwd").transpose()? {
        let whole = session.root().join(folder.replace("${workspaceFolder}", &session.root().to_string_lossy()));
        match whole.strip_prefix(session.root()) {
            Ok(inside) => settings.folder = Some(inside.to_string_lossy().into_owned()).filter(|path| !path.is_empty()),
            Err(_) => remarks.push("Its `cwd` is outside the workspace, so it starts in the root.".to_owned()),
        }
    }
    Ok((settings, remarks))
}

/// A value as text, with each client's references turned into ours.
fn word(key: &str, value: &Value, session: &Session) -> Result<String, Error> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => return Err(Error::invalid(format!("Its `{key}` holds something that is not text."))),
    };
    let home = std::env::home_dir().filter(|_| !session.host().is_tenant());
    let reference = |inside: &str| match inside.split_once(':') {
        Some(("input", id)) => Some(format!("${{secret:{}}}", id.to_shouty_snake_case())),
        Some(("env", _)) => Some(format!("${{{inside}}}")),
        Some((name, fallback)) => (is_name(name) && fallback.starts_with('-')).then(|| format!("${{env:{inside}}}")),
        None => match inside {
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => Some("${workspaceFolder}".to_owned()),
            "workspaceFolderBasename" => Some(session.root().file_name()?.to_str()?.to_owned()),
            "userHome" | "HOME" => Some(home.as_ref()?.to_str()?.to_owned()),
            "pathSeparator" | "/" => Some("/".to_owned()),
            name => is_name(name).then(|| format!("${{env:{name}}}")),
        },
    };
    let piece = |(before, inside): (&str, Option<&str>)| {
        let Some(inside) = inside else { return Ok(before.to_owned()) };
        let unknown = || Error::invalid(format!("Only its own client knows {}.", quote(&format!("${{{inside}}}"))));
        Ok(format!("{before}{}", reference(inside).ok_or_else(unknown)?))
    };
    pieces(&text).into_iter().map(piece).collect()
}
