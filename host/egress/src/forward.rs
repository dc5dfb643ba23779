//! Ports that are carried across a sandbox's edge, in either direction.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use toolcrib_policy::Error;

use crate::connect::in_time;
use crate::{Egress, Naming, Service, Task, accept};

/// Joins each connection to `listener` to the service. `report` hears why one could not be.
pub fn service(
    listener: TcpListener,
    egress: Arc<Egress>,
    service: &Service,
    report: impl Fn(Error) + Clone + Send + 'static,
) -> io::Result<Task> {
    let target = service.target.clone();
    accept(listener, move |mut inside| {
        let (egress, target, report) = (egress.clone(), target.clone(), report.clone());
        async move {
            let connecting = async { egress.direct(&egress.rules().clear(&target, Naming::Exact)?).await };
            match in_time(&target, connecting).await {
                Ok(mut outside) => drop(copy_bidirectional(&mut inside, &mut outside).await),
                Err(error) => report(error),
            }
        }
    })
}

/// Listens on the user's loopback, on `port` if that is free and on any other if not, and joins each
/// connection to one that `connect` makes. Returns the port that it took.
pub fn publish<F>(port: u16, connect: impl Fn() -> F + Send + 'static) -> io::Result<(u16, Task)>
where
    F: Future<Output = io::Result<TcpStream>> + Send + 'static,
{
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).or_else(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    let taken = listener.local_addr()?.port();
    let task = accept(listener, move |mut outside| {
        let connecting = connect();
        async move {
            // If nothing listens inside yet, hanging up says so.
            if let Ok(mut inside) = connecting.await {
                let _ = copy_bidirectional(&mut outside, &mut inside).await;
            }
        }
    })?;
    Ok((taken, task))
}
