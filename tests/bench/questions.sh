#!/usr/bin/env bash
# Times ordinary requests at scale against their limits. docs/performance.md describes them.
# Usage: tests/bench/questions.sh [NAME...]   (default: all of questions.tsv)
# U=SECONDS skips the run of SMPI. A request is stopped after PATIENCE times its limit, in wall time.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/bench/timing.sh
source "$bench/timing.sh"
collsim=$(realpath "$collsim")
max_mib=4096

for name in "$@"; do
  if ! cut -f1 "$bench/questions.tsv" | grep -qxF -- "$name"; then
    echo "questions.tsv has no request called $name." >&2
    exit 2
  fi
done
unit=${U:-$("$bench/smpi.sh" U)}
ln -s "$bench/inputs" "$work"
cd "$work"

row() { printf '%-20s%9s%7s%9s%9s  %s\n' "$@"; }
echo "U is $unit s."
row request 'CPU s' MiB 'in U' limit ''
missed=0
while IFS=$'\t' read -r -u 3 name arguments limit; do
  (($# == 0)) || [[ " $* " == *" $name "* ]] || continue
  read -ra words <<<"$arguments"
  patience=$(awk "BEGIN {print ${PATIENCE:-5} * $limit * $unit}")
  if ! result=$(measure timeout "$patience" "$collsim" "${words[@]}" 2>"$work/failure"); then
    row "$name" - - - "$limit" "MISSED: no answer after $patience s"
    grep '^error' "$work/failure" >&2 || true
    missed=1
    continue
  fi
  read -r cpu mib <<<"$result"
  verdict=met
  awk "BEGIN {exit !($cpu <= $limit * $unit && $mib <= $max_mib)}" || { verdict=MISSED && missed=1; }
  row "$name" "$cpu" "$mib" "$(awk "BEGIN {printf \"%.2f\", $cpu / $unit}")" "$limit" "$verdict"
done 3< <(tail -n +2 "$bench/questions.tsv")
exit "$missed"
