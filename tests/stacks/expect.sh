# shellcheck shell=bash

failures=0

# Usage: expect TITLE STATUS PATTERN COMMAND...
# Runs the command, and checks its exit status ("failure" for any but 0) and that its output has a
# line that matches the pattern. The output stays in $output.
expect() {
  local title=$1 wanted=$2 pattern=$3 status=0 start=${EPOCHREALTIME/[.,]/}
  shift 3
  output=$("$@" 2>&1) || status=$?
  local tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
  [[ $wanted != failure || $status == 0 ]] || status=failure
  if [[ $status == "$wanted" ]] && grep -qE -- "$pattern" <<<"$output"; then
    echo "ok      $title ($((tenths / 10)).$((tenths % 10)) s)"
  else
    echo "FAILED  $title: exit status $status; wanted $wanted, and a line like: $pattern"
    tail -n 40 <<<"$output"
    failures=$((failures + 1))
  fi
}
