#!/usr/bin/env bash
# Runs `collsim measure` and `collsim validate` on the shaped cluster, and compares the fitted rate of
# the links with the true one. docs/validation.md has the results.
# Usage: tests/bench/shaped_fit.sh [FLAGS OF MEASURE...]
set -euo pipefail

# shellcheck source=tests/bench/shaped_network.sh
source "$(dirname "$0")/shaped_network.sh"

cd /run
"$collsim" measure -o shaped --ranks "$hosts" --netns host "$@" >/dev/null
echo "measure took $SECONDS s."
[[ -z ${KEEP:-} ]] || cp -r shaped "$KEEP"
"$collsim" validate shaped | grep -E '^all |# fitted:'

awk -v true_rate="${rate%mbit}" '
  $1 == "fabric.link.bandwidth:" { fitted = 1000 * $2 }
  END {
    error = fitted / true_rate - 1
    printf "The links fit %g Mb/s, and have %g Mb/s: %+.1f%%.\n", fitted, true_rate, 100 * error
    exit error > 0.1 || error < -0.1
  }' shaped/fitted.yaml
