//! Copies a market from its folder to an OCI registry.

use serde::Serialize;
use toolcrib_policy::Error;

use super::{Client, Event};
use crate::remote::Registry;
use crate::{Index, Location, MarketFolder, distrust};

/// What a push did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pushed {
    /// Versions that were uploaded.
    pub uploaded: usize,
    /// Versions that the registry had.
    pub present: usize,
}

impl Client {
    /// Uploads each version that the registry lacks, and last the index, so that it never names what is not there.
    pub async fn push(&self, folder: &MarketFolder, to: &Location, token: Option<String>) -> Result<Pushed, Error> {
        let Location::Registry(url) = to else {
            return Err(Error::invalid("A market is pushed to oci://HOST/PATH. To any other server, copy its folder."));
        };
        let (registry, index) = (Registry::new(self, url, token), folder.index());
        let there = registry.pushed_index(&self.index_bound(&index.header().name)).await?;
        let there = there.and_then(|bytes| Index::verify(bytes, None).ok());
        if let Some((theirs, ours)) = there.as_ref().map(|there| (there.header(), index.header()))
            && (theirs.id != ours.id || theirs.sequence > ours.sequence)
        {
            let cause = format!("`{url}` holds another market, or a later index than number {}", ours.sequence);
            return Err(distrust(cause, "Push the latest copy of the folder, or choose another path."));
        }
        let (mut pushed, listings) = (Pushed::default(), index.listings().collect::<Vec<_>>());
        let total = listings.iter().flat_map(|listing| &listing.releases).map(|release| release.size).sum();
        let mut done = 0;
        for listing in &listings {
            for release in listing.releases.iter().filter(|release| release.revoked.is_none()) {
                if registry.has_pack(&listing.name, release).await? {
                    pushed.present += 1;
                } else {
                    registry.put_pack(&folder.parcel(&release.digest)?, release).await?;
                    pushed.uploaded += 1;
                }
                done += release.size;
                self.tell(Event::Download { what: "the packs", done, total: Some(total) });
            }
        }
        registry.put_index(index).await.map(|()| pushed)
    }
}
