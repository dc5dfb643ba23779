//! Links, modes and failures on disk.

use std::{
    fs::Permissions,
    os::unix::fs::{PermissionsExt, symlink},
};

use super::*;

const FILE: &str = ".mcp.json";

fn mode(project: &Project, file: &str) -> u32 {
    fs::metadata(project.path(file)).unwrap().permissions().mode() & 0o777
}

fn names(folder: impl AsRef<std::path::Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn an_old_file_keeps_its_mode_and_a_new_one_gets_the_usual() {
    let project = Project::new().exclusive(&["fs"]).with(FILE, "{}").with("usual", "");
    fs::set_permissions(project.path(FILE), Permissions::from_mode(0o640)).unwrap();
    project.write(Client::ClaudeCode);
    assert_eq!(mode(&project, FILE), 0o640);
    assert_eq!(mode(&project, ".claude/settings.local.json"), mode(&project, "usual"));
    assert_eq!(names(&project.setup.root), [".claude", FILE, "usual"]);
}

#[test]
fn a_link_inside_the_root_is_written_through() {
    for target in ["shared/old.json", "shared/new/new.json"] {
        let project = Project::new().with("shared/old.json", "{}");
        symlink(target, project.path(FILE)).unwrap();
        project.write(Client::ClaudeCode);
        assert!(project.path(FILE).is_symlink());
        assert_has(project.text(target), COMMAND);
    }
}

#[test]
fn a_hard_link_is_kept() {
    let project = Project::new().with("twin.json", "{}");
    fs::hard_link(project.path("twin.json"), project.path(FILE)).unwrap();
    project.write(Client::ClaudeCode);
    assert_has(project.text("twin.json"), COMMAND);
}

#[test]
fn the_root_itself_may_be_a_link() {
    let mut project = Project::new();
    let alias = project.outside.path().join("alias");
    symlink(&project.setup.root, &alias).unwrap();
    project.setup.root = alias;
    project.write(Client::ClaudeCode);
    assert_eq!(project.json(FILE)["mcpServers"]["toolcrib"]["args"][1], "ROOT");
}

#[test]
fn a_link_out_of_the_root_is_refused() {
    for (link, target) in [
        (".cursor", ".."),
        (".cursor", "../absent"),
        (".cursor", "hop/"),
        (".cursor/mcp.json", "../../mcp.json"),
        (".cursor/mcp.json", "../../work-absent.json"),
    ] {
        let project = Project::new().with("../mcp.json", "{}");
        symlink("../absent", project.path("hop")).unwrap();
        fs::create_dir_all(project.path(link).parent().unwrap()).unwrap();
        symlink(target, project.path(link)).unwrap();
        assert_has(project.error(Client::Cursor), "ROOT/.cursor/mcp.json leads outside the workspace");
        assert_eq!(project.text("../mcp.json"), "{}");
        assert_eq!(names(project.outside.path()), ["mcp.json", "work"]);
    }
}

#[test]
fn a_link_that_leads_nowhere_is_an_error() {
    for target in [FILE, "absent/../.mcp.json"] {
        let project = Project::new();
        symlink(target, project.path(FILE)).unwrap();
        assert_has(project.error(Client::ClaudeCode), "cannot resolve ROOT/.mcp.json");
    }
}

#[test]
fn two_configs_that_are_one_file_are_refused() {
    let project = Project::new().exclusive(&["fs"]).with(".cursor/mcp.json", "{}");
    symlink("mcp.json", project.path(".cursor/cli.json")).unwrap();
    assert_has(project.error(Client::Cursor), "cli.json is the same file as the list of servers");
    assert_eq!(project.text(".cursor/mcp.json"), "{}");
}

#[test]
fn a_folder_in_the_files_place_is_refused() {
    let project = Project::new().with(".mcp.json/inside", "");
    assert_has(project.error(Client::ClaudeCode), "is not a regular file");
}

#[test]
fn a_missing_root_is_not_created() {
    let mut project = Project::new();
    project.setup.root.push("absent");
    assert_has(project.error(Client::Codex), "cannot open the workspace ROOT");
    assert!(!project.setup.root.exists());
}

#[test]
fn a_read_only_second_file_leaves_no_trace_of_the_first() {
    let settings = ".claude/settings.local.json";
    let project = Project::new().exclusive(&["fs"]).with(settings, "{}");
    symlink("new/folder/mcp.json", project.path(FILE)).unwrap();
    fs::set_permissions(project.path(settings), Permissions::from_mode(0o444)).unwrap();
    assert_has(project.error(Client::ClaudeCode), "settings.local.json is read-only");
    assert_eq!(names(&project.setup.root), [".claude", FILE]);
    assert_eq!(project.text(settings), "{}");
}
