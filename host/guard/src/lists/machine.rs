//! Commands that would wreck or stop the machine.

use std::path::Path;

use super::{Objection, WRITES_A_DISK, never};
use crate::options::Options;
use crate::paths::is_block_device;
use crate::word::Word;

pub(super) fn check(program: &str, arguments: &[Word], folder: Option<&Path>) -> Option<Objection> {
    const FORMATS: Objection = never("makes a file system");
    const STOPS: Objection = never("shuts the machine down");
    let options = |valued| Options::anywhere(arguments, valued);
    let is_disk = |word: &Word| is_block_device(word, folder);
    let names_a_disk = || arguments.iter().any(is_disk);
    let first_is = |names| options("-H -M").operands.first().is_some_and(|word| word.is(names));
    let (objects, objection) = match program {
        "mkfs" | "mke2fs" | "mkswap" | "mkdosfs" | "mkntfs" | "newfs" => (true, FORMATS),
        _ if program.starts_with("mkfs.") || program.starts_with("newfs_") => (true, FORMATS),
        "diskutil" => (first_is(&["eraseDisk", "eraseVolume", "zeroDisk", "partitionDisk"]), FORMATS),
        "shutdown" | "reboot" | "halt" | "poweroff" => (true, STOPS),
        "systemctl" | "loginctl" => (first_is(&["poweroff", "reboot", "soft-reboot", "halt", "kexec"]), STOPS),
        "init" | "telinit" => (first_is(&["0", "6"]), STOPS),
        "dd" => (arguments.iter().filter_map(|word| word.after("of=")).any(|word| is_disk(&word)), WRITES_A_DISK),
        "tee" | "shred" | "blkdiscard" => (names_a_disk(), WRITES_A_DISK),
        "cp" | "mv" | "install" => (options("").operands.last().is_some_and(is_disk), WRITES_A_DISK),
        "wipefs" => (names_a_disk() && options("").has("-a --all -o --offset"), WRITES_A_DISK),
        "fdisk" | "sfdisk" | "gdisk" | "sgdisk" | "parted" => {
            let only_looks = options("").has("-l --list -p --print --dump")
                || arguments.last().is_some_and(|word| word.text == "print");
            (names_a_disk() && !only_looks, WRITES_A_DISK)
        }
        _ => return None,
    };
    objects.then_some(objection)
}
