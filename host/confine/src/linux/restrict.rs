//! What a command gives up just before it starts: capabilities, paths and system calls.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitiesSecureBits as Secure, CapabilitySet, CapabilitySets};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

const NEWEST: ABI = ABI::V9;

/// Parts of the kernel that ordinary work has no use for, and ways out of or into a namespace.
const DENIED: [libc::c_long; 28] = {
    use libc::*;
    [
        SYS_add_key,
        SYS_bpf,
        SYS_delete_module,
        SYS_fanotify_init,
        SYS_finit_module,
        SYS_fsconfig,
        SYS_fsmount,
        SYS_fsopen,
        SYS_fspick,
        SYS_init_module,
        SYS_io_uring_enter,
        SYS_io_uring_register,
        SYS_io_uring_setup,
        SYS_kexec_load,
        SYS_keyctl,
        SYS_mount,
        SYS_mount_setattr,
        SYS_move_mount,
        SYS_open_by_handle_at,
        SYS_open_tree,
        SYS_perf_event_open,
        SYS_pivot_root,
        SYS_request_key,
        SYS_setns,
        SYS_syslog,
        SYS_umount2,
        SYS_unshare,
        SYS_userfaultfd,
    ]
};

/// Older versions cannot stop a file from being truncated, or let one be moved between folders.
pub(crate) fn has_landlock() -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::from_all(ABI::V3)).and_then(Ruleset::create).is_ok()
}

/// Rules that allow reading `readable`, and everything in `writable`. Paths that are absent are left out.
pub(super) fn paths<P: AsRef<Path>>(readable: &[P], writable: &[P]) -> io::Result<RulesetCreated> {
    let no_devices: BitFlags<AccessFs> = AccessFs::from_all(NEWEST) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    let rules =
        Ruleset::default().handle_access(AccessFs::from_all(NEWEST)).and_then(|rules| rules.scope(Scope::Signal));
    rules
        .and_then(Ruleset::create)
        .and_then(|rules| rules.add_rules(path_beneath_rules(readable, AccessFs::from_read(NEWEST))))
        .and_then(|rules| rules.add_rules(path_beneath_rules(writable, no_devices)))
        .map_err(io::Error::other)
}

/// Root would get its capabilities back at exec, unless it has a namespace's right to say that it must not.
pub(super) fn drop_capabilities() -> io::Result<()> {
    let secured = rustix::thread::set_capabilities_secure_bits(Secure::NO_ROOT | Secure::NO_ROOT_LOCKED);
    if secured.is_ok() {
        let each = (0..64).map(|bit| CapabilitySet::from_bits_retain(1 << bit));
        let _ = each.into_iter().try_for_each(rustix::thread::remove_capability_from_bounding_set);
    }
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    // With this, no exec can grant more than the process has, which is nothing.
    Ok(rustix::thread::set_no_new_privs(true)?)
}

pub(super) struct Filters([BpfProgram; 2]);

impl Filters {
    /// If `offline`, no socket can be made at all, since there is no namespace to keep it in.
    pub(super) fn get(offline: bool) -> io::Result<&'static Self> {
        static FILTERS: LazyLock<[Result<Filters, seccompiler::BackendError>; 2]> =
            LazyLock::new(|| [false, true].map(Filters::new));
        FILTERS[usize::from(offline)].as_ref().map_err(|error| io::Error::other(error.to_string()))
    }

    pub(super) fn apply(&self) -> io::Result<()> {
        self.0.iter().try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
    }

    fn new(offline: bool) -> Result<Self, seccompiler::BackendError> {
        let when = |argument, test, value: u64| SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value);
        let rule = |argument, test, value: u64| SeccompRule::new(vec![when(argument, test, value)?]);
        let new_user = libc::CLONE_NEWUSER as u64;
        let mut denied: BTreeMap<_, _> = DENIED.into_iter().map(|call| (call, Vec::new())).collect();
        denied.insert(libc::SYS_clone, vec![rule(0, SeccompCmpOp::MaskedEq(new_user), new_user)?]);
        // These type into a terminal.
        denied.insert(
            libc::SYS_ioctl,
            vec![rule(1, SeccompCmpOp::Eq, libc::TIOCSTI as _)?, rule(1, SeccompCmpOp::Eq, libc::TIOCLINUX as _)?],
        );
        // A network namespace does not hold every family: vsock reaches the hypervisor from anywhere.
        let held = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]
            .map(|family| when(0, SeccompCmpOp::Ne, family as u64));
        let others = vec![SeccompRule::new(held.into_iter().collect::<Result<_, _>>()?)?];
        denied.insert(libc::SYS_socket, if offline { Vec::new() } else { others });
        if offline {
            // One of a datagram pair could still send to any socket that has a path.
            denied.insert(libc::SYS_socketpair, vec![rule(1, SeccompCmpOp::MaskedEq(0xf), libc::SOCK_DGRAM as u64)?]);
        }
        // Its flags are in memory, where a filter cannot see them. With this error, libc falls back to `clone`.
        let absent = BTreeMap::from([(libc::SYS_clone3, Vec::new())]);
        Ok(Self([compile(denied, libc::EPERM)?, compile(absent, libc::ENOSYS)?]))
    }
}

fn compile(mut calls: BTreeMap<i64, Vec<SeccompRule>>, errno: i32) -> Result<BpfProgram, seccompiler::BackendError> {
    if cfg!(target_arch = "x86_64") {
        // The x32 interface has the same calls under other numbers, and its own for ioctl and kexec_load.
        let twins: Vec<_> = calls.keys().chain(&[514, 528]).map(|call| (call | 0x4000_0000, Vec::new())).collect();
        calls.extend(twins);
    }
    SeccompFilter::new(
        calls,
        SeccompAction::Allow,
        SeccompAction::Errno(errno.cast_unsigned()),
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}
