#!/usr/bin/env bash
# Times the replay of two GOAL files, one ten times the other, beside SMPI's time for job A.
# Usage: tests/bench/replay.sh [U]   (that time in seconds; default: measure it)
set -euo pipefail
# shellcheck source=tests/bench/timing.sh
source "$(dirname "$0")/timing.sh"

unit=${1:-$(REPEATS=1 "$(dirname "$0")/smpi.sh" U)}

# A ring of 256 ranks. In each round a rank sends, receives, and computes twice for uneven times, so
# that the ranks are out of step.
write_goal() {
  awk -v rounds=$(($1 / 1024 + 1)) 'BEGIN {
    srand(1)
    print "num_ranks 256"
    for (rank = 0; rank < 256; rank++) {
      print "rank " rank " {"
      for (l = 0; l < 4 * rounds; l += 4) {
        printf "l%d: send 8192b to %d tag %d\nl%d: recv 8192b from %d tag %d\n", l + 1, (rank + 1) % 256, l, l + 2, (rank + 255) % 256, l
        printf "l%d: calc %d\nl%d: calc %d\n", l + 3, 1000 + 4000 * rand(), l + 4, 500 * rand()
        if (l > 0) printf "l%d requires l%d\nl%d requires l%d\n", l + 1, l, l + 2, l
        printf "l%d irequires l%d\nl%d requires l%d\nl%d requires l%d\n", l + 3, l + 1, l + 4, l + 2, l + 4, l + 3
      }
      print "}"
    }
  }' >"$work/$1.goal"
}

write_goal 400000
write_goal 4000000
echo "U is $unit s. The targets are U/5, 150 bytes an operation, and a ratio of 12."
printf '%-20s%12s%12s%8s%8s%10s\n' '' '0.4 M (s)' '4 M (s)' ratio U/time 'B per op'
missed=0
for model in '--system ideal' '--system hdr-cpu' '--loggops default'; do
  read -ra flags <<<"$model"
  small=$(median_of "$repeats" "$collsim" replay "$work/400000.goal" "${flags[@]}")
  large=$(median_of "$repeats" "$collsim" replay "$work/4000000.goal" "${flags[@]}")
  awk -v model="$model" -v unit="$unit" '{
    bytes = $4 * 2^20 / 4e6
    is_met = $3 < unit / 5 && bytes < 150 && $3 <= 12 * $1
    printf "%-20s%12.2f%12.2f%8.1f%8.1f%10.0f  %s\n", model, $1, $3, $3 / $1, unit / $3, bytes, is_met ? "met" : "MISSED"
    exit !is_met
  }' <<<"$small $large" || missed=1
done
exit "$missed"
