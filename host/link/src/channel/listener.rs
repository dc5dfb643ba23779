//! The daemon's side: it takes links from relays, and gives each to its channel.

use std::collections::HashMap;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::frames::{ChannelId, Hello, VERSION, Welcome};
use super::pump::{BUFFER, farewell, pump};
use super::queues::{Carried, Shared};
use super::{Channel, Ended, Place, TIMING, Timing};

const MOST_CHANNELS: usize = 256;
/// For the runtime to see a link that is already waiting, or for descriptors to come free.
const MOMENT: Duration = Duration::from_millis(50);

/// The channels that near sides open to this daemon.
#[derive(Debug)]
pub struct Listener {
    opened: mpsc::Receiver<Channel>,
    keeper: Keeper,
}

/// Keeps the daemon from going idle.
#[derive(Clone, Debug, Default)]
pub struct Keeper(watch::Sender<usize>);

/// The daemon stays while this lives.
#[derive(Debug)]
pub struct Hold(Keeper);

/// A link, and how many messages its near side has.
type Arrival = (UnixStream, u64);

struct Switchboard {
    /// Each channel's latest dial, and where its links go.
    channels: Mutex<HashMap<ChannelId, (u64, mpsc::Sender<Arrival>)>>,
    opened: mpsc::Sender<Channel>,
    timing: Timing,
    owner: u32,
}

impl Listener {
    /// Takes over the socket that a [`relay`](super::relay) gave this process as its stdin. It needs a runtime.
    pub fn inherit(place: Place) -> io::Result<Self> {
        let socket = std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        socket.local_addr().map_err(|_| io::Error::other("only the relay starts the daemon"))?;
        // No child may inherit it.
        rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
        socket.set_nonblocking(true)?;
        Ok(Self::on(UnixListener::from_std(socket)?, place, TIMING))
    }

    pub(super) fn on(socket: UnixListener, place: Place, timing: Timing) -> Self {
        let ((sender, opened), keeper) = (mpsc::channel(MOST_CHANNELS), Keeper::default());
        let board = Arc::new(Switchboard { channels: Mutex::default(), opened: sender, timing, owner: place.owner });
        tokio::spawn(board.listen(socket, place, keeper.clone()));
        Self { opened, keeper }
    }

    /// The next new channel. None once there has been no channel and no [`Hold`] for a while: the socket is then gone,
    /// and the daemon should exit.
    pub async fn accept(&mut self) -> Option<Channel> {
        self.opened.recv().await
    }

    /// For work that outlives its channel.
    pub fn keeper(&self) -> Keeper {
        self.keeper.clone()
    }
}

impl Keeper {
    /// Keeps the daemon until the result is dropped.
    pub fn hold(&self) -> Hold {
        self.0.send_modify(|holds| *holds += 1);
        Hold(self.clone())
    }

    async fn idle_for(&self, time: Duration) {
        let mut holds = self.0.subscribe();
        loop {
            let _ = holds.wait_for(|holds| *holds == 0).await;
            if timeout(time, holds.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.0.send_modify(|holds| *holds -= 1);
    }
}

impl Switchboard {
    async fn listen(self: Arc<Self>, socket: UnixListener, place: Place, keeper: Keeper) {
        loop {
            let accepted = tokio::select! {
                accepted = socket.accept() => accepted,
                () = keeper.idle_for(self.timing.idle) => {
                    // Under the lock, a relay has either connected already or will find no socket.
                    let lock = place.lock_file();
                    if lock.as_ref().is_ok_and(|lock| matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock))) {
                        continue;
                    }
                    let Ok(accepted) = timeout(MOMENT, socket.accept()).await else {
                        let _ = std::fs::remove_file(place.socket());
                        return;
                    };
                    accepted
                }
            };
            match accepted {
                Ok((link, _)) => drop(tokio::spawn(self.clone().take(link, keeper.hold()))),
                Err(_) => sleep(MOMENT).await,
            }
        }
    }

    /// The task of a link that opens a channel goes on to carry that channel.
    async fn take(self: Arc<Self>, mut link: UnixStream, _hold: Hold) {
        if !link.peer_cred().is_ok_and(|peer| peer.uid() == self.owner) {
            return;
        }
        let Ok(Ok(hello)) = timeout(self.timing.greeting, Hello::read(&mut link)).await else { return };
        let Some(hello) = hello else { return turn_away(link, Welcome::OtherVersion(VERSION)).await };
        if hello.dial > 0 {
            return self.resume(link, &hello).await;
        }
        let Some(arrivals) = self.open(hello.channel) else { return turn_away(link, Welcome::Busy).await };
        let channel = Channel::new();
        let carried = Carried(channel.shared.clone());
        let Carried(shared) = &carried;
        if self.opened.send(channel).await.is_ok() {
            shared.end(tokio::select! {
                ended = self.carry(shared, (link, hello.received), arrivals) => ended,
                ended = farewell(shared, self.timing) => ended,
            });
        }
        self.channels.lock().remove(&hello.channel);
    }

    fn open(&self, id: ChannelId) -> Option<mpsc::Receiver<Arrival>> {
        let (mut channels, (sender, arrivals)) = (self.channels.lock(), mpsc::channel(1));
        (channels.len() < MOST_CHANNELS && !channels.contains_key(&id)).then(|| {
            channels.insert(id, (0, sender));
            arrivals
        })
    }

    async fn resume(&self, link: UnixStream, hello: &Hello) {
        let unknown = match self.channels.lock().get_mut(&hello.channel) {
            None => Some(link),
            // A dial that near gave up on may still arrive, and must not push out a later one.
            Some((latest, _)) if hello.dial <= *latest => None,
            Some((latest, arrivals)) => {
                *latest = hello.dial;
                // If it cannot be taken, it drops, and near dials again.
                drop(arrivals.try_send((link, hello.received)));
                None
            }
        };
        if let Some(link) = unknown {
            turn_away(link, Welcome::Unknown).await;
        }
    }

    async fn carry(&self, shared: &Shared, mut arrival: Arrival, mut arrivals: mpsc::Receiver<Arrival>) -> Ended {
        loop {
            let (mut link, received) = arrival;
            let over_this_link = async move {
                let (read, mut write) = link.split();
                // The last link is gone by now, so the count cannot change.
                write.write_all(&Welcome::Accepted(shared.received()).encode()).await.ok()?;
                pump(shared, received, tokio::io::BufReader::with_capacity(BUFFER, read), write, self.timing).await
            };
            let until_given_up = async {
                match over_this_link.await {
                    Some(ended) => return ended,
                    None => sleep(self.timing.grace).await,
                }
                Ended::Closed
            };
            // Near may know that a link is dead before this side does.
            tokio::select! {
                ended = until_given_up => return ended,
                Some(next) = arrivals.recv() => arrival = next,
            }
        }
    }
}

async fn turn_away(mut link: UnixStream, why: Welcome) {
    let _ = link.write_all(&why.encode()).await;
}
