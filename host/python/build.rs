//! Lets plain `cargo build` link the module where the linker must be told that Python supplies its symbols.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    pyo3_build_config::add_extension_module_link_args();
}
