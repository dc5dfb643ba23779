//! A sandbox's folder goes when it has long been unused, whatever a command left in it.

use super::users;
use crate::retention::{entries, set_age, sweep_by};
use crate::support::json;

#[test]
fn an_unused_sandboxs_folder_goes_and_nothing_that_it_links_to() {
    for user in users(&[("a.txt", "mine")]) {
        let (mut shell, mut other) = (user.shell(), user.shell());
        let plant = "ln -s \"$OLDPWD\" root && mkdir -p shut/in deep/$(printf 'd/%.0s' {1..100}) && touch shut/in/file";
        shell.run(&format!("cd /run/toolcrib/scratch && {plant} && chmod 500 shut/in && chmod 0 shut"));
        let data = &user.folders.data;
        let [folder] = &entries(entries(data.join("workspaces"))[0].join("sandboxes"))[..] else { panic!() };
        let slot = folder.join("caches/0/lock");
        let mut outlives = |days, days_of_slot| {
            set_age(folder, days);
            set_age(&slot, days_of_slot);
            sweep_by(&user, || drop(other.0.ok("fs_list", json!({}))));
            folder.exists()
        };
        assert!(outlives(31, 31), "it is in use");
        drop(shell);
        std::fs::File::open(folder).unwrap().lock().unwrap();
        // An older Toolcrib stamps and locks only its slot.
        let older = std::fs::File::open(&slot).unwrap();
        older.lock().unwrap();
        assert!(outlives(31, 31));
        older.unlock().unwrap();
        assert!(outlives(29, 31) && outlives(31, 29) && !outlives(31, 31));
        assert_eq!((entries(data.join("trash")), user.text("a.txt")), (Vec::new(), "mine".to_owned()));
    }
}

#[test]
fn what_an_ended_session_downloaded_goes_though_another_keeps_the_folder_in_use() {
    let user = users(&[]).next().unwrap();
    let mut shells = [user.shell(), user.shell()];
    shells.iter_mut().for_each(|shell| drop(shell.run("echo kept > ~/.npm/_cacache/package")));
    let caches = entries(entries(user.folders.data.join("workspaces"))[0].join("sandboxes"))[0].join("caches");
    let ([mut running, ended], slots) = (shells, ["0", "1"].map(|slot| caches.join(slot)));
    drop(ended);
    std::fs::File::open(slots[1].join("lock")).unwrap().lock().unwrap();
    slots.iter().for_each(|slot| set_age(&slot.join("lock"), 31));

    sweep_by(&user, || drop(running.0.ok("fs_list", json!({}))));
    assert_eq!(entries(&slots[1]), [slots[1].join("lock")]);
    assert_eq!(running.run("cat ~/.npm/_cacache/package"), "kept");
}
