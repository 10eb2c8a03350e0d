# shellcheck shell=bash
# Completion for feedctl and feedd. It reads their --help, and so knows every command and option.

_feedd_complete() {
    local current=$2 previous=$3 word command=() words
    if [[ $previous == --config || $previous == -c ]]; then
        return # with no reply, bash completes file names
    fi
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == [a-z]* ]] && "$1" "${command[@]}" "$word" --help &>/dev/null; then
            command+=("$word")
        fi
    done
    if [[ $current == -* ]]; then
        words=$("$1" "${command[@]}" --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*')
    else
        words=$("$1" "${command[@]}" --help |
            awk -v n="${#command[@]}" '/^(Commands|Roles)/, /^$/ { if (/^  /) print $(n + 1) }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current" | sort -u)
}

complete -o default -F _feedd_complete feedctl feedd
