//! `pack`: the commands for those who make packs, or look at a stranger's.

mod build;
mod import;
mod inspect;
mod new;
mod rfx;
mod sign;
mod test;

use super::Outcome;
use crate::args::Global;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start a pack in Rust, Python, JavaScript or RFX
    New(new::Args),
    /// Build a pack's folder into one .wasm file
    Build(build::Args),
    /// Try a pack on its cases and on generated arguments, in a scratch workspace
    Test(test::Args),
    /// Say in plain words what a pack could do, without running any of it
    Inspect(inspect::Args),
    /// Make a pack of RFX definitions, or of a component that has no manifest
    Import(import::Args),
    /// Sign a pack as its publisher
    Sign(sign::Args),
}

pub(super) fn run(global: &Global, command: &Command) -> Outcome {
    match command {
        Command::New(args) => new::run(args),
        Command::Build(args) => build::run(args),
        Command::Test(args) => test::run(global, args),
        Command::Inspect(args) => inspect::run(args),
        Command::Import(args) => import::run(args),
        Command::Sign(args) => sign::run(args),
    }
}
