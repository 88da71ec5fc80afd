#!/usr/bin/env bash
# Retakes docs/pictures/ from the pages that the lessons write. It needs Chromium.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
WORK=$(mktemp -d)
export WORK
trap 'rm -rf "$WORK"' EXIT
"$root/tests/docs/examples.sh" "${COLLSIM:-$root/build/release/collsim}" "$root/docs/lessons.md" >/dev/null

# Only the parts of the page that the selector names.
take() {
  local name=$1 selector=$2 height=$3
  echo "<style>body { margin: 8px; } body > *, body > .key, body > div > * { display: none; } $selector { display: revert; }" \
    "body > div:has(> svg) > .key { display: inline-block; }</style>" >>"$WORK/$name.html"
  HOME=$WORK unshare -rn chromium --headless --no-sandbox --disable-gpu --hide-scrollbars --virtual-time-budget=2000 \
    --window-size="900,$height" --screenshot="$root/docs/pictures/$name.png" "file://$WORK/$name.html" 2>/dev/null
}

mkdir -p "$root/docs/pictures"
for name in latency ring transports; do take "$name" 'body > .plot:not(.bandwidth), .plot > canvas' 440; done
take overlap 'body > .plot, .plot > canvas' 460
take taper 'body > div:has(> svg), body > div > svg' 370
