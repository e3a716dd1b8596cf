#!/usr/bin/env bats
# The check of the layers finds each kind of fault. scripts/lint runs it on the project.

# finds MESSAGE FILE TEXT...: with those files in a project that is otherwise in order.
finds() {
	local message=$1 root
	root=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	set -- arch/arch.h '/* DW_TAG_member */' fs/tree/node.h '#include "arch/arch.h"' \
		resolver/debuginfo/dwarf/die.h 'struct die;' "${@:2}"
	while (($#)); do
		mkdir -p "$root/${1%/*}"
		echo "$2" >"$root/$1"
		shift 2
	done
	run "$BATS_TEST_DIRNAME/../../scripts/check-layers" "$root"
	[[ $status == 1 && ${#lines[@]} == 1 && $output == *"$message"* ]]
}

@test "finds an include that points up, sideways, or into a reader" {
	finds 'fs/tree/ is not below resolver/site/' resolver/site/a.c '#include "fs/tree/node.h"'
	finds 'is not below' resolver/flow/a.c '#include "resolver/debuginfo/b.h"' resolver/debuginfo/b.h ''
	finds "one reader's own" resolver/site/a.c '#include "resolver/debuginfo/dwarf/die.h"'
	finds 'no path from' fs/tree/a.c '#include "node.h"'
	finds 'in no layer' resolver/loose.c ''
}

@test "finds files that include each other" {
	finds 'include each other' arch/a.h '#include "arch/arch.h"' arch/arch.c '#include "arch/a.h"'
}

@test "finds names that are out of place, and a file name used twice" {
	finds 'names DW_OP_plus' resolver/value/a.c 'int a = DW_OP_plus;'
	finds 'names EM_ARM' resolver/value/a.c 'int a = EM_ARM;'
	finds 'has the name of' resolver/base/node.h ''
}
