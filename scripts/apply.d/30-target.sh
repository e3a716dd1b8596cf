# ---- The target's kernel -----------------------------------------------------------------------

# Prints the GNU build id among the ELF notes, of either byte order, that "od -v -b" has printed.
find_build_id() {
	awk '
	function word(at, is_big,    value, i) {
		for (i = 0; i < 4; i++)
			value = value * 256 + byte[at + (is_big ? i : 3 - i)]
		return value
	}
	{
		for (i = 2; i <= NF; i++)
			byte[size++] = substr($i, 1, 1) * 64 + substr($i, 2, 1) * 8 + substr($i, 3, 1)
	}
	END {
		for (at = 0; at + 16 < size; at += 4) {
			if (byte[at + 12] != 71 || word(at + 12, 1) != 1196315904) # "GNU"
				continue
			is_big = byte[at] == 0
			end = at + 16 + word(at + 4, is_big)
			if (word(at, is_big) != 4 || word(at + 8, is_big) != 3 || end > size)
				continue
			for (i = at + 16; i < end; i++)
				printf "%02x", byte[i]
			exit
		}
	}'
}

read_build_id() { dd if="$1" bs=4096 count=4 2>/dev/null | od -v -b | find_build_id; }

# Takes a line "#id BUILD-ID SUBJECT".
check_build_id() {
	subject=${1#* * } wanted=${1#* } wanted=${wanted%% *}
	case $subject in
	-) title='the running kernel' notes=$root/sys/kernel/notes ;;
	*/*) title=$subject notes=$subject ;;
	*) title="module $subject" notes=$root/sys/module/$subject/notes/.note.gnu.build-id ;;
	esac
	if [ "$wanted" = - ]; then
		say "warning: these definitions come with no build id to compare with $title;" \
			"'apply save' makes a file that has one"
		return 0
	fi
	found=$(read_build_id "$notes")
	if [ "$found" = "$wanted" ]; then
		return 0
	elif [ -n "$found" ]; then
		problem="$title has build id $found, but these definitions are for $wanted"
		cure='mount the matching image'
	elif [ "$title" = "module $subject" ] && [ ! -d "${notes%/notes/*}" ]; then
		problem="$title is not loaded, so its build id is unknown" cure='load it'
	else
		problem="cannot read a build id from $notes" cure='check that it is there'
	fi
	[ -n "$force" ] || die "$problem: $cure, or use --force"
	say "warning: $problem"
}

# Runs COMMAND... on each line of the plan that starts with the word $1.
each_planned() {
	planned=$(grep "^$1 " "$work/plan") || [ $? = 1 ] || exit 1
	shift
	each_line "$planned" "$@"
}

find_tracefs() {
	tracefs=$root/sys/kernel/tracing
	[ ! -d "$tracefs/events" ] || return 0
	mounted=$(awk '$3 == "tracefs" && $2 !~ /\/instances\// { print $2; exit }' \
		"$root/proc/mounts" 2>/dev/null)
	for tracefs in ${mounted:+"$root$mounted"} "$root/sys/kernel/debug/tracing"; do
		[ ! -d "$tracefs/events" ] || return 0
	done
	[ -z "$root" ] || die "no tracefs under $root: mount it at $root/sys/kernel/tracing"
	[ "$(id -u)" = 0 ] || die "tracefs is out of this user's reach: run this as root"
	tracefs=/sys/kernel/tracing
	mount -t tracefs tracefs $tracefs 2>/dev/null && return
	tracefs=/sys/kernel/debug/tracing
	mount -t debugfs debugfs ${tracefs%/*} 2>/dev/null && [ -d $tracefs/events ] && return
	die "cannot mount tracefs: is /sys mounted, and the kernel built with CONFIG_KPROBE_EVENTS?"
}

# Appends the line $2 to the file $1 in one write, since the kernel runs each write by itself.
# printf cuts a line that outgrows its buffer, which a small C library keeps at 256 bytes.
put() {
	if [ ${#2} -lt 250 ]; then
		printf '%s\n' "$2" >>"$1"
	elif printf '%s\n' "$2" >"$work/line"; then
		dd bs=8192 <"$work/line" >>"$1"
	else
		# Not every dd can gather its input, but a full disk must not stop us from restoring.
		printf '%s\n' "$2" | dd ibs=4096 obs=8192 >>"$1"
	fi
} 2>/dev/null

# Shows the last entry of the error_log in the folder $1, if it is about the text $2.
show_error_log() {
	entry=$(tail -n 3 "$1/error_log" 2>/dev/null)
	case $entry in
	*"$2"*) printf '%s\n' "$entry" >&2 ;;
	*) return 1 ;;
	esac
}
