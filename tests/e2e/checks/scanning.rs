//! `sast.run`. Each call is made in plan mode, and must leave the workspace as it was.

use super::{add_venv, look, project};
use crate::support::json;

/// Each line that ends in a comment must be found by the rule that it names, and no other line by any.
const SOURCES: [(&str, &str); 6] = [
    (
        "tests/--a.py",
        "import hashlib, os, pickle, requests, subprocess, yaml\n\
        def f(db, x):\n \
        subprocess.run('ls ' + x, shell=True) # python-shell-injection\n \
        subprocess.run('ls', shell=True)\n \
        subprocess.run(['ls', x])\n \
        os.system(f'ls {x}') # python-shell-injection\n \
        eval(x) # python-eval\n \
        eval('1')\n \
        db.execute(f'select {x}') # python-sql-injection\n \
        db.execute('select ?', [x])\n \
        pickle.loads(x) # python-unsafe-deserialization\n \
        yaml.safe_load(x)\n \
        requests.get(x, verify=False) # python-tls-unverified\n \
        hashlib.md5(x) # python-weak-hash\n",
    ),
    (
        "a.ts",
        "import { execSync } from 'child_process';\nexport function f(db: any, x: string) {\n\
        execSync(`ls ${x}`); // js-shell-injection\n\
        execSync('ls');\n/a/.exec(x);\n\
        eval(x); // js-eval\n\
        db.query('select ' + x); // js-sql-injection\n\
        db.query('select $1', [x]);\n\
        db.innerHTML = x; // js-html-injection\n\
        db.innerHTML = '';\n\
        return { rejectUnauthorized: false }; // js-tls-unverified\n}\n",
    ),
    (
        "a.go",
        "package a\nimport (\"crypto/tls\"; \"fmt\"; \"os/exec\")\nfunc f(db DB, x string) {\n\
        exec.Command(\"sh\", \"-c\", x) // go-shell-injection\n\
        exec.Command(\"sh\", \"-c\", \"ls\")\n\
        db.Query(fmt.Sprintf(\"select %s\", x)) // go-sql-injection\n\
        db.Query(\"select ?\", x)\n\
        _ = tls.Config{InsecureSkipVerify: true} // go-tls-unverified\n}\n",
    ),
    ("a.rs", "fn f(b: B) {\nb.danger_accept_invalid_certs(true); // rust-tls-unverified\n}\n"),
    (
        "A.java",
        "class A { void f(Statement s, String x) {\ns.executeQuery(\"select \" + x); // java-sql-injection\n} }\n",
    ),
    ("a.c", "void f(char *a, char *b) {\nstrcpy(a, b); // c-unbounded-write\n}\n"),
];

#[test]
fn each_built_in_rule_finds_its_flaw_and_passes_the_safe_form() {
    let project = project(&SOURCES);
    look(&project, "sast.run", json!({})).is("not-found", &["semgrep could not check", "pip install semgrep"]);
    add_venv(&project, ".");
    let marked = SOURCES.iter().flat_map(|(file, source)| {
        let rules = source.lines().map(|line| line.split_once(" # ").or(line.split_once(" // ")));
        (1..).zip(rules).filter_map(move |(line, rule)| Some(format!("{file}:{line} {}", rule?.1)))
    });
    let mut marked: Vec<_> = marked.collect();
    marked.sort();
    assert_eq!(look(&project, "sast.run", json!({ "depth": "deep" })).is("ok", &[]).places("findings"), marked);
    let quick = look(&project, "sast.run", json!({ "path": "a.go", "depth": "quick" }));
    assert_eq!(quick.places("findings"), ["a.go:4 go-shell-injection", "a.go:6 go-sql-injection"]);
}

#[test]
fn a_project_brings_its_own_rules_and_bad_ones_are_no_clean_scan() {
    let rules =
        "rules:\n- { id: no-print, languages: [python], severity: WARNING, message: Log it, pattern: print(...) }\n";
    let project = project(&[("auto", rules), ("a.py", "\nprint(1)\n"), ("b.py", "print(((\ndef ) ]\n")]);
    add_venv(&project, ".");
    let own =
        look(&project, "sast.run", json!({ "config": "auto" })).is("ok", &["a.py:2:1: warning: Log it [no-print]"]);
    assert_eq!(own.places("findings"), ["a.py:2 no-print", "b.py:1 not-scanned"]);
    look(&project, "sast.run", json!({ "config": "p/python" })).is("not-found", &["has no network"]);
    project.write("auto", rules.replace("print(...)", "'print((('"));
    look(&project, "sast.run", json!({ "config": "auto" })).is("failed", &["semgrep could not check", "no-print"]);
}
