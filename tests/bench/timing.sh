# shellcheck shell=bash disable=SC2034
# What the benchmarks of simulation share.

collsim=${COLLSIM:-$(dirname "$0")/../../build/release/collsim}
repeats=${REPEATS:-5}
for tool in "$collsim" smpirun /usr/bin/time; do
  if ! command -v "$tool" >/dev/null; then
    echo "$tool is missing; ./dev bench smpi sets everything up." >&2
    exit 2
  fi
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints the CPU seconds, user and system, and the peak MiB of a command and its children.
measure() {
  local TIMEFORMAT='%3U %3S'
  if ! { time /usr/bin/time -f %M -o "$work/memory" "$@" >"$work/output" 2>&1; } 2>"$work/cpu"; then
    cat "$work/output" >&2
    return 1
  fi
  awk -v kib="$(cat "$work/memory")" '{printf "%.3f %.0f\n", $1 + $2, kib / 1024}' "$work/cpu"
}

median_of() {
  local count=$1 run
  shift
  for ((run = 0; run < count; run++)); do measure "$@" || return 1; done | sort -n |
    sed -n "$(((count + 1) / 2))p"
}
