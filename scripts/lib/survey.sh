# shellcheck shell=bash
# What the survey-* benchmarks share. benchmarks/survey/README.md describes them.
source scripts/lib/c.sh
source scripts/lib/redis_clients.sh

make_scratch
export SURVEY_DATA=$SCRATCH SURVEY_STORES=$STORES
PHP=(php -n -d display_errors=stderr -d memory_limit=2G)
PEER_EXTENSIONS=(-d extension=igbinary -d extension=redis -d extension=pdo -d extension=pdo_sqlite)
WORKERS=()

# The sides share a core, since cores need not be equally fast. A second process must be sent to another: left alone,
# a brief one stays on its parent's core, and the two only take turns.
mapfile -t CORES < <(cores)
export SURVEY_RIVAL_CORE=${CORES[0]}

# add_worker COMMAND…: Larder's first, and then its peers'.
add_worker() { WORKERS+=("taskset --cpu-list ${CORES[-1]} ${*@Q}"); }

# survey ROUND_MS [ROW…]
survey() { with_redis_socket make_data_and_measure "$@"; }

make_data_and_measure() {
    "${PHP[@]}" "${PEER_EXTENSIONS[@]}" benchmarks/survey/data.php
    "${PHP[@]}" benchmarks/survey/survey.php "${SURVEY_ROUND_MS:-$1}" "${WORKERS[@]}" -- "${@:2}"
}
