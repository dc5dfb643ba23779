rfx: 1
name: cut
description: Move the changelog's unreleased entries under a version and today's date, then show the release's status
kind: pipeline
risk: dangerous
modes: [autopilot]
card: { fs: workspace, network: none, subprocess: true }
params:
  type: object
  properties:
    version: { type: string, pattern: '^\d+\.\d+\.\d+$', description: Such as 1.4.0 }
  required: [version]
steps:
  - id: today
    bash: |
      if grep -qF "## {{ params.version }} " CHANGELOG.md; then
        echo "{{ params.version }} is already in the changelog"
        exit 1
      fi
      date +%F
  - read: { path: CHANGELOG.md, to_line: 1 }
  - id: dated
    edit:
      path: CHANGELOG.md
      old_string: "## Unreleased"
      new_string: "## Unreleased\n\n## {{ params.version }} ({{ steps.today.output }})"
  - status: {}
