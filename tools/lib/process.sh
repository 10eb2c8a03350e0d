# shellcheck shell=bash disable=SC2154
# The daemons of the stack in $dir, by name. A process id can be reused, so a pid file counts only
# while the process with that id has the identity that was recorded with it.

# Prints what tells a process from any other with its id. Fails if the process has ended.
process_identity() {
    local stat boot fields
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
    read -ra fields <<<"${stat##*) }"
    local state=${fields[0]} threads=${fields[17]} started=${fields[19]}
    [[ $state != Z || $threads -gt 1 ]] || return 1
    read -r boot </proc/sys/kernel/random/boot_id
    echo "$1 $started $boot"
}

process_ended() {
    ! process_identity "$1" >/dev/null
}

is_running() {
    local prefix=$dir/run/$1 pid identity
    # Another command may remove the files at any moment.
    { read -r pid <"$prefix.pid" && read -r identity <"$prefix.identity"; } 2>/dev/null &&
        [[ $(process_identity "$pid") == "$identity" ]]
}

# Prints the names that match a pattern and have a pid file.
names_like() {
    local path
    for path in "$dir"/run/$1.pid; do
        path=${path##*/}
        echo "${path%.pid}"
    done
}

# spawn NAME COMMAND...: starts a daemon in a session of its own, out of reach of Ctrl-C.
spawn() {
    local name=$1
    shift
    rm -f "$dir/run/$name".{pid,identity,exit}
    setsid --fork "$root/tools/lib/supervise" "$dir/run/$name" "$@" \
        </dev/null >>"$dir/log/$name.log" 2>&1
    wait_until 10 test -s "$dir/run/$name.pid" || die "cannot start $name"
}

# Sends a signal to a process and its children. PostgreSQL's are in no common process group.
signal_family() {
    local children
    mapfile -t children < <(pgrep --parent "$2")
    kill "-$1" "$2" "${children[@]}" 2>/dev/null || true
}

kill_family() {
    local pid children
    kill -STOP "$1" 2>/dev/null || true # so that it starts no more children
    mapfile -t children < <(pgrep --parent "$1")
    kill -KILL "${children[@]}" "$1" 2>/dev/null || true
    for pid in "${children[@]}" "$1"; do
        wait_until 30 process_ended "$pid" || die "process $pid outlives SIGKILL"
    done
}

# end_process NAME SIGNAL: returns once it has ended, by SIGKILL if the signal did not do it.
end_process() {
    local name=$1 signal=$2 pid
    if is_running "$name"; then
        pid=$(<"$dir/run/$name.pid")
        if [[ $signal == KILL ]]; then
            kill_family "$pid"
        else
            # First, since a SIGCONT can hang LeakSanitizer while it stops a process that exits.
            if [[ $name == pg* ]]; then signal_family CONT "$pid"; else kill -CONT "$pid" || true; fi
            kill "-$signal" "$pid" || process_ended "$pid" || die "cannot signal $name"
            if ! wait_until 30 process_ended "$pid"; then
                say "$name did not stop in 30 seconds; killing it"
                kill_family "$pid"
            fi
        fi
        wait_until 2 test -s "$dir/run/$name.exit" || true
    fi
    rm -f "$dir/run/$name".{pid,identity}
}
