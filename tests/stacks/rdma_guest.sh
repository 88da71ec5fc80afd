#!/usr/bin/env bash
# The tests that rdma.sh runs in its guest, on two Soft-RoCE adapters in separate subnets.
set -euo pipefail

build=$1
shift
export PATH=$build:/usr/sbin:/usr/bin:/sbin:/bin TMPDIR=/run
# shellcheck source=tests/stacks/expect.sh
source "$(dirname "$0")/expect.sh"

ulimit -l unlimited
hostname guest
ip link set lo up
for rail in 0 1; do
  ip link add "link$rail" type dummy
  ip address add "10.0.$rail.1/24" dev "link$rail"
  ip link set "link$rail" up
  rdma link add "rxe$rail" type rxe netdev "link$rail"
done
(($# == 0)) || exec "$@"

COLLSIM_TEST_HARDWARE=verbs "$build/tests/collsim_emu_tests" --gtest_filter='*/verbs' --gtest_color=no |
  tee /run/gtest.txt
grep -q 'PASSED  \] [1-9]' /run/gtest.txt

expect "every algorithm, on the default adapters" 0 '^# Adapters: rxe0 \(local rank 0\), rxe1 \(local rank 1\)' \
  collsim emu all --algorithm all --ranks 2 --provider 'verbs;ofi_rxm' --size 1004,140004 --warmup 0 --repeats 1

# shellcheck disable=SC2016
expect "ranks on separate subnets" 2 'rxe0 .* does not reach rxe1|rxe1 .* does not reach rxe0' \
  mpirun.openmpi --allow-run-as-root -np 2 sh -c 'collsim emu barrier --interface rxe$PMIX_RANK'

# A rule ahead of the local routes puts an address out of reach even from its own host.
ip rule add preference 2 table local
ip rule add preference 1 to 10.0.1.1 prohibit
ip rule delete preference 0
expect "a default adapter that reaches nobody" 0 'rxe1 .* does not reach rxe1 .* left out' \
  collsim emu allreduce --ranks 2 --provider 'verbs;ofi_rxm' --size 1M --repeats 1
((failures == 0))
