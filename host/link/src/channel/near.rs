//! The side that dials.

use std::io::ErrorKind::InvalidData;
use std::time::Duration;

use tokio::io::{AsyncWriteExt, BufReader};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::frames::{ChannelId, Hello, VERSION, Welcome};
use super::pump::{BUFFER, farewell, pump};
use super::queues::{Carried, Shared};
use super::{Channel, Dial, DialError, Ended, Link, Timing};

const FIRST_PAUSE: Duration = Duration::from_millis(25);

struct Near<D> {
    dialer: D,
    channel: ChannelId,
    dials: u64,
    timing: Timing,
}

/// A link that far has taken up, and how many messages far has.
type Greeted = (Link, u64);

enum Miss {
    ForNow(String),
    ForGood(Ended),
}

pub(super) async fn connect(dialer: impl Dial, timing: Timing) -> Result<Channel, Ended> {
    let mut id = ChannelId::default();
    getrandom::fill(&mut id).map_err(|error| Ended::Lost(format!("There are no random numbers: {error}.")))?;
    let mut near = Near { dialer, channel: id, dials: 0, timing };
    let greeted = near.dial(0).await.map_err(|miss| match miss {
        Miss::ForNow(why) => Ended::Lost(why),
        Miss::ForGood(ended) => ended,
    })?;
    let channel = Channel::new();
    let carried = Carried(channel.shared.clone());
    tokio::spawn(async move {
        let Carried(shared) = &carried;
        shared.end(tokio::select! {
            ended = near.carry(shared, greeted) => ended,
            ended = farewell(shared, timing) => ended,
        });
    });
    Ok(channel)
}

impl<D: Dial> Near<D> {
    async fn carry(&mut self, shared: &Shared, mut greeted: Greeted) -> Ended {
        let mut pause = Duration::ZERO;
        loop {
            let ((Link { read, write, why }, received), since) = (greeted, Instant::now());
            if let Some(ended) = pump(shared, received, read, write, self.timing).await {
                return ended;
            }
            drop(why);
            // Links that drop as soon as they are made must not be made in a tight loop.
            if since.elapsed() > self.timing.pause {
                pause = Duration::ZERO;
            }
            greeted = match self.redial(shared.received(), &mut pause).await {
                Ok(greeted) => greeted,
                Err(ended) => return ended,
            };
        }
    }

    async fn redial(&mut self, received: u64, pause: &mut Duration) -> Result<Greeted, Ended> {
        let (deadline, mut last) = (Instant::now() + self.timing.redial, no_answer());
        loop {
            sleep(*pause).await;
            *pause = (*pause * 2).max(FIRST_PAUSE).min(self.timing.pause);
            match timeout_at(deadline, self.dial(received)).await {
                Ok(Ok(greeted)) => return Ok(greeted),
                Ok(Err(Miss::ForGood(ended))) => return Err(ended),
                Ok(Err(Miss::ForNow(why))) => last = why,
                Err(_) => {}
            }
            if Instant::now() >= deadline {
                let waited = self.timing.redial.as_secs();
                return Err(Ended::Lost(format!("The link dropped, and was not back in {waited} s. {last}")));
            }
        }
    }

    async fn dial(&mut self, received: u64) -> Result<Greeted, Miss> {
        let hello = Hello { channel: self.channel, dial: self.dials, received };
        self.dials += 1;
        timeout(self.timing.greeting, self.greet(hello)).await.unwrap_or_else(|_| Err(Miss::ForNow(no_answer())))
    }

    async fn greet(&self, hello: Hello) -> Result<Greeted, Miss> {
        let Link { read, mut write, why } = self.dialer.dial().await?;
        let mut read = BufReader::with_capacity(BUFFER, read);
        // If this fails, so does the read.
        let _ = write.write_all(&hello.encode()).await;
        let _ = write.flush().await;
        let refused = |why: String| Err(Miss::ForGood(Ended::Refused(why)));
        match Welcome::read(&mut read).await {
            Ok(Welcome::Accepted(received)) => Ok((Link { read: Box::new(read), write, why }, received)),
            Ok(Welcome::Unknown) => Err(Miss::ForGood(Ended::Lost(
                "Toolcrib on the machine was restarted, or gave up waiting, while the link was down.".to_owned(),
            ))),
            Ok(Welcome::Busy) => {
                Err(Miss::ForNow("Toolcrib on the machine has too many connections. End some sessions.".to_owned()))
            }
            Ok(Welcome::OtherVersion(theirs)) => refused(format!(
                "Toolcrib on the machine speaks version {theirs} of the link, and this one {VERSION}. Use the same release on both."
            )),
            Err(error) if error.kind() == InvalidData => refused(
                "The machine printed much, but not Toolcrib's greeting. Make its login scripts quiet when there is no terminal."
                    .to_owned(),
            ),
            Err(_) => {
                drop((read, write));
                Err(why.await.into())
            }
        }
    }
}

fn no_answer() -> String {
    "The machine did not answer. Check that it is up and can be reached.".to_owned()
}

impl From<DialError> for Miss {
    fn from(error: DialError) -> Self {
        match error {
            DialError::Refused(why) => Self::ForGood(Ended::Refused(why)),
            DialError::Failed(why) => Self::ForNow(why),
        }
    }
}
