#!/usr/bin/env bash
# Sets `collsim sim` beside `collsim emu` on 8 hosts with shaped links.
# docs/validation.md has the results.
# Usage: tests/bench/shaped_cluster.sh [MESSAGE_KIB...]   (default: 512 2048)
set -euo pipefail

# shellcheck source=tests/bench/shaped_network.sh
source "$(dirname "$0")/shaped_network.sh"

# Prints "NAME BYTES MESSAGE_KIB PREDICTED_US MEDIAN_US MIN_US MAX_US".
compare() {
  local operation=$1 algorithm=$2 bytes=$3 predicted
  local job=("$operation" --algorithm "$algorithm" --size "$bytes" --format csv)
  predicted=$("$collsim" sim "${job[@]}" --system "$here/shaped_cluster.yaml" | awk -F, 'END {print $9}')
  "$collsim" emu "${job[@]}" --ranks "$hosts" --netns host --provider net --warmup 1 \
    --repeats "${REPEATS:-7}" 2> >(grep -v 'more ranks than cores' >&2) |
    awk -F, -v prefix="$operation/$algorithm $bytes $message $predicted" 'END {print prefix, $9, $17, $18}'
}

(($# > 0)) || set -- 512 2048
for message in "$@"; do
  compare allreduce ring $((message * 1024 * hosts))
  compare allreduce recursive_doubling $((message * 1024))
  compare alltoall pairwise $((message * 1024 * hosts))
  compare bcast binomial $((message * 1024))
  compare incast direct $((message * 1024))
done >/run/results

awk '
  BEGIN {
    print "| Algorithm | Size (KiB) | Message (KiB) | sim (ms) | emu (ms) | emu range (ms) | Error |"
    print "|---|---|---|---|---|---|---|"
  }
  {
    name[NR] = $1 " at " $2; sim[NR] = $4; emu[NR] = $5
    error = $4 / $5 - 1
    if (error > 0.1 || error < -0.1) misses++
    printf "| %s | %d | %d | %.1f | %.1f | %.1f to %.1f | %+.1f%% |\n",
      $1, $2 / 1024, $3, $4 / 1000, $5 / 1000, $6 / 1000, $7 / 1000, 100 * error
  }
  END {
    for (a = 1; a <= NR; a++) for (b = 1; b <= NR; b++) {
      if (emu[a] <= 1.2 * emu[b] && sim[a] <= 1.2 * sim[b]) continue
      pairs++
      if (emu[a] > emu[b] && sim[a] > sim[b]) continue
      swaps++
      print "Ordered differently: " name[a] " and " name[b]
    }
    printf "\n%d of %d within 10%%. Of %d pairs that differ by over 20%%, %d are ordered alike.\n",
      NR - misses, NR, pairs, pairs - swaps
    exit misses + swaps > 0
  }' /run/results
