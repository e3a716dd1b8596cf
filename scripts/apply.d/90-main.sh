# ---- Start and end -----------------------------------------------------------------------------

# A status of 0 says that all is as it was asked for, so what cannot be taken back changes it.
clean_up() {
	status=$?
	trap '' INT TERM HUP PIPE
	unset IFS
	for pid in $child $watcher $reader $pairer; do kill "$pid" 2>/dev/null; done
	[ -z "$reader" ] || wait "$reader" 2>/dev/null
	if [ -n "$journal" ] && [ -e "$journal" ]; then
		lock && true >>"$ledger" && take_back "$journal" || [ "$status" != 0 ] || status=1
	fi
	[ -z "$is_locked" ] || [ -z "$ledger" ] || prune_ledger
	rm -rf "$work" ${claim:+"$claim"}
	[ -z "$diverter" ] || { exec >&-; wait "$diverter"; }
	exit "$status"
}

make_work_folder() {
	for folder in "${TMPDIR:-/tmp}" /run /dev/shm /dev; do
		work=$(mktemp -d "$folder/probefs-apply.XXXXXX" 2>/dev/null) && break
	done || die "no directory for temporary files: set TMPDIR to one that can be written"
	trap clean_up EXIT
	trap 'exit 130' INT TERM HUP PIPE
}

act() {
	find_tracefs
	find_records
	lock || exit 1
	open_ledger
	take_back_dead_runs
	if [ ! -s "$work/plan" ] && [ "$action" != record ]; then
		text=$(print_own_probes) || exit 1
		store "$work/plan" "$text"
	fi
	"do_$action"
	exit "$status"
}

main() {
	make_work_folder
	read_arguments "$@"
	check_arguments
	[ "$action" != snapshot ] || take_snapshot
	make_plan
	[ -z "$save$explain" ] || divert_output
	case $action in
	why) do_why ;;
	save) print_saved_points ;;
	bootconfig | cmdline) print_for_boot ;;
	*) if [ -n "$host" ]; then act_over_ssh; else act; fi ;;
	esac
}

action='' filter='' triggers='' enable='' buffer='' force='' replace='' all='' command=''
tree=${PROBEFS_TREE-} cache='' root='' host='' histogram=''
save='' explain='' errno='' function='' runs='' tracer='' diverter=''
whats='' by='' system_wide='' plan='' may_repeat='' kernels='' target_id='' home=''
claim='' is_locked='' journal='' counts='' tracepoints='' follows_command='' pairer=''
ledger='' instance='' reader='' child='' watcher='' interrupted='' status=0
main "$@"
