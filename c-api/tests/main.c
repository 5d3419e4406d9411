// Runs every registered test. The argument is "directory=FOLDER".
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

larder_store *store;
larder_buffer result;
const char *directory;

static struct {
    const char *name;
    void (*run)(void);
} tests[100];
static int test_count, check_count, failure_count;

void add_test(const char *name, void (*run)(void)) {
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void check(bool passed, const char *source, const char *file, int line) {
    check_count++;
    if (passed) return;
    failure_count++;
    printf("%s:%d: failed: %s\n  last error: %s\n  last result: %.*s\n", file, line, source,
           larder_error_message(), (int)result.len, result.data ? result.data : "");
}

bool holds(const char *bytes, size_t len) {
    return result.data && result.len == len && memcmp(result.data, bytes, len) == 0;
}

int main(int argc, char *argv[]) {
    if (argc != 2) return EXIT_FAILURE;
    directory = argv[1];
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 0; i < test_count; i++) {
        int failures_before = failure_count;
        OK(larder_temporary((const char *[]){"size=8M", NULL}, &store));
        tests[i].run();
        larder_buffer_free(&result);
        larder_close(store);
        printf("%s %s\n", failure_count == failures_before ? "ok    " : "FAILED", tests[i].name);
    }
    printf("%d tests, %d checks, %d failed\n", test_count, check_count, failure_count);
    return failure_count == 0 && test_count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
