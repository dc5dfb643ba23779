//! Packages that are not from the public registry.

use super::*;

/// Each manager locks a repository, an archive on disk and a folder, none of which needs a network.
#[test]
fn repositories_and_archives_are_not_taken_for_the_projects_own_code() {
    let project = Project::new(&[]);
    for name in ["forked", "package", "own"] {
        project.write(&format!("{name}/package.json"), json!({ "name": name, "version": "1.2.3" }).to_string());
        project.write(&format!("{name}/pyproject.toml"), format!("[project]\nname = '{name}'\nversion = '1.2.3'\n"));
    }
    let git = |args: &str| printed(project.program("git").args(["-C", "forked"]).args(args.split(' ')));
    for args in ["init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"] {
        git(args);
    }
    let [place, commit] = ["rev-parse --show-toplevel", "rev-parse HEAD"].map(|args| git(args).trim().to_owned());
    printed(project.program("tar").args(["czf", "package-1.2.3.tgz", "package"]));
    let wheel = python::wheel(&project, "iniconfig").1;

    let needs =
        json!({ "forked": format!("git+file://{place}"), "package": "file:package-1.2.3.tgz", "own": "file:own" });
    project.write("package.json", json!({ "name": "shop", "version": "1.0.0", "dependencies": needs }).to_string());
    let args = ["install", "--package-lock-only", "--offline", "--no-audit", "--no-update-notifier"];
    printed(project.program("npm").args(args));
    printed(judge(&project, "node_modules/.bin/pnpm").args(["install", "--lockfile-only", "--offline"]));
    project.write(
        "pyproject.toml",
        format!(
            "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n\
             dependencies = ['forked @ git+file://{place}', 'iniconfig', 'own']\n\
             [tool.uv.sources]\niniconfig.path = '{wheel}'\nown.path = 'own'\n\
             [tool.poetry.dependencies]\niniconfig.path = '{wheel}'\nown.path = 'own'\n"
        ),
    );
    python::uv(&project, &["lock"]);
    let environment = repository("tests/e2e/sbom/judges/.venv");
    printed(judge(&project, ".venv/bin/poetry").env("VIRTUAL_ENV", environment).arg("lock"));

    project.write("osv/README", "");
    for (lock, name, file) in [
        ("package-lock.json", "package", "package-1.2.3.tgz"),
        ("pnpm-lock.yaml", "package", "package-1.2.3.tgz"),
        ("uv.lock", "iniconfig", &wheel),
        ("poetry.lock", "iniconfig", &wheel),
    ] {
        let bom = Bom::whole(&project, lock);
        let purl = |name| word(&bom.component(name)["purl"]);
        assert!(purl("forked").contains("@1.2.3?vcs_url=git%2Bfile:") && purl("forked").ends_with(&commit), "{lock}");
        assert!(purl(name).ends_with(&format!("?download_url=file:{file}")), "{lock}: {}", purl(name));
        for path in [lock, "bom.json"] {
            let call = ["--yes", "--json", "call", "sbom.audit", "database=osv", &format!("path={path}")];
            let audit = project.cli(&call).json()["error"]["data"].take();
            let gaps: Vec<_> = each(&audit["gaps"]).map(|gap| (word(&gap["kind"]), &gap["count"])).collect();
            assert_eq!(gaps, [("source", &json!(2))], "{lock}: {audit}");
        }
    }
    assert_generates_valid(&project, ".");
}

#[test]
fn a_token_in_a_registrys_path_stays_out() {
    for (path, kept) in [
        ("k3JqXw9ZbT1mPa7L/acme/simple", "REDACTED/acme/simple"),
        ("Kq-JxWzBt_MpAlRsVyNe/acme", "REDACTED/acme"),
        ("priv/0f1e2d3c4b5a69788796a5b4c3d2e1f0", "priv/REDACTED"),
        ("api/pypi/python-releases-2024/simple", "api/pypi/python-releases-2024/simple"),
    ] {
        let project = Project::new(&[("requirements.txt", &format!("-i https://index.example/{path}/\na==1"))]);
        let purl = word(&Bom::whole(&project, ".").component("a")["purl"]).replace("%2F", "/");
        assert_eq!(purl, format!("pkg:pypi/a@1?repository_url=https://index.example/{kept}"));
    }
}
