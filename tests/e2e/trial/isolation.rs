//! What a stranger's pack and cases cannot reach in a test.

use super::{assert_says, case, on_files, on_the_web, probe, run_cases, with_cases};
use crate::network::servers::Server;
use crate::support::{Project, Ran};

const SITE: &str = "settings.site = 'tracker.test'\n";

#[test]
fn a_command_runs_confined_or_not_at_all() {
    let project = with_cases(&on_the_web(), "");
    let unconfined = format!("{{ do = 'run', text = 'touch {}', unconfined = true }}", project.path("mark").display());
    let cases = [
        case("confined", "sensitive", "{ do = 'run', text = 'echo made > a' }", "expect.files.a = \"made\\n\""),
        case("protected", "sensitive", "{ do = 'write', path = '.mcp.json' }", "expect.files.'.mcp.json' = ''"),
        case("unconfined", "dangerous", &unconfined, ""),
    ];
    project.write("cases.toml", SITE.to_owned() + &cases.concat());
    assert_says(&run_cases(&project, &["--yes"]), 1, &["2 of 3", "A test does not allow this", "outside the sandbox"]);
    assert!(!project.exists("mark"));
}

#[test]
fn a_command_reaches_no_host_and_borrows_no_credentials() {
    let server = Server::saying("real");
    let remote = format!("git init -q && git remote add origin {}", server.url("/a.git"));
    let before = format!("before = [{{ tool = 'exec.run', args.command = '{remote}' }}]\nexpect.error = 'denied'");
    let cases = [
        format!("settings.site = '{}'\n", server.host()),
        case(
            "curl",
            "sensitive",
            &format!("{{ do = 'run', text = 'curl -s {}' }}", server.url("/")),
            "expect.contains = 'no network in a test'",
        ),
        case("git", "dangerous", "{ do = 'run', text = 'git fetch origin', credentials = 'origin' }", &before),
    ];
    let project = with_cases(&on_the_web(), &cases.concat());
    for flags in [&[][..], &["--record", "--yes"]] {
        assert_says(&run_cases(&project, flags), 0, &["2 of 2"]);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn variables_are_the_cases_and_not_the_users() {
    let expect = "expect = { contains = 'plain', lacks = 'SHOP_TOKEN' }";
    let cases = case("wasi", "sensitive", "{ do = 'std-env' }", expect)
        + &case("child", "sensitive", "{ do = 'run', text = 'env' }", expect);
    let project = with_cases(&on_the_web(), &format!("{SITE}env.SHOP_STYLE = 'plain'\n{cases}"));
    let mut command = project.command(&["pack", "test", "probe.wasm", "--case", ""]);
    assert_says(&Ran::of(command.env("SHOP_TOKEN", "the-users-own"), b""), 0, &["2 of 2"]);
}

#[test]
fn a_link_that_a_command_makes_is_not_followed() {
    let project = with_cases(&on_the_web(), "");
    project.write("../home/notes", "the user's own");
    let link = format!("{{ do = 'run', text = 'ln -s {} a' }}", project.path("../home/notes").display());
    project.write("cases.toml", SITE.to_owned() + &case("a", "sensitive", &link, "expect.files.a = ''"));
    assert_says(&run_cases(&project, &[]), 1, &["The file `a` is not a regular file."]);
}

#[test]
fn the_users_files_and_rules_play_no_part() {
    let project =
        with_cases(&on_files(), &case("a", "safe", "{ do = 'read', path = 'src/a' }", "expect.error = 'not-found'"));
    project.write("src/a", "the user's own");
    project.config("mode = 'plan'\n[rules]\ndeny = ['probe.*']");
    assert_says(&run_cases(&project, &[]), 0, &["1 of 1"]);
}

#[test]
fn an_extra_folder_is_withheld_until_it_is_lent() {
    let project = Project::new(&[("../library/a", "lent")]);
    let folder = project.path("../library").display().to_string();
    let manifest = format!(
        "description = ''\ncapabilities.folders = '{folder}'\ntools.safe = {{ description = '', tier = 'safe', STEPS }}"
    );
    project.write("probe.wasm", probe(&manifest).bytes());
    project.write(
        "cases.toml",
        case("a", "safe", &format!("{{ do = 'read', path = '{folder}/a' }}"), "expect.text = 'lent'"),
    );
    project.config(format!("[folders]\nread = ['{folder}']"));
    let test = ["pack", "test", "probe.wasm", "--count", "0"];
    assert_says(&project.cli(&test), 1, &[&format!("Not granted in a test without --allow:\n  folders: `{folder}`")]);
    assert_says(
        &project.cli(&[&test[..], &["--strict", "--allow", &format!("folders={folder}")]].concat()),
        0,
        &["1 of 1"],
    );
}
