# shellcheck shell=bash disable=SC2034
# Runs the calling script again in namespaces that end with it, and builds 8 hosts with shaped links
# there. shaped_cluster.yaml describes them. Each of $rails rails, 1 by default, is a copy of the
# whole network, and reaches the hosts' interface eth0, eth1 and so on.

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
  local name=host$1
  ip netns add "$name"
  ip -n "$name" link set lo up
  # A small send buffer makes a send end when its data has nearly left, as it does under RDMA.
  ip netns exec "$name" sh -c 'cd /proc/sys/net/ipv4 && echo reno >tcp_congestion_control &&
    echo 0 >tcp_slow_start_after_idle && echo 4096 65536 65536 >tcp_wmem'
}

add_rail() {
  local rail=$1 leaf host
  ip link add "trunk${rail}_0" type veth peer name "trunk${rail}_1"
  for leaf in 0 1; do
    ip link add "leaf${rail}_$leaf" up type bridge
    ip link set "trunk${rail}_$leaf" master "leaf${rail}_$leaf" up
    shape "trunk${rail}_$leaf"
  done
  for ((host = 0; host < hosts; host++)); do
    ip link add "port${rail}_$host" type veth peer name "eth$rail" netns "host$host"
    ip link set "port${rail}_$host" master "leaf${rail}_$((host / 4))" up
    ip -n "host$host" address add "10.0.$rail.$((host + 1))/24" dev "eth$rail"
    ip -n "host$host" link set "eth$rail" gso_max_segs 8 addrgenmode none up
    shape "port${rail}_$host"
    shape "eth$rail" -n "host$host"
  done
}

for ((host = 0; host < hosts; host++)); do add_host "$host"; done
for ((rail = 0; rail < ${rails:-1}; rail++)); do add_rail "$rail"; done
