#!/usr/bin/env bash
# first-run.sh HEADROOM: measures this machine's GPU, or without one, explains a recording.
set -uo pipefail
source "$(dirname "$0")/environment.sh"
readonly NO_GPU=3

"$1" measure
status=$?
[[ $status -eq $NO_GPU ]] || exit $status
echo "
No GPU can be measured here. What follows comes from recordings of real H100s:
a profile of nine kernels, explained under the measured ceilings of such a card.
"
exec "$1" explain "$ROOT/data/profiles/h100-zoo.csv"
