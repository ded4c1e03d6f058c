#!/usr/bin/env bash
# Times the whole process of `tandem detect` on one photo, on the CPU alone and with the default devices, in turns.
#
# Usage: bench/one_photo.sh TANDEM PHOTO [RUNS]
set -euo pipefail
tandem=${1:?the path of the tandem command} photo=${2:?a photo} runs=${3:-15}
unset TANDEM_DEVICES

microseconds_of() {
    local start=${EPOCHREALTIME//[!0-9]/}
    "$tandem" detect "$photo" "$@" >/dev/null || return
    echo $((${EPOCHREALTIME//[!0-9]/} - start))
}

report() {
    printf '%s\n' "${@:2}" | sort -n | awk -v label="$1" '{ ms[NR] = $1 / 1000 } END {
        printf "%-16s median %.1f ms, least %.1f, most %.1f\n", label, ms[int((NR + 1) / 2)], ms[1], ms[NR] }'
}

# The first run brings the program, the model and the photo into the page cache.
microseconds_of >/dev/null
cpu=() default=()
for ((run = 0; run < runs; ++run)); do
    cpu+=("$(microseconds_of --devices cpu)")
    default+=("$(microseconds_of)")
done
report "--devices cpu" "${cpu[@]}"
report "default devices" "${default[@]}"
