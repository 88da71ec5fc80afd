# shellcheck shell=bash disable=SC2034
# Runs the calling script again in namespaces that end with it, and builds 8 hosts with shaped links
# there. shaped_cluster.yaml describes them.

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
