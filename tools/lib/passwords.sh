# shellcheck shell=bash disable=SC2154,SC2034
# One password for all the servers of the stack in $dir. It reaches them through files and the
# environment, since every user can read a command line.

password='' new_password=false

load_password() {
    [[ -f $dir/run/password ]] || return 0
    password=$(<"$dir/run/password")
    export REDISCLI_AUTH=$password
}

draw_password() {
    local running
    [[ -z $password ]] || return 0
    ((counts[redis] == 1 && counts[nats] == 1)) || die "--passwords is not for clusters"
    mapfile -t running < <(names_like '*')
    stop_in_order "${running[@]}"
    new_secret | install -m 600 /dev/stdin "$dir/run/password"
    load_password
    new_password=true
}

# private_file NAME: stores its input for this user alone, and prints the path.
private_file() {
    install -m 600 /dev/stdin "$dir/run/$1"
    echo "$dir/run/$1"
}

# lock_pg FOLDER, while its server is stopped
lock_pg() {
    local rules='host all all 127.0.0.1/32 scram-sha-256
host replication all 127.0.0.1/32 scram-sha-256'
    [[ -n $password && ! -f $1/standby.signal && $(<"$1/pg_hba.conf") != "$rules" ]] || return 0
    quietly "${in_pg_data[@]}" "$1" "${as_postgres[@]}" "$pg_bin/postgres" --single postgres \
        <<<"ALTER ROLE postgres PASSWORD '$password'" || die "cannot set a password in $1"
    echo "$rules" >"$1/pg_hba.conf"
}
