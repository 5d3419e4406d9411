# shellcheck shell=bash
# What the survey-* benchmarks share. benchmarks/survey/README.md describes them.
source scripts/lib/c.sh
source scripts/lib/redis_clients.sh

make_scratch
export SURVEY_DATA=$SCRATCH SURVEY_STORES=$STORES
PHP=(php -n -d display_errors=stderr -d memory_limit=2G)
PEER_EXTENSIONS=(-d extension=igbinary -d extension=redis -d extension=pdo -d extension=pdo_sqlite)
WORKERS=()

# add_worker COMMAND…: Larder's first, and then its peers'.
add_worker() { WORKERS+=("${*@Q}"); }

# survey ROUND_MS [ROW…]
survey() { with_redis_socket make_data_and_measure "$@"; }

make_data_and_measure() {
    "${PHP[@]}" "${PEER_EXTENSIONS[@]}" benchmarks/survey/data.php
    "${PHP[@]}" benchmarks/survey/survey.php "${SURVEY_ROUND_MS:-$1}" "${WORKERS[@]}" -- "${@:2}"
}
