//! Which runners to start, and where.

use toolcrib_checks::files;
use toolcrib_checks::scope::Scope;
use toolcrib_sdk::Result;

use crate::runners::{MAKE, RUNNERS, Runner};

/// A change to one of these runs no test.
const PROSE: &[&str] = &["md", "rst", "adoc", "png", "jpg", "jpeg", "gif", "svg"];

pub(crate) struct Project {
    pub(crate) runner: &'static Runner,
    pub(crate) folder: String,
    /// A file or a folder in it, if not all of it is meant.
    pub(crate) target: Option<String>,
}

pub(crate) fn find(scope: &Scope) -> Result<Vec<Project>> {
    let mut projects = match &scope.changed {
        Some(changed) => {
            let changed = changed.iter().filter(|file| !files::has_extension(file, PROSE));
            let mut kinds: Vec<_> = changed.map(|file| (files::parent(file), language(file))).collect();
            kinds.sort_unstable();
            kinds.dedup();
            let mut projects = Vec::new();
            for (folder, language) in kinds {
                projects.extend(around(folder, language)?);
            }
            projects
        }
        None => {
            let mut projects = around(scope.folder(), language(&scope.path).filter(|_| scope.is_file))?;
            if !scope.is_file && projects.is_empty() {
                projects = below(&scope.path)?;
            }
            for project in &mut projects {
                let is_inside = project.folder != scope.path && files::within(&project.folder, &scope.path).is_some();
                project.target = is_inside.then(|| scope.path.clone());
            }
            projects
        }
    };
    projects.sort_by(|one, other| (&one.folder, one.runner.name).cmp(&(&other.folder, other.runner.name)));
    projects.dedup_by(|one, other| one.folder == other.folder && one.runner.name == other.runner.name);
    let has_target = |folder: &&str| {
        files::read(&files::join(folder, "Makefile"))
            .is_some_and(|text| text.lines().any(|line| line.starts_with("test:")))
    };
    let is_idle = scope.changed.as_ref().is_some_and(|all| all.iter().all(|file| files::has_extension(file, PROSE)));
    if projects.is_empty() && !is_idle {
        projects.extend(files::upwards(scope.folder()).find(has_target).map(|folder| whole(&MAKE, folder)));
    }
    Ok(projects)
}

fn whole(runner: &'static Runner, folder: &str) -> Project {
    Project { runner, folder: folder.to_owned(), target: None }
}

/// The row of the runner for the file's language.
fn language(file: &str) -> Option<usize> {
    RUNNERS.iter().position(|runner| files::has_extension(file, runner.extensions))
}

/// The nearest project of the language, or else all that share the nearest folder with any manifest.
fn around(folder: &str, language: Option<usize>) -> Result<Vec<Project>> {
    if let Some(runner) = language.map(|row| &RUNNERS[row]) {
        match files::nearest(folder, runner.manifests) {
            Some(project) => return Ok(vec![whole(runner, project)]),
            None if runner.is_loose_in(&files::under(".")?) => return Ok(vec![whole(runner, ".")]),
            None => {}
        }
    }
    let at = |folder| {
        let runners = RUNNERS.iter().filter(|runner| files::holds(folder, runner.manifests));
        runners.map(|runner| whole(runner, folder)).collect::<Vec<_>>()
    };
    Ok(files::upwards(folder).map(at).find(|projects| !projects.is_empty()).unwrap_or_default())
}

/// The outermost projects under a folder that is in none.
fn below(folder: &str) -> Result<Vec<Project>> {
    let (all, mut projects) = (files::under(folder)?, Vec::new());
    for runner in &RUNNERS {
        let manifests = all.iter().filter(|file| runner.manifests.contains(&files::name(file)));
        let folders: Vec<_> = manifests.map(|file| files::parent(file)).collect();
        let is_outermost = |folder: &&&str| !files::upwards(folder).skip(1).any(|above| folders.contains(&above));
        projects.extend(folders.iter().filter(is_outermost).map(|folder| whole(runner, folder)));
        if folders.is_empty() && runner.is_loose_in(&all) {
            projects.push(whole(runner, "."));
        }
    }
    Ok(projects)
}
