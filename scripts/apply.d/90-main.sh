# ---- Start and end -----------------------------------------------------------------------------

clean_up() {
	trap '' INT TERM HUP PIPE
	for pid in $child $watcher $reader; do kill "$pid" 2>/dev/null; done
	[ -z "$reader" ] || wait "$reader" 2>/dev/null
	[ -z "$tracer" ] || rmdir "$tracer"
	[ -z "$instance" ] || rmdir "$instance"
	[ ! -s "$work/undo" ] || take_back
	[ -z "$ledger" ] || prune_ledger
	[ -z "$diverter" ] || { exec >&-; wait "$diverter"; }
	rm -rf "$work"
}

make_work_folder() {
	for folder in "${TMPDIR:-/tmp}" /run /dev/shm /dev; do
		work=$(mktemp -d "$folder/probefs-apply.XXXXXX" 2>/dev/null) && break
	done || die "no folder for temporary files: set TMPDIR to one that can be written"
	trap clean_up EXIT
	trap 'exit 130' INT TERM HUP PIPE
}

act() {
	find_tracefs
	open_ledger
	instances=$(ls "$tracefs/instances" 2>/dev/null)
	[ -s "$work/plan" ] || print_own_probes >"$work/plan"
	"do_$action"
	exit "$status"
}

main() {
	make_work_folder
	: >"$work/whats"
	read_arguments "$@"
	check_arguments
	[ "$action" != snapshot ] || take_snapshot
	make_plan
	[ "$action" != record ] || awk '!seen[$0]++' >"$work/plan"
	[ -z "$save$explain" ] || divert_output
	case $action in
	why) do_why ;;
	bootconfig | cmdline) print_for_boot ;;
	*) if [ -n "$host" ]; then act_over_ssh; else act; fi ;;
	esac
}

action='' filter='' triggers='' enable='' buffer='' force='' replace='' all='' command=''
tree=${PROBEFS_TREE-} cache='' root='' host='' histogram=''
save='' explain='' errno='' function='' runs='' tracer='' diverter=''
ledger='' instance='' reader='' child='' watcher='' interrupted='' status=0
main "$@"
