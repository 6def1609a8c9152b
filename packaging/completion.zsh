#compdef cnr-agent
# The program gives a candidate on each line, and last a number: 2 for no space after it, and 4 for no file names.
_cnr-agent() {
  local -a lines candidates options
  lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  local -i directive=${lines[-1]#:}
  compset -P '--[^=]#='
  (( directive & 4 )) || { _files; return }
  (( directive & 2 )) && options=(-S '')
  candidates=("${(@)${(@)${(@)lines[1,-2]}//:/\\:}/$'\t'/:}")
  _describe cnr-agent candidates "${options[@]}"
}

# Either the shell has found this file in $fpath and wants a completion now, or it is being sourced.
if [[ $funcstack[1] == _cnr-agent ]]; then
  _cnr-agent "$@"
else
  compdef _cnr-agent cnr-agent
fi
