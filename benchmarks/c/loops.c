// The C side of one round: loops STORE DIRECTORY OPERATION KEYS CALLS VALUE.
// It prints nanoseconds a call, and a sum of the results. library.rs has the same loops in Rust.
#include <inttypes.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { KEY_LEN = 12 };

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

// The first pass maps the store's pages into this process, and the second is timed.
#define LOOP(name, call, expected, result)                            \
    if (strcmp(operation, name) == 0) {                               \
        for (int pass = 0; pass < 2; pass++) {                        \
            started_ns = now_ns();                                    \
            int64_t total = 0;                                        \
            for (size_t i = 0; i < calls; i++) {                      \
                const char *key = keys + (i & (key_count - 1)) * KEY_LEN; \
                if ((call) != (expected)) return EXIT_FAILURE;        \
                total += (int64_t)(result);                           \
            }                                                         \
            sum = total;                                              \
        }                                                             \
    }

int main(int argc, const char *argv[]) {
    larder_store *store;
    if (argc != 7 || larder_open(argv[1], (const char *[]){argv[2], NULL}, &store) != LARDER_OK) {
        return EXIT_FAILURE;
    }
    const char *operation = argv[3], *value = argv[6];
    size_t key_count = strtoul(argv[4], NULL, 10), calls = strtoul(argv[5], NULL, 10);
    size_t value_len = strlen(value);
    char *keys = malloc(key_count * KEY_LEN + 1);
    for (size_t i = 0; i < key_count; i++) sprintf(keys + i * KEY_LEN, "key:%08zu", i);

    larder_buffer buffer = {0};
    int64_t n, sum = 0;
    double started_ns = 0;
    LOOP("get_integer", larder_get_integer(store, key, KEY_LEN, &n), LARDER_OK, n)
    LOOP("get", larder_get(store, key, KEY_LEN, &buffer), LARDER_OK, buffer.len)
    LOOP("get_json", larder_get_json(store, key, KEY_LEN, &buffer), LARDER_OK, buffer.len)
    LOOP("miss", larder_get(store, key, KEY_LEN - 1, &buffer), LARDER_MISS, 1)
    LOOP("set_integer", larder_set_integer(store, key, KEY_LEN, (int64_t)i, LARDER_FOREVER), LARDER_OK, 1)
    LOOP("set", larder_set(store, key, KEY_LEN, value, value_len, LARDER_FOREVER), LARDER_OK, 1)
    LOOP("set_json", larder_set_json(store, key, KEY_LEN, value, LARDER_FOREVER), LARDER_OK, 1)
    LOOP("increment", larder_increment(store, key, KEY_LEN, 1, LARDER_FOREVER, &n), LARDER_OK, n > 0)
    printf("%f %" PRId64, (now_ns() - started_ns) / (double)calls, sum);

    free(keys);
    larder_buffer_free(&buffer);
    larder_close(store);
    return EXIT_SUCCESS;
}
