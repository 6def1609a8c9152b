# shellcheck shell=bash
# The program gives a candidate on each line, and last a number: 2 for no space after it, and 4 for no file names.
_cnr_agent() {
  local words=() word lines directive
  # Bash has made three words of --flag=value.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] || words+=("$word")
  done
  word=${COMP_WORDS[COMP_CWORD]}
  mapfile -t lines < <("${1/#\~/$HOME}" __complete "${words[@]}" "${word#=}" 2>/dev/null)
  ((${#lines[@]})) || return
  directive=${lines[-1]#:}
  unset 'lines[-1]'
  COMPREPLY=("${lines[@]%%$'\t'*}")
  ((directive & 2)) && compopt -o nospace 2>/dev/null
  ((directive & 4)) && compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _cnr_agent cnr-agent
