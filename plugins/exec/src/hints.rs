//! Recognises a failure that the sandbox may have caused, where the host could not see it happen.

/// A program says why it failed near its end.
const LOOKED_AT: usize = 16 << 10;

const NO_WRITE: [&str; 2] = ["read-only file system", "erofs"];
const NO_ACCESS: [&str; 2] = ["permission denied", "eacces"];
const NO_NETWORK: [&str; 8] = [
    "network is unreachable",
    "enetunreach",
    "could not resolve host",
    "couldn't resolve host",
    "temporary failure in name resolution",
    "name or service not known",
    "eai_again",
    "failed to lookup address",
];
const MOST_PATHS: usize = 64;

/// A note for git's failure to write its config, which `git push -u`, say, reports and then exits with 0.
pub(crate) fn git_config(output: &str) -> Option<&'static str> {
    let is_refused = |line: &str| {
        line.starts_with("error: could not write config file ") && line.ends_with(": Device or resource busy")
    };
    recent(output).lines().any(is_refused).then_some(
        "The sandbox keeps git's config read-only, since it can name programs to run. `git -c KEY=VALUE` sets a value \
         for one command. To keep one, ask the user, or run it with unconfined=true, which asks them.",
    )
}

fn recent(output: &str) -> &str {
    &output[output.ceil_char_boundary(output.len().saturating_sub(LOOKED_AT))..]
}

/// A note for the output of a command that failed. `any_hidden` says whether a path is hidden.
pub(crate) fn suspect(output: &str, any_hidden: impl FnOnce(&[String]) -> bool) -> Option<String> {
    let recent = recent(output);
    let says = |text: &str, signs: &[&str]| {
        let text = text.to_ascii_lowercase();
        signs.iter().any(|sign| text.contains(sign))
    };
    let refused = recent.lines().filter(|line| says(line, &NO_ACCESS));
    let words = refused.flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\"`‘’:,()[]".contains(c)));
    let paths: Vec<_> = words.filter(|word| !word.is_empty()).take(MOST_PATHS).map(str::to_owned).collect();
    let (cause, setting) = if says(recent, &NO_WRITE) {
        (
            "only the workspace and /tmp can be written, and not protected files such as git's config",
            "add the folder to `write` under [folders] (agent_request kind=folder write=true asks for this session)",
        )
    } else if says(recent, &["device or resource busy", "ebusy"]) {
        (
            "hidden and protected files, what `samples` under [files] names, and the folders above them cannot be replaced, renamed or removed",
            "do that part",
        )
    } else if !paths.is_empty() && any_hidden(&paths) {
        ("hidden files such as .env cannot be read", "add the file to `expose` under [exec]")
    } else if says(recent, &NO_NETWORK) {
        (
            "the network is reached only through the proxy in HTTPS_PROXY",
            "forward the address with `services` under [network] (agent_request kind=service asks for this session)",
        )
    } else {
        return None;
    };
    Some(format!(
        "This may be the sandbox, not a bug in the code: {cause}. Ask the user to {setting}, or run it with unconfined=true, which asks them."
    ))
}

#[cfg(test)]
mod tests {
    use super::suspect;

    #[test]
    fn only_failures_that_look_like_the_sandbox_get_a_note() {
        let note = |output| suspect(output, |paths| paths.iter().any(|path| path == ".env")).unwrap_or_default();
        assert!(note("touch: cannot touch '/usr/x': Read-only file system").contains("[folders]"));
        assert!(note("PermissionError: [Errno 13] Permission denied: '.env'").contains("`expose`"));
        assert!(note("ssh: Could not resolve hostname example.com").contains("[network]"));
        assert_eq!(note("loaded .env\nbash: ./build.sh: Permission denied"), "");
        assert_eq!(note("assertion failed"), "");
    }
}
