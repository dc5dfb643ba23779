//! Runs the Python tests beside this file, on the module that this same build made.
//!
//! `PYTEST_ADDOPTS='-k cancel' scripts/test --test pytest` runs some of them.

#![allow(clippy::disallowed_methods, reason = "a test")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const HERE: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_python_package() {
    let site = tempfile::tempdir().unwrap();
    lay_out(&site.path().join("toolcrib"));
    let python = Path::new(HERE).join("tests/.venv/bin/python");
    assert!(python.exists(), "There is no {}. scripts/test installs it.", python.display());

    let mut pytest = Command::new(python);
    pytest.current_dir(HERE).args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]);
    pytest.env("PYTHONPATH", site.path()).env("TOOLCRIB_TEST_PROBE", probe());
    let status = pytest.env("TOOLCRIB_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-cache")).status();
    assert!(status.unwrap().success(), "pytest failed, as it says above");
}

/// The package as a wheel has it.
fn lay_out(package: &Path) {
    fs::create_dir(package).unwrap();
    for file in fs::read_dir(Path::new(HERE).join("python/toolcrib")).unwrap().map(Result::unwrap) {
        // `maturin develop` leaves a module of its own there.
        if !file.file_name().to_string_lossy().ends_with(".so") {
            symlink(file.path(), package.join(file.file_name())).unwrap();
        }
    }
    let module = env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}toolcrib_python{DLL_SUFFIX}"));
    symlink(module.canonicalize().unwrap(), package.join("_native.abi3.so")).unwrap();
}

/// The pack of tests/packs/probe, built where the end-to-end tests build it.
fn probe() -> PathBuf {
    let packs = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("test-packs");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--locked", "-p", "toolcrib-test-*", "--profile", "pack", "--target", "wasm32-wasip2"]);
    assert!(cargo.arg("--target-dir").arg(&packs).env_remove("RUSTFLAGS").status().unwrap().success());
    packs.join("wasm32-wasip2/pack/toolcrib_test_probe.wasm")
}
