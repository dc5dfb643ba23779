# One document for each reflex, without `rfx` and `description`.
name: steps
kind: pipeline
risk: dangerous
card: { subprocess: true }
params:
  properties:
    word: { type: string }
    last: { type: integer, default: 2 }
  required: [word]
steps:
  - id: said
    bash: echo {{ params.word }}
  - write: { path: out.txt, content: "one\n{{ steps.said.output }}!\nthree\n" }
  - read: { path: out.txt, from_line: 2, to_line: "{{ params.last }}" }
  - fs.glob: { pattern: "*.txt" }
  - bash: "true"
---
name: dialect
kind: pipeline
risk: sensitive
params:
  properties:
    edits: { type: array }
steps:
  - write: { path: a.txt, content: "a b c\n" }
  - edit: { path: a.txt, old_string: a, new_string: 1.10 }
  - apply_patch: { path: a.txt, edits: "{{ params.edits }}" }
  - glob: { pattern: a.* }
  - grep: { pattern: c }
---
name: branches
kind: pipeline
risk: safe
params:
  properties:
    path: { type: string }
steps:
  - { id: try, read: { path: "{{ params.path }}" }, optional: true }
  - { id: good, glob: { pattern: a.txt }, when: steps.try.ok }
  - { id: bad, glob: { pattern: a.txt }, when: steps.try.failed }
  - { id: not-good, glob: { pattern: a.txt }, when: "!steps.good.ok" }
  - { id: never, glob: { pattern: a.txt }, when: steps.good.failed }
  - { id: last, grep: { pattern: "{{ steps.good.output }}" } }
---
name: stops
kind: pipeline
risk: dangerous
card: { subprocess: true }
steps:
  - bash: echo first
  - bash: echo why; exit 3
  - bash: touch after
---
name: waits
kind: pipeline
risk: dangerous
card: { subprocess: true }
params:
  properties:
    status: { type: integer }
steps:
  - id: slow
    bash: echo begun; until [ -e go ]; do sleep 0.05; done; echo ended; exit {{ params.status }}
  - write: { path: seen, content: "{{ steps.slow.output }}" }
---
name: outer
kind: pipeline
risk: safe
params: { properties: { text: { type: string } } }
steps:
  - middle: { text: "<{{ params.text }}>" }
---
name: middle
kind: pipeline
risk: safe
params: { properties: { text: { type: string } } }
steps:
  - a-reflex-whose-name-is-far-too-long-for-any-client-to-take: { text: "{{ params.text }}" }
---
name: a-reflex-whose-name-is-far-too-long-for-any-client-to-take
kind: pipeline
risk: sensitive
params: { properties: { text: { type: string } } }
steps:
  - write: { path: inner.txt, content: "{{ params.text }}" }
---
name: capped
kind: pipeline
risk: safe
modes: [brainstorming, autopilot]
steps:
  - read: { path: big.txt }
---
name: uncapped
kind: pipeline
risk: safe
modes: discussion
ingress_cap: 0
steps:
  - read: { path: big.txt }
---
name: typed
kind: exec
risk: safe
card: { subprocess: true }
argv: [/usr/bin/env, cat]
params:
  type: object
  additionalProperties: false
  properties:
    hash: { type: string, pattern: "^[a-f0-9]{4}$", description: One, two or three. }
    level: { type: integer, enum: [1, 2] }
    share: { type: number, exclusiveMinimum: 0, maximum: 1 }
    tags: { type: array, items: { type: string, maxLength: 2 }, minItems: 1 }
    either: { anyOf: [{ type: boolean }, { type: integer, minimum: 0 }, { type: "null" }] }
    shape:
      type: object
      properties: { side: { type: integer }, radius: { type: integer } }
      oneOf: [{ required: [side] }, { required: [radius] }]
    free: {}
  anyOf: [{ required: [hash] }, { required: [level] }]
---
name: helper
kind: exec
risk: safe
card: { subprocess: true, env: [KIT_STYLE, CRV_RFX_HUMAN_APPROVED] }
argv: [/usr/bin/env, WHO=kit, sh, helper.sh, "{{ params.word }}"]
params: { properties: { word: { type: string, default: none } } }
---
name: risky-helper
kind: exec
risk: dangerous
card: { subprocess: true }
argv: [/bin/sh, helper.sh]
---
name: late
kind: exec
risk: safe
card: { subprocess: true }
argv: [/usr/bin/env, sleep, "600"]
timeout: 0.1s50ms
---
name: safe-shell
kind: pipeline
risk: safe
steps:
  - bash: sh helper.sh
---
name: offline
kind: pipeline
risk: dangerous
card: { network: none, subprocess: true }
steps:
  - bash: sh helper.sh
---
name: online
kind: exec
risk: safe
card: { network: 127.0.0.2, subprocess: true }
argv: [/usr/bin/env, sh, helper.sh]
---
name: local
kind: pipeline
risk: dangerous
card: { network: [127.0.0.1, example.test:8443], subprocess: true }
steps:
  - bash: sh helper.sh
---
name: changes
kind: pipeline
risk: safe
steps:
  - git.status:
---
name: offline-outer
kind: pipeline
risk: sensitive
card: { subprocess: true }
steps:
  - online:
---
name: no-files
kind: pipeline
risk: dangerous
card: { fs: none, subprocess: true }
steps:
  - { read: { path: a.txt }, optional: true }
  - { bash: cat a.txt, optional: true }
---
name: elsewhere
kind: pipeline
risk: dangerous
card: { fs: [/], subprocess: true }
params: { properties: { path: { type: string } } }
steps:
  - { id: read, read: { path: "{{ params.path }}" }, optional: true }
  - { id: cat, bash: "cat {{ params.path }}", optional: true }
  - { id: write, write: { path: "{{ params.path }}.new", content: x }, optional: true }
  - { id: touch, bash: "touch {{ params.path }}.new", optional: true }
---
name: counts
kind: pipeline
risk: dangerous
card: { subprocess: true }
params: { properties: { n: { type: string } } }
steps:
  - bash: |
      s=abcdef a=(x y z)
      echo $(( {{ params.n }} + 1 )) $[{{ params.n }}*2] ${s:{{ params.n }}:1} ${a[{{ params.n }}]}
      (( {{ params.n }} == 2 )) && [[ {{ params.n }} -eq 2 ]] && let "{{ params.n }} > 1" && echo two
---
name: git-verb
kind: pipeline
risk: dangerous
card: { subprocess: true }
params: { properties: { verb: { type: string } } }
steps:
  - bash: touch before; git {{ params.verb }}
