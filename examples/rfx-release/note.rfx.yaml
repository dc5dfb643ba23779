rfx: 1
name: note
description: Add an entry under Unreleased in CHANGELOG.md, making the file if there is none
kind: pipeline
risk: sensitive
params:
  type: object
  properties:
    entry: { type: string, minLength: 1, maxLength: 300, description: What changed for a user }
  required: [entry]
steps:
  - id: found
    optional: true
    read: { path: CHANGELOG.md, to_line: 1 }
  - id: started
    when: steps.found.failed
    write: { path: CHANGELOG.md, mode: append, content: "# Changelog\n\n## Unreleased\n" }
  # Over MCP, a file is edited only after it was read.
  - id: reread
    when: steps.started.ok
    read: { path: CHANGELOG.md }
  - id: added
    edit:
      path: CHANGELOG.md
      old_string: "## Unreleased"
      new_string: "## Unreleased\n- {{ params.entry }}"
