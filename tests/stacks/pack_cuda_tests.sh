#!/usr/bin/env bash
# Packs the CUDA tests with all libraries but glibc, for a machine that has only a GPU and its driver.
# Usage: tests/stacks/pack_cuda_tests.sh BUILD_FOLDER
set -euo pipefail

PATH+=:/usr/sbin
tests=$1/tests/collsim_emu_tests
archive=$(realpath "$1/..")/collsim-cuda-tests.tar.gz
if grep -q 'was built without CUDA' "$tests"; then
  echo "This build has no CUDA. Put nvcc on PATH, remove $1, and build again." >&2
  exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
folder=$work/collsim-cuda-tests
mkdir -p "$folder/lib"

strip -o "$folder/collsim_emu_tests" "$tests"
libfabric=$(pkgconf --variable=libdir libfabric)/libfabric.so.1
ldd "$tests" "$libfabric" | awk '$2 == "=>" {print $3}' | sort -u |
  grep -vE '/lib(c|m|dl|rt|pthread|resolv)\.so' | xargs cp -L -t "$folder/lib" "$libfabric"
cat >"$folder/run" <<'RUN'
#!/bin/sh
# Runs collsim's CUDA tests, with up to 6 ranks on the visible GPUs. They fail if there is no GPU.
here=$(dirname "$(realpath "$0")")
export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" HWLOC_PLUGINS_PATH="$here"
COLLSIM_TEST_HARDWARE=cuda exec "$here/collsim_emu_tests" --gtest_filter='*/cuda*' "$@"
RUN
chmod +x "$folder/run"
tar -C "$work" -czf "$archive" collsim-cuda-tests
echo "$archive"
