//! The local services that the user forwards into sandboxes.

use toolcrib_policy::{Error, NetworkSettings, quote};

use crate::Target;

/// A TCP service, which appears on the same port of a sandbox's loopback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    /// Its name in the config.
    pub name: String,
    /// Where it really is.
    pub target: Target,
}

/// The TCP services. A Unix socket is mounted instead, and needs no forwarding.
pub(crate) fn parse(settings: &NetworkSettings) -> Result<Vec<Service>, Error> {
    let mut services = Vec::<Service>::new();
    for (name, place) in settings.services.iter().filter(|(_, place)| !place.starts_with('/')) {
        let wrong = |why: String| Error::invalid(format!("{} under [network.services] {why}", quote(name)));
        let target = Target::parse(place)
            .map_err(|_| wrong(format!("is {}. Write `host:port`, or a Unix socket's absolute path.", quote(place))))?;
        if let Some(other) = services.iter().find(|other| other.target.port == target.port) {
            let other = quote(&other.name);
            return Err(wrong(format!("has the same port as {other}, and a sandbox has only one {}.", target.port)));
        }
        services.push(Service { name: name.clone(), target });
    }
    Ok(services)
}
