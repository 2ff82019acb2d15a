# shellcheck shell=bash
# Bash completion for omp-rr and llvm-omp-kernel-replay. It reads their --help, so it cannot fall
# behind them.

# Prints "--flag VALUE" or "-f VALUE" for each flag of a command; a switch has no VALUE.
_omp_rr_flags() {
  "$@" --help 2>/dev/null |
    sed -nE 's/^  ((-.), )?(--[a-z-]+)( ([^ ]+))?( .*)?$/\3 \5\n\2 \5/p' | grep '^-'
}

_omp_rr() {
  local word=${COMP_WORDS[COMP_CWORD]} at=$((COMP_CWORD - 1)) command=("${COMP_WORDS[0]}")
  local flags value choices=''
  COMPREPLY=()
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return 0
  if [[ ${command[0]} == *omp-rr ]]; then
    if ((COMP_CWORD == 1)); then
      choices=$("${command[@]}" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p')
      mapfile -t COMPREPLY < <(compgen -W "$choices --help --version" -- "$word")
      return 0
    fi
    command+=("${COMP_WORDS[1]}")
  fi
  # Bash makes the = of --flag=value a word of its own.
  if [[ $word == = ]]; then
    word=''
  elif [[ ${COMP_WORDS[at]} == = ]]; then
    at=$((at - 1))
  fi
  flags=$(_omp_rr_flags "${command[@]}")
  value=$(awk -v flag="${COMP_WORDS[at]}" '$1 == flag {print $2}' <<<"$flags")
  case ${COMP_WORDS[at]}:$value in
  --launches:*) choices='first all none last' ;;
  --scope:*) choices='all reachable' ;;
  --arena:KIND) choices='auto vmm heuristic' ;;
  *:[a-z0-9]*'|'*) choices=${value//|/ } ;;
  *:) [[ $word != -* ]] || choices=$(cut -d' ' -f1 <<<"$flags") ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _omp_rr omp-rr llvm-omp-kernel-replay
