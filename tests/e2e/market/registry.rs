//! A market in a real OCI registry. Only the server that issues its tokens is a stand-in.

mod answers;

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use toolcrib::market::Digest;

use super::{AUTHOR, MARKET, OPERATOR, Running, Stall, Tiny, whole_flow};
use crate::network::servers::{Server, reply};
use crate::support::{Ran, Value, json, wait_until};

/// As the test servers have it, so that the one which issues tokens is on the registry's own host.
const ADDRESS: &str = "127.0.0.2";

struct Registry {
    host: String,
    _process: Running,
}

impl Stall {
    /// Starts docker-registry with this much more config.
    fn registry(&self, http: &str, more: &str) -> Registry {
        let (data, log) = (self.path("../registry"), self.path("../registry.log"));
        let config = format!(
            "version: 0.1\nlog: {{ level: info }}\nstorage: {{ filesystem: {{ rootdirectory: {data:?} }} }}\n\
             http: {{ addr: '{ADDRESS}:0', secret: none, {http} }}\n{more}"
        );
        self.write("../registry.yml", config);
        let mut command = self.program("docker-registry");
        command
            .args(["serve", "../registry.yml"])
            .stdout(std::process::Stdio::null())
            .stderr(File::create(&log).unwrap());
        let process = Running(command.spawn().expect("scripts/test installs docker-registry"));
        let port = || {
            Some(
                fs::read_to_string(&log)
                    .ok()?
                    .split_once(&format!("listening on {ADDRESS}:"))?
                    .1
                    .split_once(['"', ','])?
                    .0
                    .to_owned(),
            )
        };
        wait_until("the registry listens", || port().is_some());
        Registry { host: format!("{ADDRESS}:{}", port().unwrap()), _process: process }
    }

    /// A certificate and its key, as `../NAME.crt` and `../NAME.pem`.
    fn certify(&self, name: &str) {
        let request = format!(
            "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -addext subjectAltName=IP:{ADDRESS} \
             -addext basicConstraints=critical,CA:FALSE -keyout ../{name}.pem -out ../{name}.crt"
        );
        Ran::of(self.program("openssl").args(request.split(' ')), b"").ok();
    }

    fn blob(&self, bytes: &[u8]) -> String {
        let hex = Digest::of(bytes).hex();
        format!("../registry/docker/registry/v2/blobs/sha256/{}/{hex}/data", &hex[..2])
    }
}

impl Registry {
    fn market(&self) -> String {
        format!("oci://{}/team/packs", self.host)
    }

    fn get(&self, stall: &Stall, path: &str) -> String {
        let mut curl = stall.program("curl");
        curl.args(["-sf", "-H", "Accept: application/vnd.oci.image.manifest.v1+json"]);
        Ran::of(curl.arg(format!("http://{}/v2/team/packs/{path}", self.host)), b"").ok()
    }
}

#[test]
fn over_a_registry_in_the_wasm_layout() {
    let stall = Stall::unadded();
    let registry = stall.registry("", "");
    let push = || stall.run(&format!("market push {MARKET} {}", registry.market()));
    stall.add("main", &registry.market()).fails(2, "404 Not Found");
    push().ok();
    stall.add("main", &registry.market()).ok();
    let older = stall.bytes("../market/index.json");
    whole_flow(&stall, || drop(push().ok()));

    let file = stall.bytes(&stall.publish(Tiny::new("odd-", "1.0.0+build.5")));
    assert!(push().ok().starts_with("Uploaded 1 versions, found 2 there"));
    let manifest: Value = registry.get(&stall, "odd-0.pack/manifests/1.0.0_build.5").parse().unwrap();
    let (layer, config) = (&manifest["layers"][0], &manifest["config"]);
    assert_eq!(
        json!([layer["mediaType"], layer["digest"], layer["size"]]),
        json!(["application/wasm", Digest::of(&file), file.len()])
    );
    assert_eq!(config["mediaType"], "application/vnd.wasm.config.v0+json");
    let config: Value =
        registry.get(&stall, &format!("odd-0.pack/blobs/{}", config["digest"].as_str().unwrap())).parse().unwrap();
    assert_eq!(
        json!([config["architecture"], config["os"], config["layerDigests"]]),
        json!(["wasm", "wasip2", [layer["digest"]]])
    );
    assert_eq!(config["component"]["exports"], json!(["which", "wipe"]));

    // One artifact can be installed by its address too.
    stall.install(&format!("{}/odd-0.pack:1.0.0_build.5 --key {AUTHOR}.pub", registry.market()));
    assert_eq!(stall.which("odd-"), "1.0.0");
    stall.write("../market/index.json", older);
    push().fails(3, "a later index");
}

#[test]
fn a_changed_byte_in_a_registry_is_refused() {
    let stall = Stall::unadded();
    let registry = stall.registry("", "");
    let file = stall.bytes(&stall.publish(Tiny::new("csv", "1.0.0")));
    stall.run(&format!("market push {MARKET} {}", registry.market())).ok();
    stall.add("main", &registry.market()).ok();
    stall.edit(&stall.blob(&file), "The csv pack", "The csv pick");
    stall.refuses("--yes install csv", 3, "does not match its digest");

    stall.operate("renew", "").ok();
    stall.run(&format!("market push {MARKET} {}", registry.market())).ok();
    let (index, manifest) =
        (stall.bytes("../market/index.json"), registry.get(&stall, "market.index/manifests/latest"));
    stall.edit(&stall.blob(&index), "The csv pack", "The csv pick");
    stall.refuses("market refresh", 3, "does not match its digest");
    let [right, wrong] = [&index, &file].map(|bytes| Digest::of(bytes).to_string());
    stall.edit(&stall.blob(manifest.as_bytes()), &right, &wrong);
    let refreshed = stall.run("market refresh");
    assert!(
        refreshed.status != 0 && stall.run("--json market list").json()["markets"][0]["sequence"] == 2,
        "{refreshed:?}"
    );
}

#[test]
fn a_private_registry_over_tls_takes_a_token_or_dockers_credentials() {
    let stall = Stall::unadded();
    stall.stock("csv", &["1.0.0"]);
    stall.certify("tls");
    stall.config(format!("network.ca_files = [{:?}]", stall.path("../tls.crt")));
    Ran::of(stall.program("htpasswd").args(["-Bbc", "../users", "ada", "open:sesame"]), b"").ok();
    let tls = "tls: { certificate: ../tls.crt, key: ../tls.pem }";
    let registry = stall.registry(tls, "auth: { htpasswd: { realm: team, path: ../users } }");
    let (host, market, key) = (&registry.host, registry.market(), format!("{OPERATOR}.pub"));

    stall.run(&format!("market push {MARKET} {market}")).fails(1, "`docker login`");
    let auth = BASE64_STANDARD.encode("ada:open:sesame");
    stall.write("../home/.docker/config.json", json!({ "auths": { host: { "auth": auth } } }).to_string());
    stall.run(&format!("market push {MARKET} {market}")).ok();

    stall.write("../home/.docker/config.json", json!({ "credHelpers": { host: "team" } }).to_string());
    stall.write(
        "../bin/docker-credential-team",
        "#!/bin/sh\nread -r host\necho '{\"Username\":\"ada\",\"Secret\":\"open:sesame\"}'\n",
    );
    fs::set_permissions(stall.path("../bin/docker-credential-team"), PermissionsExt::from_mode(0o755)).unwrap();
    let add = |flags: &[&str]| stall.command(&[&["market", "add", "main", &market, "--key", &key], flags].concat());
    Ran::of(add(&[]).env("PATH", stall.path("../bin")), b"").ok();

    fs::remove_dir_all(stall.path("../home/.docker")).unwrap();
    stall.refuses("--yes install csv", 1, "401 Unauthorized");
    Ran::of(&mut add(&["--token"]), b"ada:wrong\n").fails(1, "401 Unauthorized");
    Ran::of(&mut add(&["--token"]), b"ada:open:sesame\n").ok();
    stall.install("csv");
    assert_eq!(stall.which("csv"), "1.0.0");
}

#[test]
fn a_registry_that_has_a_token_server_is_answered_as_docker_would() {
    let stall = Stall::unadded();
    stall.stock("csv", &["1.0.0"]);
    stall.certify("issuer");
    let certificate: String = stall.text("../issuer.crt").lines().filter(|line| !line.starts_with('-')).collect();
    let secret = stall.path("../issuer.pem");
    // Anyone may pull, and pushing takes the token as a password or as a refresh token.
    let issuer = Server::start(move |seen, out| {
        let asked =
            format!("{}&{}", seen.line, String::from_utf8_lossy(&seen.body)).replace("%3A", ":").replace("%2F", "/");
        let is_known = asked.contains("refresh_token=sesame")
            || seen.header("authorization") == Some(&format!("Basic {}", BASE64_STANDARD.encode("token:sesame")));
        let name = asked.split_once("scope=repository:").map_or("", |(_, rest)| rest.split(':').next().unwrap());
        let access = json!([{ "type": "repository", "name": name, "actions": if is_known { &["pull", "push"][..] } else { &["pull"] } }]);
        let parts = [
            json!({ "alg": "RS256", "x5c": [certificate] }),
            json!({ "iss": "test", "aud": "team", "exp": u32::MAX, "access": access }),
        ];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let script = r#"printf %s "$0" | openssl dgst -sha256 -sign "$1""#;
        let signature = std::process::Command::new("sh").args(["-c", script, &signed]).arg(&secret).output()?.stdout;
        let key = if seen.body.is_empty() { "token" } else { "access_token" };
        reply(
            out,
            "200 OK",
            "",
            json!({ key: format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)) }).to_string(),
        )
    });
    let auth = format!(
        "auth: {{ token: {{ realm: '{}', service: team, issuer: test, rootcertbundle: ../issuer.crt }} }}",
        issuer.url("/token")
    );
    let registry = stall.registry("", &auth);
    let push = |flags: &[&str]| stall.command(&[&["market", "push", MARKET, &registry.market()], flags].concat());

    Ran::of(&mut push(&[]), b"").fails(1, "401 Unauthorized");
    Ran::of(push(&["--token-env", "PASS"]).env("PASS", "sesame"), b"").ok();
    stall.add("main", &registry.market()).ok();
    stall.install("csv");

    stall.stock("csv", &["1.1.0"]);
    stall.write(
        "../docker/config.json",
        json!({ "auths": { &registry.host: { "identitytoken": "sesame" } } }).to_string(),
    );
    Ran::of(push(&[]).env("DOCKER_CONFIG", stall.path("../docker")), b"").ok();
    stall.run("update").ok();
    assert_eq!(stall.which("csv"), "1.1.0");
}
