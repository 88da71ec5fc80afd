#!/usr/bin/env bash
# Runs the `sh` blocks of Markdown files, in a scratch folder that looks like the repository.
# Usage: tests/docs/examples.sh COLLSIM FILE.md...   (with WORK set, that folder is used and kept)
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
collsim=$(realpath "$1")
shift
work=${WORK:-$(mktemp -d)}
[[ -n ${WORK:-} ]] || trap 'rm -rf "$work"' EXIT
mkdir -p "$work/build/release"
ln -s "$root"/{configs,tests,traces} "$work"
ln -s "$collsim" "$work/build/release/collsim"
# This is one of the tests, so `./dev test` does nothing here.
cat >"$work/dev" <<'DEV'
#!/bin/sh
[ "$1" != test ] || exit 0
shift
exec collsim "$@"
DEV
chmod +x "$work/dev"
awk '/^```/ {inside = $0 == "```sh"; next} inside' "$@" >"$work/examples"
grep -q collsim "$work/examples"

cd "$work"
export PATH=$work/build/release:$PATH
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe # Open MPI 5
# mpirun listens on every interface, so it gets a network that has only loopback.
unshare -rnm true || exit 77
unshare -rnm sh -c 'ip link set lo up && bash -euxo pipefail examples'
