#!/usr/bin/env bash
# Sets `collsim sim` beside `collsim emu` on the shaped cluster, with one rail and with two.
# docs/validation.md has the results.
set -euo pipefail

rails=2
# shellcheck source=tests/bench/shaped_network.sh
source "$(dirname "$0")/shaped_network.sh"

time_in() { awk -F, 'END {print $9 / 1000}'; }

# Prints "NAME SIZE", and the predicted and the measured milliseconds on one rail and on two.
compare() {
  local job=("$1" --algorithm "$2" --size "$3" --format csv) count times=()
  local interfaces=(none eth0 'eth0,eth1')
  for count in 1 2; do
    times+=("$("$collsim" sim "${job[@]}" --system "$here/shaped_cluster.yaml" --set "node.nics=$count" \
      --set fabric.rail_optimized=true | time_in)")
    times+=("$("$collsim" emu "${job[@]}" --ranks "$hosts" --netns host --interface "${interfaces[count]}" \
      --warmup 1 --repeats "${REPEATS:-7}" 2> >(grep -v 'more ranks than cores' >&2) | time_in)")
  done
  echo "$1/$2 $3 ${times[*]}"
}

{
  compare allreduce multi_rail 8M
  compare bcast multi_rail 8M
  compare reduce multi_rail 8M
  compare pingpong striped 2M
} >/run/results

awk '
  BEGIN {
    print "| Algorithm | Size | emu on one rail (ms) | emu on two (ms) | Speed-up | sim on two (ms) | Error on one | Error on two |"
    print "|---|---|---|---|---|---|---|---|"
  }
  {
    error = $5 / $6 - 1
    if (error > 0.1 || error < -0.1 || $4 / $6 < 1.7) misses++
    printf "| %s | %s | %.1f | %.1f | %.2f | %.1f | %+.1f%% | %+.1f%% |\n",
      $1, $2, $4, $6, $4 / $6, $5, 100 * ($3 / $4 - 1), 100 * error
  }
  END {
    printf "\n%d of %d are at least 1.7 times as fast on two rails, and predicted within 10%%.\n", NR - misses, NR
    exit misses > 0
  }' /run/results
