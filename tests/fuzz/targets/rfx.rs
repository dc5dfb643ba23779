//! RFX definitions. Parts: `a.rfx.yaml`, `pack.yaml` and `b.rfx.yaml`, of which the last two may be absent.

#![no_main]

use std::sync::LazyLock;

use toolcrib_fuzz::assert_printable;
use toolcrib_policy::Manifest;
use toolcrib_rfx::{File, Sources};
use toolcrib_rfx_plan::{Plan, asset_name};

static BUILT_IN: LazyLock<[Manifest; 2]> = LazyLock::new(|| {
    [include_str!("../../../plugins/exec/pack.toml"), include_str!("../../../plugins/fs/pack.toml")]
        .map(|text| Manifest::parse(text.as_bytes()).unwrap())
});

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [a, pack, b] = toolcrib_fuzz::parts(input);
    let file = |path: &str, bytes: &[u8]| (!bytes.is_empty()).then(|| File { path: path.into(), bytes: bytes.into() });
    let reflexes = [file("a.rfx.yaml", a), file("b.rfx.yaml", b)].into_iter().flatten().collect();
    let sources = Sources { pack: file("pack.yaml", pack), reflexes, name: None, fallback_name: "kit".into() };
    let definitions = match toolcrib_rfx::import(&sources, &*BUILT_IN) {
        Ok(definitions) => definitions,
        Err(error) => return assert_printable(&error.message),
    };
    definitions.notices.iter().for_each(|notice| assert_printable(notice));

    // What imports also loads: the host reads the manifest, and the interpreter a plan for each tool.
    let manifest = Manifest::parse(definitions.manifest.as_bytes()).unwrap();
    assert_eq!(manifest.tools.len(), sources.reflexes.len());
    for tool in &manifest.tools {
        let (_, plan) = definitions.assets.iter().find(|(name, _)| *name == asset_name(tool.name.tool())).unwrap();
        match serde_json::from_slice(plan).unwrap() {
            Plan::Exec(exec) => assert!(tool.capabilities.programs.contains(&exec.program)),
            Plan::Pipeline(steps) => {
                assert!(steps.iter().enumerate().all(|(at, step)| step.when.is_none_or(|when| when.step < at)));
            }
        }
    }
}
