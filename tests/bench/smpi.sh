#!/usr/bin/env bash
# Times collsim beside SMPI on the same jobs. docs/performance.md describes them.
# Usage: tests/bench/smpi.sh [A] [B] [C] [D] [E]   (default: all; U alone prints only SMPI's seconds for A)
set -euo pipefail
# shellcheck source=tests/bench/timing.sh
source "$(dirname "$0")/timing.sh"

# Trace replay is SMPI's fastest form.
write_smpi_job() {
  local ranks=$1 uplinks=$2 action=$3 rank
  cat >"$work/platform.xml" <<XML
<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="n" suffix="" radical="0-$((ranks - 1))" speed="1Gf" bw="400Gbps"
           lat="250ns" topology="FAT_TREE" topo_parameters="2;32,$((ranks / 32));1,$uplinks;1,1"/>
</platform>
XML
  seq -f 'n%.0f' 0 $((ranks - 1)) >"$work/hosts"
  for ((rank = 0; rank < ranks; rank++)); do
    printf '%s\n' "$rank init" "$rank $action" "$rank finalize" >"$work/trace.$rank"
    echo "$work/trace.$rank"
  done >"$work/traces"
}

predicted_time() { awk -F, 'END {printf "%.1f", $9}' "$work/output"; }

# Sets `ours` to "CPU MiB predicted".
run_collsim() {
  local ranks=$1 uplinks=$2
  shift 2
  ours=$(median_of "$repeats" "$collsim" sim "$@" --system ideal --nodes "$ranks" --format csv \
    --set fabric.topology=fat_tree --set fabric.hosts_per_leaf=32 \
    --set fabric.uplinks_per_leaf="$uplinks" --set fabric.routing=dmodk \
    --set fabric.link.bandwidth=400Gb/s --set fabric.link.latency=250ns)
  ours+=" $(predicted_time)"
}

# Sets `theirs` likewise. SMPI's default factors model TCP, so they are switched off.
run_smpi() {
  local ranks=$1 uplinks=$2 action=$3 algorithm=$4
  write_smpi_job "$ranks" "$uplinks" "$action"
  theirs=$(measure smpirun -np "$ranks" -platform "$work/platform.xml" -hostfile "$work/hosts" \
    -replay "$work/traces" -no-privatize --cfg="$algorithm" --cfg=smpi/bw-factor:0:1 \
    --cfg=smpi/lat-factor:0:1 --cfg=network/crosstraffic:0 --cfg=smpi/simulate-computation:no)
  theirs+=" $(awk '/Simulation time/ {printf "%.1f", $NF * 1e6; found = 1} END {exit !found}' "$work/output")"
}

row() { printf '%-4s%10s%8s%14s%10s%8s%14s%10s  %s\n' "$@"; }

missed=0
# The target is an awk condition on `speedup` and `mib`.
report() {
  local job=$1 target=$2 verdict='' speedup=- cpu mib predicted smpi_cpu smpi_mib smpi_predicted
  read -r cpu mib predicted <<<"$ours"
  read -r smpi_cpu smpi_mib smpi_predicted <<<"$theirs"
  [[ $smpi_cpu == - ]] || speedup=$(awk "BEGIN {printf \"%.1f\", $smpi_cpu / $cpu}")
  if [[ -n $target ]]; then
    verdict="met: $target"
    awk -v speedup="$speedup" -v mib="$mib" "BEGIN {exit !($target)}" ||
      { verdict="MISSED: $target" && missed=1; }
  fi
  row "$job" "$cpu" "$mib" "$predicted" "$smpi_cpu" "$smpi_mib" "$smpi_predicted" "$speedup" "$verdict"
}

run_smpi_on_a() { run_smpi 1024 32 'allreduce 16777216 0 5' smpi/allreduce:lr; }

if [[ $* == U ]]; then
  run_smpi_on_a
  echo "${theirs%% *}"
  exit
fi
(($# > 0)) || set -- A B C D E
printf '%-4s%32s%32s\n' '' collsim SMPI
row job 'CPU s' MiB 'predicted us' 'CPU s' MiB 'predicted us' speedup target
for job in "$@"; do
  theirs='- - -'
  case $job in
    A)
      run_collsim 1024 32 allreduce --algorithm ring --size 64M
      run_smpi_on_a
      report A 'speedup >= 30'
      ours=$(median_of "$repeats" "$collsim" sim allreduce --algorithm ring --size 64M \
        --system hdr-cpu --nodes 1024 --format csv)
      ours+=" $(predicted_time)"
      report "A'" 'speedup >= 10'
      ours=$(median_of 3 "$collsim" sim allreduce --system dgx-h100 --nodes 16 --library nccl \
        --size 8:8G --format csv)
      ours+=" $(predicted_time)"
      report NCCL 'speedup > 3'
      ;;
    B)
      run_collsim 4096 32 allreduce --algorithm recursive_doubling --size 1M
      run_smpi 4096 32 'allreduce 262144 0 5' smpi/allreduce:rdb
      report B 'speedup >= 10'
      ;;
    C)
      run_collsim 1024 16 alltoall --algorithm pairwise --size 64M
      run_smpi 1024 16 'alltoall 16384 16384 5 5' smpi/alltoall:pair
      report C 'speedup >= 30'
      ;;
    D)
      run_collsim 1024 16 alltoall --algorithm pairwise --size 64M --placement random
      report D ''
      ;;
    E)
      run_collsim 65536 32 allreduce --algorithm recursive_doubling --size 1M
      report E 'mib < 1024'
      ;;
    *)
      echo "There is no job $job; the jobs are A to E." >&2
      exit 2
      ;;
  esac
done
exit "$missed"
