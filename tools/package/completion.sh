# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for seatrace. Commands and options come from the program's help, so they match it.

_seatrace_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_seatrace_offer_files() {
	compopt -o filenames 2>/dev/null
	_seatrace_offer "$1"
}

# Prints each option's names, and the name of its value if it takes one.
_seatrace_options() {
	"$program" help ${command:+"$command"} 2>/dev/null |
		sed -nE 's/^ {2,6}(-[^ ,]+)(,( -[^ ]+))?( [^ ]*[A-Z][^ a-z]*( |$))?.*/ \1\3\4 /p'
}

# _seatrace_offer_values 'OPTION... VALUE'
_seatrace_offer_values() {
	local pids

	case "$command$1" in
	*' --format '*) _seatrace_offer -W 'perfetto chrome systrace sqlite dot folded pprof otlp' ;;
	*' --graph '*) _seatrace_offer -W 'samples blocked tasks' ;;
	*' --clock '*) _seatrace_offer -W 'mono raw boot real' ;;
	*' --probes '*) _seatrace_offer -W 'postgres python jvm php ruby' ;;
	*' --sched '*) _seatrace_offer -W 'all target none' ;;
	top*' --sort '*) _seatrace_offer -W 'total rate p50 p99 max runnable blocked name' ;;
	*' --sort '*)
		_seatrace_offer -W 'count total self p50 p99 max running runnable blocked unknown cut name thread'
		;;
	*' --user '*) _seatrace_offer -u ;;
	*' PID'*)
		pids=(/proc/[0-9]*)
		mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" \
			-W "${pids[*]#/proc/}" -- "${current##*,}")
		;;
	*' --cgroup '*)
		current=${current:-/sys/fs/cgroup/}
		_seatrace_offer_files -d
		;;
	*' FILE '* | *' OUT '* | *' PATH '* | *' BINARY'*) _seatrace_offer_files -f ;;
	esac
}

_seatrace() {
	local program=${1/#\~\//$HOME/} current=$2 previous=$3 command='' option i

	COMPREPLY=()
	((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- && $command =~ ^(record|top)$ ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			_seatrace_offer_files -c
		else
			_seatrace_offer_files -f
		fi
		return
	done

	# bash splits --option=value into three words.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $previous != -* ]] || option=$(_seatrace_options | grep -F -- " $previous ")
	if [[ ${option-} =~ \ [^-\ ] ]]; then
		_seatrace_offer_values "$option"
	elif [[ $current == -* ]]; then
		_seatrace_offer -W "$(_seatrace_options | grep -oE -- ' -[^ ]+')"
	elif [[ ! $command || $command == help ]]; then
		_seatrace_offer -W "help $("$program" --help 2>/dev/null |
			sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p')"
	elif [[ $command =~ ^(record|top|list|doctor)$ ]]; then
		_seatrace_offer -W "$(_seatrace_options | grep -oE -- ' -[^ ]+')"
	else
		_seatrace_offer_files -f
	fi
}

complete -F _seatrace seatrace
