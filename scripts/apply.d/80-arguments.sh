# ---- Arguments -----------------------------------------------------------------------------------

set_option() {
	case $1=$2 in
	"$1=" | *"$newline"*) misuse "$1 needs a value of one line" ;;
	--ssh=-*) misuse "--ssh takes a host; put the client's options in PROBEFS_SSH" ;;
	--buffer=0* | --buffer=*[!0-9]*) misuse "--buffer takes a number of kilobytes, not '$2'" ;;
	--runs=0* | --runs=*[!0-9]* | --runs=???*) misuse "--runs takes a number from 1 to 99, not '$2'" ;;
	--trigger=hist:*) histogram=yes ;;
	esac
	case $1 in
	--filter) filter=${filter:+($filter) && (}$2${filter:+)} ;;
	--trigger) triggers=$triggers$2$newline ;;
	--buffer) buffer=$2 ;;
	--ssh) host=$2 ;;
	--tree) tree=$2 ;;
	--cache) cache=$2 ;;
	--root) root=$2 ;;
	--save) save=$2 ;;
	--errno) errno=$2 ;;
	--in) function=$2 ;;
	--runs) runs=$2 ;;
	--by) by=$2 ;;
	*) misuse "unknown option $1" ;;
	esac
}

read_arguments() {
	while [ $# -gt 0 ]; do
		case $1 in
		-h | --help) usage; exit ;;
		--force) force=yes ;;
		--replace) replace=yes ;;
		--enable) enable=yes ;;
		--all) all=yes ;;
		--explain) explain=yes ;;
		--system-wide) system_wide=yes ;;
		--)
			shift
			[ $# -gt 0 ] || misuse "no COMMAND follows --"
			for word; do quote "$word" && command="$command $quoted"; done
			return
			;;
		--*=*) set_option "${1%%=*}" "${1#*=}" ;;
		--filter | --trigger | --buffer | --ssh | --tree | --cache | --root | --save | --errno | \
			--in | --runs | --by)
			set_option "$1" "${2-}"
			shift
			;;
		-?*) misuse "unknown option $1" ;;
		'' | *"$newline"*) misuse "a WHAT is one line; give definitions in a file or on stdin" ;;
		*) if [ -z "$action" ]; then action=$1; else whats=$whats$1$newline; fi ;;
		esac
		shift
	done
}

# only_with OPTION VALUE ACTIONS
only_with() {
	case " $3 " in *" $action "*) return ;; esac
	[ -z "$2" ] || misuse "$1 does not go with $action"
}

check_arguments() {
	case $action in
	add | remove | list | trace | time | save) formats='kprobe uprobe' ;;
	bootconfig | cmdline) formats=$action ;;
	why | record) [ -n "$command" ] || misuse "why needs a COMMAND after --" ;;
	snapshot) ;;
	'') usage >&2; exit 2 ;;
	*) misuse "'$action' is not one of why, trace, time, add, remove, list, save, bootconfig," \
		'cmdline and snapshot' ;;
	esac
	only_with --filter "$filter" 'add trace bootconfig'
	only_with --trigger "$triggers" 'add trace bootconfig'
	only_with --buffer "$buffer" 'trace time bootconfig cmdline why record'
	only_with --ssh "$host" 'add remove list trace time why record snapshot'
	only_with --enable "$enable" add
	only_with --all "$all" 'remove list'
	only_with --explain "$explain" trace
	only_with --save "$save" trace
	only_with --errno "$errno" why
	only_with --in "$function" why
	only_with --runs "$runs" why
	only_with --by "$by" time
	only_with --system-wide "$system_wide" 'trace time'
	only_with 'a COMMAND' "$command" 'trace time why record'
	if [ "$action" = why ] || [ "$action" = record ]; then
		[ -z "$whats" ] || misuse "why takes no WHAT; name a function with --in"
	elif [ -n "$whats" ]; then
		[ -z "$all" ] || misuse "--all takes no WHAT"
	else
		[ -n "$all" ] || [ "$action" = list ] || misuse "$action needs a WHAT"
	fi
}
