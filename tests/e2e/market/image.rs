//! A store that is prepared in a container image, and is read-only when that runs.

use std::os::unix::fs::PermissionsExt;

use super::files_in;
use crate::support::{Project, Ran};

#[test]
fn a_precompiled_store_runs_read_only_offline_and_compiles_nothing() {
    let stall = super::lock::locked();
    let store = stall.path("../image");
    let removed = "../image/compiled-1/0123-portable";
    stall.write(removed, "The code of a pack that is no longer installed.");
    let mut sync = stall.command(&["sync", "--locked", "--grants", "../grants.toml", "--precompile"]);
    let compiled = format!("Compiled {} packs", toolcrib_builtin::PACKS.len() + 2);
    assert!(Ran::of(sync.env("TOOLCRIB_STORE", &store), b"").ok().contains(&compiled));
    assert!(!stall.exists(removed));
    for path in files_in(&store).keys() {
        let mut each = path.ancestors().map(|part| store.join(part).metadata().unwrap());
        assert!(each.all(|found| found.permissions().mode() & 0o006 == 0o004), "another user must read {path:?}");
    }

    std::fs::remove_dir_all(stall.path("../market")).unwrap();
    let script = r#"mount --bind -o ro ../image ../image
                    "$0" call csv.which; "$0" call fs.read path=a.txt; "$0" sync --locked --grants ../grants.toml --precompile
                    ! "$0" remove report"#;
    let mut run = stall.program("unshare");
    run.args(["-rmn", "sh", "-ec", script]).arg(Project::binary()).env("TOOLCRIB_LOG", "toolcrib::engine=info");
    let ran = Ran::of(run.env("TOOLCRIB_STORE", &store).env("TOOLCRIB_CACHE", stall.path("../empty")), b"");
    assert!(!ran.stderr.contains("compiling") && !stall.exists("../empty"), "{ran:#?}");
    assert!(ran.stderr.contains("Read-only file system") && ran.ok().starts_with("10000\n"));
}
