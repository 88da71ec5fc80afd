#!/usr/bin/env bash
# The CPU time of contended jobs under back-pressure, beside that under max-min sharing.
set -euo pipefail
# shellcheck source=tests/bench/timing.sh
source "$(dirname "$0")/timing.sh"

pairwise="alltoall --algorithm pairwise --system hdr-cpu --size 1G"
jobs=(
  "hashed|$pairwise --nodes 900 --set fabric.taper=3 --set fabric.routing=ecmp"
  "scattered|$pairwise --nodes 600 --placement random"
  "at once|alltoall --algorithm linear --system hdr-cpu --size 256M --nodes 300 --placement random"
  "many ranks|$pairwise --nodes 60 --ranks-per-node 8 --placement random --set fabric.taper=3"
  "torus|$pairwise --nodes 300 --set fabric.topology=torus"
  "dragonfly|$pairwise --nodes 300 --set fabric.topology=dragonfly --set fabric.radix=20 --set fabric.routing=adaptive"
  "nccl alltoall|alltoall --system dgx-h100 --nodes 128 --library nccl --size 256M"
  "nccl on roce|allreduce --system h100-roce --nodes 32 --library nccl --size 1G --set fabric.rail_optimized=false"
)

row() { printf '%-16s%9s%12s%8s\n' "$@"; }
row job 'fair s' 'lossless s' ratio
for job in "${jobs[@]}"; do
  read -ra words <<<"${job#*|}"
  read -r fair _ < <(measure "$collsim" sim "${words[@]}")
  read -r lossless _ < <(measure "$collsim" sim "${words[@]}" --set fabric.congestion=lossless)
  row "${job%%|*}" "$fair" "$lossless" "$(awk "BEGIN {printf \"%.1f\", $lossless / $fair}")"
done
