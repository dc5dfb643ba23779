# One file for each tool. Its name is the file's.
rfx: 1
name: todos
description: List the lines that carry a marker such as TODO, and count them by file
kind: pipeline
risk: safe
card:
  fs: workspace
params:
  type: object
  properties:
    marker: { type: string, enum: [TODO, FIXME, HACK], default: TODO }
contract:
  output_regex: "== lines "
steps:
  - id: lines
    grep: { pattern: "{{ params.marker }}" }
  - id: counts
    grep: { pattern: "{{ params.marker }}", output_mode: count }
