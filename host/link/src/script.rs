//! Gets a script to the machine's `sh`, whatever the login shell is.
//!
//! sshd hands its command to the login shell, and sh, csh and fish all quote differently. So the command is always the
//! same, and the script follows as one line of its input. That also keeps it out of both machines' process lists.

/// Means the same in every login shell. `read` takes no byte past its line, and fails if the line is cut short.
pub(crate) const BOOTSTRAP: &str = r#"exec sh -c 'IFS= read -r tc_line && eval "$tc_line"'"#;

/// `text` as one word of sh. It must hold no NUL.
pub fn word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A path as one word that is neither an option nor looked up in `CDPATH`.
pub(crate) fn path(path: &str) -> String {
    if path.starts_with('/') { word(path) } else { word(&format!("./{path}")) }
}

/// The line for [`BOOTSTRAP`]. It prints `mark` on a line, past whatever the login shell printed, and goes on at home.
pub(crate) fn line(mark: &str, script: &str) -> String {
    let script = word(script).replace('\n', r#"'"$tc_nl"'"#);
    let prepare = r#"tc_nl=$(printf '\n.'); tc_nl=${tc_nl%.}; unset SSH_CLIENT SSH_CONNECTION; cd"#;
    format!("{prepare}; printf '\\n%s\\n' {mark}; eval {script}\n")
}

/// Text that no output holds by chance.
pub(crate) fn mark() -> String {
    let mut bytes = [0; 12];
    getrandom::fill(&mut bytes).expect("the operating system has random numbers");
    // Output that ends as a mark begins is held back, so it begins with a rare character.
    format!("@{}", hex::encode(bytes))
}
