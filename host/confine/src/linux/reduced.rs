//! Starts a command under Landlock and seccomp alone.

use std::io;
use std::path::{Path, PathBuf};

use super::filters::Filters;
use super::restrict;
use crate::{Child, Launch, Layout, plain, system};

const DEVICES: [&str; 6] = ["/dev/full", "/dev/null", "/dev/random", "/dev/shm", "/dev/urandom", "/dev/zero"];

/// `space` stands in for `/tmp` and home, and holds the command's files.
pub(crate) fn start(layout: &Layout, space: &Path, mut launch: Launch) -> io::Result<Child> {
    let (tmp, home) = (space.join("tmp"), space.join("home"));
    [&tmp, &home].into_iter().try_for_each(std::fs::create_dir_all)?;
    for (name, text) in &launch.files {
        let mut file = tempfile::NamedTempFile::new_in(space)?;
        io::Write::write_all(&mut file, text.as_bytes())?;
        file.persist(space.join(name))?;
    }
    // Toolchains find themselves from home, which is about to move.
    let found =
        |(name, folder): (&str, &str)| Some((name.into(), system::home()?.join(folder).canonicalize().ok()?.into()));
    let toolchains =
        [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv"), ("NVM_DIR", ".nvm")].into_iter().filter_map(found);
    launch.env.splice(0..0, toolchains);
    launch.env.extend(
        [("TMPDIR", &tmp), ("HOME", &home), ("CARGO_HOME", &home.join(".cargo"))]
            .map(|(name, path)| (name.into(), path.into())),
    );

    let programs = |writable| layout.programs.clone().filter(|programs| programs.1 == writable).map(|(path, _)| path);
    let system = system::SYSTEM.into_iter().chain(["/proc"]).map(PathBuf::from).chain([space.to_owned()]);
    let toolchains = system::toolchains().into_iter().filter(|path| !path.starts_with(&layout.root));
    let readable: Vec<_> = system.chain(toolchains).chain(programs(false)).collect();
    let writable: Vec<_> = DEVICES
        .map(PathBuf::from)
        .into_iter()
        .chain([tmp, home])
        .chain(layout.scratch.clone())
        .chain(programs(true))
        .collect();
    let paths = layout.shown.iter().try_fold(restrict::paths(&readable, &writable)?, restrict::show)?;
    let (mut paths, filters) = (Some(paths), Filters::get(true)?);

    plain::start(launch, move || {
        restrict::drop_capabilities()?;
        restrict::enforce(paths.take().ok_or(io::ErrorKind::PermissionDenied)?)?;
        filters.apply()
    })
}
