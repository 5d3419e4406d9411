#!/usr/bin/env bash
# Usage: php.sh RUNNER
set -euo pipefail

exec php -n -dextension={ctype,iconv,intl,mbstring,tokenizer,"$DIST/larder.so"} -d apc.enable_cli=1 "${0%/*}/$1"
