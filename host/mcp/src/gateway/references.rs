//! `${...}` in a server's command, variables, address and headers.

use toolcrib::{Error, NativeCall, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part<'a> {
    Text(&'a str),
    Secret(&'a str),
    /// With what stands in for it when it is not set.
    Variable(&'a str, Option<&'a str>),
    Workspace,
}

impl<'a> Part<'a> {
    pub(super) fn secret(self) -> Option<&'a str> {
        if let Self::Secret(name) = self { Some(name) } else { None }
    }

    pub(super) fn variable(self) -> Option<&'a str> {
        if let Self::Variable(name, _) = self { Some(name) } else { None }
    }
}

/// Splits a text at each `${...}`: what is before it, and what is in it. The last piece has only the first.
pub(super) fn pieces(mut text: &str) -> Vec<(&str, Option<&str>)> {
    let mut pieces = Vec::new();
    while let Some((before, (inside, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        pieces.push((before, Some(inside)));
        text = after;
    }
    pieces.push((text, None));
    pieces
}

/// A reference with no colon that is not ours, such as a shell's `${HOME}`, would be taken for text unnoticed.
pub(super) fn parts(text: &str) -> Result<Vec<Part<'_>>, Error> {
    let mut parts = Vec::new();
    for (before, inside) in pieces(text) {
        parts.push(Part::Text(before));
        let Some(inside) = inside else { continue };
        let (name, fallback) = inside.split_once(":-").map_or((inside, None), |(name, text)| (name, Some(text)));
        parts.push(match (name.split_once(':'), fallback) {
            (Some(("env", name)), _) if is_name(name) => Part::Variable(name, fallback),
            (Some(("secret", name)), None) if is_name(name) => Part::Secret(name),
            (None, None) if name == "workspaceFolder" => Part::Workspace,
            _ => {
                return Err(Error::invalid(format!(
                    "{} stands for nothing. Write ${{secret:NAME}}, ${{env:NAME}} or ${{workspaceFolder}}.",
                    quote(&format!("${{{inside}}}"))
                )));
            }
        });
    }
    Ok(parts)
}

pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// What a part stands for. `host` is where it goes, if that is over the network.
pub(super) fn value_of(call: &NativeCall, part: Part<'_>, host: Option<&str>) -> Result<String, Error> {
    match part {
        Part::Text(text) => Ok(text.to_owned()),
        Part::Workspace => Ok(call.session().root().to_string_lossy().into_owned()),
        Part::Secret(name) => call.secret(name, host),
        Part::Variable(name, fallback) => call.variable(name)?.or(fallback.map(str::to_owned)).ok_or_else(|| {
            Error::failed(format!(
                "The server `{}` needs the variable {name}. The user can set it where Toolcrib is started.",
                call.tool().pack()
            ))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::Part::*;
    use super::*;

    #[test]
    fn references_are_found_among_text() {
        let found = parts("Bearer ${secret:T}${env:A:-x:y}$B${workspaceFolder}/${").unwrap();
        let found: Vec<_> = found.into_iter().filter(|part| *part != Text("")).collect();
        assert_eq!(
            found,
            [Text("Bearer "), Secret("T"), Variable("A", Some("x:y")), Text("$B"), Workspace, Text("/${")]
        );
    }

    #[test]
    fn an_unknown_reference_is_an_error() {
        for text in ["${HOME}", "${env:}", "${env:*}", "${secret:A:-b}", "${input:a}"] {
            assert!(parts(text).unwrap_err().message.contains("stands for nothing"), "{text}");
        }
    }
}
