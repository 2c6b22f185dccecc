#!/usr/bin/env bash
# man_page.sh CLLIFE: prints the man page. Its commands and options come from --help, so they cannot drift.
set -euo pipefail
template=$(dirname "$0")/cllife.1.in

sed '/^@COMMANDS@$/,$d' "$template"
for command in $("$1" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]\+\) .*/\1/p'); do
  "$1" "$command" --help | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
    NR == 1 { summary = $0; next }
    /^Usage: / { print ".SS " substr($0, 8) "\n" summary "."; next }
    /^Exit status: 0 nothing new/ { common = 1 }
    common || /^(Options:|Positionals:|)$/ || /\\-\\-help/ { next }
    /^  [^ ]/ {
      sub(/^  /, "")
      gap = index($0 "  ", "  ")
      print ".TP\n.B " substr($0, 1, gap - 1)
      $0 = substr($0, gap)
    }
    /^[^ ]/ { print ".PP" }
    { sub(/^ +/, ""); if ($0 != "") print "\\&" $0 }'
done
sed '1,/^@COMMANDS@$/d' "$template"
