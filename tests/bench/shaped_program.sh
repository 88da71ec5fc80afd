#!/usr/bin/env bash
# Records an MPI program on loopback, replays it on the shaped cluster's system file, and sets that
# beside its real time on the shaped cluster. docs/validation.md has the results.
# Usage: tests/bench/shaped_program.sh [HALO_KIB...]   (default: 64 256 1024)
set -euo pipefail

# shellcheck source=tests/bench/shaped_network.sh
source "$(dirname "$0")/shaped_network.sh"
ip link set lo up
program=$(dirname "$collsim")/tests/program_openmpi
steps=5

cat >/run/agent <<'SH'
#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host && $*"
SH
chmod +x /run/agent
mpirun="mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -np $hosts --mca pml ob1"
mpirun+=" --mca btl tcp,self --mca mpi_yield_when_idle 1"

# Prints the median of three runs' seconds.
on_shaped_cluster() {
  for _ in 1 2 3; do
    /run/agent host0 "$mpirun" --host "$(seq -s, -f host%g 0 $((hosts - 1)))" \
      --mca plm_rsh_agent /run/agent --mca plm_rsh_no_tree_spawn 1 "$@" 2>/run/errors ||
      { cat /run/errors >&2 && exit 1; }
  done | sort -n | sed -n 2p
}

replayed() {
  "$collsim" replay /run/recording --system "$here/shaped_cluster.yaml" --format csv "$@" |
    awk -F, 'END {print $4 / 1e6}'
}

(($# > 0)) || set -- 64 256 1024
for halo in "$@"; do
  application=("$program" application $((halo * 1024)) "$steps")
  rm -rf /run/recording
  loopback=$($mpirun --mca btl_tcp_if_include lo "$collsim" mpi --algorithm native \
    --record /run/recording -- "${application[@]}" 2>/dev/null)
  echo "$halo|Open MPI's|$loopback|$(replayed --library openmpi)|$(on_shaped_cluster "${application[@]}")"
  ours=(--algorithm allreduce=ring --algorithm alltoall=pairwise)
  real=$(on_shaped_cluster "$collsim" mpi "${ours[@]}" -- "${application[@]}")
  echo "$halo|ring, pairwise|$loopback|$(replayed "${ours[@]}")|$real"
done | awk -F'|' '
  BEGIN {
    print "| Halo (KiB) | Collectives | On loopback (s) | Replay (s) | Real (s) | Error |"
    print "|---|---|---|---|---|---|"
  }
  {
    error = $4 / $5 - 1
    if (error > 0.15 || error < -0.15) misses++
    printf "| %d | %s | %.2f | %.2f | %.2f | %+.1f%% |\n", $1, $2, $3, $4, $5, 100 * error
  }
  END { exit misses > 0 }'
