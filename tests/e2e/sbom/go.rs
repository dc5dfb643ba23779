//! Beside `go list`.

use super::*;

const PUBLISH: &str = "
import json, pathlib, re, sys, zipfile
for path, version, needs, imports in json.loads(sys.argv[1]):
    folder = pathlib.Path('../proxy', re.sub('[A-Z]', lambda upper: '!' + upper[0].lower(), path), '@v')
    folder.mkdir(parents=True, exist_ok=True)
    mod = f'module {path}\\n' + ''.join(f'require {need}\\n' for need in needs)
    (folder / f'{version}.mod').write_text(mod)
    (folder / f'{version}.info').write_text(json.dumps({'Version': version}))
    with open(folder / 'list', 'a') as versions, zipfile.ZipFile(folder / f'{version}.zip', 'w') as archive:
        print(version, file=versions)
        archive.writestr(f'{path}@{version}/go.mod', mod)
        archive.writestr(f'{path}@{version}/a.go', 'package a\\n' + ''.join(f'import _ \"{one}\"\\n' for one in imports))
";

fn go(project: &Project, args: &[&str]) -> String {
    let mut go = project.program("go");
    go.env("GOPROXY", format!("file://{}", project.path("../proxy").display()));
    go.envs([("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw"), ("GOTOOLCHAIN", "local")]);
    printed(go.envs(std::env::var_os("GOROOT").map(|root| ("GOROOT", root))).args(args))
}

pub(super) fn tidied(release: &str) -> Project {
    let manifest = format!(
        "module shop.example/shop\ngo {release}\nrequire (\n\"m.example/Till\" v1.0.0\nm.example/old v1.0.0\nm.example/near v1.0.0\n)\n\
         replace m.example/old => m.example/fork v1.5.0\nreplace m.example/near v1.0.0 => ./near\nexclude m.example/coins v1.11.0\n"
    );
    let source = "package shop\nimport (\n_ \"m.example/Till\"\n_ \"m.example/old\"\n_ \"m.example/near\"\n)\n";
    let project = Project::new(&[
        ("go.mod", &manifest),
        ("shop.go", source),
        ("near/go.mod", "module m.example/near\n"),
        ("near/near.go", "package near\n"),
    ]);
    let modules = json!([
        ["m.example/Till", "v1.0.0", ["m.example/coins v1.9.0", "m.example/unbuilt v0.1.0"], ["m.example/coins"]],
        ["m.example/fork", "v1.5.0", ["m.example/coins v1.10.0"], []],
        ["m.example/unbuilt", "v0.1.0", ["m.example/coins v1.11.0"], []],
        ["m.example/coins", "v1.9.0", [], []],
        ["m.example/coins", "v1.10.0", [], []],
        ["m.example/coins", "v1.11.0", [], []],
    ]);
    printed(judge(&project, ".venv/bin/python").args(["-c", PUBLISH, &modules.to_string()]));
    go(&project, &["mod", "tidy"]);
    project
}

#[test]
fn modules_are_as_go_lists_them() {
    let module = "{{if not .Main}}{{with or .Replace .}}{{if .Version}}{{.Path}}@{{.Version}}{{end}}{{end}}{{end}}";
    let of_package = format!("{{{{with .Module}}}}{module}{{{{end}}}}");
    for (release, args) in
        [("1.16", ["list", "-m", "-f", module, "all"]), ("1.21", ["list", "-deps", "-f", &of_package, "all"])]
    {
        let project = tidied(release);
        let bom = Bom::whole(&project, "go.mod");
        assert_same(&bom.listed(), &(&set(&go(&project, &args)) | &set("m.example/near@")));
        assert_eq!(bom.listed().contains("m.example/unbuilt@v0.1.0"), release == "1.16");
        assert_eq!(ends_of_root(&bom), set("m.example/Till@v1.0.0 m.example/fork@v1.5.0 m.example/near@"));
        assert_eq!(bom.component("m.example/Till")["purl"], "pkg:golang/m.example/Till@v1.0.0");

        std::fs::remove_file(project.path("go.sum")).unwrap();
        assert!(Bom::of(&project, "go.mod").said.contains("go.sum lacks m.example/Till"));
    }
}

fn ends_of_root(bom: &Bom) -> Set {
    bom.edges().iter().filter_map(|edge| edge.strip_prefix("shop.example/shop@>")).map(str::to_owned).collect()
}

#[test]
fn gos_own_commands_are_as_go_vendored_them() {
    let project = Project::new(&[]);
    let source = Path::new(go(&project, &["env", "GOROOT"]).trim()).join("src/cmd");
    let read = |name| std::fs::read_to_string(source.join(name)).unwrap();
    ["go.mod", "go.sum"].into_iter().for_each(|name| project.write(name, read(name)));
    let vendored = read("vendor/modules.txt");
    let vendored = vendored.lines().filter_map(|line| line.strip_prefix("# ")).map(|line| line.replace(' ', "@"));
    let bom = Bom::whole(&project, ".");
    assert_same(&bom.listed(), &vendored.collect());
    assert!(each(&bom.json["components"]).all(|module| module["hashes"][0]["alg"] == "SHA-256"));
    assert_generates_valid(&project, ".");
}
