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
}

/// Finds the level by really making a small sandbox, once for the process.
pub fn support() -> &'static Support {
    static FOUND: LazyLock<Support> = LazyLock::new(probe);
    &FOUND
}

#[cfg(target_os = "linux")]
fn probe() -> Support {
    let landlock = crate::linux::has_landlock();
    let Err(error) = crate::linux::probe() else {
        return Support { level: Confinement::Full, shortfall: None, landlock };
    };
    let setting =
        |name: &str| std::fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default().trim().to_owned();
    let remedy = if setting("kernel/apparmor_restrict_unprivileged_userns") == "1" {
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
    let level = if landlock { Confinement::Reduced } else { Confinement::None };
    Support { level, shortfall: Some(format!("Namespaces do not work here ({error}). {remedy}.")), landlock }
}

#[cfg(not(target_os = "linux"))]
fn probe() -> Support {
    Support {
        level: Confinement::None,
        shortfall: Some("Only Linux can confine programs so far.".to_owned()),
        landlock: false,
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
