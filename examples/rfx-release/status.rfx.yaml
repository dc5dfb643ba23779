rfx: 1
name: status
description: Show the project's version, the changelog's unreleased entries, and merge conflict markers left in files
kind: pipeline
risk: safe
contract:
  output_regex: "== conflicts "
steps:
  - id: version
    grep:
      pattern: '^\s*"?version"?\s*[:=]'
      glob: "{Cargo.toml,package.json,pyproject.toml}"
  - id: unreleased
    optional: true
    grep: { path: CHANGELOG.md, pattern: '^## Unreleased(\r?\n(?:[^#\r\n].*)?)*$', multiline: true }
  - id: conflicts
    grep: { pattern: "^(<{7}|>{7}) " }
