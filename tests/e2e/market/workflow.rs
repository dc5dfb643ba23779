//! The operator's workflow. Its scripts run here on real repositories, and the checkouts stand in for GitHub's.

use super::{AUTHOR, OPERATOR, Stall, Tiny};
use crate::support::{Project, Ran};

impl Stall {
    fn sh(&self, script: &str) -> String {
        let prelude = "git() { command git -c user.name=Test -c user.email=test@example.com \"$@\"; }";
        Ran::of(self.program("bash").args(["-ec", &format!("{prelude}\n{script}")]), b"").ok()
    }

    /// A pull request that adds this file, merged on the branch `merge`.
    fn propose(&self, path: &str, bytes: Vec<u8>) {
        self.sh("git checkout -qB proposal main");
        self.write(path, bytes);
        self.sh("git add -A; git commit -qm Propose; git checkout -qB merge main; git merge -q --no-ff proposal -m Merge; git push -qf origin merge");
    }

    /// Runs the steps of these names in a fresh job.
    fn job(&self, branch: &str, steps: &[&str], variables: &[(&str, &str)]) -> Ran {
        self.sh(&format!(
            "rm -rf ../job; git clone -qb {branch} ../hub ../job/main; git clone -qb market ../hub ../job/market"
        ));
        self.link("../job/toolcrib", Project::binary());
        let workflow = self.run("market workflow").ok();
        let script = |name: &&str| {
            let step = workflow.split_once(&format!("- name: {name}\n")).unwrap().1.split_once("run: |\n").unwrap().1;
            step.lines().map_while(|line| line.strip_prefix("          ")).collect::<Vec<_>>().join("\n") + "\n"
        };
        let mut bash = self.program("bash");
        bash.args(["-eo", "pipefail", "-c", &steps.iter().map(script).collect::<String>()]);
        Ran::of(bash.current_dir(self.path("../job")).envs(variables.iter().copied()), b"")
    }
}

#[test]
fn an_author_hands_in_a_pack_and_the_operators_ci_checks_publishes_and_renews() {
    let stall = Stall::unadded();
    stall.sh("git init -q --bare ../hub; git init -qb main; git add -A; git commit -qm Start; git remote add origin ../hub
              git push -q origin main; cd ../market; git init -qb market; git add -A; git commit -qm Start; git push -q ../hub market");
    let pack = |version, key| stall.bytes(&stall.signed(Tiny::new("csv", version).into(), key));
    let key = stall.text(OPERATOR);
    let publish = || {
        let ran = stall.job("main", &["publish", "report"], &[("MARKET_KEY", key.trim())]);
        stall.sh("git -C ../market pull -q ../hub market");
        ran
    };

    stall.propose("incoming/csv-1.0.0.wasm", Tiny::new("csv", "1.0.0").into());
    stall.job("merge", &["check"], &[]).fails(3, "is not signed");
    stall.propose(".github/workflows/market.yml", b"on: push".to_vec());
    stall.job("merge", &["check"], &[]).fails(1, "may only add files");
    stall.propose("incoming/$(touch owned) 1.0.0.wasm", pack("1.0.0", AUTHOR));
    assert!(stall.job("merge", &["check"], &[]).ok().contains("csv 1.0.0 can be published"));

    stall.sh("git branch -f main merge; git push -q origin main");
    publish().ok();
    stall.add("main", "../market").ok();
    stall.install("csv");
    assert!(stall.which("csv") == "1.0.0" && !stall.exists("../job/owned"));

    // One that is merged despite its check fails the job, but not before the index is signed again.
    stall.propose("incoming/csv-2.0.0.wasm", pack("2.0.0", OPERATOR));
    stall.job("merge", &["check"], &[]).fails(3, "`csv` belongs to");
    stall.sh("git branch -f main merge; git push -q origin main");
    assert_eq!(publish().status, 1);
    assert!(stall.run("market refresh").ok().starts_with("main: 1 pack in index number 4"));

    stall.write("withdrawn.txt", "\u{feff}# Oldest first\r\n\r\nrevoke csv@1.0.0 -it leaks; $(x)");
    stall.sh("git checkout -q main; git add -A; git commit -qm Revoke; git push -q origin main");
    publish();
    stall.run("market refresh").ok();
    stall.run("call csv.which").fails(3, "is revoked: `-it leaks; $(x)`");
}
