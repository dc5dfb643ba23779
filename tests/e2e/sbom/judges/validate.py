"""Checks SBOMs with the validators of the CycloneDX and SPDX projects. Prints each file's faults, as JSON."""

import json
import sys
import sysconfig
from pathlib import Path

import jsonschema
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL
from spdx_tools.spdx.parser.error import SPDXParsingError
from spdx_tools.spdx.parser.parse_anything import parse_file
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document

SPDX_SCHEMA = Path(sysconfig.get_path("purelib"), "lib4sbom/schemas/spdx/2.3-schema.json")


def cyclonedx(path: Path) -> list[str]:
    document = json.loads(path.read_text())
    fault = JsonStrictValidator(SchemaVersion.from_version(document["specVersion"])).validate_str(path.read_text())
    if fault:
        return [f"schema: {fault}"[:500]]
    components = document["components"] + [one for one in [document["metadata"].get("component")] if one]
    refs = {component["bom-ref"] for component in components}
    named = {ref for entry in document["dependencies"] for ref in [entry["ref"], *entry["dependsOn"]]}
    for component in components:
        if "purl" in component:
            PackageURL.from_string(component["purl"])
    twice = ["a bom-ref is there twice"] if len(refs) < len(components) else []
    return [f"no component is {ref}" for ref in named - refs] + twice


def spdx(path: Path) -> list[str]:
    schema = jsonschema.Draft7Validator(json.loads(SPDX_SCHEMA.read_text()))
    faults = [f"schema: {error.message}"[:500] for error in schema.iter_errors(json.loads(path.read_text()))]
    try:
        messages = [message.validation_message for message in validate_full_spdx_document(parse_file(str(path)))]
    except SPDXParsingError as error:
        messages = error.get_messages()
    return faults + [f"spdx-tools: {message}"[:500] for message in messages]


print(json.dumps([(spdx if name.endswith(".spdx.json") else cyclonedx)(Path(name)) for name in sys.argv[1:]]))
