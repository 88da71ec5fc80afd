#!/usr/bin/env bash
# What `collsim mpi` costs on two ranks of Open MPI: its allreduce beside the library's own, and hpcc
# with and without a recording. docs/performance.md has the results.
set -euo pipefail

if [[ -z ${COLLSIM_ISOLATED:-} ]]; then
  COLLSIM_ISOLATED=1 exec unshare --net --map-root-user "$(realpath "$0")" "$@"
fi
PATH+=:/usr/sbin
ip link set lo up
here=$(dirname "$0")
collsim=$(realpath "${COLLSIM:-$here/../../build/release/collsim}")
repeats=${REPEATS:-5}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
launch() { mpirun.openmpi --allow-run-as-root -np 2 --bind-to core "$@" 2>errors; }
median() { sort -n | sed -n "$(((repeats + 1) / 2))p"; }

mpicxx.openmpi -O2 -std=c++20 -DOMPI_SKIP_MPICXX "$here/mpi_allreduce.cpp" -o allreduce
sizes=(8 1024 65536 262144 1048576 4194304 16777216 67108864)
for ((run = 0; run < repeats; run++)); do
  launch ./allreduce "${sizes[@]}" >>own
  launch "$collsim" mpi -- ./allreduce "${sizes[@]}" >>ours
done
echo '| Bytes | Open MPI (us) | collsim mpi (us) | Ratio |'
echo '|---|---|---|---|'
for size in "${sizes[@]}"; do
  echo "$size $(sed -n "s/^$size //p" own | median) $(sed -n "s/^$size //p" ours | median)"
done | awk '{printf "| %d | %.1f | %.1f | %.2f |\n", $1, $2, $3, $3 / $2}'

# hpcc's sample input, on a grid of 1 by 2.
sed -E 's/^[0-9]+( +Ps)/1\1/; s/^[0-9]+( +Ns)/'"${HPL_SIZE:-2000}"'\1/' \
  /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
TIMEFORMAT=%R
for ((run = 0; run < repeats; run++)); do
  rm -rf recording
  { time launch hpcc; } 2>>plain
  { time launch "$collsim" mpi --record recording -- hpcc; } 2>>recorded
done
[[ $(grep -c '^Success=1' hpccoutf.txt) == $((2 * repeats)) ]]
[[ -z $(otf2-print recording/traces.otf2 2>&1 >/dev/null) ]]
# Runs vary by more than the overhead, so the mean of the pairs' ratios comes with its standard error.
paste plain recorded | awk -v mib="$(du -sm recording | cut -f1)" '
  { plain += $1; excess = 100 * ($2 / $1 - 1); sum += excess; squares += excess ^ 2 }
  END {
    printf "\nhpcc takes %.2f s. Recording adds %.1f%% +- %.1f%%, and writes %d MiB.\n",
      plain / NR, sum / NR, sqrt((squares - sum ^ 2 / NR) / (NR - 1) / NR), mib
  }'
