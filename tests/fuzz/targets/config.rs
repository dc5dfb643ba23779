//! A config file, read as the user's own and as that of a workspace which nobody has trusted.

#![no_main]

use std::sync::LazyLock;

use toolcrib_policy::{Config, Overlay};

static USER: LazyLock<Config> = LazyLock::new(|| {
    let text = "rules.deny = ['git.push']\ncommands = { deny = ['touch'], others = 'ask' }\nfiles.hidden = ['*.pem']";
    Config::parse(text.as_bytes()).unwrap()
});
/// The host reads no larger file from a workspace.
const LARGEST_OVERLAY: usize = 64 << 10;

toolcrib_fuzz::target!(check);

fn check(input: &[u8]) {
    match Config::parse(input) {
        Ok(config) => assert_eq!(Config::parse(config.to_string().as_bytes()), Ok(config)),
        Err(error) => return toolcrib_fuzz::assert_printable(&error.to_string()),
    }
    if input.len() > LARGEST_OVERLAY {
        return;
    }
    let (user, overlay) = (&*USER, Overlay::parse(input, &USER).unwrap());
    drop(overlay.trusted(user));
    let Ok((laid, _)) = overlay.untrusted(user) else { return };

    assert!(laid.mode.is_within(&user.mode) && laid.confinement >= user.confinement);
    assert!(laid.rules.deny.starts_with(&user.rules.deny) && laid.rules.allow == user.rules.allow);
    assert!(laid.modes.values().all(|mode| mode.allow.is_empty() && mode.based_on.is_none()));
    assert!(laid.commands.deny.starts_with(&user.commands.deny) && laid.commands.allow == user.commands.allow);
    assert!(laid.commands.others >= user.commands.others);
    assert!(laid.files.hidden.as_slice().starts_with(user.files.hidden.as_slice()));
    assert!(laid.files.unhide == user.files.unhide && laid.files.unprotect == user.files.unprotect);
    assert!(laid.limits.memory <= user.limits.memory && laid.limits.cpu <= user.limits.cpu);
    assert!(laid.limits.calls <= user.limits.calls && laid.limits.tmp <= user.limits.tmp);
    assert!(laid.packs.values().all(|pack| pack.settings.is_empty()));
    let mut network = laid.network.clone();
    (network.deny, network.registries) = (user.network.deny.clone(), user.network.registries);
    assert_eq!(network, user.network);
    assert_eq!((&laid.hooks, &laid.exec, &laid.folders), (&user.hooks, &user.exec, &user.folders));
    assert_eq!((&laid.model, &laid.http), (&user.model, &user.http));
}
