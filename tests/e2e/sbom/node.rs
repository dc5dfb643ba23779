//! Beside `npm ls` and `pnpm list`.

use super::*;

pub(super) fn shop() -> Project {
    let till = json!({
        "name": "@shop/till", "version": "0.2.0", "dependencies": { "ms": "2.1.3" }, "devDependencies": { "is-number": "7.0.0" },
    });
    Project::new(&[
        ("package.json", &fixture("shop.json")),
        (
            "vendor/coins/package.json",
            r#"{ "name": "coins", "version": "0.1.0", "dependencies": { "isarray": "2.0.5" } }"#,
        ),
        ("packages/till/package.json", &till.to_string()),
    ])
}

/// Every edge of a printed tree, with aliases under their real names.
fn walk(from: &str, node: &Value, edges: &mut Set) {
    for kind in ["dependencies", "devDependencies", "optionalDependencies"] {
        // An optional peer that is not there is an empty object.
        for (name, inner) in
            node[kind].as_object().into_iter().flatten().filter(|(_, inner)| inner["version"].is_string())
        {
            let name = inner["name"].as_str().or(inner["from"].as_str()).unwrap_or(name);
            let to = format!("{name}@{}", word(&inner["version"]).replace("file:vendor/coins", "0.1.0"));
            edges.insert(format!("{from}>{to}"));
            walk(&to, inner, edges);
        }
    }
}

fn ends(edges: &Set) -> Set {
    edges.iter().map(|edge| edge.split_once('>').unwrap().1.to_owned()).collect()
}

fn npm(project: &Project, more: &[&str]) -> Set {
    let args = ["ls", "--all", "--long", "--json", "--package-lock-only", "--offline", "--no-update-notifier"];
    let tree: Value = printed(project.program("npm").args(args).args(more)).parse().unwrap();
    let mut edges = Set::new();
    walk(&label(&tree), &tree, &mut edges);
    edges
}

#[test]
fn real_projects_are_as_npm_lists_them() {
    for folder in ["tests/servers", "tests/clients/conformance", "tests/e2e/code/servers", "tests/e2e/checks/programs"]
    {
        let project = Project::new(&[]);
        for name in ["package.json", "package-lock.json"] {
            // Some have no name, and npm would call those after the scratch folder.
            let mut file: Value = committed(&format!("{folder}/{name}")).parse().unwrap();
            let own = if name == "package.json" { &mut file } else { &mut file["packages"][""] };
            own["name"] = "shop".into();
            project.write(name, file.to_string());
        }
        let (bom, theirs) = (Bom::whole(&project, "."), npm(&project, &[]));
        assert_same(&bom.listed(), &ends(&theirs));
        assert_same(&bom.edges(), &theirs);
        if folder == "tests/servers" {
            assert_generates_valid(&project, ".");
        }
    }
}

#[test]
fn workspaces_aliases_and_links_are_as_npm_lists_them() {
    let project = shop();
    project.write("package.json", fixture("shop.json").replacen('{', r#"{ "workspaces": ["packages/*"],"#, 1));
    project.write("package-lock.json", fixture("npm-3.json"));
    let (third, theirs) = (Bom::whole(&project, "."), npm(&project, &[]));
    assert_same(&third.edges(), &theirs);
    assert_same(&third.listed(), &ends(&theirs));
    assert_same(&third.for_use(), &ends(&npm(&project, &["--omit=dev"])));
    assert_eq!(third.component("@babel/helper-string-parser")["purl"], "pkg:npm/%40babel/helper-string-parser@7.25.9");
    assert_eq!(third.component("react")["licenses"], json!([{ "expression": "MIT" }]));
    assert!(word(&third.component("react")["hashes"][0]["content"]).starts_with("c12fa1020252851d"));

    // The second version has both layouts, and a shrinkwrap counts for more than a lock beside it.
    let args = ["shrinkwrap", "--lockfile-version=2", "--offline", "--no-update-notifier"];
    printed(project.program("npm").args(args));
    assert!(project.text("npm-shrinkwrap.json").contains(r#""lockfileVersion": 2"#));
    project.write("package-lock.json", committed("tests/servers/package-lock.json"));
    assert_same(&Bom::whole(&project, ".").edges(), &theirs);

    project.agent().ok("sbom.generate", json!({ "output": "used.json", "dev": false }));
    let used = Bom { said: String::new(), json: project.text("used.json").parse().unwrap() };
    assert_same(&used.listed(), &third.for_use());
    assert_same(&ends(&used.edges()), &third.for_use());
}

#[test]
fn the_first_version_is_as_npm_lists_it() {
    let project = shop();
    project.write("package-lock.json", fixture("npm-1.json"));
    let bom = Bom::whole(&project, "package-lock.json");
    let mut theirs = ends(&npm(&project, &[]));
    // That format has no version for a folder.
    assert!(theirs.remove("coins@0.1.0") && theirs.insert("coins@".to_owned()));
    assert_same(&bom.listed(), &theirs);
    assert!(bom.edges().is_superset(&set("shop@1.0.0>ms@2.0.0 debug@4.3.4>ms@2.1.2 coins@>isarray@2.0.5")));
    assert!(!bom.for_use().contains("ajv@8.17.1"));
}

#[test]
fn both_of_pnpms_formats_are_as_pnpm_lists_them() {
    let project = shop();
    project.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
    project.write("pnpm-lock.yaml", fixture("pnpm-9.yaml"));
    let pnpm = |more: &[&str]| {
        let args = ["list", "--recursive", "--lockfile-only", "--depth=Infinity", "--json"];
        let projects: Value = printed(judge(&project, "node_modules/.bin/pnpm").args(args).args(more)).parse().unwrap();
        let mut edges = set("shop@1.0.0>@shop/till@0.2.0");
        each(&projects).for_each(|one| walk(&label(one), one, &mut edges));
        edges
    };
    let (all, for_use) = (pnpm(&[]), ends(&pnpm(&["--prod"])));
    // pnpm 8 wrote the older one from the same manifests, with the same versions.
    for lock in ["pnpm-6.yaml", "pnpm-9.yaml"] {
        project.write("pnpm-lock.yaml", fixture(lock));
        let bom = Bom::whole(&project, ".");
        assert_same(&bom.edges(), &all);
        assert_same(&bom.listed(), &ends(&all));
        assert_same(&bom.for_use(), &for_use);
    }
    let itself = "---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    packageManagerDependencies:\n      pnpm: {version: 12.0.0}\n\
                  packages:\n  pnpm@12.0.0:\n    resolution: {}\nsnapshots:\n  pnpm@12.0.0: {}\n---\n";
    project.write("pnpm-lock.yaml", itself.to_owned() + &fixture("pnpm-9.yaml"));
    let bom = Bom::whole(&project, ".");
    assert_same(&bom.listed(), &(&ends(&all) | &set("pnpm@12.0.0")));
    assert_same(&bom.for_use(), &for_use);
}
