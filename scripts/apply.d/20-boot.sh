# ---- Boot-time tracing -------------------------------------------------------------------------
#
# x86 changes its trace clock late in boot unless one is named, which erases the events so far.
# The buffer keeps its first 7 KB unless it is given a size or, on the command line, trace_event.

# Prints the limit $1 of the kernel whose tree the plan is from. Without one, it prints $2.
limit() { sed -n "s/^$1[[:space:]]//p" "${home:-$work}/limits" 2>/dev/null | grep . || echo "$2"; }

print_bootconfig() {
	filter=$filter triggers=$triggers scan '
	function append(list, value) {
		if (index(value, "\"") && index(value, "\047"))
			die("bootconfig cannot hold both kinds of quote in one value: " value)
		nodes++
		value = index(value, "\"") ? "\047" value "\047" : "\"" value "\""
		return (list == "" ? "" : list ",\n\t\t") value
	}
	function key(name, lines,    line, count, list, i) {
		count = split(lines, line, "\n")
		for (i = 1; i <= count; i++)
			if (line[i] != "")
				list = append(list, line[i])
		nodes += (list != "")
		return list == "" ? "" : "\t" name " = " list "\n"
	}
	sub(/^#filter kprobes\//, "") { filters[$1] = substr($0, length($1) + 2); next }
	parse($0) {
		sub(/.*\//, "", event)
		if (!(event in filters))
			filters[event] = ENVIRON["filter"]
		value = place (is_return ? "%return" : "") arguments()
		if (length(event) > name_limit + 0 || length(event value) > probe_limit + 0 ||
		    event == "enable")
			die(event " does not fit bootconfig: give its point in the tree instead")
		if (is_return && !warned++)
			say("a bootconfig cannot give return probes more slots, so they may miss" \
			    " returns; cmdline can")
		if (!(event in probes))
			order[++count] = event
		probes[event] = probes[event] value "\n"
	}
	END {
		text = "kernel.trace_clock = local\nftrace.buffer_size = " buffer "KB\n"
		nodes = 8 + 2 * count
		for (i = 1; i <= count; i++)
			text = text "ftrace.event.kprobes." order[i] " {\n" \
			       key("probes", probes[order[i]]) key("filter", filters[order[i]]) \
			       key("actions", ENVIRON["triggers"]) "\tenable\n}\n"
		if (length(text) > size_limit + 0 || nodes > 8192)
			die("that is " length(text) " bytes and " nodes " nodes, and a bootconfig" \
			    " holds " size_limit " and " node_limit ": give fewer points or arguments")
		# Stable kernels may have the higher limit, and their images do not show it.
		if (nodes > node_limit + 0)
			say("warning: that is " nodes " nodes, and this kernel may hold only " node_limit)
		printf "%s", text
	}' buffer="${buffer:-1024}" name_limit="$(limit bootconfig_name 53)" \
		probe_limit="$(limit bootconfig_probe 243)" size_limit="$(limit bootconfig_size 32763)" \
		node_limit="$(limit bootconfig_nodes 8192)" "$work/plan"
}

print_cmdline() {
	# A tree that was copied has an arch and no limits. Then the longest of any kernel is allowed.
	longest=1023
	if [ -f "${home:-$work}/arch" ] && [ ! -f "$home/limits" ]; then
		longest=4095
		say "warning: $home has no file 'limits', so the length is not checked against its kernel"
	fi
	with_slots 10 "$work/plan" | scan '
	parse($0) {
		if (/[,;"]/)
			die(event " holds a comma, semicolon or quote, which a command line cannot")
		gsub(/ /, ",")
		probes = probes ";" $0
		sub(/\/.*/, "", event)
		if (!seen[event]++)
			groups = groups "," event ":*"
	}
	END {
		text = "kprobe_event=" substr(probes, 2) " trace_event=" substr(groups, 2) \
		       " trace_buf_size=" buffer "K trace_clock=local"
		room = limit - length(text)
		if (room < 0)
			die("that is " length(text) " bytes, and the whole command line holds " limit \
			    ": give fewer points or arguments, as in cmdline,%none")
		if (room < 256)
			say("this leaves " room " bytes for the rest of the command line")
		print text
	}' buffer="${buffer:-1024}" limit="$(limit command_line $longest)" -
}

print_for_boot() {
	! grep -q '^#id [^ ]* .*/' "$work/plan" || die "a user program cannot be probed at boot"
	require_one_kernel
	home=${home:-$tree}
	"print_$action"
}
