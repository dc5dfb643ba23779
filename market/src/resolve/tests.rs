use super::*;

/// Each entry is a pack, a version, and its needs as `name range` pairs. The best comes first.
type World = Vec<(String, String, Vec<(String, String)>)>;

fn candidate(version: &str, needs: &[(String, String)]) -> Arc<Candidate> {
    let dependencies = needs.iter().map(|(name, range)| (name.parse().unwrap(), range.parse().unwrap())).collect();
    Arc::new(Candidate { version: version.parse().unwrap(), dependencies, market: None, bar: None, is_at_hand: false })
}

fn solve(world: &World, roots: &[&str]) -> Result<Chosen, Error> {
    let supply = |name: &PackName, _: Option<&PackName>| {
        let own = world.iter().filter(|(known, ..)| known == name.as_str());
        Ok(Options {
            candidates: own.map(|(_, version, needs)| candidate(version, needs)).collect(),
            ..Options::default()
        })
    };
    resolve(&roots.iter().map(|root| root.parse().unwrap()).collect::<Vec<_>>(), &Present::new(), &supply)
}

fn world(text: &str) -> World {
    let entry = |entry: &str| {
        let words: Vec<_> = entry.split_whitespace().map(str::to_owned).collect();
        (
            words[0].clone(),
            words[1].clone(),
            words[2..].chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect(),
        )
    };
    text.split(';').map(entry).collect()
}

fn solved(text: &str) -> String {
    let chosen = solve(&world(text), &["a"]).map_err(|error| error.message);
    chosen.map_or_else(|why| why, |all| all.iter().map(|(name, one)| format!("{name} {};", one.version)).collect())
}

#[test]
fn it_goes_back_to_an_older_version_that_fits() {
    let diamond = "a 1.0.0 b * c *; b 2.0.0 d ^2; b 1.0.0 d ^1; c 1.0.0 d ^1; d 2.0.0; d 1.1.0; d 1.0.0";
    assert_eq!(solved(diamond), "a 1.0.0;b 1.0.0;c 1.0.0;d 1.1.0;");
    assert_eq!(solved("a 1.0.0 b ^1; b 1.0.0 a ^1"), "a 1.0.0;b 1.0.0;");
}

#[test]
fn a_conflict_names_who_needs_what() {
    assert_eq!(
        solved("a 1.0.0 b * c *; b 1.0.0 d ^2; c 1.0.0 d ^1; d 2.0.0; d 1.0.0"),
        "No version of `d` fits ^2 (b 1.0.0 needs that) and ^1 (c 1.0.0 needs that). There is 2.0.0 and 1.0.0."
    );
}

#[test]
fn a_pre_release_is_taken_only_where_a_range_names_one() {
    assert_eq!(solved("a 1.0.0 b ^1; b 1.1.0-rc.1; b 1.0.0"), "a 1.0.0;b 1.0.0;");
    assert_eq!(solved("a 1.0.0 b ^1.1.0-rc; b 1.1.0-rc.1; b 1.0.0"), "a 1.0.0;b 1.1.0-rc.1;");
    assert!(solved("a 1.0.0-rc.1").contains("`--pre`"));
}

#[test]
fn a_problem_with_no_end_is_given_up() {
    // Twelve pigeons, each of which claims one of eleven holes for itself.
    let pigeons = (0..12).flat_map(|pigeon| (0..11).map(move |hole| format!("p{pigeon} {hole}.0.0 h{hole} {pigeon}")));
    let holes = (0..11).flat_map(|hole| (0..12).map(move |pigeon| format!("h{hole} {pigeon}.0.0")));
    let root = (0..12).fold("a 1.0.0".to_owned(), |root, pigeon| format!("{root} p{pigeon} *"));
    assert!(solved(&pigeons.chain(holes).fold(root, |all, entry| all + ";" + &entry)).contains("too tangled"));
}

#[test]
fn it_finds_an_answer_exactly_when_trying_everything_does() {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    let mut rng = fastrand::Rng::with_seed(5);
    let mut answered = 0;
    for _ in 0..400 {
        let mut world = World::new();
        for (name, major) in NAMES.into_iter().flat_map(|name| [3, 2, 1].map(|major| (name, major))) {
            let others: Vec<_> = NAMES.into_iter().filter(|other| *other != name && rng.u8(..5) < 3).collect();
            let needs = others.into_iter().map(|other| (other.to_owned(), rng.u8(1..=4).to_string())).collect();
            world.push((name.to_owned(), format!("{major}.0.0"), needs));
        }
        // A major version for each pack, or 0 to leave it out.
        let holds = |majors: [u64; 4]| {
            let major = |name: &str| majors[NAMES.iter().position(|known| *known == name).unwrap()].to_string();
            let taken = world.iter().filter(|(name, version, _)| version.starts_with(&major(name)));
            majors[0] > 0 && taken.flat_map(|(.., needs)| needs).all(|(needed, range)| major(needed) == *range)
        };
        let exists = (0..256).any(|digits| holds([0, 2, 4, 6].map(|shift| digits >> shift & 3)));
        let found = solve(&world, &["a"]).ok().map(|chosen| {
            NAMES.map(|name| {
                chosen.iter().find(|(known, _)| known.as_str() == name).map_or(0, |(_, one)| one.version.major)
            })
        });
        assert_eq!(found.map(holds), exists.then_some(true), "{world:?}");
        answered += usize::from(exists);
    }
    assert!((50..350).contains(&answered), "{answered}");
}
