//! What a server's command line shows that it needs: its own code, and a registry to download from.

use std::path::{Component, Path, PathBuf};

use toolcrib::{Capabilities, Error, Grant, Managing, Tier, is_shown_to_every_command, quote};

use super::masking::masked;
use super::references::{Part, parts};
use super::server::Transport;

/// How the lines start that download the server that they run, and from where.
const LAUNCHERS: [(&[&str], &[&str]); 2] = [
    (&["npx", "bunx", "pnpx", "npm exec", "npm x", "pnpm dlx", "yarn dlx", "bun x"], &["registry.npmjs.org"]),
    (&["uvx", "pipx", "uv tool run", "uv run"], &["pypi.org", "files.pythonhosted.org"]),
];
const CONTAINERS: [&str; 3] = ["docker", "podman", "nerdctl"];

#[derive(Default)]
pub(super) struct Needs {
    pub(super) allow: Capabilities,
    /// Whether it names something of this workspace. In another, that path would be a stranger's file.
    pub(super) is_tied: bool,
    pub(super) notes: Vec<String>,
}

/// The hosts that it downloads its server from.
pub(super) fn registries(command: &str, args: &[String]) -> &'static [&'static str] {
    let words = [program(command)].into_iter().chain(args.iter().map(String::as_str));
    let line = words.take(3).collect::<Vec<_>>().join(" ") + " ";
    let found = LAUNCHERS.iter().find(|(starts, _)| starts.iter().any(|start| line.starts_with(&format!("{start} "))));
    found.map_or(&[], |(_, hosts)| hosts)
}

pub(super) fn refuse_containers(command: &str) -> Result<(), Error> {
    if !CONTAINERS.contains(&program(command)) {
        return Ok(());
    }
    Err(Error::invalid(
        "A server cannot start a container, which would be a way out of the sandbox. \
         Install the server itself, or run the container yourself and add it by its URL.",
    ))
}

fn program(command: &str) -> &str {
    command.rsplit('/').next().unwrap_or_default()
}

impl Needs {
    /// What its command line names, since it could not start without its own code.
    pub(super) fn of(call: &Managing, transport: &Transport, looks_outside: bool) -> Result<Self, Error> {
        let (mut needs, root) = (Self::default(), call.session().root());
        let Transport::Stdio { command, args, folder, .. } = transport else { return Ok(needs) };
        let start = root.join(folder.as_deref().unwrap_or_default());
        if folder.is_some() {
            needs.is_tied = true;
            allow(&mut needs.allow, "read=.")?;
        }
        let values = args
            .iter()
            .map(|word| word.split_once('=').filter(|_| word.starts_with('-')).map_or(&word[..], |(_, value)| value));
        for word in [command.as_str()].into_iter().filter(|command| command.contains('/')).chain(values) {
            let Some(written) = path_in(word, root).map(|path| start.join(path)) else { continue };
            let is_inside = written.starts_with(root) && !written.components().any(|part| part == Component::ParentDir);
            let shown = quote(&masked(word));
            if !is_inside && !looks_outside {
                let note = format!("{shown} is outside the workspace: the user has to grant it, as `folders=`.");
                needs.notes.extend((!is_shown_to_every_command(&written)).then_some(note));
                continue;
            }
            // A virtual environment's program is a link to the system's.
            let beside = written.parent().and_then(|folder| folder.canonicalize().ok()).zip(written.file_name());
            let real = written.canonicalize().ok();
            let named = beside.map(|(folder, name)| folder.join(name)).filter(|path| path.symlink_metadata().is_ok());
            if named.is_none() && real.is_none() && ["/", "./", "../", "~/"].iter().any(|start| word.starts_with(start))
            {
                needs.notes.push(format!("There is nothing at {shown}."));
            }
            for path in named.into_iter().chain(real) {
                match path.strip_prefix(root) {
                    Ok(inside) if path.is_dir() => {
                        allow(&mut needs.allow, &format!("read={}", Path::new(".").join(inside).display()))?;
                        needs.is_tied |= !word.contains("${workspaceFolder}");
                    }
                    Ok(_) => {
                        allow(&mut needs.allow, "read=.")?;
                        needs.is_tied = true;
                        needs.notes.push(format!(
                            "{shown} is in the workspace: whoever can change it can use all that the server is given."
                        ));
                    }
                    Err(_) if looks_outside => needs.add_outside(call, &path)?,
                    Err(_) => {}
                }
            }
        }
        needs.notes.dedup();
        Ok(needs)
    }

    fn add_outside(&mut self, call: &Managing, path: &Path) -> Result<(), Error> {
        if is_shown_to_every_command(path) {
            return Ok(());
        }
        let package = package_of(path, call.session().root());
        for folder in [package.to_owned()].into_iter().chain(python_of(package)) {
            match call.check_folder(&folder) {
                Ok(()) => allow(&mut self.allow, &format!("folders={}", folder.display()))?,
                Err(error) => self.notes.push(error.message),
            }
        }
        Ok(())
    }
}

pub(super) fn allow(held: &mut Capabilities, item: &str) -> Result<(), Error> {
    let mut grant = Grant::new(Tier::Safe);
    grant.allow(item)?;
    *held = held.union(&grant.capabilities);
    Ok(())
}

/// A word as a path, unless it depends on a variable or a secret. Many servers take `~/` for the home.
fn path_in(word: &str, root: &Path) -> Option<PathBuf> {
    let text = |part| match part {
        Part::Text(text) => Some(text),
        Part::Workspace => root.to_str(),
        _ => None,
    };
    let path: String = parts(word).ok()?.into_iter().map(text).collect::<Option<_>>()?;
    match path.strip_prefix("~/") {
        _ if path.is_empty() || path.contains(['*', '?']) => None,
        Some(rest) => Some(std::env::home_dir()?.join(rest)),
        None => Some(path.into()),
    }
}

/// What a program's file needs beside it: its `node_modules`, its virtual environment or its project.
fn package_of<'a>(path: &'a Path, root: &Path) -> &'a Path {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let is_narrow = |folder: &&Path| ![Some(root), home.as_deref()].iter().flatten().any(|own| own.starts_with(folder));
    let above = || path.ancestors().skip(1).filter(|_| !path.is_dir()).filter(is_narrow);
    let is_project =
        |folder: &&Path| ["pyvenv.cfg", "package.json", "pyproject.toml"].iter().any(|mark| folder.join(mark).exists());
    let modules = above().filter(|folder| folder.ends_with("node_modules")).last();
    modules.or_else(|| above().take(3).find(is_project)).unwrap_or(path)
}

/// The Python that a virtual environment was made from, unless every command sees it anyway.
fn python_of(package: &Path) -> Option<PathBuf> {
    let program = package.join("bin/python").canonicalize().ok().filter(|_| package.join("pyvenv.cfg").exists())?;
    Some(program.ancestors().nth(2)?.to_owned()).filter(|_| !is_shown_to_every_command(&program))
}
