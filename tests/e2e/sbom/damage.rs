//! Locks that were cut short or corrupted.

use super::*;
use crate::support::ErrorKind;

/// An error, or a list that is marked incomplete, or one as long as the sound lock's. A changed digit cannot be seen.
fn assert_damage_shows(project: &Project, lock: &str, path: &str) {
    let (agent, sound) = (project.agent(), project.bytes(lock));
    let call = || {
        let output = agent.call("sbom.generate", json!({ "path": path, "output": "bom.json" }))?;
        Ok::<Value, toolcrib::CallError>(output.data.unwrap().parse().unwrap())
    };
    let whole = call().unwrap();
    assert_eq!(whole["complete"], true, "{whole}");
    let (mut random, mut noticed) = (fastrand::Rng::with_seed(9), 0);
    for round in 0..30 {
        let (mut bytes, at) = (sound.clone(), random.usize(..sound.len()));
        match round % 3 {
            0 => bytes.truncate(at),
            1 => bytes.truncate(bytes[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1)),
            _ => bytes[at..].iter_mut().take(random.usize(1..40)).for_each(|byte| *byte = random.u8(..)),
        }
        project.write(lock, &bytes);
        match call() {
            Ok(data) if data["complete"] == true => {
                assert_eq!(data["components"], whole["components"], "{lock}:\n{}", String::from_utf8_lossy(&bytes));
            }
            Ok(_) => noticed += 1,
            Err(error) => {
                // A trap would not name the file.
                assert!(error.kind == ErrorKind::Failed && error.message.starts_with(path), "{error:?}");
                noticed += 1;
            }
        }
    }
    assert!(noticed > 10, "{lock}: {noticed}");
    project.write(lock, sound);
}

#[test]
fn in_javascripts_locks_and_in_sboms() {
    let project = node::shop();
    for (lock, name) in [
        ("package-lock.json", "npm-1.json"),
        ("package-lock.json", "npm-3.json"),
        ("pnpm-lock.yaml", "pnpm-6.yaml"),
        ("pnpm-lock.yaml", "pnpm-9.yaml"),
    ] {
        project.write(lock, fixture(name));
        assert_damage_shows(&project, lock, lock);
    }
    for output in ["a.cdx.json", "a.spdx.json"] {
        project.agent().ok("sbom.generate", json!({ "output": output }));
        assert_damage_shows(&project, output, output);
    }
}

#[test]
fn in_pythons_locks() {
    let project = python::locked_by_uv();
    assert_damage_shows(&project, "uv.lock", "uv.lock");
    let project = Project::new(&[
        ("pyproject.toml", &fixture("poetry-project.toml")),
        ("poetry.lock", &fixture("poetry-2.toml")),
    ]);
    assert_damage_shows(&project, "poetry.lock", "poetry.lock");
}

#[test]
fn in_cargos_lock_and_go_sum() {
    assert_damage_shows(&Project::new(&[("Cargo.lock", &committed("Cargo.lock"))]), "Cargo.lock", "Cargo.lock");
    assert_damage_shows(&go::tidied("1.21"), "go.sum", "go.mod");
}
