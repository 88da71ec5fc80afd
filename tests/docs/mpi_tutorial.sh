#!/usr/bin/env bash
# Installs a build, and follows docs/mpi-tutorial.md as it is written.
# Usage: tests/docs/mpi_tutorial.sh BUILD_DIR
set -euo pipefail

docs=$(cd "$(dirname "$0")/../../docs" && pwd)
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cmake --install "$build" --prefix prefix >/dev/null

block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$docs/$2.md"; }
block c mpi-tutorial >jacobi.c
block cpp plugins >mine.cpp
block cmake plugins >CMakeLists.txt
block sh mpi-tutorial >steps.sh

export PATH=$work/prefix/bin:$PATH:/usr/sbin CMAKE_PREFIX_PATH=$work/prefix
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe # Open MPI 5
# mpirun listens on every interface, so it gets a network that has only loopback.
unshare -rnm true || exit 77
unshare -rnm sh -c 'ip link set lo up && bash -euo pipefail steps.sh' 2>&1 | tee output

[[ $(grep -c '^2 ranks: change' output) == 3 ]]
[[ $(grep -o '^2 ranks: change [^ ]*' output | sort -u | wc -l) == 1 ]]
grep -q '^256 ranks: change' output
[[ $(grep -cE '^ +256 +[0-9]' output) == 2 ]]
[[ $(grep -c '1  MPI_Bcast *relay' output) == 2 ]]
