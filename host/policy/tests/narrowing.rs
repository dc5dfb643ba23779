//! Narrowing never widens: seeded random manifests, grants, modes and call chains.

use fastrand::Rng;
use toolcrib_policy::{
    AdminArea, Authority, Capabilities, Grant, Manifest, Mode, NameSet, Origin, RelPath, Scope, Tier,
};

const PATHS: [&str; 9] = [".", "a", "a/b", "a/b/c.md", "a-b", "ab/x.rs", "docs", "docs/x.rs", "n.md"];
const FOLDERS: [&str; 5] = ["/", "/x", "/x/y", "/x-y", "/z"];
const PATTERNS: [&str; 7] = ["*", "p.*", "p.t", "p.t*", "git", "g*", "q.t"];
const NAMES: [&str; 6] = ["p.t", "p.tx", "q.t", "git", "go", "cc"];
const TIERS: [Tier; 3] = [Tier::Safe, Tier::Sensitive, Tier::Dangerous];

fn some<'a>(rng: &mut Rng, from: &[&'a str]) -> Vec<&'a str> {
    from.iter().copied().filter(|_| rng.u8(..3) == 0).collect()
}

fn manifest(rng: &mut Rng) -> Manifest {
    loop {
        let mut text = "format = 1\nname = 'p'\nversion = '1.0.0'\ndescription = ''\n[capabilities]\n".to_owned();
        for key in ["read", "write"] {
            text += &format!("{key} = {:?}\n", some(rng, &PATHS));
        }
        text += &format!("folders = {:?}\n", some(rng, &FOLDERS));
        for key in ["programs", "hosts", "env", "tools"] {
            text += &format!("{key} = {:?}\n", some(rng, &PATTERNS));
        }
        text += &format!("model = {}\nadmin = {:?}\n", rng.bool(), some(rng, &["registry", "outputs"]));
        text += &format!("[tools.t]\ndescription = ''\ntier = '{}'", TIERS[rng.usize(..3)]);
        // A safe tool with hosts and files does not parse.
        if let Ok(manifest) = Manifest::parse(text.as_bytes()) {
            return manifest;
        }
    }
}

fn outside(path: &str) -> RelPath {
    RelPath::outside(path.as_ref()).unwrap()
}

/// What a built-in pack's capabilities stand for: every extra folder goes with the whole root.
fn implied(mut held: Capabilities, origin: Origin) -> Capabilities {
    if origin == Origin::BuiltIn && held.read.contains(&RelPath::root()) {
        held.folders.add("/").unwrap();
    }
    held
}

/// Every question that can be put to a set of capabilities, and its answer.
fn answers(held: &Capabilities) -> Vec<bool> {
    let paths = |scope: &Scope| PATHS.map(|path| scope.contains(&path.parse().unwrap()));
    let names = |set: &NameSet| NAMES.map(|name| set.contains(name));
    let mut answers = [paths(&held.read), paths(&held.write)].concat();
    answers.extend(FOLDERS.map(|folder| held.folders.contains(&outside(folder))));
    answers.extend([&held.programs, &held.hosts, &held.env, &held.tools].into_iter().flat_map(names));
    answers.extend([held.model, held.admin.contains(&AdminArea::Registry), held.admin.contains(&AdminArea::Outputs)]);
    answers
}

fn within(inner: &[bool], outer: &[bool]) -> bool {
    inner.iter().zip(outer).all(|(inner, outer)| !inner || *outer)
}

#[test]
fn an_intersection_allows_exactly_what_both_allow() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (a, b) = (manifest(&mut rng).capabilities, manifest(&mut rng).capabilities);
        let both: Vec<_> = answers(&a).iter().zip(answers(&b)).map(|(a, b)| *a && b).collect();
        assert_eq!(answers(&a.intersect(&b)), both, "{a:?} {b:?}");
    }
}

#[test]
fn a_call_holds_nothing_that_any_of_its_bounds_lacks() {
    let mut rng = Rng::with_seed(2);
    let (mut nested, mut writes, mut folders) = (0, 0, 0);
    for _ in 0..1500 {
        let mut caller: Option<Authority> = None;
        for _ in 0..4 {
            let pack = manifest(&mut rng);
            let tool = &pack.tools[0];
            let grant = Grant::as_requested(&manifest(&mut rng), TIERS[rng.usize(..4).min(2)]);
            let mode = &Mode::all()[rng.usize(1..Mode::all().len())];
            let origin = if rng.bool() { Origin::BuiltIn } else { Origin::File };
            let Ok(authority) = Authority::new(&pack, tool, origin, &grant, mode, caller.as_ref()) else { continue };

            let held = answers(authority.held());
            for bound in [&pack.capabilities, &grant.capabilities] {
                assert!(within(&held, &answers(&implied(bound.clone(), origin))));
            }
            for folder in FOLDERS.map(outside) {
                let reads = authority.check_read(&folder).is_ok();
                assert_eq!(reads, authority.held().folders.contains(&folder) || authority.holds_extra_folders().0);
                assert!(!reads || caller.iter().all(|caller| caller.check_read(&folder).is_ok()));
                assert!(!reads || authority.tier() > Tier::Safe || authority.held().hosts.is_empty());
                assert!(authority.holds_extra_folders().1 || authority.check_write(&folder).is_err());
                folders += usize::from(reads && origin == Origin::File && caller.is_some());
            }
            assert!(authority.tier() <= grant.tier);
            assert!(origin == Origin::BuiltIn || authority.held().admin.is_empty());
            for path in PATHS.map(|path| path.parse::<RelPath>().unwrap()) {
                if authority.check_write(&path).is_ok() {
                    writes += 1;
                    assert!(authority.tier() > Tier::Safe && authority.held().write.contains(&path));
                    assert!(
                        mode.name() != "discussion"
                            || path.name().ends_with(".md")
                            || path.as_str().starts_with("docs")
                    );
                    assert!(caller.iter().all(|caller| caller.check_write(&path).is_ok()));
                }
                assert_eq!(authority.check_read(&path).is_ok(), authority.held().read.contains(&path));
            }
            if let Some(caller) = &caller {
                nested += 1;
                assert!(within(&held, &answers(caller.held())) && authority.tier() <= caller.tier());
                assert!(caller.held().tools.contains("p.t"));
            }
            caller = Some(authority);
        }
    }
    assert!(nested > 100 && writes > 100, "the cases are too narrow: {nested} nested, {writes} writes");
    assert!(folders > 20, "the cases are too narrow: {folders} folders");
}

#[test]
fn a_safe_tool_cannot_have_folders_and_hosts() {
    let text = "format = 1\nname = 'p'\nversion = '1.0.0'\ndescription = ''\n\
                capabilities = { folders = '/x', hosts = '*' }\ntools.t = { description = '', tier = 'safe' }";
    assert!(Manifest::parse(text.as_bytes()).unwrap_err().message.contains("a safe tool cannot have hosts"));
}
