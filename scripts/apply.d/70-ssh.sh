# ---- ssh ---------------------------------------------------------------------------------------
#
# The target's sh reads this script, the settings and the plan on stdin, where no length is limited.
# stdin then stays open: its end, by Ctrl-C here or by a lost connection, stops the target.

print_remote_script() {
	sed '$d' "$0"
	for name in action filter triggers histogram enable buffer force replace root command all \
		system_wide by; do
		eval "quote \"\$$name\""
		printf '%s=%s\n' $name "$quoted"
	done
	# The braces keep a plan that has arrived only in part from being run.
	echo "{ serve 3<<'END'"
	cat "$work/plan"
	printf '%s\n' END '}'
}

serve() {
	make_work_folder
	text=$(cat <&3) || exit 1
	store "$work/plan" "$text"
	{ { read -r _ <&4; kill $$; } >/dev/null 2>&1 & } 4<&0
	watcher=$!
	act </dev/null
}

act_over_ssh() {
	[ "$(tail -n 1 "$0" 2>/dev/null)" = 'main "$@"' ] ||
		die "--ssh sends this script's own file: run it by its path"
	mkfifo "$work/fifo" || exit 1
	# In the background the client ignores Ctrl-C, and so lives to show the last output.
	${PROBEFS_SSH:-ssh} "$host" sh <"$work/fifo" &
	child=$!
	exec 5>"$work/fifo"
	(print_remote_script) >&5 2>/dev/null
	trap 'interrupted=yes' INT TERM HUP
	wait $child
	status=$?
	exec 5>&-
	if [ -n "$interrupted" ]; then
		trap 'exit 130' INT TERM HUP
		wait $child
		status=$?
	fi
	child=''
	exit $status
}
