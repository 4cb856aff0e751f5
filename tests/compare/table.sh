# shellcheck shell=bash
# Reading rows.txt, and what timers print. This file, ours.sh and rows.txt are copied into gpu-check's bundles, so
# they use only what a minimal Linux has.
#
# A timer works for about $seconds, checks its result, and prints "best_seconds": S. It may also print "peak_kib",
# "rate" or "cold_seconds". What it writes to stderr is shown only if it fails.

# read_rows FILE PATTERN LOG_N: prints the rows whose task matches, with no spaces around their bars. A size above
# 2^LOG_N is lowered to that, and its row loses its goals, or is left out if its peer has one size.
read_rows() {
    PATTERN=${2,,} awk -F ' *[|] *' -v OFS='|' -v most="$3" '!/^#/ && NF > 0 && tolower($1) ~ ENVIRON["PATTERN"] {
        lowered = 0; $7 = $7
        for (size = most + 1; size < 32; size++) lowered += gsub("2\\^" size "[ ,|]", "\001&")
        gsub(/\001[^ ,|]*/, "2^" most)
        $7 = lowered ? "" : $7
        if ((!lowered || $6 == "" || $6 ~ /\^/) && !seen[$1, $3, $5]++) print
    }' "$1"
}

# figure NAME TEXT: prints the first with that name, or fails.
figure() {
    [[ $2 =~ \"$1\":\ ?([0-9][0-9.eE+-]*) ]] && echo "${BASH_REMATCH[1]}"
}

# circuits_in TEXT: prints the circuits that its timers name.
circuits_in() {
    grep -oE '\b(dense|bits|semaphore|sha256)-[^ |]+' <<<"$1" | sort --unique
}
