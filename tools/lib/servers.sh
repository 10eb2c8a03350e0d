# shellcheck shell=bash disable=SC2154
# How each kind of process in the stack in $dir starts, shows that it is ready, and stops. A name is
# a kind and a number, such as pg0.

pg_bin=${STACK_PG_BIN:-/usr/lib/postgresql/15/bin}

kind_of() {
    echo "${1%%[0-9]*}"
}

title_of() {
    case $1 in pg) echo PostgreSQL ;; redis) echo Redis ;; nats) echo NATS ;; esac
}

# PostgreSQL refuses to run as root, and the user `postgres` may be barred from the folders above
# its data. So it gets the data folder already open, and reaches it through the descriptor.
# Used as: "${in_pg_data[@]}" FOLDER PROGRAM ARGUMENT...
# shellcheck disable=SC2016
in_pg_data=(bash -c 'exec 9<"$0" && cd / && PGDATA=/proc/self/fd/9 exec "$@"')
as_postgres=()
((EUID != 0)) || as_postgres=(setpriv --reuid postgres --regid postgres --init-groups env HOME=/)

create_pg() {
    local data=$1
    rm -rf "$data.new"
    mkdir -m 700 "$data.new"
    ((EUID != 0)) || chown postgres: "$data.new"
    quietly "${in_pg_data[@]}" "$data.new" "${as_postgres[@]}" "$pg_bin/initdb" --no-sync \
        --username postgres --auth trust --encoding UTF8 --locale C || die "cannot create $data"
    cat "$root/tools/lib/postgresql.conf" >>"$data.new/postgresql.conf"
    mv -T "$data.new" "$data"
}

# A copy takes a tenth of the time of initdb, which counts for a caller that starts many stacks.
copy_pg() {
    local data=$1 template=$STACK_PG_CACHE/empty${pg_bin//\//-} # one for each version
    exec 8<"$STACK_PG_CACHE"
    flock 8
    [[ -d $template ]] || create_pg "$template"
    exec 8<&-
    rm -rf "$data.new"
    cp -a "$template" "$data.new"
    mv -T "$data.new" "$data"
}

# create_standby FOLDER PRIMARY
create_standby() {
    local data=$1
    rm -rf "$data.new"
    quietly "$pg_bin/pg_basebackup" --pgdata "$data.new" --no-sync --checkpoint fast \
        --write-recovery-conf --dbname "$(conninfo_of "$2") application_name=${data##*/}" ||
        die "cannot copy $2"
    chmod 700 "$data.new"
    ((EUID != 0)) || chown -R postgres: "$data.new"
    mv -T "$data.new" "$data"
}

start_pg() {
    local data=$dir/data/$1
    if [[ ! -f $data/PG_VERSION ]]; then
        if [[ -d ${STACK_PG_CACHE-} ]]; then copy_pg "$data"; else create_pg "$data"; fi
    fi
    # After a crash this may name a stranger. Shared memory still keeps two servers off one folder.
    rm -f "$data/postmaster.pid"
    lock_pg "$data"
    spawn "$1" "${in_pg_data[@]}" "$data" "${as_postgres[@]}" "${own_env[@]}" \
        "$pg_bin/postgres" -p "$(port_of "$1")"
}

is_clustered() {
    [[ $(<"$dir/run/$1.count") != 1 ]]
}

start_redis() {
    local cluster=() login=()
    mkdir -p "$dir/data/$1"
    [[ -z $password ]] || login=("$(private_file redis.conf <<<"requirepass $password")")
    if is_clustered redis; then
        cluster=(--cluster-enabled yes --cluster-port "$(port_of "$1-bus")" --cluster-node-timeout 2000
            --cluster-require-full-coverage no --repl-diskless-sync-delay 0)
    fi
    spawn "$1" "${own_env[@]}" "${STACK_REDIS_SERVER:-redis-server}" "${login[@]}" \
        --bind 127.0.0.1 --port "$(port_of "$1")" --dir "$dir/data/$1" --save '' --appendonly no --maxmemory 2gb \
        --maxmemory-policy allkeys-lru "${cluster[@]}"
}

redis_cluster_says() {
    [[ $(redis-cli -p "$(port_of "$1")" cluster info 2>&1) == *"$2"* ]]
}

# form_redis_cluster COUNT: returns once every node serves. The nodes remember their cluster.
form_redis_cluster() {
    local n primaries=$(($1 < 6 ? $1 : ($1 + 1) / 2)) primary
    if redis_cluster_says redis0 $'cluster_known_nodes:1\r'; then
        for ((n = 0; n < $1; n++)); do
            {
                echo "cluster set-config-epoch $((n + 1))"
                ((n >= primaries)) ||
                    echo "cluster addslotsrange $((16384 * n / primaries)) $((16384 * (n + 1) / primaries - 1))"
                echo "cluster meet 127.0.0.1 $(port_of redis0) $(port_of redis0-bus)"
            } | redis-cli -p "$(port_of "redis$n")" >/dev/null
        done
        for ((n = primaries; n < $1; n++)); do
            primary=$(redis-cli -p "$(port_of "redis$((n - primaries))")" cluster myid)
            wait_until 30 redis_replicates "redis$n" "$primary" || die "redis$n finds no primary"
        done
    fi
    for ((n = 0; n < $1; n++)); do
        wait_until 30 redis_serves "redis$n" || die "redis$n has not joined its cluster"
    done
}

redis_replicates() {
    [[ $(redis-cli -p "$(port_of "$1")" cluster replicate "$2" 2>&1) == OK ]]
}

redis_serves() {
    redis_cluster_says "$1" cluster_state:ok && redis_cluster_says "$1" cluster_slots_ok:16384 &&
        [[ $(redis-cli -p "$(port_of "$1")" info replication) != *master_link_status:down* ]]
}

start_nats() {
    local cluster=() bus routes=() login=()
    mkdir -p "$dir/data/$1"
    [[ -z $password ]] ||
        login=(-c "$(private_file nats.conf <<<"authorization {user: feedd, password: \"$password\"}")")
    if is_clustered nats; then
        for bus in "$dir"/run/nats*-bus.port; do
            routes+=("nats://127.0.0.1:$(<"$bus")")
        done
        cluster=(--name "$1" --cluster_name feedd --cluster "nats://127.0.0.1:$(port_of "$1-bus")"
            --routes "$(IFS=, && echo "${routes[*]}")")
    fi
    spawn "$1" "${own_env[@]}" nats-server --addr 127.0.0.1 --port "$(port_of "$1")" --jetstream \
        --store_dir "$dir/data/$1" "${cluster[@]}" "${login[@]}"
}

nats_cluster_is_ready() {
    { "$dir/bin/feedctl" --config "$config" status --json 2>/dev/null || true; } | jq -e .nats.reachable >/dev/null
}

start_api() {
    spawn "$1" "${own_env[@]}" "$dir/bin/feedd" api --config "$config" \
        --set "api.listen=127.0.0.1:$(port_of "$1")" \
        --set "admin.listen=127.0.0.1:$(port_of "$1-admin")"
}

start_worker() {
    spawn "$1" "${own_env[@]}" "$dir/bin/feedd" worker --config "$config" \
        --set "admin.listen=127.0.0.1:$(port_of "$1-admin")"
}

all_pg_running() {
    local port
    for port in "$dir"/run/pg*.port; do
        is_running "$(basename "$port" .port)" || return 1
    done
}

is_ready() {
    case $(kind_of "$1") in
    pg) "$pg_bin/pg_isready" -q -h 127.0.0.1 -p "$(port_of "$1")" -U postgres -d postgres ;;
    redis) [[ $(redis-cli -p "$(port_of "$1")" ping 2>&1) == PONG ]] ;;
    nats) port_is_taken "$(port_of "$1")" ;;
    *)
        local probe=readyz
        all_pg_running || probe=healthz # it cannot be ready until they are all back
        [[ $(curl -qsf --noproxy '*' -m 2 "http://127.0.0.1:$(port_of "$1-admin")/$probe") == *@(ready|alive)* ]]
        ;;
    esac
}

is_ready_or_ended() {
    ! is_running "$1" || is_ready "$1"
}

# Returns once the process is ready. If it never is, shows what it logged.
start_process() {
    local name=$1 log=$dir/log/$1.log file logged own_env=()
    touch "$log"
    logged=$(stat -c %s "$log")
    if ! is_running "$name"; then
        for file in "$dir/run/$name"{,-admin,-bus}.port; do
            if [[ -f $file ]] && port_is_taken "$(<"$file")"; then
                die "cannot start $name: port $(<"$file") is in use"
            fi
        done
        if [[ -s $dir/$name.env ]]; then
            mapfile -t own_env < <(echo env && grep "=" "$dir/$name.env")
        fi
        "start_$(kind_of "$name")" "$name"
    fi
    wait_until 120 is_ready_or_ended "$name" && is_running "$name" && return
    tail -c "+$((logged + 1))" "$log" | tail -n 20 >&2
    die "$name did not become ready; its log is $log"
}

stop_process() {
    case $(kind_of "$1") in
    pg | nats) end_process "$1" INT ;; # on SIGTERM, PostgreSQL would wait for its clients
    *) end_process "$1" TERM ;;
    esac
}
