//! `serve --http`.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};

use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use toolcrib::{Config, Dialect, Error, Grant, Host, Pack, SessionBuilder, Trust, quote};
use toolcrib_mcp::{HttpServer, Token, Tokens, ToolAccess};

use crate::args::{Global, Serve};
use crate::commands::Outcome;
use crate::report::{Report, warn};
use crate::setup::{GRACE, Setup, Signals};

/// Blocking threads beyond those of calls: for each tenant's first call, for compiling, and for ending sessions.
const SPARE_THREADS: usize = 512;

/// Makes each token's session.
struct Tenants {
    operator: Host,
    /// Those of `--pack`, which every tenant has.
    packs: Vec<(Pack, Grant)>,
    all_tools: bool,
    dialect: Option<Dialect>,
    /// Those in use or last used, by tenant and workspace, while a token is for those.
    hosts: Mutex<Vec<(ToolAccess, Overlaid, Host)>>,
}

/// The workspace's config that a host lays over its rules whenever they change: its digest, and whether it is trusted.
type Overlaid = Option<(String, Trust)>;

pub(super) fn serve(global: &Global, serve: &Serve, address: &str) -> Outcome {
    if global.root.is_some() || global.mode.is_some() || global.tenant.is_some() {
        return Err(Report::usage(
            "Over HTTP each token has its own root, mode and tenant. Give those flags to `toolcrib token add`.",
        ));
    }
    let (address, setup) = (socket_address(address)?, Setup::load()?);
    allow_descriptors(&setup.config);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    heap::keep_trimmed();
    let tenants = Tenants {
        operator: setup.operator()?,
        packs: setup.added_packs(&serve.packs)?,
        all_tools: serve.all_tools,
        dialect: global.dialect()?,
        hosts: Mutex::default(),
    };
    // A clash among the packs should stop the start, and not each token later.
    tenants.build(&setup)?;
    if Tokens::new(&setup.folders).list()?.is_empty() {
        warn("there is no token yet, so every request is refused. `toolcrib token add NAME` works while this runs.");
    }

    let limits = &setup.config.limits;
    let threads = limits.calls.get().saturating_add(limits.parked).min(1 << 16) + SPARE_THREADS;
    let runtime = tokio::runtime::Builder::new_multi_thread().max_blocking_threads(threads).enable_all().build();
    let runtime = runtime.map_err(|error| Error::failed(format!("Cannot start: {error}.")))?;
    let served = runtime.block_on(listen(address, tenants, global.json));
    runtime.shutdown_timeout(GRACE);
    served.map(|()| Report::done("", json!({}))).map_err(Into::into)
}

async fn listen(address: SocketAddr, tenants: Tenants, as_json: bool) -> Result<(), Error> {
    let (mut first, mut second) = (Signals::catch_for_a_service(), Signals::catch_for_a_service());
    let operator = tenants.operator.clone();
    let server = HttpServer::bind(address, &operator, move |access| tenants.session(access)).await?;
    if !address.ip().to_canonical().is_loopback() {
        warn(format_args!(
            "{address} is not on the loopback, and this server has no TLS: tokens and files cross the network in \
             the clear. Put a proxy with TLS before it, and its name in `hosts` under [http]."
        ));
    }
    let line = if as_json { json!({ "ok": true, "url": server.url() }).to_string() } else { server.url() };
    // A service may have no stdout.
    let _ = writeln!(std::io::stdout(), "{line}");

    // The first call is nearly always to fs. If this fails, that call says why.
    std::thread::spawn(move || operator.precompile("fs"));
    let told_twice = async {
        second.next().await;
        warn("stopping once the running calls have ended. A second signal ends them now.");
        second.next().await;
    };
    tokio::select! {
        () = server.serve(first.next()) => Ok(()),
        () = told_twice => Err(Error::failed("Stopped by a second signal.")),
    }
}

impl Tenants {
    /// Configs are read again, and tokens of one tenant share a host wherever theirs come to the same.
    fn session(&self, access: &ToolAccess) -> Result<SessionBuilder, Error> {
        let setup = Setup::of_tenant(&self.operator, &access.tenant)?.in_workspace(&access.root)?;
        let mut hosts = self.hosts.lock();
        let overlaid = setup.workspace.as_ref().map(|own| (own.digest.clone(), own.trust));
        let same = hosts.iter().find(|(other, theirs, host)| {
            other.tenant == access.tenant && *theirs == overlaid && *host.config() == setup.config
        });
        let host = same.map_or_else(|| self.build(&setup), |(.., host)| Ok(host.clone()))?;
        if hosts.extract_if(.., |(other, ..)| is_same_place(other, access)).count() == 0 {
            self.drop_revoked(&mut hosts);
        }
        hosts.push((access.clone(), overlaid, host.clone()));

        let session = self.dialect.into_iter().fold(host.session(&access.root), SessionBuilder::dialect);
        Ok(if self.all_tools { session.list_all_tools() } else { session })
    }

    /// Each host has a thread and its installed packs' code, and tokens may come and go for as long as the server runs.
    fn drop_revoked(&self, hosts: &mut Vec<(ToolAccess, Overlaid, Host)>) {
        if let Ok(tokens) = Tokens::new(self.operator.folders()).list() {
            hosts.retain(|(held, ..)| tokens.iter().filter_map(Token::tools).any(|own| is_same_place(own, held)));
        }
    }

    fn build(&self, setup: &Setup) -> Result<Host, Error> {
        let host = self.packs.iter().cloned().fold(setup.host(), |host, (pack, grant)| host.pack(pack, grant));
        host.build().inspect(|host| host.follow_rules(setup.workspace.clone()))
    }
}

fn is_same_place(one: &ToolAccess, other: &ToolAccess) -> bool {
    (&one.tenant, &one.root) == (&other.tenant, &other.root)
}

/// Only an address that is spelt out leaves the loopback.
fn socket_address(given: &str) -> Result<SocketAddr, Error> {
    let port = given.strip_prefix("localhost:").or_else(|| given.strip_prefix(':')).unwrap_or(given);
    port.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| given.parse()).map_err(|_| {
        Error::invalid(format!(
            "{} is not an address. Give a port such as `8750`, or an IP address and a port such as `[::1]:8750`.",
            quote(given)
        ))
    })
}

/// Guests may open half of the process's descriptors, and the usual limit is below `connections` alone.
fn allow_descriptors(config: &Config) {
    let wanted = (config.http.connections.get() as u64).saturating_mul(4);
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let allowed = maximum.map_or(wanted, |most| most.min(wanted));
    if current.is_some_and(|current| current < allowed)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(allowed), maximum })
    {
        warn(format_args!("cannot raise the limit on open files to {allowed}: {error}. Set it with `ulimit -n`."));
    }
}

#[cfg(test)]
mod tests {
    use super::socket_address;

    #[test]
    fn only_a_named_address_leaves_the_loopback() {
        for (given, meant) in [
            ("8750", "127.0.0.1:8750"),
            (":80", "127.0.0.1:80"),
            ("localhost:0", "127.0.0.1:0"),
            ("[::1]:9", "[::1]:9"),
            ("0.0.0.0:9", "0.0.0.0:9"),
        ] {
            assert_eq!(socket_address(given).unwrap().to_string(), meant);
        }
        for given in ["", "65536", "0.0.0.0", "example.com:80", "http://127.0.0.1:80"] {
            assert!(socket_address(given).unwrap_err().message.contains("is not an address"), "{given}");
        }
    }
}
