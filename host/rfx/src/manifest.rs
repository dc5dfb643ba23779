//! Writes the manifest and the assets.

use serde_json::{Map, Value, json};
use toolcrib_policy::{Capabilities, Error, Manifest};
use toolcrib_rfx_plan::asset_name;

use crate::Definitions;
use crate::header::Header;
use crate::node::Remark;
use crate::reflex::Reflex;

/// What `toolcrib pack test` checks, by the tool's short name.
const CONTRACTS: &str = "contracts.json";

pub(crate) fn write(header: &Header, reflexes: &[Reflex<'_>], notices: Vec<String>) -> Result<Definitions, Error> {
    let (mut assets, mut contracts) = (Vec::new(), Map::new());
    for reflex in reflexes {
        // Alone first, so that whatever the host would refuse is laid to its file.
        manifest(header, std::slice::from_ref(reflex)).map_err(|why| reflex.file.error(&Remark::new(1, why)))?;
        let name = reflex.tool.tool();
        assets.push((asset_name(name), json!(reflex.plan).to_string().into_bytes()));
        if !reflex.contract.is_empty() {
            contracts.insert(name.to_owned(), reflex.contract.clone().into());
        }
    }
    if !contracts.is_empty() {
        assets.push((CONTRACTS.to_owned(), Value::Object(contracts).to_string().into_bytes()));
    }
    let manifest =
        manifest(header, reflexes).map_err(|why| Error::invalid(format!("The reflexes make no pack: {why}.")))?;
    Ok(Definitions { manifest, assets, notices })
}

fn manifest(header: &Header, reflexes: &[Reflex<'_>]) -> Result<String, String> {
    let (mut all, mut tools) = (Capabilities::default(), Map::new());
    for reflex in reflexes {
        let own = reflex.capabilities();
        let mut tool = json!({ "description": reflex.description, "tier": reflex.tier() });
        if !reflex.modes.is_empty() {
            tool["modes"] = json!(reflex.modes);
        }
        if reflex.cap > 0 {
            tool["output_cap"] = reflex.cap.into();
        }
        tool["capabilities"] = own.to_table();
        tool["params"] = reflex.params.0.clone().into();
        tools.insert(reflex.tool.tool().to_owned(), tool);
        all = all.union(&own);
    }
    let Header { name, version, description } = header;
    let document = json!({
        "format": 1, "name": name, "version": version, "description": description,
        "capabilities": all.to_table(), "tools": tools,
    });
    let text = toml::to_string(&document)
        .map_err(|error| format!("`params` has a null inside a `default`, or a number beyond 63 bits ({error})"))?;
    Manifest::parse(text.as_bytes()).map_err(|error| error.message)?;
    Ok(text)
}
