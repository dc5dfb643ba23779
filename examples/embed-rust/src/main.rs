//! A tool loop in Rust, with an approver and a native tool.
//!
//! Usage: embed-rust WORKSPACE STATE

use std::error::Error;
use std::sync::Arc;

use toolcrib::{
    Answer, ApprovalRequest, Approver, Folders, Host, NativeCall, NativePack, NativeTool, Shape, Tier, Value,
    async_trait, json,
};

/// Stands in for a person, who allows refunds and nothing else.
struct OnlyRefunds;

#[async_trait]
impl Approver for OnlyRefunds {
    async fn approve(&self, request: &ApprovalRequest) -> Answer {
        let is_refund = request.chain.iter().all(|tool| tool.as_str() == "shop.refund");
        println!("? {}: {}", request.question, if is_refund { "yes" } else { "no" });
        if is_refund { Answer::Once } else { Answer::No }
    }
}

/// The program's own tool. It is dangerous, so each call asks first.
fn shop() -> NativePack {
    let refund = NativeTool::new("refund", "Refunds an order.", Tier::Dangerous, async |call: NativeCall| {
        Ok(format!("Refunded order {}.", call.arguments()["order"]).into())
    });
    let schema = json!({ "type": "object", "properties": { "order": { "type": "integer" } }, "required": ["order"] });
    NativePack::new("shop", "The shop's orders").tool(refund.parameters(&schema))
}

/// Stands in for a request to a model, so that this runs with no key. It gives the next call, if there is one.
fn model(tools: &[Value], results: &[String]) -> Option<(&'static str, Value)> {
    let (tool, arguments) = match results {
        [] => ("shop_refund", json!({ "order": "42" })),
        [refunded] => ("fs_write", json!({ "path": "refunds.txt", "content": format!("{refunded}\n") })),
        [_, _] => ("exec_run", json!({ "command": "tr a-z A-Z < refunds.txt" })),
        // A protected file: the host asks, and the approver says no.
        [_, _, _] => ("fs_write", json!({ "path": ".mcp.json", "content": "{}\n" })),
        _ => return None,
    };
    tools.iter().any(|offered| offered["name"] == tool).then_some((tool, arguments))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [workspace, state] = &arguments[..] else { return Err("Usage: embed-rust WORKSPACE STATE".into()) };

    let host = Host::builder(Folders::under(state)).built_in(toolcrib_builtin::PACKS).native(shop()).build()?;
    let session = host.session(workspace).approver(Arc::new(OnlyRefunds)).open()?;

    let mut results = Vec::new();
    while let Some((tool, arguments)) = model(&session.definitions(Shape::Anthropic), &results) {
        println!("> {tool}");
        // A failure is a result too: it tells the model what to try next.
        let result = session.call(tool, arguments).await.map_or_else(|error| error.for_model(), |output| output.text);
        println!("< {}", result.trim_end());
        results.push(result);
    }
    Ok(())
}
