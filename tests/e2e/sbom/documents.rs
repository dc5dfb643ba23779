//! Conversion, other tools' documents, and the validators themselves.

use super::*;
use crate::support::ErrorKind;

fn converted(project: &Project, path: &str, output: &str) -> Bom {
    let said = project.agent().ok("sbom.convert", json!({ "path": path, "output": output }));
    Bom { said, json: project.text(output).parse().unwrap() }
}

fn shop() -> Project {
    let project = node::shop();
    project.write("package-lock.json", fixture("npm-3.json").replacen(r#""MIT""#, r#""SEE LICENSE IN a.txt""#, 1));
    project
}

#[test]
fn its_own_documents_go_there_and_back_and_broken_ones_do_not_validate() {
    let project = shop();
    let first = Bom::whole(&project, ".");
    let (there, back) =
        (converted(&project, "bom.json", "a.spdx.json"), converted(&project, "a.spdx.json", "back.json"));
    assert!(!there.said.contains("Lost") && !back.said.contains("Lost"), "{}\n{}", there.said, back.said);
    let without_refs = |bom: &Bom| -> Set {
        let mut components: Vec<_> = each(&bom.json["components"]).chain([bom.root()]).cloned().collect();
        components.iter_mut().for_each(|component| component["bom-ref"] = Value::Null);
        components.iter().map(Value::to_string).collect()
    };
    assert_same(&without_refs(&back), &without_refs(&first));
    assert_same(&back.edges(), &first.edges());
    project.agent().ok("sbom.generate", json!({ "output": "old.json", "format": "cyclonedx-1.5" }));
    assert!(project.text("old.json").contains(r#""specVersion": "1.5""#));

    project.write("bad.json", project.text("bom.json").replacen("SHA-512", "SHA512", 1));
    project.write("bad.spdx.json", project.text("a.spdx.json").replacen("downloadLocation", "download", 1));
    let faults = faults(&project, &["bom.json", "a.spdx.json", "back.json", "old.json", "bad.json", "bad.spdx.json"]);
    assert!(faults[..4].iter().all(Vec::is_empty), "{faults:?}");
    for (file, validator) in [(4, "schema"), (5, "schema"), (5, "spdx-tools")] {
        assert!(faults[file].iter().any(|fault| fault.starts_with(validator)), "{faults:?}");
    }
}

#[test]
fn npms_documents_are_read_and_so_are_their_xml_and_tag_value_forms() {
    const RECAST: &str = "
import json
from cyclonedx.model.bom import Bom
from cyclonedx.output.xml import XmlV1Dot4
from spdx_tools.spdx.parser.parse_anything import parse_file
from spdx_tools.spdx.writer.write_anything import write_file
XmlV1Dot4(Bom.from_json(json.load(open('bom.json')))).output_to_file('bom.xml')
write_file(parse_file('own.spdx.json'), 'own.spdx')
";
    let project = Project::new(&[]);
    for name in ["package.json", "package-lock.json"] {
        project.write(name, committed(&format!("tests/servers/{name}")).replacen('{', r#"{ "version": "1.0.0","#, 1));
    }
    for (format, name) in [("cyclonedx", "npm.cdx.json"), ("spdx", "npm.spdx.json")] {
        let args = ["sbom", "--package-lock-only", "--offline", "--no-update-notifier", "--sbom-format", format];
        project.write(name, printed(project.program("npm").args(args)));
    }
    let own = Bom::whole(&project, ".");
    converted(&project, "bom.json", "own.spdx.json");
    printed(judge(&project, ".venv/bin/python").args(["-c", RECAST]));
    let inner_edges =
        |bom: &Bom| bom.edges().into_iter().filter(|edge| !edge.starts_with(&label(bom.root()))).collect();
    let hashes = |bom: &Bom| {
        each(&bom.json["components"])
            .map(|one| format!("{} {}", one["hashes"], one["licenses"][0]["expression"]))
            .collect()
    };
    for path in ["bom.xml", "own.spdx", "npm.cdx.json", "npm.spdx.json"] {
        let bom = converted(&project, path, "out.cdx.json");
        assert!(!bom.said.contains("INCOMPLETE"), "{}", bom.said);
        assert_same(&bom.listed(), &own.listed());
        assert_same(&inner_edges(&bom), &inner_edges(&own));
        assert_same(&hashes(&bom), &hashes(&own));
    }
    converted(&project, "npm.cdx.json", "out.spdx.json");
    assert_valid(&project, &["out.cdx.json", "out.spdx.json"]);
}

#[test]
fn what_a_conversion_loses_is_said() {
    let document = json!({
        "bomFormat": "CycloneDX", "specVersion": "1.2",
        "services": [{ "name": "api", "bom-ref": "api" }],
        "components": [{
            "type": "platform", "bom-ref": "a", "group": "org.shop", "name": "till", "version": "1", "pedigree": { "notes": "x" },
            "purl": "pkg:maven/org.shop/till@1?type=jar", "supplier": { "name": "Shop" }, "hashes": [{ "alg": "MD5", "content": "x" }],
            "licenses": [{ "license": { "id": "MIT" } }, { "license": { "id": "GPL-2.0" } }],
            "components": [{ "type": "library", "bom-ref": "a", "name": "inner", "purl": "inner", "licenses": [{ "license": { "name": "BSD" } }] }],
        }],
        "dependencies": [{ "ref": "a", "dependsOn": ["api"] }],
    });
    let project = Project::new(&[
        ("in.json", &document.to_string()),
        ("empty.json", r#"{ "bomFormat": "CycloneDX", "specVersion": "1.6" }"#),
        ("three.json", r#"{ "@context": "https://spdx.org/rdf/3.0.1/spdx-context.jsonld" }"#),
        // A count of tags would take each `/>` for an element's end.
        (
            "deep.xml",
            &format!(
                "<a xmlns='http://cyclonedx.org/schema/bom/1.6'>{}",
                "<a>/>".repeat(20_000) + &"</a>".repeat(20_001)
            ),
        ),
    ]);
    let out = converted(&project, "in.json", "out.spdx.json");
    for lost in [
        "services",
        "component.pedigree",
        "the nesting of components",
        "invalid purls",
        "no component",
        "algorithm",
        "lacks",
    ] {
        assert!(out.said.contains(&format!("{lost} (1)")), "{lost}: {}", out.said);
    }
    let [till, inner] = [0, 1].map(|at| &out.json["packages"][at]);
    assert_eq!(
        [&till["name"], &till["licenseDeclared"], &till["supplier"]],
        ["org.shop:till", "MIT AND GPL-2.0", "Organization: Shop"]
    );
    assert_eq!(inner["licenseDeclared"], out.json["hasExtractedLicensingInfos"][0]["licenseId"]);
    converted(&project, "in.json", "out.cdx.json");
    converted(&project, "empty.json", "empty.spdx.json");
    assert_valid(&project, &["out.spdx.json", "out.cdx.json", "empty.spdx.json"]);
    for (path, words) in [("three.json", "SPDX 3"), ("deep.xml", "nested over")] {
        project.agent().fails("sbom.convert", json!({ "path": path, "output": "no.json" }), ErrorKind::Failed, words);
    }
}
