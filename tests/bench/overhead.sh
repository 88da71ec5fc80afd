#!/usr/bin/env bash
# Times `collsim emu` beside fi_pingpong and Open MPI. docs/performance.md has the method.
# Usage: tests/bench/overhead.sh [pingpong] [allreduce]   (default: both)
set -euo pipefail

# Both peers listen on every interface, so they get a network that has only loopback.
if [[ -z ${COLLSIM_ISOLATED:-} ]]; then
  as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  COLLSIM_ISOLATED=1 exec unshare --net "${as_root[@]}" "$0" "$@"
fi
PATH+=:/usr/sbin
ip link set lo up

here=$(dirname "$0")
collsim=${COLLSIM:-$here/../../build/release/collsim}
rounds=${ROUNDS:-5}
target=1.2
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server" 2>/dev/null; rm -rf "$work"' EXIT
# Where collsim binds its two ranks.
mapfile -t cpus < <(hwloc-distrib --single --taskset 2)

# Each of these prints lines of "BYTES MICROSECONDS".
ours() {
  local operation=$1 provider=$2 timing=$3 sizes
  shift 3
  sizes=$*
  "$collsim" emu "$operation" --ranks 2 --provider "$provider" --timing "$timing" \
    --size "${sizes// /,}" --format csv | awk -F, 'NR > 1 {print $8, $9}'
}

their_pingpong() {
  local provider=$1 size iterations command
  shift
  for size in "$@"; do
    iterations=$((size <= 16384 ? 100000 : 1000000000 / size))
    [[ $provider == shm ]] || ((iterations <= 20000)) || iterations=20000
    command=(fi_pingpong -p "$provider" -e rdm -m tagged -S "$size" -I "$iterations")
    taskset "${cpus[0]}" "${command[@]}" >/dev/null &
    server=$!
    until [[ -n $(ss -Hltn 'sport = 47592') ]]; do
      kill -0 "$server"
      sleep 0.05
    done
    taskset "${cpus[1]}" "${command[@]}" 127.0.0.1 | awk -v size="$size" 'END {print size, $(NF - 1)}'
    wait "$server"
    server=
  done
}

their_allreduce() {
  local btl=$1
  shift
  mpirun --allow-run-as-root --oversubscribe -np 2 --bind-to hwthread --use-hwthread-cpus \
    --mca pml ob1 --mca btl "self,$btl" --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo \
    "$work/mpi_allreduce" "$@"
}

# On a shared machine whole rounds run at half speed, on either side, so each side's best counts.
best_at() { awk -v size="$1" '$1 == size {print $2}' "$2" | sort -g | sed -n 1p; }

missed=0
report() {
  local operation=$1 provider=$2 size
  shift 2
  for size in "$@"; do
    awk -v us="$(best_at "$size" "$work/ours")" -v peer="$(best_at "$size" "$work/theirs")" \
      -v label="$(printf '%-11s%-13s%10s' "$operation" "$provider" "$size")" -v target="$target" \
      'BEGIN {
        met = us > 0 && us / peer <= target
        printf "%s%14.2f%14.2f%8.2f%s\n", label, us, peer, us / peer, met ? "" : "  MISSED"
        exit !met
      }' || missed=1
  done
  rm "$work/ours" "$work/theirs"
}

(($# > 0)) || set -- pingpong allreduce
printf '%-11s%-13s%10s%14s%14s%8s\n' operation provider bytes 'collsim us' 'peer us' ratio
if [[ $* == *pingpong* ]]; then
  read -ra sizes <<<"${SIZES:-8 1024 4096 16384 65536 262144 1048576}"
  for provider in ${PROVIDERS:-shm net tcp;ofi_rxm}; do
    for ((round = 0; round < rounds; round++)); do
      ours pingpong "$provider" queued "${sizes[@]}" >>"$work/ours"
      their_pingpong "$provider" "${sizes[@]}" >>"$work/theirs"
    done
    report pingpong "$provider" "${sizes[@]}"
  done
fi
if [[ $* == *allreduce* ]]; then
  mpicxx -std=c++20 -O2 -DOMPI_SKIP_MPICXX "$here/mpi_allreduce.cpp" -o "$work/mpi_allreduce"
  sizes=(65536 262144 1048576 4194304 16777216 67108864)
  for path in shm:vader net:tcp; do
    for ((round = 0; round < rounds; round++)); do
      ours allreduce "${path%:*}" slowest "${sizes[@]}" >>"$work/ours"
      their_allreduce "${path#*:}" "${sizes[@]}" >>"$work/theirs"
    done
    report allreduce "${path%:*}" "${sizes[@]}"
  done
fi
exit "$missed"
