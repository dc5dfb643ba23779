//! What each version of Landlock is worth to a sandbox.

use toolcrib_policy::Confinement;

/// A version of Landlock's interface. Zero is none.
#[derive(Clone, Copy)]
pub(crate) struct Abi(u32);

impl Abi {
    pub(crate) fn of_this_kernel() -> Self {
        const VERSION: libc::c_uint = 1;
        // SAFETY: with this flag the call reads no memory, and makes no descriptor.
        let found = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, VERSION) };
        Self(found.try_into().unwrap_or(0))
    }

    /// Older versions cannot stop a file from being truncated, or let one be moved between folders.
    pub(crate) fn is_usable(self) -> bool {
        self.0 >= 3
    }

    /// What a command can do at this level that it could not on a newer kernel.
    pub(crate) fn gap(self, level: Confinement) -> Option<&'static str> {
        match level {
            // A read-only mount does not stop a connection.
            Confinement::Full if self.0 < 9 => Some(
                "Without Landlock 9 (Linux 7.1), a command can connect to a socket in a system or toolchain folder.",
            ),
            Confinement::Reduced if self.0 < 6 => {
                Some("Without Landlock 6 (Linux 6.12), a command can signal, and so end, any of your other processes.")
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_version_has_its_gaps() {
        let versions = |test: &dyn Fn(Abi) -> bool| (0..=12).filter(|number| test(Abi(*number))).collect::<Vec<_>>();
        let lacking = |level, word| versions(&|abi| abi.gap(level).is_some_and(|gap| gap.contains(word)));
        assert_eq!(versions(&|abi| !abi.is_usable()), [0, 1, 2]);
        assert_eq!(lacking(Confinement::Reduced, "signal"), [0, 1, 2, 3, 4, 5]);
        assert_eq!(lacking(Confinement::Full, "socket"), [0, 1, 2, 3, 4, 5, 6, 7, 8]);
        assert!(versions(&|abi| abi.gap(Confinement::None).is_some()).is_empty());
    }
}
