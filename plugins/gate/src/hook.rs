//! The verdict as other agents' stop hooks read it: one JSON object, from a command that exits with 0.

use toolcrib_checks::text;
use toolcrib_sdk::{json, session};

use crate::{RunHook, Verdict};

pub(crate) fn answer(client: RunHook, verdict: Verdict, said: &str) -> String {
    // JSON that the host cut would be no answer, and escapes can double its length.
    let said = text::clip(said, (session::output_cap() as usize / 2).saturating_sub(100));
    let answer = match (verdict, client) {
        (Verdict::Blocked, RunHook::Claude | RunHook::Codex) => json!({ "decision": "block", "reason": said }),
        (Verdict::Blocked, RunHook::Gemini) => json!({ "decision": "deny", "reason": said }),
        (Verdict::Blocked, RunHook::Cursor) => json!({ "followup_message": said }),
        (Verdict::Released, RunHook::Claude | RunHook::Codex | RunHook::Gemini) => json!({ "systemMessage": said }),
        _ => json!({}),
    };
    answer.to_string()
}
