# shellcheck shell=bash disable=SC2154
# The ports of the stack in $dir. Each is kept in run/NAME.port.

port_of() {
    echo "$(<"$dir/run/$1.port")"
}

port_is_taken() {
    [[ -n $(ss -Hltn "sport = :$1") ]]
}

# Prints a port that no outgoing connection can be given, so that it stays free during a restart.
random_port() {
    local low high port
    read -r low high <<<"$(</proc/sys/net/ipv4/ip_local_port_range)"
    for _ in {1..1000}; do
        port=$((10000 + SRANDOM % 55536))
        ((port >= low && port <= high)) || break
    done
    echo "$port"
}

# Gives NAME a port that no other stack of this user has, be that one starting or down. The claim
# is a link to the port's file, so it lapses when the stack's folder is removed.
choose_port() {
    local file=$dir/run/$1.port claims=/tmp/feedd-ports-$UID port
    mkdir -m 700 "$claims" 2>/dev/null || [[ -O $claims && ! -L $claims ]] ||
        die "cannot keep track of ports in $claims"
    touch "$file"
    exec 8<"$claims"
    flock 8
    port=$(random_port)
    while [[ -e $claims/$port ]] || port_is_taken "$port"; do
        port=$(random_port)
    done
    ln -sf "$file" "$claims/$port"
    exec 8<&-
    echo "$port" >"$file"
}

# needs_port PORT-NAME PROCESS: true if it has none, or if another program has taken it meanwhile.
needs_port() {
    [[ -s $dir/run/$1.port ]] || return 0
    if is_running "$2" || ! port_is_taken "$(port_of "$1")"; then
        return 1
    fi
    say "port $(port_of "$1") is in use, so $1 gets another"
}
