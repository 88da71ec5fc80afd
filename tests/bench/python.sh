#!/usr/bin/env bash
# Times small predictions from Python, and watches the process's memory. docs/performance.md has the results.
set -euo pipefail
bench=$(cd "$(dirname "$0")" && pwd)
exec "$bench/../../dev" python "$bench/python_calls.py"
