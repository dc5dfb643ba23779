# shellcheck shell=sh
# Usage: FROM TO NAME...
# Makes TO a view of FROM out of links, in which only the file at the end of the names is a copy, and can be written.
set -e
from=$1 to=$2
shift 2
for next in "$@"; do
  mkdir -p "$to"
  for entry in "$from"/* "$from"/.[!.]*; do
    if [ -e "$entry" ] && [ "${entry##*/}" != "$next" ]; then ln -sfn "$entry" "$to/${entry##*/}"; fi
  done
  from=$from/$next to=$to/$next
done
if [ -f "$from" ]; then cat "$from" >"$to"; fi
