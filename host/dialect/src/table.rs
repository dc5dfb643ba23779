//! The dialects.

use crate::{Adapter, Alias, Dialect};

const fn alias(name: &'static str, tool: &'static str) -> Alias {
    Alias { name, tool, renamed: &[], adapter: None }
}

/// The Cerveau agent's names, which RFX steps use.
pub const CERVEAU: Dialect = Dialect {
    name: "cerveau",
    aliases: &[
        Alias {
            renamed: &[("from_line", "offset")],
            adapter: Some(Adapter::LastLine("to_line")),
            ..alias("read", "fs.read")
        },
        alias("write", "fs.write"),
        alias("edit", "fs.edit"),
        alias("apply_patch", "fs.patch"),
        alias("grep", "fs.grep"),
        alias("glob", "fs.glob"),
        alias("bash", "exec.run"),
        alias("serve", "browser.serve"),
        alias("check_page", "browser.check"),
        alias("commit_plan", "agent.plan"),
        alias("ask_user", "agent.ask"),
        alias("web_fetch", "web.fetch"),
        alias("file_map", "code.map"),
        alias("find_symbol", "code.symbol"),
        alias("find_references", "code.callers"),
        alias("outline_file", "code.outline"),
        alias("remember", "memory.remember"),
    ],
};

/// Every dialect.
pub const DIALECTS: &[Dialect] = &[CERVEAU];
