//! Manifests and arguments. Parts: a `pack.toml`, and JSON for its first tool and for its settings.

#![no_main]

use serde_json::Value;
use toolcrib_fuzz::assert_printable;
use toolcrib_policy::{Limits, Manifest, Tier, Use, check_arguments, decode_document, encode_like};

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    let [bytes, json] = toolcrib_fuzz::parts(input);
    let manifest = match Manifest::parse(bytes) {
        Ok(manifest) => manifest,
        Err(error) => return assert_printable(&error.to_string()),
    };
    let text = decode_document(bytes).unwrap();
    let wide = encode_like(b"\xfe\xff", text.trim_start_matches('\u{feff}'));
    assert_eq!(Manifest::parse(&wide).as_ref(), Ok(&manifest), "UTF-16 reads differently");

    let asked = &manifest.capabilities;
    for tool in &manifest.tools {
        let own = &tool.capabilities;
        assert!(own.read.iter().all(|path| asked.read.contains(path) && !path.is_outside()));
        assert!(own.write.iter().all(|path| asked.write.contains(path) && !path.is_outside()));
        let names = [(&own.hosts, &asked.hosts), (&own.programs, &asked.programs), (&own.env, &asked.env)];
        assert!(names.iter().all(|(own, asked)| own.iter().all(|name| asked.contains(name))));
        assert!(own.secrets.is_subset(&asked.secrets) && own.admin.is_subset(&asked.admin));
        assert!(!(tool.tier == Tier::Safe && own.has(Use::Hosts) && own.has(Use::Read)), "a safe tool could upload");
        assert!(tool.name.wire().len() <= 48);
        tool.params.schema();
    }

    let Ok(given) = serde_json::from_slice::<Value>(json) else { return };
    if let Value::Object(settings) = given.clone()
        && let Ok((bound, _)) = manifest.with_settings(settings)
    {
        assert!(bound.capabilities.secrets.iter().all(|secret| !secret.host.contains(['*', '{', '/'])), "{bound:?}");
    }
    // What a hook is shown is checked again, and must then mean the same.
    let conform = |arguments| check_arguments("tool", &manifest.tools[0].params, arguments, &Limits::default());
    if let Ok(once) = conform(given) {
        let once: Value = once.parse().unwrap();
        assert_eq!(conform(once.clone()).unwrap().parse::<Value>().unwrap(), once);
    }
}
