# shellcheck shell=bash
# Redis's client libraries from Debian 13's source packages, and a server to compare with.
source scripts/lib/debian.sh

# Puts redis-rb 5 and redis-client ahead of any installed ones. Both are pure Ruby.
use_redis_rb() {
    local redis client
    redis=$(debian_source ruby-redis trixie)
    client=$(debian_source ruby-redis-client trixie)
    REDIS_RB_SOURCE=$(echo "$redis"/*/)
    export REDIS_RB_SOURCE RUBYLIB=$REDIS_RB_SOURCE/lib:${REDIS_CLIENT_SOURCE:-$(echo "$client"/*/)}/lib:$RUBYLIB
}

# with_redis_socket COMMAND…: runs it beside a new server, which listens only on $REDIS_SOCKET.
with_redis_socket() (
    folder=$(mktemp -d)
    export REDIS_SOCKET=$folder/redis.sock
    redis-server --port 0 --unixsocket "$REDIS_SOCKET" --save '' --dir "$folder" >/dev/null &
    server=$!
    trap 'kill "$server"; wait "$server"; rm -r "$folder"' EXIT
    until [[ -S $REDIS_SOCKET ]]; do
        kill -0 "$server" || die "redis-server did not start."
        sleep 0.02
    done
    "$@"
)
