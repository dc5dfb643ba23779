//! Beside uv, Poetry and pip.

use super::*;

const WHEELS: &str = "tests/clients/.sandbox-tools/wheels";

/// From lines that start with `name==version`.
fn pins(lines: &str) -> Set {
    let pins = lines.lines().filter_map(|line| line.split(' ').next()?.split_once("=="));
    pins.map(|(name, version)| format!("{}@{version}", name.to_lowercase().replace(['_', '.'], "-"))).collect()
}

pub(super) fn uv(project: &Project, args: &[&str]) -> String {
    let mut uv = project.program(repository("tests/clients/.sandbox-tools/bin/uv"));
    uv.args(args)
        .args(["--offline", "--no-index", "--python"])
        .arg(repository("tests/e2e/sbom/judges/.venv/bin/python"));
    printed(uv.arg("--find-links").arg(repository(WHEELS)))
}

/// Copies a real wheel into the project. Returns its version and its file.
pub(super) fn wheel(project: &Project, name: &str) -> (String, String) {
    let mut files = std::fs::read_dir(repository(WHEELS)).unwrap().map(|file| file.unwrap().file_name());
    let file = files.find(|file| file.to_str().unwrap().starts_with(name)).unwrap().into_string().unwrap();
    project.write(&file, std::fs::read(repository(WHEELS).join(&file)).unwrap());
    (file.split('-').nth(1).unwrap().to_owned(), file)
}

pub(super) fn locked_by_uv() -> Project {
    let project = Project::new(&[
        (
            "pyproject.toml",
            "[project]\nname = 'My_Shop'\nversion = '1.0.0'\nrequires-python = '>=3.11'\n\
             dependencies = ['till', 'coins[fast]']\noptional-dependencies.colour = ['Pygments']\n\
             [dependency-groups]\ndev = ['pytest', 'coins[slow]']\n\
             [tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\nworkspace.members = ['till']\n\
             sources = { till = { workspace = true }, coins = { path = 'coins' } }\n",
        ),
        ("till/pyproject.toml", "[project]\nname = 'till'\nversion = '0.2'\n"),
        (
            "coins/pyproject.toml",
            "[project]\nname = 'coins'\nversion = '0.3'\noptional-dependencies = { fast = ['pluggy'], slow = ['iniconfig'] }\n",
        ),
    ]);
    uv(&project, &["lock"]);
    project
}

#[test]
fn a_workspace_is_as_uv_lists_it() {
    let project = locked_by_uv();
    let bom = Bom::whole(&project, ".");
    let exported =
        |flag| &pins(&uv(&project, &["export", "--frozen", "--all-extras", flag])) | &set("till@0.2 coins@0.3");
    assert_same(&bom.listed(), &exported("--all-groups"));
    assert_same(&bom.for_use(), &exported("--no-dev"));
    let json = uv(&project, &["export", "--frozen", "--all-extras", "--format=cyclonedx1.5"]).parse().unwrap();
    assert_same(&bom.edges(), &Bom { said: String::new(), json }.edges());
    assert_eq!(bom.root()["purl"], "pkg:pypi/my-shop@1.0.0");
}

#[test]
fn a_project_is_as_poetry_lists_it() {
    let lock = fixture("poetry-2.toml");
    let project = Project::new(&[("pyproject.toml", &fixture("poetry-project.toml")), ("poetry.lock", &lock)]);
    let shown = |flag: &str| -> Set {
        let mut poetry = judge(&project, ".venv/bin/poetry");
        poetry.env("VIRTUAL_ENV", repository("tests/e2e/sbom/judges/.venv"));
        let list: Value = printed(poetry.args(["show", "--format=json", flag])).parse().unwrap();
        each(&list).map(label).collect()
    };
    let (all, for_use) = (shown("--all"), shown("--only=main"));
    // The format before 2.1 has no groups.
    let older: String = lock.split_inclusive('\n').filter(|line| !line.starts_with("groups = ")).collect();
    for lock in [older, lock] {
        project.write("poetry.lock", lock);
        let bom = Bom::whole(&project, ".");
        assert_same(&bom.listed(), &all);
        assert_same(&bom.for_use(), &for_use);
        assert!(bom.edges().iter().any(|edge| edge.starts_with("jinja2@3.1.6>markupsafe@")));
        assert_eq!(each(&bom.component("jinja2")["hashes"]).count(), 2);
    }
    assert_generates_valid(&project, ".");
}

#[test]
fn an_environment_is_as_pip_lists_it_even_saved_by_powershell() {
    let project = Project::new(&[]);
    let frozen = printed(project.program(repository("tests/servers/.venv/bin/python")).args(["-m", "pip", "freeze"]));
    project.write("requirements.txt", committed("tests/servers/requirements.txt"));
    let bom = Bom::whole(&project, ".");
    assert_same(&bom.listed(), &pins(&frozen));
    assert!(bom.said.contains("indirect dependencies"), "{}", bom.said);
    let saved = format!("\u{feff}{}", frozen.replace('\n', "\r\n"));
    project.write("requirements.txt", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_same(&Bom::whole(&project, ".").listed(), &pins(&frozen));
}

#[test]
fn includes_constraints_and_wheels_are_as_pip_takes_them() {
    let project = Project::new(&[]);
    let [(pytest, _), (pluggy, _), (packaging, _), (_, iniconfig), (pygments, _)] =
        ["pytest", "pluggy", "packaging", "iniconfig", "pygments"].map(|name| wheel(&project, name));
    let top = format!(
        "--no-index\n-f .\n-r more/base.txt # ours\nPyTest[dev] == \\\n  {pytest} ; os_name != 'x'\n./{iniconfig}\n"
    );
    project.write("requirements.txt", top);
    project.write("more/base.txt", format!("# no==1 \\\npluggy>=1\n--constraint=pins.txt\npackaging (=={packaging})"));
    project.write("more/pins.txt", format!("pluggy=={pluggy}\npygments=={pygments}\n"));
    let args = [
        "-m",
        "pip",
        "install",
        "-q",
        "--dry-run",
        "--no-deps",
        "--ignore-installed",
        "--report=-",
        "-rrequirements.txt",
    ];
    let report: Value = printed(judge(&project, ".venv/bin/python").args(args)).parse().unwrap();
    assert_same(
        &Bom::whole(&project, ".").listed(),
        &each(&report["install"]).map(|one| label(&one["metadata"])).collect(),
    );
}

#[test]
fn what_a_requirements_file_does_not_pin_is_a_gap_and_its_passwords_stay_out() {
    let hex = "ab".repeat(32);
    let lines = format!(
        "-i https://me:hunter2@index.example/simple\nZope.Interface==6.0+local \\\n  --hash=sha256:{hex}\nflask>=2\ndjango==4.*\n\
         -e git+https://hunter2@git.example/a/till.git@v1#egg=till\n\
         coins @ https://files.example/coins-0.3-py3-none-any.whl?token=hunter2\n\
         -r gone.txt\n-r requirements.txt\n-r .env\n-r ../outside.txt\nhttps://me:hunter2@files.example/x\n"
    );
    let project =
        Project::new(&[("requirements.txt", &lines), (".env", "hunter2==1"), ("../outside.txt", "hunter2==1")]);
    let bom = Bom::of(&project, "requirements.txt");
    assert_eq!(bom.listed(), set("zope-interface@6.0+local flask@ django@ till@ coins@0.3"));
    for words in
        ["no exact version of django, flask, till", "Line 8 includes gone.txt", "Line 10 ", "Line 11 ", "Line 12 "]
    {
        assert!(bom.said.contains(words), "{words}: {}", bom.said);
    }
    assert_eq!(bom.component("zope-interface")["hashes"][0]["content"], hex);
    assert_eq!(
        bom.component("till")["purl"],
        "pkg:pypi/till?vcs_url=git%2Bhttps:%2F%2Fgit.example%2Fa%2Ftill.git%40v1"
    );
    assert_generates_valid(&project, ".");
    assert!(!(project.text("valid.spdx.json") + &project.text("bom.json") + &bom.said).contains("hunter2"));
}
