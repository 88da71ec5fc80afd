#!/usr/bin/env bash
# Run through ./dev fuzz, which builds first. All that it writes is under build/fuzz, and may be
# derived from reference data, so a finding goes into findings_test.cpp only once written afresh.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build/fuzz
fuzzer=$build/tests/collsim_fuzz
wanted=${1:-all}
seconds=${2:-30}

data=${COLLSIM_REFERENCE_DATA:+$(realpath "$COLLSIM_REFERENCE_DATA")}
[[ -z $data || ! -d $data/data ]] || data=$data/data

# The project's own samples, then other people's, as patterns.
declare -A samples=(
  [system]='configs/*.yaml configs/sites/*.yaml' [study]='configs/studies/*'
  [ibnetdiscover]='tests/data/*.ibnetdiscover' [slurm]='tests/data/*.slurm.conf'
  [simgrid_platform]='tests/data/*.simgrid.xml' [graph]='tests/data/graph.yaml'
  [nccl_topology]='tests/data/*.nccl.xml' [nvidia_smi]='tests/data/*.nvidia-smi.txt'
  [hwloc]='tests/data/two-socket.xml' [msccl]='tests/data/*.msccl.xml' [rules]='tests/data/*.rules'
  [goal]='traces/samples/*.goal' [chakra]='traces/samples/chakra/*' [hpl]='traces/samples/HPL.dat'
  [simgrid_trace]='traces/samples/*.txt' [workload]='traces/samples/*.yaml'
)
declare -A references=(
  [ibnetdiscover]=formats/ibnetdiscover [slurm]=formats/slurm-topology [hwloc]=formats/hwloc
  [simgrid_platform]=formats/simgrid-platform [nccl_topology]=formats/nccl-topo [log]=measured
  [nvidia_smi]=formats/nvidia-smi-topo [msccl]=formats/msccl [rules]=formats/ompi-rules
  [goal]=formats/goal [chakra]=formats/chakra [simgrid_trace]=formats/simgrid-ti
)

# Each line of seeds.txt is a target and an input, which has \n for its newlines.
plant_seeds() {
  local target=$1 folder=$2 name input pattern patterns count=0
  while read -r name input; do
    count=$((count + 1))
    [[ $name != "$target" ]] || printf '%b' "$input" >"$folder/seed$count"
  done <"$root/tests/fuzz/seeds.txt"
  read -ra patterns <<<"${samples[$target]:-}"
  for pattern in "${patterns[@]}"; do
    (cd "$root" && compgen -G "$pattern" | xargs -d '\n' cp -t "$folder")
  done
}

fuzz() {
  local target=$1
  local work=$build/targets/$target
  local corpora=("$work/corpus")
  rm -rf "$work/scratch"
  mkdir -p "$work/corpus" "$work/scratch"
  plant_seeds "$target" "$work/corpus"
  [[ -z $data || -z ${references[$target]:-} ]] || corpora+=("$data/${references[$target]}")
  cd "$work/scratch"
  if COLLSIM_FUZZ_TARGET=$target "$fuzzer" -max_total_time="$seconds" -max_len=16384 -timeout=60 \
    -len_control=0 -dict="$root/tests/fuzz/words.dict" \
    -rss_limit_mb=4096 -malloc_limit_mb=1024 -artifact_prefix="$work/" "${corpora[@]}" >"$work/log" 2>&1; then
    echo "$target: $(grep '^Done' "$work/log")"
  else
    echo "$target: FAILED; see $work/log"
    status=1
  fi
}

export HWLOC_PLUGINS_BLACKLIST=hwloc_pci UBSAN_OPTIONS=print_stacktrace=1
export LSAN_OPTIONS="suppressions='$root/tests/leaks.supp':print_suppressions=0"
mapfile -t targets < <(env -u COLLSIM_FUZZ_TARGET "$fuzzer")
if [[ " all ${targets[*]} " != *" $wanted "* || ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: ./dev fuzz [TARGET] [SECONDS], where TARGET is one of: all ${targets[*]}" >&2
  exit 2
fi
status=0
for each in "${targets[@]}"; do
  [[ $wanted != all && $wanted != "$each" ]] || fuzz "$each"
done
exit "$status"
