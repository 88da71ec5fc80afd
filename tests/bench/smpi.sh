#!/usr/bin/env bash
# Times collsim beside SMPI on the same jobs. docs/performance.md describes them.
# Usage: tests/bench/smpi.sh [A] ... [H]   (default: all; U alone prints only SMPI's seconds for A)
# With EXACT=1, collsim takes no shortcuts.
set -euo pipefail
# shellcheck source=tests/bench/timing.sh
source "$(dirname "$0")/timing.sh"
method=() fastest=150
[[ -z ${EXACT:-} ]] || method=(--exact) fastest=60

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

# Of the last row. An algorithm's name is quoted if it has commas.
field() { sed 's/"[^"]*"//g' "$work/output" | awk -F, -v field="$1" 'END {printf "%.1f", $field}'; }
predicted_time() { field 9; }
messages() { field 12; }

# Sets `ours` to "CPU MiB predicted".
run_collsim() {
  local ranks=$1 uplinks=$2
  shift 2
  ours=$(median_of "$repeats" "$collsim" sim "$@" "${method[@]}" --system ideal --nodes "$ranks" --format csv \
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

run_on_dgx() {
  ours=$(median_of "$repeats" "$collsim" sim allreduce "${method[@]}" --system dgx-h100 --format csv "$@")
  ours+=" $(predicted_time)"
}

row() { printf '%-6s%9s%7s%14s%9s%7s%14s%9s  %s\n' "$@"; }

missed=0
declare -A cpu_of
# The target is an awk condition on `speedup` and `mib`. A job that SMPI does not run is set beside U.
report() {
  local job=$1 target=$2 verdict speedup cpu mib predicted smpi_cpu smpi_mib smpi_predicted
  read -r cpu mib predicted <<<"$ours"
  read -r smpi_cpu smpi_mib smpi_predicted <<<"$theirs"
  cpu_of[$job]=$cpu
  speedup=$(awk "BEGIN {printf \"%.2f\", $smpi_cpu / $cpu}")
  verdict="met: $target"
  awk -v speedup="$speedup" -v mib="$mib" "BEGIN {exit !($target)}" ||
    { verdict="MISSED: $target" && missed=1; }
  row "$job" "$cpu" "$mib" "$predicted" "$smpi_cpu" "$smpi_mib" "$smpi_predicted" "$speedup" "$verdict"
}

# After a job, this runs a smaller one of its kind. Ten times the messages may cost twenty times the CPU.
report_growth() {
  local job=$1 many growth verdict=met
  many=$(messages)
  "${@:2}"
  growth=$(awk "BEGIN {printf \"%.1f\", 10 ^ (log(${cpu_of[$job]} / ${ours%% *}) / log($many / $(messages)))}")
  awk "BEGIN {exit !($growth <= 20)}" || { verdict=MISSED && missed=1; }
  echo "      ten times the messages cost $growth times the CPU: $verdict"
}

ring=(allreduce --algorithm ring --size 64M)
doubling=(allreduce --algorithm recursive_doubling --size 1M)
pairwise=(alltoall --algorithm pairwise)
hierarchical=(--algorithm hierarchical --size 1G)

(($# > 0)) || set -- A B C D E F G H
if [[ $* != U && ! $* =~ ^[A-H](\ [A-H])*$ ]]; then
  echo "The jobs are A to H." >&2
  exit 2
fi
run_smpi 1024 32 'allreduce 16777216 0 5' smpi/allreduce:lr
smpi_on_a=$theirs
unit=${theirs%% *}
if [[ $* == U ]]; then
  echo "$unit"
  exit
fi
printf '%-6s%30s%30s\n' '' collsim SMPI
row job 'CPU s' MiB 'predicted us' 'CPU s' MiB 'predicted us' speedup target
for job in "$@"; do
  theirs="$unit - -"
  case $job in
    A)
      theirs=$smpi_on_a
      run_collsim 1024 32 "${ring[@]}"
      report A "speedup >= $fastest"
      report_growth A run_collsim 320 32 "${ring[@]}"
      theirs="$unit - -"
      ours=$(median_of "$repeats" "$collsim" sim "${ring[@]}" "${method[@]}" --system hdr-cpu --nodes 1024 --format csv)
      ours+=" $(predicted_time)"
      report "A'" 'speedup >= 10'
      ;;
    B)
      run_smpi 4096 32 'allreduce 262144 0 5' smpi/allreduce:rdb
      run_collsim 4096 32 "${doubling[@]}"
      report B 'speedup >= 10'
      ;;
    C)
      run_smpi 1024 16 'alltoall 16384 16384 5 5' smpi/alltoall:pair
      run_collsim 1024 16 "${pairwise[@]}" --size 64M
      report C "speedup >= $fastest"
      report_growth C run_collsim 320 16 "${pairwise[@]}" --size 20M
      ;;
    D)
      run_collsim 1024 16 "${pairwise[@]}" --size 64M --placement random
      report D 'speedup >= 15'
      report_growth D run_collsim 320 16 "${pairwise[@]}" --size 20M --placement random
      ;;
    E)
      run_collsim 65536 32 "${doubling[@]}"
      report E 'speedup >= 15 && mib <= 400'
      report_growth E run_collsim 8192 32 "${doubling[@]}"
      ;;
    F)
      repeats=1 run_collsim 1048576 32 "${doubling[@]}"
      report F 'speedup >= 1 && mib <= 4096'
      report_growth F run_collsim 131072 32 "${doubling[@]}"
      ;;
    G)
      repeats=1 run_on_dgx --nodes 16 --library nccl --size 8:8G
      report "G'" 'speedup >= 3'
      repeats=1 run_on_dgx --nodes 128 --library nccl --size 8:8G
      report G 'speedup >= 0.5'
      ;;
    H)
      repeats=1 run_on_dgx --nodes 12288 "${hierarchical[@]}"
      report H 'speedup >= 0.5 && mib <= 4096'
      report_growth H run_on_dgx --nodes 1536 "${hierarchical[@]}"
      ;;
  esac
done
exit "$missed"
