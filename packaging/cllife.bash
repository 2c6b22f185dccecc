# Bash completion. Commands and options come from --help, so they cannot drift.
_cllife() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$1" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    choices= # The rest is the watched command.
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help | grep -o '^  -[^ ]*' | grep -o -e '--[a-z][a-z-]*')
  elif [[ $previous == rules || $previous == --until || $previous == --question ]]; then
    choices=$("$1" rules | sed -n 's/^  \([a-z-]\+\) .*/\1/p')
  elif [[ $previous == --* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help | sed -n "s/^  [^ ]*${previous}[ ,][^{]*TEXT:{\([^}]*\)}.*/\1/p" | tr , ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _cllife cllife
