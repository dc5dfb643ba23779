//! The system calls that a command may not make. One of another architecture, as a 32-bit program makes, ends it.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// Linux 6.15 added it, with one number on every architecture. libc has no name for it.
const OPEN_TREE_ATTR: libc::c_long = 467;

/// Parts of the kernel that ordinary work has no use for, and ways out of or into a namespace.
const DENIED: [libc::c_long; 29] = {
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
        OPEN_TREE_ATTR,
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

/// The memory, queues and semaphores that programs share by key or by name. Landlock does not hold them.
const SHARED: [libc::c_long; 13] = {
    use libc::*;
    [
        SYS_mq_open,
        SYS_mq_unlink,
        SYS_msgctl,
        SYS_msgget,
        SYS_msgrcv,
        SYS_msgsnd,
        SYS_semctl,
        SYS_semget,
        SYS_semop,
        SYS_semtimedop,
        SYS_shmat,
        SYS_shmctl,
        SYS_shmget,
    ]
};

pub(super) struct Filters([BpfProgram; 2]);

impl Filters {
    /// If `reduced`, they also deny what there is no namespace to keep in: sockets, and ways to other processes.
    pub(super) fn get(reduced: bool) -> io::Result<&'static Self> {
        static FILTERS: LazyLock<[Result<Filters, seccompiler::BackendError>; 2]> =
            LazyLock::new(|| [false, true].map(Filters::new));
        FILTERS[usize::from(reduced)].as_ref().map_err(|error| io::Error::other(error.to_string()))
    }

    pub(super) fn apply(&self) -> io::Result<()> {
        self.0.iter().try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
    }

    fn new(reduced: bool) -> Result<Self, seccompiler::BackendError> {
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
        denied.insert(libc::SYS_socket, if reduced { Vec::new() } else { others });
        let mut pairs = vec![rule(0, SeccompCmpOp::Ne, libc::AF_UNIX as u64)?];
        if reduced {
            // One of a datagram pair could still send to any socket that has a name. The kernel makes a raw pair one too.
            for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                pairs.push(rule(1, SeccompCmpOp::MaskedEq(0xf), kind as u64)?);
            }
            denied.extend(SHARED.map(|call| (call, Vec::new())));
            // A user may lower the limits of any of their processes, which can end the host with no signal sent.
            let sets = SeccompCondition::new(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0)?;
            denied.insert(libc::SYS_prlimit64, vec![SeccompRule::new(vec![when(0, SeccompCmpOp::Ne, 0)?, sets])?]);
        }
        denied.insert(libc::SYS_socketpair, pairs);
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
