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

# `./dev run` builds every binary that is installed.
if [[ -f $build/build.ninja ]]; then
  read -ra targets < <(sed -n '/^  run)/,/;;/s/^ *build release //p' "$project/../../dev")
  ninja -C "$build" -t commands "${targets[@]}" >built
  find prefix -type f \( -name 'libcollsim*' -o -name collsim \) -printf '%f\n' |
    while read -r name; do grep -qE -- "-o ([^ ]*/)?$name " built; done
fi

prefix/bin/collsim sim allreduce --system dgx-h100 --size 1M | grep '1 MiB'
cmake -S "$project" -B user -DCMAKE_PREFIX_PATH="$work/prefix" "$@"
cmake --build user
predicted=$(user/user)
prefix/bin/collsim sim allreduce --system dgx-h100 --nodes 4 --size 64M --library nccl --format csv |
  grep -F ",$predicted,"

# The examples of release 0.1.0, unchanged.
for example in plugin embedding; do
  cmake -S "$project/../data/released/$example" -B "$example" -DCMAKE_PREFIX_PATH="$work/prefix" "$@"
  cmake --build "$example"
done
prefix/bin/collsim check bcast --plugin plugin/libmine.so --algorithm relay --ranks 1:4 | grep 'relay *passed'
[[ $(embedding/mine | grep -c ' us$') == 3 ]]

# The tutorial, as it is written.
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$project/../../docs/plugins.md"; }
mkdir tutorial
cd tutorial
block cpp >mine.cpp
block cmake >CMakeLists.txt
block sh >steps.sh
export PATH=$work/prefix/bin:$PATH CMAKE_PREFIX_PATH=$work/prefix
bash -e steps.sh | tee output
grep -q 'relay *passed' output
grep -q '16 MiB .relay ' output
grep -q '1 MiB  relay:segment=64K ' output

flags="--plugin build/libmine.so --system ideal"
bash -c "collsim sim bcast $flags --algorithm relay --nodes 4 --size 1M --format csv" >log.csv
printf 'collsim %s\n' "compare log.csv $flags" "calibrate log.csv -o fitted.yaml $flags" >>steps.sh

sed -i '/^  co_await sending;$/d' mine.cpp
cmake --build build
grep '^collsim' steps.sh | while read -r step; do
  if $step >output 2>report </dev/null; then exit 1; fi
  grep 'mine.cpp:14 to send .* never awaits it' report
  if grep MiB output; then exit 1; fi
done
