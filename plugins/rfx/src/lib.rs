//! The RFX interpreter.
//!
//! It has no manifest. `toolcrib pack import` adds one, with a tool for each reflex, and each
//! reflex's plan as an asset. Nothing here enforces a tier or a card: the manifest states them, and
//! the host holds this pack to it like any other.

mod cuts;
mod exec;
mod pipeline;
mod shell;

use toolcrib_rfx_plan::{Plan, Values, asset_name};
use toolcrib_sdk::__private::exports::toolcrib::pack::tool::Guest;
use toolcrib_sdk::{Error, Output, Result, serde_json, state};

/// The component's export.
pub struct Interpreter;

impl Guest for Interpreter {
    fn call(name: String, arguments: String) -> Result<Output> {
        let plan = serde_json::from_slice(&state::asset(&asset_name(&name))?)
            .map_err(|error| Error::failed(format!("The reflex `{name}` is damaged: {error}. Import it again.")))?;
        let values = Values { params: toolcrib_sdk::__private::arguments(arguments)?, ..Values::default() };
        match plan {
            Plan::Pipeline(steps) => pipeline::run(&steps, values),
            Plan::Exec(exec) => exec::run(&exec, &values),
        }
    }
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code, reason = "a component's exports are unsafe attributes")]
const _: () = {
    toolcrib_sdk::__private::export!(Interpreter);
};
