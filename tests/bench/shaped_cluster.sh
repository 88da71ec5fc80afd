#!/usr/bin/env bash
# Builds 8 hosts with shaped links, and sets `collsim sim` beside `collsim emu` on them.
# All of it lives in namespaces that end with this script. docs/validation.md has the results.
# Usage: tests/bench/shaped_cluster.sh [MESSAGE_KIB...]   (default: 512 2048)
set -euo pipefail

if [[ -z ${COLLSIM_ISOLATED:-} ]]; then
  as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  COLLSIM_ISOLATED=1 exec unshare --net --mount "${as_root[@]}" "$(realpath "$0")" "$@"
fi
PATH+=:/usr/sbin
here=$(dirname "$0")
collsim=$(realpath "${COLLSIM:-$here/../../build/release/collsim}")
mount -t tmpfs none /run
hosts=8
rate=200mbit

# Small packets go first, as they would between the queue pairs of a real adapter. Otherwise
# acknowledgements and grants wait behind bulk data.
shape() {
  local device=$1
  shift
  tc "$@" -batch - <<TC
qdisc add dev $device root handle 1: htb default 20
class add dev $device parent 1: classid 1:1 htb rate $rate burst 16kb cburst 16kb quantum 1514
class add dev $device parent 1:1 classid 1:10 htb rate 1mbit ceil $rate burst 16kb cburst 16kb prio 0 quantum 1514
class add dev $device parent 1:1 classid 1:20 htb rate 1mbit ceil $rate burst 16kb cburst 16kb prio 1 quantum 1514
qdisc add dev $device parent 1:20 bfifo limit 16mb
filter add dev $device parent 1: protocol ip u32 match u16 0 0xff00 at 2 flowid 1:10
TC
}

add_host() {
  local host=$1 name=host$1
  ip netns add "$name"
  ip link add "port$host" type veth peer name eth0 netns "$name"
  ip link set "port$host" master "leaf$((host / 4))" up
  ip -n "$name" address add "10.0.0.$((host + 1))/24" dev eth0
  ip -n "$name" link set eth0 gso_max_segs 8 addrgenmode none up
  ip -n "$name" link set lo up
  shape "port$host"
  shape eth0 -n "$name"
  # A small send buffer makes a send end when its data has nearly left, as it does under RDMA.
  ip netns exec "$name" sh -c 'cd /proc/sys/net/ipv4 && echo reno >tcp_congestion_control &&
    echo 0 >tcp_slow_start_after_idle && echo 4096 65536 65536 >tcp_wmem'
}

ip link add trunk0 type veth peer name trunk1
for leaf in 0 1; do
  ip link add "leaf$leaf" up type bridge
  ip link set "trunk$leaf" master "leaf$leaf" up
  shape "trunk$leaf"
done
for ((host = 0; host < hosts; host++)); do add_host "$host"; done

# Prints "NAME BYTES MESSAGE_KIB PREDICTED_US MEDIAN_US MIN_US MAX_US".
compare() {
  local operation=$1 algorithm=$2 bytes=$3 predicted
  local job=("$operation" --algorithm "$algorithm" --size "$bytes" --format csv)
  predicted=$("$collsim" sim "${job[@]}" --system "$here/shaped_cluster.yaml" | awk -F, 'END {print $9}')
  "$collsim" emu "${job[@]}" --ranks "$hosts" --netns host --provider net --warmup 1 \
    --repeats "${REPEATS:-7}" 2> >(grep -v 'more ranks than cores' >&2) |
    awk -F, -v prefix="$operation/$algorithm $bytes $message $predicted" 'END {print prefix, $9, $17, $18}'
}

(($# > 0)) || set -- 512 2048
for message in "$@"; do
  compare allreduce ring $((message * 1024 * hosts))
  compare allreduce recursive_doubling $((message * 1024))
  compare alltoall pairwise $((message * 1024 * hosts))
  compare bcast binomial $((message * 1024))
  compare incast direct $((message * 1024))
done >/run/results

awk '
  BEGIN {
    print "| Algorithm | Size (KiB) | Message (KiB) | sim (ms) | emu (ms) | emu range (ms) | Error |"
    print "|---|---|---|---|---|---|---|"
  }
  {
    name[NR] = $1 " at " $2; sim[NR] = $4; emu[NR] = $5
    error = $4 / $5 - 1
    if (error > 0.1 || error < -0.1) misses++
    printf "| %s | %d | %d | %.1f | %.1f | %.1f to %.1f | %+.1f%% |\n",
      $1, $2 / 1024, $3, $4 / 1000, $5 / 1000, $6 / 1000, $7 / 1000, 100 * error
  }
  END {
    for (a = 1; a <= NR; a++) for (b = 1; b <= NR; b++) {
      if (emu[a] <= 1.2 * emu[b] && sim[a] <= 1.2 * sim[b]) continue
      pairs++
      if (emu[a] > emu[b] && sim[a] > sim[b]) continue
      swaps++
      print "Ordered differently: " name[a] " and " name[b]
    }
    printf "\n%d of %d within 10%%. Of %d pairs that differ by over 20%%, %d are ordered alike.\n",
      NR - misses, NR, pairs, pairs - swaps
    exit misses + swaps > 0
  }' /run/results
