//! The machine's side: a daemon that runs calls beside their files. It has no policy of its own.

mod packs;
mod upstream;
mod work;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use toolcrib_link::channel::{Channel, Listener};
use toolcrib_packfile::save;
use toolcrib_policy::{Bounds, Config, Error, Mode, Origin, quote};
use toolcrib_workspace::{Summary, Version, create_private_folder};

use self::packs::{Known, Packs};
pub(crate) use self::upstream::{FarBody, Upstream};
use super::messages::{Blob, Changed, Commit, Opening, Request, Update};
use super::peer::{Incoming, Peer, Reply};
use crate::{Folders, Host, Pack, Session, records, trust};

/// Serves the hosts that reach this machine over ssh, until `listener` has been idle for long enough.
///
/// `own` are the folders of the machine's user. Tools cannot see them, and no config, pack or secret in them is read.
pub async fn serve_far(own: Folders, built_in: &[&'static [u8]], listener: Listener) -> Result<(), Error> {
    let packs = built_in.iter().map(|&component| Pack::new(component.into(), Origin::BuiltIn));
    serve(own, packs.collect::<Result<_, _>>()?, listener).await
}

/// [`serve_far`] without reading the components, from what [`crate::HostBuilder::built_in_described`] takes. This is what
/// `toolcrib serve --far` runs.
pub async fn serve_far_described(
    own: Folders,
    built_in: &[(&'static [u8], &[u8], &str)],
    listener: Listener,
) -> Result<(), Error> {
    let packs = built_in.iter().map(|&(component, manifest, digest)| Pack::described(component, manifest, digest));
    serve(own, packs.collect::<Result<_, _>>()?, listener).await
}

async fn serve(own: Folders, built_in: Vec<Pack>, mut listener: Listener) -> Result<(), Error> {
    let state = own.data.join("far");
    let packs = Arc::new(Packs::new(built_in, state.join("packs")));
    let folders = Folders {
        config: state.clone(),
        data: state,
        cache: own.cache.clone(),
        store: None,
        operator: Some(own.into()),
    };
    let daemon = Host::builder(folders).far(listener.keeper(), None).build()?;
    while let Some(channel) = listener.accept().await {
        tokio::spawn(converse(daemon.clone(), packs.clone(), channel));
    }
    Ok(())
}

/// What far keeps for one near host.
struct Conversation {
    daemon: Host,
    peer: Arc<Peer>,
    packs: Known,
    seats: HashMap<u64, Seat>,
    /// By root and config. The sessions in one share its survey and what it redacts, as they do near.
    workspaces: HashMap<(PathBuf, String), Weak<Session>>,
}

struct Seat {
    session: Session,
    _workspace: Arc<Session>,
}

async fn converse(daemon: Host, packs: Arc<Packs>, channel: Channel) {
    let listening = Peer::over("the user's host".to_owned(), channel);
    let (peer, (seats, workspaces)) = (listening.0.clone(), Default::default());
    let mut conversation = Conversation { daemon, peer, packs: Known::new(packs), seats, workspaces };
    while let Some(incoming) = listening.next().await {
        match incoming {
            Incoming::Notice(update) => conversation.update(update),
            Incoming::Request { id, request, .. } => {
                if let Some(reply) = conversation.take(id, request).unwrap_or_else(|error| Some(Reply::failure(error)))
                {
                    conversation.peer.answer_now(id, reply);
                }
            }
        }
    }
    conversation.seats.into_values().for_each(Seat::close);
}

impl Conversation {
    /// The reply, unless it is to come later.
    fn take(&mut self, id: u64, request: Request) -> Result<Option<Reply>, Error> {
        Ok(Some(match request {
            Request::OwnFile { root, name } => Reply::with(trust::read_plain(&located(&root)?, &name)?.map(Blob)),
            Request::Open(opening) => Reply::of(self.open(opening)),
            Request::Store { upload, digest, part } => Reply::of(self.packs.receive(upload, &digest, part.0)),
            Request::History { seat, count } => {
                let commit = |one: Summary| {
                    let changes = Changed::all(&one.changes);
                    Commit { id: one.id, time: one.time, tool: one.tool, reverts: one.reverts, changes }
                };
                Reply::with(Vec::from_iter(self.session(seat)?.history(count)?.into_iter().map(commit)))
            }
            Request::Recorded { seat, id } => Reply::with(self.session(seat)?.0.workspace.recorded(id)?),
            Request::Work(work) => {
                let session = self.session(work.seat)?.clone();
                let Some(doing) = work::begin(&session, &mut self.packs, id, *work)? else {
                    return Ok(Some(work::lacking()));
                };
                self.peer.answer(id, None, doing);
                return Ok(None);
            }
        }))
    }

    fn update(&mut self, update: Update) {
        match update {
            Update::Close { seat } => self.seats.remove(&seat).into_iter().for_each(Seat::close),
            Update::Modes { seat, modes: names } => {
                if let Ok((session, Ok(modes))) = self.session(seat).map(|session| (session, modes(session, &names))) {
                    session.set_modes(modes);
                }
            }
            Update::Withdrawn { serial } => {
                self.packs.withdraw(serial);
                self.seats.values().for_each(|seat| seat.session.end_withdrawn());
            }
        }
    }

    fn open(&mut self, opening: Opening) -> Result<(), Error> {
        let workspace = self.workspace(&opening)?;
        // It takes nothing away, and keeps commands in the sandbox. Each call comes with what the real bounds leave it.
        let bounds = if opening.is_bounded { Bounds::default().programs(["*"])? } else { Bounds::default() };
        let builder = workspace.standing_for(opening.id, Upstream::new(self.peer.clone())).bounds(&bounds);
        let session = if opening.one_shot { builder.one_shot() } else { builder }.open()?;
        session.set_modes(modes(&session, &opening.modes)?);
        self.seats.insert(opening.seat, Seat { session, _workspace: workspace });
        Ok(())
    }

    fn workspace(&mut self, opening: &Opening) -> Result<Arc<Session>, Error> {
        let key = (located(&opening.root)?, [opening.config.as_str(), &opening.authorities].concat());
        self.workspaces.retain(|_, workspace| workspace.strong_count() > 0);
        if let Some(workspace) = self.workspaces.get(&key).and_then(Weak::upgrade) {
            return Ok(workspace);
        }
        let mut config = Config::parse(opening.config.as_bytes())
            .map_err(|error| Error::failed(format!("The machine cannot read the policy that it was sent: {error}")))?;
        if !opening.authorities.is_empty() {
            config.network.ca_files.push(self.keep_authorities(&opening.authorities)?);
        }
        let keeper = self.daemon.keeper().cloned().ok_or_else(|| Error::failed("This host serves no other."))?;
        let builder = Host::builder(self.daemon.folders().clone()).far(keeper, Some(&self.daemon));
        let builder = builder.config(config).calls_bring_a_model();
        let host = if opening.reads_git_config { builder.user_ignore_file() } else { builder }.build()?;
        let workspace = Arc::new(host.session(&key.0).open()?);
        self.workspaces.insert(key, Arc::downgrade(&workspace));
        Ok(workspace)
    }

    fn keep_authorities(&self, certificates: &str) -> Result<PathBuf, Error> {
        let folder = self.daemon.folders().data.join("authorities");
        let file = folder.join(format!("{}.pem", Version::of(certificates.as_bytes())));
        let saved = create_private_folder(&folder).and_then(|()| save(&file, certificates.as_bytes()));
        saved.map_err(|error| records::failed(&file, &error)).map(|()| file)
    }

    fn session(&self, seat: u64) -> Result<&Session, Error> {
        self.seats.get(&seat).map(|seat| &seat.session).ok_or_else(|| Error::failed("The session was closed."))
    }
}

impl Seat {
    fn close(self) {
        self.session.close();
        // The last of a session waits for its children to be gone.
        tokio::task::spawn_blocking(move || drop(self));
    }
}

fn modes(session: &Session, names: &[String]) -> Result<Vec<Mode>, Error> {
    let modes: Vec<_> = names.iter().map(|name| session.host().config().mode_named(name)).collect::<Result<_, _>>()?;
    if modes.is_empty() { Err(Error::invalid("A call came without its mode.")) } else { Ok(modes) }
}

/// A root that is not absolute starts in the home.
fn located(root: &str) -> Result<PathBuf, Error> {
    let path = std::env::home_dir().unwrap_or_default().join(if root == "~" { "" } else { root });
    // It is opened, so that a folder which is closed to the user does not pass for a config that is.
    path.read_dir().and_then(|_| path.canonicalize()).map_err(|error| {
        let is_file = error.kind() == std::io::ErrorKind::NotADirectory;
        let why = if is_file { "it is not a folder".to_owned() } else { error.to_string() };
        Error::invalid(format!("Cannot open the workspace {} on its machine: {why}. Check the root.", quote(root)))
    })
}
