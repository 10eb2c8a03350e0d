# shellcheck shell=bash disable=SC2154
# Reads and changes single settings in the file $config, and leaves its other lines as they are.

# Sets `ours` in the section of the key in $SETTING, and `found` on that key's line.
# shellcheck disable=SC2016
ini_scan='
    BEGIN {
        dot = index(ENVIRON["SETTING"], ".")
        section = tolower(substr(ENVIRON["SETTING"], 1, dot - 1))
        key = tolower(substr(ENVIRON["SETTING"], dot + 1))
    }
    {
        line = tolower($0)
        gsub(/^\357\273\277|[ \t\r]/, "", line)
        if (heading = line ~ /^\[/)
            ours = index(line, "[" section "]") == 1
        found = ours && (index(line, key "=") == 1 || index(line, key ":") == 1)
    }'

# ini_get SECTION.KEY
ini_get() {
    SETTING=$1 LC_ALL=C awk "$ini_scan"'
        found {
            gsub(/^[^=:]*[=:][ \t]*|[ \t]+[;#].*|[ \t\r]+$|["\047]/, "")
            print
            exit
        }' "$config"
}

# ini_set SECTION.KEY VALUE
ini_set() {
    local text
    text=$(SETTING=$1 VALUE=$2 LC_ALL=C awk "$ini_scan"'
        { lines[NR] = $0 }
        found { replace = NR }
        ours && line != "" { append = NR }
        END {
            setting = key " = " ENVIRON["VALUE"]
            if (replace)
                lines[replace] = setting
            else if (append)
                lines[append] = lines[append] "\n" setting
            else
                lines[NR] = lines[NR] "\n\n[" section "]\n" setting
            for (i = 1; i <= NR; i++)
                print lines[i]
        }' "$config")
    printf '%s\n' "$text" >"$config"
}
