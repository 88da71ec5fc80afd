#!/usr/bin/env bash
# Installs a build, then uses the program and the package away from the checkout.
# Usage: test.sh BUILD_DIR [CMAKE_ARGUMENT...]
set -euo pipefail

build=$1
shift
project=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix prefix
prefix/bin/collsim sim allreduce --system dgx-h100 --size 1M | grep '1 MiB'
cmake -S "$project" -B user -DCMAKE_PREFIX_PATH="$work/prefix" "$@"
cmake --build user
user/my_algorithm
