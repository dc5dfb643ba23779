//! From a set-up to the content of each file.

use std::path::PathBuf;

use serde::Serialize;
use toolcrib_policy::encode_like;

use crate::{
    Client, Error, Outcome, Written, WrittenFile,
    disk::{self, OnDisk},
    encoding,
    exclusive::Exclusive,
    merge::Merge,
    profile::{ConfigFile, Quirk},
    server::Server,
};

/// What a client is to start: `<command> --root <root> [--mode <mode>] serve`.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// The absolute path of the `toolcrib` binary.
    pub command: PathBuf,
    /// The absolute path of the workspace. The client's files are under it.
    pub root: PathBuf,
    /// The mode to serve in. With `None`, an existing entry keeps its own.
    pub mode: Option<String>,
    /// The dialect to serve in. With `None`, an existing entry keeps its own.
    pub dialect: Option<String>,
    /// Environment variables for the server, such as `TOOLCRIB_HOME`.
    pub env: Vec<(String, String)>,
    /// Whether to turn off the client's own twins of the tools in `packs`.
    pub exclusive: bool,
    /// The built-in packs that the binary has, and `web.search` if a service is set for it.
    pub packs: Vec<String>,
}

/// What a client's config needs. Its `Display` is the text for someone who sets it up by hand.
#[derive(Debug, Clone, Serialize)]
pub struct Plan {
    /// The client to set up.
    pub client: Client,
    /// The files to add to.
    pub files: Vec<PlannedFile>,
    /// Steps left to the user, and what the set-up does not cover.
    pub notes: Vec<String>,
    #[serde(skip)]
    recipe: Recipe,
}

/// One file of a [`Plan`].
#[derive(Debug, Clone, Serialize)]
pub struct PlannedFile {
    /// Where the client reads it.
    pub path: PathBuf,
    /// What to add, as a whole JSON or TOML document.
    pub snippet: String,
}

/// Works out how to set up `client`, changing nothing.
///
/// Fails only for a `setup` that cannot be expressed in the client's config. A config file that
/// cannot be merged gives a note here and an error from [`Plan::write`], because its owner still
/// needs the snippet.
pub fn plan(client: Client, setup: &Setup) -> Result<Plan, Error> {
    plan_for(client, setup, None)
}

/// The same for a workspace on another machine, given as `ID:PATH`. The client runs on this one, so
/// its files are still those under [`Setup::root`].
pub fn plan_remote(client: Client, setup: &Setup, workspace: &str) -> Result<Plan, Error> {
    plan_for(client, setup, Some(workspace))
}

fn plan_for(client: Client, setup: &Setup, remote: Option<&str>) -> Result<Plan, Error> {
    let recipe = Recipe {
        client,
        root: setup.root.clone(),
        is_remote: remote.is_some(),
        server: Server::new(client, setup, remote)?,
        exclusive: setup.exclusive.then(|| Exclusive::new(client.profile(), &setup.packs)),
    };
    let files = recipe.files().into_iter().map(|file| recipe.snippet(file)).collect::<Result<_, _>>()?;
    let notes = match recipe.draft_all() {
        Ok(drafts) => recipe.notes(&drafts),
        Err(error) => [vec![format!("--write would fail: {error}.")], recipe.notes(&[])].concat(),
    };
    Ok(Plan { client, files, notes, recipe })
}

impl Plan {
    /// Merges the plan into the files as they are now. An error leaves every file as it was.
    pub fn write(&self) -> Result<Written, Error> {
        let drafts = self.recipe.draft_all()?;
        let changes: Vec<_> = drafts.iter().filter_map(|draft| Some((&draft.old, draft.new.as_deref()?))).collect();
        disk::replace_all(&changes)?;
        Ok(Written {
            client: self.recipe.client,
            files: drafts.iter().map(Draft::report).collect(),
            notes: self.recipe.notes(&drafts),
        })
    }
}

/// The edits, apart from any file's present content.
#[derive(Debug, Clone)]
struct Recipe {
    client: Client,
    root: PathBuf,
    is_remote: bool,
    server: Server,
    exclusive: Option<Exclusive>,
}

/// A file's next content, not yet written.
struct Draft {
    old: OnDisk,
    /// `None` if the file needs no change.
    new: Option<Vec<u8>>,
    notes: Vec<String>,
}

impl Recipe {
    fn files(&self) -> Vec<ConfigFile> {
        let mut files = vec![self.client.profile().servers_file];
        for file in self.exclusive.iter().flat_map(Exclusive::files) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
        files
    }

    /// Makes the edits that belong in `file`, and returns notes on what it held.
    fn apply(&self, file: ConfigFile, merge: &mut Merge) -> Result<Vec<String>, Error> {
        let mut notes = Vec::new();
        if file == self.client.profile().servers_file {
            notes = self.server.merge(merge)?;
        }
        for key in file.required_lists {
            merge.extend_list(key, &[])?;
        }
        if let Some(exclusive) = &self.exclusive {
            exclusive.merge(file, merge)?;
        }
        Ok(notes)
    }

    /// The snippet is a merge into nothing, so it cannot drift from what is written.
    fn snippet(&self, file: ConfigFile) -> Result<PlannedFile, Error> {
        let path = self.root.join(file.path);
        let mut merge = Merge::open(&path, file.format, "")?;
        self.apply(file, &mut merge)?;
        Ok(PlannedFile { snippet: merge.finish().unwrap_or_default(), path })
    }

    fn draft_all(&self) -> Result<Vec<Draft>, Error> {
        let mut drafts: Vec<Draft> = Vec::new();
        for file in self.files() {
            let old = OnDisk::read(&self.root, file.path)?;
            if drafts.iter().any(|draft| draft.old.target == old.target) {
                return Err(Error::Unwritable { file: old.path, what: "the same file as the list of servers" });
            }
            drafts.push(self.draft(file, old)?);
        }
        Ok(drafts)
    }

    fn draft(&self, file: ConfigFile, old: OnDisk) -> Result<Draft, Error> {
        let bytes = old.bytes().unwrap_or_default();
        let text = encoding::decode(bytes).map_err(|malformed| malformed.in_file(&old.path))?;
        let mut merge = Merge::open(&old.path, file.format, &text)?;
        let mut notes = self.apply(file, &mut merge)?;

        let quirks = merge.quirks().into_iter().chain(encoding::quirk(bytes));
        notes.extend(quirks.filter(|quirk| file.rejects.contains(quirk)).map(|quirk| {
            let (form, fix) = match quirk {
                Quirk::Comments => ("has comments", "remove them"),
                Quirk::TrailingCommas => ("has trailing commas", "remove them"),
                Quirk::Utf8Bom => ("starts with a byte order mark", "save it without"),
                Quirk::Utf16 => ("is UTF-16", "save it as UTF-8"),
            };
            format!("{} {form}, so {} will not load it until you {fix}.", file.path, self.client.profile().title)
        }));

        let new = merge.finish().map(|text| encode_like(bytes, &text));
        Ok(Draft { old, new, notes })
    }

    fn notes(&self, drafts: &[Draft]) -> Vec<String> {
        let profile = self.client.profile();
        let mut notes: Vec<String> = drafts.iter().flat_map(|draft| draft.notes.clone()).collect();
        notes.push(profile.trust.to_owned());
        if self.is_remote {
            notes.push(format!(
                "Toolcrib's tools work on the other machine, while {}'s own see only this one.",
                profile.title
            ));
            notes.push(
                "A client may not pass SSH_AUTH_SOCK on. If your key is in an agent, name its socket with IdentityAgent in your ssh config."
                    .to_owned(),
            );
        }
        let files: Vec<_> = self.files().iter().map(|file| file.path).collect();
        notes.push(format!(
            "Do not commit {}: the set-up has paths that work only on this machine.",
            files.join(" or ")
        ));
        match &self.exclusive {
            Some(exclusive) => notes.extend(exclusive.notes(profile)),
            None => notes.push(format!(
                "{}'s own file tools and shell are left as they are, and can reach files outside Toolcrib's sandbox. --exclusive turns off what it can, and names the rest.",
                profile.title
            )),
        }
        notes
    }
}

impl Draft {
    fn report(&self) -> WrittenFile {
        let outcome = match (self.old.bytes(), &self.new) {
            (_, None) => Outcome::AlreadySet,
            (None, Some(_)) => Outcome::Created,
            (Some(_), Some(_)) => Outcome::Updated,
        };
        WrittenFile { path: self.old.path.clone(), outcome }
    }
}
