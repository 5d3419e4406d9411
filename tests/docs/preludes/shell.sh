# shellcheck shell=bash
# What the pages' commands take for granted.
set -euo pipefail

export LARDER_STORE=shop
larder create >/dev/null
larder set product:1 '{"title": "Tea"}' --json >/dev/null
larder list import places "$ROOT/tests/docs/preludes/places.json" --id id &>/dev/null
printf '%s\n' id,title,rate '1,Da Mario,5' >places.csv
printf '\x89PNG' >logo.png

# Waits for a server that is starting, and fails on an error's status.
curl() { command curl --fail --silent --show-error --retry 60 --retry-delay 1 --retry-connrefused "$@"; }
