//! A real listener on a real socket, behind links that misbehave.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::CancellationToken;

use super::frames::{Header, Kind, Welcome};
use super::queues::{MOST_HELD, WINDOW};
use super::*;

const SHORT: Duration = Duration::from_millis(30);
const QUICK: Timing = Timing { pause: Duration::from_millis(1), ..TIMING };

/// What one dial gives.
#[derive(Clone)]
enum Line {
    /// Carries this many bytes to far and from far, and is then cut.
    Cut(u64, u64),
    /// Carries this many each way, and then nothing, without ending.
    Silent(u64),
    /// Says this, and reaches no daemon.
    Says(Vec<u8>),
    Fails(DialError),
}

const SOUND: Line = Line::Cut(u64::MAX, u64::MAX);

#[derive(Clone)]
struct Lines {
    next: Arc<Mutex<dyn FnMut(usize) -> Line + Send>>,
    place: Arc<Mutex<Place>>,
    dials: Arc<AtomicUsize>,
    cut: Arc<Mutex<CancellationToken>>,
    folder: Arc<tempfile::TempDir>,
}

impl Lines {
    fn new(next: impl FnMut(usize) -> Line + Send + 'static) -> Self {
        let folder = Arc::new(tempfile::tempdir().unwrap());
        let place = Arc::new(Mutex::new(Place::named(&folder.path().join("far"), "none".into()).unwrap()));
        Self { next: Arc::new(Mutex::new(next)), place, dials: Arc::default(), cut: Arc::default(), folder }
    }

    /// A daemon that later dials reach, at a path too long for a socket's address.
    fn daemon(&self, name: &str, timing: Timing) -> Listener {
        let deep = if cfg!(target_os = "linux") { "deep".repeat(40) } else { "far".to_owned() };
        let place = || Place::named(&self.folder.path().join(&deep), name.into()).unwrap();
        *self.place.lock() = place();
        Listener::on(UnixListener::bind(self.place.lock().socket()).unwrap(), place(), timing)
    }

    async fn open(&self, timing: Timing) -> (Channel, Channel, Listener) {
        let mut daemon = self.daemon("first", timing);
        (near::connect(self.clone(), timing).await.unwrap(), daemon.accept().await.unwrap(), daemon)
    }

    fn cut(&self) {
        std::mem::take(&mut *self.cut.lock()).cancel();
    }
}

impl Dial for Lines {
    fn dial(&self) -> Boxed<'_, Result<Link, DialError>> {
        Box::pin(async {
            let why = Box::pin(async { DialError::Failed("It was cut.".into()) });
            let line = (self.next.lock())(self.dials.fetch_add(1, SeqCst));
            let (up, down, hangs) = match line {
                Line::Cut(up, down) => (up, down, false),
                Line::Silent(most) => (most, most, true),
                Line::Says(bytes) => {
                    return Ok(Link { read: Box::new(std::io::Cursor::new(bytes)), write: Box::new(Vec::new()), why });
                }
                Line::Fails(error) => return Err(error),
            };
            let (socket, cut) = (self.place.lock().socket(), self.cut.lock().clone());
            let (mut far, (ours, theirs)) = (UnixStream::connect(socket).await.unwrap(), tokio::io::duplex(1 << 16));
            tokio::spawn(async move {
                let ((from_far, to_far), (from_near, to_near)) = (far.split(), tokio::io::split(ours));
                let noise = &b"Welcome!\n\0toolcrib f\0"[..];
                tokio::select! {
                    () = pass(from_near.take(up), to_far, hangs) => {}
                    () = pass(noise.chain(from_far.take(down)), to_near, hangs) => {}
                    () = cut.cancelled() => {}
                }
            });
            let (read, write) = tokio::io::split(theirs);
            Ok(Link { read: Box::new(read), write: Box::new(write), why })
        })
    }
}

async fn pass(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, hangs: bool) {
    let _ = tokio::io::copy(&mut from, &mut to).await;
    let _ = to.flush().await;
    if hangs {
        std::future::pending::<()>().await;
    }
}

/// Sends the seed's messages, and expects the same from the other side.
async fn exchange(channel: &Channel, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let messages: Vec<Vec<u8>> = (0..100).map(|_| (0..random.usize(..300)).map(|_| random.u8(..)).collect()).collect();
    for some in messages.chunks(7) {
        for message in some {
            channel.send(message.clone()).await.unwrap();
        }
        for message in some {
            assert_eq!(channel.recv().await.unwrap(), message, "seed {seed}");
        }
    }
}

#[tokio::test]
async fn links_cut_at_any_byte_lose_and_repeat_nothing() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let lines = Lines::new(move |dial| match (dial, random.u8(..8)) {
            (0, _) => Line::Cut(random.u64(100..900), random.u64(100..900)),
            (_, 0) => Line::Fails(DialError::Failed("No route.".into())),
            _ => Line::Cut(random.u64(..900), random.u64(..900)),
        });
        let (near, far, _daemon) = lines.open(QUICK).await;
        tokio::join!(exchange(&near, seed), exchange(&far, seed));
        near.send("last").await.unwrap();
        assert_eq!(far.recv().await.unwrap(), "last");
        assert!(lines.dials.load(SeqCst) > 20);
    }
}

#[tokio::test]
async fn a_silent_link_is_replaced() {
    let lines = Lines::new(|dial| if dial == 0 { Line::Silent(500) } else { SOUND });
    let (near, far, _daemon) = lines.open(Timing { heartbeat: SHORT, silence: SHORT * 5, ..QUICK }).await;
    tokio::join!(exchange(&near, 1), exchange(&far, 1));
}

#[tokio::test]
async fn a_quiet_link_has_heartbeats() {
    // Nothing else would use up the first line, or tell near that the second is refused.
    let refused = Line::Fails(DialError::Refused("No.".into()));
    let lines = Lines::new(move |dial| if dial == 0 { Line::Cut(u64::MAX, 120) } else { refused.clone() });
    let (near, _far, _daemon) = lines.open(Timing { heartbeat: SHORT, silence: Duration::MAX, ..QUICK }).await;
    assert_eq!(near.recv().await, Err(Ended::Refused("No.".into())));
    assert_eq!(lines.dials.load(SeqCst), 2, "a refusal is not tried again");
}

#[tokio::test]
async fn a_new_daemon_is_sent_nothing_of_the_old_ones() {
    let lines = Lines::new(|_| SOUND);
    let (near, far, _old) = lines.open(QUICK).await;
    near.send("run it").await.unwrap();
    far.recv().await.unwrap();
    let mut new = lines.daemon("second", QUICK);
    lines.cut();
    assert!(matches!(near.recv().await, Err(Ended::Lost(why)) if why.contains("restarted")));
    assert!(matches!(near.send("more").await, Err(SendError::Ended(Ended::Lost(_)))));
    near::connect(lines.clone(), QUICK).await.unwrap().send("fresh").await.unwrap();
    assert_eq!(new.accept().await.unwrap().recv().await.unwrap(), "fresh");
}

#[tokio::test]
async fn both_sides_give_up_on_a_link_that_stays_down() {
    let lines = Lines::new(|dial| if dial == 0 { SOUND } else { Line::Fails(DialError::Failed("No route.".into())) });
    let (near, far, _daemon) = lines.open(Timing { redial: SHORT, grace: SHORT, ..QUICK }).await;
    lines.cut();
    assert!(matches!(near.recv().await, Err(Ended::Lost(why)) if why.ends_with("No route.")));
    assert_eq!(far.recv().await, Err(Ended::Closed));
}

#[tokio::test]
async fn a_close_follows_the_last_message_and_a_held_daemon_stays() {
    let (lines, timing) = (Lines::new(|_| SOUND), Timing { grace: Duration::MAX, idle: SHORT * 10, ..QUICK });
    let (near, far, mut daemon) = lines.open(timing).await;
    let hold = daemon.keeper().hold();
    near.send_now("last").unwrap();
    near.close().await;
    assert_eq!((far.recv().await, far.recv().await), (Ok("last".into()), Err(Ended::Closed)));
    assert!(tokio::time::timeout(timing.idle * 2, daemon.accept()).await.is_err());
    drop(hold);
    assert!(daemon.accept().await.is_none());
    assert!(!lines.place.lock().socket().exists());
}

#[tokio::test]
async fn a_reader_that_takes_nothing_holds_the_writer_back() {
    let (near, far, _daemon) = Lines::new(|_| SOUND).open(QUICK).await;
    let part = Bytes::from(vec![7; WINDOW / 2]);
    near.send(part.clone()).await.unwrap();
    near.send(part.clone()).await.unwrap();
    assert!(tokio::time::timeout(SHORT, near.send("waits")).await.is_err());
    let reserve = std::iter::repeat_with(|| near.send_now(part.clone())).take_while(Result::is_ok).count();
    assert_eq!(2 + reserve, MOST_HELD / part.len() - 1);
    assert_eq!(near.send_now(vec![0; LARGEST_MESSAGE + 1]), Err(SendError::TooLarge(LARGEST_MESSAGE + 1)));
    let (sent, ()) = tokio::join!(near.send("after"), async {
        for _ in 0..2 + reserve {
            assert!(far.recv().await.unwrap() == part);
        }
    });
    assert_eq!((sent, far.recv().await), (Ok(()), Ok("after".into())));
}

#[tokio::test]
async fn what_is_not_the_protocol_ends_the_channel() {
    let end_after = async |bytes: Vec<u8>| {
        let line = Line::Says(bytes);
        let gone = Line::Fails(DialError::Refused("Gone.".into()));
        let lines = Lines::new(move |dial| if dial == 0 { line.clone() } else { gone.clone() });
        let opened = near::connect(lines, QUICK).await;
        match opened {
            Ok(channel) => channel.recv().await.unwrap_err().to_string(),
            Err(ended) => ended.to_string(),
        }
    };
    let frame = |sequence, taken, length| {
        [&Welcome::Accepted(0).encode()[..], &Header { kind: Kind::Message, sequence, taken, length }.encode()].concat()
    };
    for garbled in [frame(1, 0, 0), frame(0, 1, 0), frame(0, 0, u32::MAX), Welcome::Accepted(1).encode()] {
        assert!(end_after(garbled).await.contains("not Toolcrib's"));
    }
    assert!(end_after(Welcome::OtherVersion(2).encode()).await.contains("version 2"));
    assert!(end_after(vec![b'x'; 1 << 20]).await.contains("login scripts"));
    assert_eq!(end_after(b"sh: not found".to_vec()).await, "It was cut.");
}

#[test]
fn a_sender_that_ignores_the_window_is_not_held_in_memory() {
    let (shared, part) = (queues::Shared::default(), Bytes::from(vec![0; WINDOW]));
    let header = |sequence| Header { kind: Kind::Message, sequence, taken: 0, length: WINDOW as u32 };
    let admitted = (0..100).take_while(|&sequence| shared.admit(&header(sequence)).is_ok());
    assert_eq!(admitted.map(|_| shared.deliver(part.clone())).count(), MOST_HELD / WINDOW - 1);
}

#[test]
fn a_folder_that_others_can_enter_gets_no_socket() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o750)).unwrap();
    assert!(Place::of_this_program(folder.path()).unwrap_err().to_string().contains("mode 700"));
}

#[tokio::test]
async fn a_daemon_takes_no_link_from_another_user() {
    let lines = Lines::new(|_| SOUND);
    let mut place = Place::named(&lines.folder.path().join("far"), "none".into()).unwrap();
    // Only root could dial as somebody else, so it is the daemon that is another's.
    place.owner = place.owner.wrapping_add(1);
    let _daemon = Listener::on(UnixListener::bind(place.socket()).unwrap(), place, QUICK);
    assert_eq!(near::connect(lines.clone(), QUICK).await.unwrap_err().to_string(), "It was cut.");
    let (near, far, _own) = lines.open(QUICK).await;
    near.send("mine").await.unwrap();
    assert_eq!(far.recv().await, Ok("mine".into()));
}
