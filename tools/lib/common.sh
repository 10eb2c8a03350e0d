# shellcheck shell=bash
# What every script in tools/ needs.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# Prints the comment that opens the running script.
usage() {
    sed -En '2,/^[^#]|^$/s/^# ?//p' "$0"
}

# Sets `option` and `value` from "--name=value" or "--name value", and `taken` to the words used.
# shellcheck disable=SC2034
take_option() {
    if [[ $1 == *=* ]]; then
        option=${1%%=*} value=${1#*=} taken=1
    else
        option=$1 value=${2-} taken=2
    fi
}

# wait_until SECONDS COMMAND...: fails if the command has not succeeded by then.
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS <= deadline)) || return 1
        sleep 0.04
    done
}

# Whatever this script starts from here on ends with it. Ctrl-C ends the script too, even if the
# program that it waits for takes the signal and exits in order.
end_children_at_exit() {
    "$root/tools/lib/reaper.py" $$
    trap 'exit 130' INT
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# build_in DIR [MESON OPTION]...: configures DIR if it is new, and brings it up to date.
build_in() {
    local build=$1
    shift
    mkdir -p "$build"
    (
        exec 8<"$build"
        flock 8
        if [[ ! -f $build/build.ninja ]]; then
            say "building in $build"
            quietly meson setup "$build" "$root" "$@" || die "cannot configure $build"
        fi
        quietly ninja -C "$build" || die "the build in $build failed"
    ) || exit
}

# changed_since COMMIT: prints the files that are new or differ from it, committed or not.
changed_since() {
    git -C "$root" rev-parse --quiet --verify "$1^{commit}" >/dev/null || die "$1 is not a commit"
    git -C "$root" diff --name-only --diff-filter=d "$1" --
    git -C "$root" ls-files --others --exclude-standard
}

# The system tests spend much of their time waiting, so more of them run than there are cores.
test_processes() {
    echo $(($(nproc) < 5 ? $(nproc) + 2 : 6))
}

# The build that tools/test, tools/check and tools/lint use.
checked_build=$root/build-test

build_checked() {
    build_in "$checked_build" --buildtype debug -Db_lto=false -Doptimization=1 -Dwerror=true \
        -Db_sanitize=address,undefined -Dcrash_points=true
}
