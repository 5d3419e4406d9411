// Counts its own runs, and caches a greeting, in a store that other programs can open too.
//
//   cc visits.c $(pkg-config --cflags --libs larder) -o visits
//   ./visits shop size=64M
#include <inttypes.h>
#include <larder.h>
#include <stdio.h>
#include <string.h>

#define TEXT(text) text, strlen(text)

static larder_status greet(const larder_store *store, larder_buffer *greeting) {
    int64_t visits;
    larder_status status = larder_increment(store, TEXT("visits"), 1, LARDER_FOREVER, &visits);
    if (status < 0) return status;

    status = larder_get(store, TEXT("greeting"), greeting);
    if (status == LARDER_OK) {
        printf("%.*s, visitor %" PRId64 "\n", (int)greeting->len, greeting->data, visits);
    } else if (status == LARDER_MISS) {
        printf("Hello, visitor %" PRId64 "\n", visits);
        status = larder_set(store, TEXT("greeting"), TEXT("Welcome back"), 60 * 1000);
    }
    return status;
}

int main(int argc, const char *argv[]) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s STORE [SETTING=VALUE...]\n", argv[0]);
        return 2;
    }
    larder_store *store;
    larder_buffer greeting = {0};
    larder_status status = larder_open(argv[1], argv + 2, &store);
    if (status == LARDER_OK) status = greet(store, &greeting);
    if (status < 0) fprintf(stderr, "%s\n", larder_error_message());

    larder_buffer_free(&greeting);
    larder_close(store);
    return status < 0;
}
