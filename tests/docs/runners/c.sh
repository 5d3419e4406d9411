#!/usr/bin/env bash
set -euo pipefail
cd "$ROOT"
source scripts/lib/c.sh
cd "$HOME"

printf '%s\n' "$BLOCK" >block.inc
compile_c block -I. "$ROOT/tests/docs/preludes/main.c"
./block
