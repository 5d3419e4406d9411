#!/usr/bin/env bash
# Starts PHP with the block as its php.ini. A pool's settings become plain ones.
set -euo pipefail

sed -E 's/^php_admin_value\[(.*)\]/\1/' <<<"$BLOCK" >php.ini
grep -q '^extension' php.ini || echo 'extension = larder' >>php.ini
exec php -n -c php.ini -d "extension_dir=$DIST" "${0%/*}/ini.php"
