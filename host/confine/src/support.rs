//! What this machine can enforce.

use std::sync::LazyLock;

use toolcrib_policy::Confinement;

/// What this machine can enforce.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Support {
    /// The best level that works here.
    pub level: Confinement,
    /// Why it is not the full level, and what would make it so.
    pub shortfall: Option<String>,
    /// Whether Landlock is there, as the full level's second line.
    pub landlock: bool,
    /// What a command can do at this level only because the kernel is old.
    pub gap: Option<&'static str>,
}

/// Finds the level by really making a small sandbox, once for the process.
pub fn support() -> &'static Support {
    static FOUND: LazyLock<Support> = LazyLock::new(probe);
    &FOUND
}

#[cfg(target_os = "linux")]
fn probe() -> Support {
    let abi = crate::linux::Abi::of_this_kernel();
    let landlock = abi.is_usable();
    let Err(error) = crate::linux::probe(landlock) else {
        return Support { level: Confinement::Full, shortfall: None, landlock, gap: abi.gap(Confinement::Full) };
    };
    let setting =
        |name: &str| std::fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default().trim().to_owned();
    let remedy = if crate::linux::needs_setfcap(&error) {
        "Root needs CAP_SETFCAP for them: run as another user, or give a Docker container `--cap-add SETFCAP`"
            .to_owned()
    } else if setting("kernel/apparmor_restrict_unprivileged_userns") == "1" {
        let program = std::env::current_exe().unwrap_or_default();
        format!(
            "AppArmor restricts them. Put `abi <abi/4.0>, profile toolcrib {program:?} flags=(unconfined) {{ userns, }}` in \
             /etc/apparmor.d/toolcrib, and run `sudo apparmor_parser -r /etc/apparmor.d/toolcrib`"
        )
    } else if setting("user/max_user_namespaces") == "0" || setting("kernel/unprivileged_userns_clone") == "0" {
        "They are switched off: raise the sysctl user.max_user_namespaces, or set kernel.unprivileged_userns_clone to 1"
            .to_owned()
    } else {
        "They need Linux 5.12, and a Docker container needs `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`"
            .to_owned()
    };
    let (level, more) = match landlock.then(crate::linux::probe_reduced) {
        Some(Ok(())) => (Confinement::Reduced, String::new()),
        Some(Err(error)) => (Confinement::None, format!(" Nor does the reduced level ({error}).")),
        None => (Confinement::None, " The reduced level needs Landlock 3 (Linux 6.2).".to_owned()),
    };
    let shortfall = Some(format!("Namespaces do not work here ({error}). {remedy}.{more}"));
    Support { level, shortfall, landlock, gap: abi.gap(level) }
}

#[cfg(not(target_os = "linux"))]
fn probe() -> Support {
    Support {
        level: Confinement::None,
        shortfall: Some("Only Linux can confine programs so far.".to_owned()),
        landlock: false,
        gap: None,
    }
}

impl Support {
    /// Whether the limit on a command's processes binds. For root it needs a cgroup that can be written.
    pub fn limits_processes(&self) -> bool {
        #[cfg(target_os = "linux")]
        return self.level == Confinement::Full && crate::linux::limits_processes();
        #[cfg(not(target_os = "linux"))]
        false
    }
}
