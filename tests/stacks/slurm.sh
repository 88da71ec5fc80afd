#!/usr/bin/env bash
# Runs `emu` and `measure` under srun, on a Slurm of two nodes. Everything lives in namespaces that
# end with this script, and have no way out. It needs root, as slurmd does.
# Usage: tests/stacks/slurm.sh BUILD_FOLDER [COMMAND...]   (a command replaces the tests)
set -euo pipefail

if (($$ != 1)); then
  exec unshare --net --mount --uts --ipc --pid --mount-proc --kill-child "$(realpath "$0")" "$(realpath "$1")" "${@:2}"
fi
export PATH=$1:$PATH:/usr/sbin SLURM_CONF=/run/slurm/slurm.conf TMPDIR=/run
shift
# shellcheck source=tests/stacks/expect.sh
source "$(dirname "$0")/expect.sh"

# Slurm talks over `admin`, and collsim over rail0 and rail1. This script's own network is node0's.
make_network() {
  local name node subnet=0
  mount -t tmpfs none /run
  mount -t tmpfs none /dev/shm
  printf '127.0.0.1 localhost\n10.0.0.1 node0\n10.0.0.2 node1\n' >/run/hosts
  mount --bind /run/hosts /etc/hosts
  hostname node0
  ip netns attach node0 1
  ip netns add node1
  for name in admin rail0 rail1; do
    ip link add "$name" type veth peer name "$name" netns node1
    for node in 0 1; do
      ip -n "node$node" address add "10.0.$subnet.$((node + 1))/24" dev "$name"
      ip -n "node$node" link set "$name" addrgenmode none up
      ip -n "node$node" link set lo up
    done
    subnet=$((subnet + 1))
  done
}

start_slurm() {
  local node try
  mkdir -p /run/slurm/{state,node0,node1}
  cd /run/slurm
  echo CgroupPlugin=cgroup/v1 >cgroup.conf
  cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=node0
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/linear
SchedulerParameters=batch_sched_delay=0
StateSaveLocation=$PWD/state
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/%n/pid
SlurmdSpoolDir=$PWD/%n
TmpFS=$PWD/%n
MailProg=/bin/true
NodeName=node[0-1] CPUs=4
PartitionName=all Nodes=ALL Default=YES
CONF
  slurmctld -D >slurmctld.log 2>&1 &
  for node in node0 node1; do
    nsenter --net="/run/netns/$node" unshare --uts sh -c "hostname $node && exec slurmd -D" >"$node.log" 2>&1 &
  done
  for ((try = 0; try < 60; try++)); do
    [[ $(sinfo -h -o '%D %t' 2>/dev/null) != '2 idle' ]] || return 0
    sleep 0.5
  done
  tail -n 20 ./*.log
  return 1
}

make_network
start_slurm
(($# == 0)) || exec "$@"

launch() { timeout 120 srun --mpi=pmix "$@"; }
emu=(collsim emu --interface 'rail0,rail1' --warmup 0)

expect "every algorithm on two nodes" 0 '^# Adapters: rail0 \(local rank 0\), rail1 \(local rank 1\); shm' \
  launch -N2 -n4 "${emu[@]}" all --algorithm all --size 4,140004 --repeats 1
expect "uneven nodes" 0 '2 nodes, 3 ranks' launch -N2 -n3 "${emu[@]}" all --size 1K --repeats 1
expect "cyclic ranks" 0 '2 nodes, 4 ranks' launch -N2 -n4 -m cyclic "${emu[@]}" all --size 1K --repeats 1
expect "the default provider and interface" 0 '^# allreduce on (net|tcp):' launch -N2 collsim emu allreduce --size 1K
expect "a local launch from a single task" 0 '1 node, 2 ranks' launch -n1 collsim emu barrier --ranks 2
expect "a launch without PMIx" 2 'mpi=pmix' timeout 120 srun --mpi=none -N2 collsim emu barrier

count_errors() {
  launch "$@" 2>&1 | grep -c '^error:'
}
expect "a wrong flag is reported once" failure '^1$' count_errors -N2 -n4 collsim emu barrier --sise 8
expect "a wrong size is reported once" failure '^1$' count_errors -N2 -n4 collsim emu allreduce --size 8T
# shellcheck disable=SC2016
expect "an adapter that one node lacks" failure 'on node node1, .*"rail7"' \
  launch -N2 sh -c 'collsim emu barrier --timeout 600 --interface rail$((SLURM_PROCID * 7))'

# Prints the bytes that Slurm and PMIx send to node1 during a run of that many sizes.
admin_bytes_for() {
  local before
  received() { ip netns exec node1 cat /sys/class/net/admin/statistics/rx_bytes; }
  before=$(received)
  launch -N2 "${emu[@]}" allreduce --repeats 1 --size "$(seq -s, 4 4 $((4 * $1)))" >/dev/null 2>&1 || return
  echo $(($(received) - before))
}
expect "100 sizes" 0 '^[0-9]+$' admin_bytes_for 100
fewer=$output
expect "400 sizes" 0 '^[0-9]+$' admin_bytes_for 400
expect "PMIx carries nothing for each size ($fewer and $output bytes)" 0 1 echo $((output < 2 * fewer))

# Usage: kill_rank RANK RANKS ARGUMENTS...   (of collsim, for a job that would run for minutes)
kill_rank() {
  local victim=$1 ranks=$2 job
  shift 2
  rm -f table rank*.pid
  # shellcheck disable=SC2016
  launch -N2 -n "$ranks" sh -c 'echo $$ >rank$SLURM_PROCID.pid && exec collsim "$@"' - "$@" --timeout 600 >table 2>&1 &
  job=$!
  # The last step of the start-up connects each rank to the one that it watches.
  until [[ $(ss -Hltn src 10.0.1.1 | awk '$2 == 1' | wc -l) == $((ranks / 2)) ]] || ! kill -0 "$job" 2>/dev/null; do
    sleep 0.1
  done
  sleep 1
  kill -KILL "$(<"rank$victim.pid")" || true
  outcome() {
    while kill -0 "$job" 2>/dev/null; do sleep 0.05; done
    echo "[$(grep '^error' table | paste -s)]"
  }
  # If the rank shares its node, Slurm ends the job too, and may do so first.
  local report="(error: rank $victim died\\.)" status=0
  ((ranks == 2)) || report+='?'
  expect "$1 on $ranks ranks ends once rank $victim is killed" 0 "^\\[$report\\]\$" outcome
  wait "$job" || status=$?
  expect "... with a failure, and not at the time limit" 0 1 echo $((status != 0 && status != 124))
}
kill_rank 1 2 emu alltoall --interface rail0,rail1 --size 64M --repeats 10000
kill_rank 0 4 emu allreduce --interface rail0,rail1 --size 64M --repeats 10000
printf 'num_ranks 2\nrank 0 {\nl1: calc 300000000000\n}\nrank 1 {\nl1: calc 300000000000\n}\n' >long.goal
kill_rank 1 2 replay long.goal --emu --interface rail0

expect "measure" 0 'collsim validate' launch -N2 collsim measure --interface rail0,rail1 -o measured
expect "validate" 0 'report.html' collsim validate measured --budget 50000
((failures == 0))
