# shellcheck shell=bash
# The engine's tests, unchanged, on stores that have a remote.

# remote_tests SPEED [ARGUMENT…]: on each kind of server. With the speed `slow`, the slow tests too.
remote_tests() {
    local kind when name skips tests folder status=0
    for kind in redis cluster memcached; do
        skips=()
        while read -r when name _; do
            [[ $when == always || $when == "$kind" || $when == slow && $1 != slow ]] && skips+=(--skip "$name")
        done <core/tests/remote/exceptions.txt
        tests=(--test={dependencies,leases,model,processes})
        [[ $kind == memcached ]] || tests+=(--test={lists,structures})
        say "On $kind"
        # The servers last as long as the tests, which cannot then remove their folders.
        folder=$(mktemp -d)
        TMPDIR=$folder TEST_REMOTE=$kind cargo test --locked --no-fail-fast "${tests[@]}" \
            -- "${skips[@]}" "${@:2}" || status=$?
        rm -rf "$folder"
    done
    return "$status"
}
