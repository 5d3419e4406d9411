#!/usr/bin/env bash
# Usage: sandbox.sh COMMAND…
# Runs it as an ordinary user of what looks like a new machine: an empty /dev/shm, a network with only
# loopback, and a read-only root. So a page's store names and ports are free, and nothing outlives the command.
set -euo pipefail

if (($$ != 1)); then
    exec unshare --map-root-user --mount --net --pid --fork --kill-child --mount-proc "$0" "$@"
fi
ip link set lo up
mount -t tmpfs -o size=4g larder-docs /dev/shm
mount -o remount,bind,ro /

# It passes for the root of the checkout.
export HOME=/dev/shm/home TMPDIR=/dev/shm/home
mkdir -p "$HOME/target"
cd "$HOME"
cp -r "$ROOT/examples" .
ln -s "$ROOT/ruby-gem" .
ln -s "$DIST" target/dist

if [[ ${REDIS_URL:-} ]]; then
    redis-server --bind 127.0.0.1 --requirepass PASSWORD --save '' --logfile redis.log &
    until grep -qs 'Ready to accept' redis.log; do
        kill -0 $!
        sleep 0.02
    done
fi
# Not with exec, which would make the command process 1, and deaf to signals.
unshare --map-user=1000 --map-group=1000 "$@"
