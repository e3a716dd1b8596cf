# Runs programs that a return probe would kill, with the probes in /probes. See ../programs.bats.
# shellcheck shell=sh
# shellcheck source=tests/lib/guest-checks.sh
. /guest-checks.sh

# run PROGRAM: with /probes/PROGRAM armed. It must end as it does without them.
run() {
	alone=$("/$1" 2>&1)
	echo >"$T/trace"
	cat "/probes/$1" >>"$T/uprobe_events"
	echo 1 >"$T/events/probe/enable"
	probed=$("/$1" 2>&1 || echo "status $?")
	echo 0 >"$T/events/probe/enable"
	cp "$T/trace" /tmp/trace
	echo >"$T/uprobe_events"
	has "$alone" '^done'
	same "$probed" "$alone"
}

# values EVENT: the fields of each of its events, with a semicolon behind them.
values() {
	sed -n "s/.* $1: ([^)]*) \(.*\)/\1;/p" /tmp/trace | tr -d '\n'
}

check_go() {
	run stacks
	same "$(values entered)" "$(seq 199 -1 0 | sed 's/.*/depth=& tag=5;/' | tr -d '\n')"
	same "$(values left)" "$(seq 1000 1199 | sed 's/.*/ret=&;/' | tr -d '\n')"
	same "$(values bottom)" 'tag=5;'
	same "$(values label)" 'ret=43 length=2 first=98;'
	same "$(values pack)" 'serial=7 weight=1199 count=9;'
	same "$(values deferring)" 'ret=3 total=106 ret2=1;'
	same "$(values escaping)" 'ret=11 ret1=12;'
	same "$(values halved)" 'number=1199;number=599;'
}

check_exceptions() {
	run throwing
	same "$(values check__return)" 'ret=11;ret=21;ret=41;ret=60;'
	same "$(values audit__return)" 'ret=12;ret=22;ret=-3;ret=42;ret=61;ret=-6;'
	same "$(values forward__return)" 'ret=77;'
	same "$(values harmless__return)" 'ret=102;'
}

# So the other checks cannot pass merely because this kernel's return probes are harmless.
check_return_probe_kills() {
	cp /throwing /doomed
	has "$(run doomed)" "terminate called"
}

run_checks go exceptions return_probe_kills
