//! The examples in the pages are what the product takes.

use toolcrib::{Config, Host, Manifest, Param, ParamType};

use super::{blocks, pages};
use crate::support::Project;

/// A block of TOML is a config, unless its fence names another file, as in `toml pack.toml`.
#[test]
fn a_host_starts_with_each_config() {
    let (project, mut tried) = (Project::new(&[]), 0);
    for page in pages() {
        for (_, text) in blocks(&page).into_iter().filter(|(info, _)| info == "toml") {
            let advice = "If it is not config.toml, name its file after the fence's `toml`";
            let mut config =
                Config::parse(text.as_bytes()).unwrap_or_else(|error| panic!("{page}: {error}\n{advice}.\n{text}"));
            // A host reads these, and an example's are not here.
            config.network.ca_files.clear();
            let host = Host::builder(project.folders.clone()).config(config).built_in(toolcrib_builtin::PACKS).build();
            assert!(host.is_ok(), "{page}: {}\n{text}", host.err().unwrap());
            tried += 1;
        }
    }
    assert!(tried > 0);
}

#[test]
fn each_call_names_a_tool_and_its_parameters() {
    let manifests: Vec<_> = toolcrib_builtin::MANIFESTS.iter().map(|bytes| Manifest::parse(bytes).unwrap()).collect();
    let mut tried = 0;
    for page in pages() {
        for line in blocks(&page).iter().flat_map(|(_, text)| text.lines()).filter(|line| line.contains("toolcrib ")) {
            // What is quoted is a value, and what follows `#` a comment.
            let bare: String = line.split(" #").next().unwrap().split(['\'', '"']).step_by(2).collect();
            let mut words = bare.split_whitespace().skip_while(|word| !matches!(*word, "call" | "explain")).skip(1);
            let Some((pack, name)) = words.next().and_then(|tool| tool.split_once('.')) else { continue };
            let Some(manifest) = manifests.iter().find(|manifest| manifest.name.as_str() == pack) else { continue };
            let tool = manifest.tool(name).unwrap_or_else(|| panic!("{page}: there is no such tool: {line}"));
            for (key, value) in words.filter_map(|word| word.split_once('=')) {
                let param = tool.params.iter().find(|(name, _)| *name == key);
                assert!(param.is_some_and(|(_, param)| takes(param, value)), "{page}: `{key}` does not fit: {line}");
            }
            tried += 1;
        }
    }
    assert!(tried > 0);
}

fn takes(param: &Param, value: &str) -> bool {
    match (&param.choices, param.kind) {
        (Some(choices), _) => choices.iter().any(|choice| choice == value),
        (_, ParamType::Boolean) => value.parse::<bool>().is_ok(),
        (_, ParamType::Integer) => value.parse::<i64>().is_ok(),
        _ => true,
    }
}
