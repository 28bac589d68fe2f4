# The bash side of the sentinel protocol; marker.go says what the other side sends.
#
# This is a non-interactive bash that reads its script from a pipe, so a command means what it means in a script.
# Between commands: 0 is that pipe, 1 and 27 the status channel, 2 /dev/null, 3 the terminal, 4 and 5 the output pipes.
# In direct mode those pipes are 1 and 2 instead.
# Only builtins run, as a fork costs 20-50 ms on Windows, and only through `builtin`, as any name may be a function.
# State is kept in arrays, which `set -a` cannot export. This file must be ASCII: it is read by length.

declare -A __gbsh=([running]='' [status]=0 [direct]='' [resumed]='' [untidy]='' [out]=4 [err]=5 [trapped]='' [jobs]='')
declare -a __gbsh_last=()
shopt -s expand_aliases

# Begins an operation: reads its text for the top level to evaluate. Short, as bash reads a script bytewise.
# The first read is of a fixed size, and holds the whole text or else its length.
_gb() {
  _gc=(builtin eval)
  until builtin read -rN@HEAD@ '_gc[2]'; do (($? > 128)) || builtin exit; done # over 128 is TMOUT or a signal
  [[ ${_gc[2]} != [0-9]* ]] || builtin read -rN"$((_gc[2]))" '_gc[2]'
}

# Ends an operation: consumes the guard, learns the nonce from it, and writes the markers.
# With arguments it is the operation's last line. Without, it is the guard's first, reached by unwinding.
_ge() {
  __gbsh[running]='' __gbsh[exiting]=''
  _gc=("${1-${__gbsh[status]}}" "$-" in-trap)
  [[ ${__gbsh[direct]} && $# != 0 ]] || builtin set +euxvET +o pipefail
  # After unwinding out of a trap bash believes that it is still in one, which spoils BASH_COMMAND and `return`.
  if (($#)) || { [[ $BASH_COMMAND == *BASH_COMMAND* ]] && ! __gbsh_bare && ((PIPESTATUS == 77)); }; then _gc[2]=-; fi
  [[ ! -t 0 && ${__gbsh[*]@a} == A* ]] && builtin read -rN"${2-18}" '_gc[3]' || builtin exit "${_gc[0]}"
  _gc[3]=${_gc[3]: -17:16}
  if [[ ${_gc[3]} == @NONCE@ ]]; then
    builtin printf '\036%s%s %s %s\n' "${_gc[3]}" "${_gc[@]:0:3}"
  elif [[ ${__gbsh[direct]} ]]; then
    builtin local TIMEFORMAT=$'\036'"${_gc[3]}" && time builtin : # the one way to write to stderr with no redirection
    builtin printf '\036%s%s %s %s %s\n' "${_gc[3]}" "${_gc[@]:0:3}" "$!"
  else
    builtin printf '\036%s\n' "${_gc[3]}" >&5 &&
      builtin printf '\036%s%s %s %s %s\n' "${_gc[3]}" "${_gc[@]:0:3}" "$!" >&4
  fi || builtin exit "${_gc[0]}"
}

# Says that a command has started, so that it is never sent again.
# $1 is set if the command may redirect the shell, and is "traps" if it may set those.
# $2 and $3 are the descriptors of its output, and $4 is its id.
__gbsh_start() {
  __gbsh[untidy]=$1 __gbsh[out]=$2 __gbsh[err]=$3 __gbsh[trap]='' __gbsh[resumed]='' __gbsh[status]=1 __gbsh[running]=1
  builtin printf '\036%sstarted %s\n' @NONCE@ "$4"
}

# Reads $1 bytes of a long command. Quoted inside the operation, they would take bash quadratic time.
__gbsh_text() {
  builtin local LC_ALL=C && builtin read -rN"$1" '_gc[8]' || builtin exit
}

__gbsh_return() { builtin return "$1"; }

__gbsh_bare() {
  __gbsh_return 77
  return
}

# Ends the running command with status $1, and keeps the shell. Fails if __gbsh_quit must finish that.
__gbsh_stop() {
  [[ $BASHPID == "$$" && ${__gbsh[running]} ]] || builtin return 0
  __gbsh[running]='' __gbsh[status]=$1
  builtin set +x
  [[ ${__gbsh[untidy]} == traps ]] && __gbsh_chain || __gbsh_unwind
  builtin return 1
}

# Runs the command's own EXIT trap while its locals and redirections still hold, and then ends it.
__gbsh_quit() {
  builtin trap -- '@EXIT@' EXIT
  __gbsh[exiting]=${__gbsh[status]}
  __gbsh_return "${__gbsh[status]}" && builtin :
  builtin eval -- "${__gbsh[trap]}" && builtin :
  __gbsh_unwind
}

__gbsh_unwind() {
  builtin set +e
  builtin shift 1 2 2>/dev/null # "too many arguments" drops all functions, loops and evals, whatever traps are set
  builtin exit "${__gbsh[status]}"
}

__gbsh_ctrl_c() { [[ ${__gbsh[resumed]} && $1 != 130 ]] || __gbsh_stop "$1"; }

# Follows a watched command's text, so that its EXIT trap runs before its redirections are undone.
__gbsh_finish() {
  builtin set +x
  __gbsh[running]='' __gbsh[status]=$1
  [[ ${__gbsh[trap]} ]] || __gbsh_unwind
  builtin return 1
}

# The ERR trap of a command that uses `set -e`.
__gbsh_failed() { [[ $- != *e* ]] || __gbsh_stop "$1"; }

exit() {
  {
    builtin local __gbsh_was="$?"
    builtin set +x
    [[ $BASHPID != "$$" ]] || __gbsh_was=${__gbsh[exiting]:-$__gbsh_was}
    [[ $# -gt 1 || ! ${1-0} || ${1-0} == *[!0-9]* || ! ${__gbsh[running]-} ]] || __gbsh_stop "${1-$__gbsh_was}"
  } 2>/dev/null || __gbsh_quit
  if __gbsh_return "$__gbsh_was"; then builtin exit "$@"; else builtin exit "$@"; fi # so that a bare `exit` has its $?
}

# A bare `wait` leaves out the jobs of earlier commands.
wait() {
  {
    builtin local - __gbsh_pid __gbsh_own
    builtin set +x
  } 2>/dev/null
  if [[ $BASHPID != "$$" || ! ${__gbsh[jobs]-} || ($# != 0 && $* != -n) ]]; then
    builtin wait "$@"
    builtin return "$?"
  fi
  builtin local IFS=$'\n'
  for __gbsh_pid in $(builtin jobs -p); do
    [[ $IFS${__gbsh[jobs]}$IFS == *$IFS$__gbsh_pid$IFS* ]] || __gbsh_own+=$__gbsh_pid$IFS
  done
  [[ ${__gbsh_own-} ]] || builtin return "$(($# ? 127 : 0))"
  # shellcheck disable=SC2086
  builtin wait "$@" $__gbsh_own || builtin return "$(($# ? $? : 0))"
}

# Puts our part in front of the EXIT trap. Fails if the command has no part in it.
__gbsh_chain() {
  builtin eval "builtin set -- $(builtin trap -p EXIT)"
  builtin set -- "${3-}"
  __gbsh[trap]=${1#'@EXIT@'}
  builtin trap -- '@EXIT@'"${__gbsh[trap]}" EXIT
  [[ ${__gbsh[trap]} ]]
}

# The DEBUG trap of a command that uses `exec` or `trap`: either could end the shell without our EXIT trap.
__gbsh_watch() {
  [[ $BASHPID == "$$" && ${__gbsh[running]} ]] || builtin return 0
  if [[ $BASH_COMMAND == 'trap '* ]]; then
    __gbsh[trapped]=1
  elif [[ ${__gbsh[trapped]} ]]; then
    __gbsh[trapped]=''
    __gbsh_chain || builtin :
  fi
  case $BASH_COMMAND in
    'exec '[0-9\<\>\{\&]*) ;;
    'exec '* | *[A-Za-z0-9_]=*' exec '* | 'command exec '* | 'builtin exec '*) __gbsh_save || builtin : ;;
  esac
}

# Our part of the EXIT trap, in two steps that keep $?.
__gbsh_exit() {
  builtin set -- "$?"
  builtin set +x
  __gbsh[running]=''
  [[ $BASHPID != "$$" ]] || __gbsh_save
  builtin return "$1"
}

# After some errors bash has undone them all the same, and the command's own part needs its streams back.
__gbsh_streams() {
  builtin set -- "$?"
  [[ ! ${__gbsh[untidy]} || -t 0 || ! -t 3 ]] || command exec <&3 >&"${__gbsh[out]}" 2>&"${__gbsh[err]}"
  builtin return "$1"
}

# Hands the state over, unasked, before the shell ends.
__gbsh_save() {
  if ((${#FUNCNAME[@]} > 2)); then (__gbsh_dump -f __gbsh_globals); else __gbsh_dump -f builtin declare -p; fi &&
    builtin printf '\036%ssaved\n' @NONCE@
} >&27 2>/dev/null

# Prints the variables of every scope by peeling them off, and marks the global ones with the attribute t.
__gbsh_globals() {
  builtin set +eu
  builtin trap - DEBUG ERR RETURN
  builtin mapfile -t __gbsh_names < <(builtin compgen -v -X '__gbsh*')
  builtin declare -gt "${__gbsh_names[@]}" __gbsh_peeled=''
  for _ in "${FUNCNAME[@]}"; do
    builtin declare -p
    builtin unset -v "${__gbsh_names[@]}"
  done
  builtin :
}

# Closes the descriptors that a command left open.
__gbsh_close() {
  builtin local - GLOBIGNORE fd
  builtin set +f
  for fd in /dev/fd/*; do
    fd=${fd##*/}
    [[ $fd == [0-5] || $fd == 27 || $fd == "${COPROC[0]}" || $fd == "${COPROC[1]}" ]] || command exec {fd}>&-
  done
}

# Keeps a process substitution as descriptor $1. By number: reopened by path, MSYS could not open /dev/stderr on it.
__gbsh_keep() { builtin eval "command exec $1>&${2##*/}"; }

__gbsh_where() {
  builtin printf '\0'
  builtin pwd
  builtin printf '\0'
  builtin pwd -W # MSYS only
  builtin printf '\0'
}

# Prints the whole state, in fields that NUL divides. $1 is -f for the functions' bodies; the rest prints the variables.
__gbsh_dump() {
  builtin shopt -u mailwarn # idle in a script, but it brings BASHOPTS up to date
  __gbsh_where
  builtin declare -F
  builtin printf '\0'
  [[ ! $1 ]] || builtin declare -f
  builtin printf '\0'
  builtin declare -p BASH_ALIASES DIRSTACK
  builtin printf '\0'
  builtin umask -p
  builtin printf '\0'
  builtin ulimit -Sa
  builtin printf '\0'
  "${@:2}"
}

builtin readonly -f _gb _ge __gbsh_{start,ctrl_c,finish,text,return,stop,failed,chain,watch,quit,unwind,bare,exit,streams,save,globals,close,keep,where,dump}
