// Forks workers and kills each at a random moment: workers DIRECTORY KILLS SEED.
// kills_test.rb describes the work, which workers.php and workers.rb do too.
#include <larder.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static larder_store *store;
static larder_buffer answer;
static char value[128 << 10], text[4096];

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
#define OK(call) CHECK((call) == LARDER_OK)

static void fail(const char *what) {
    fprintf(stderr, "C: %s failed: %s\n", what, larder_error_message());
    _exit(1);
}

static int below(int limit) { return rand() % limit; }

static size_t make_value(const char *key, int n) {
    int head = sprintf(value, "%s:%d:", key, n);
    int len = n % 50 == 0 ? 100000 : n % 10 == 0 ? 20000 : n % 3000;
    memset(value + head, 'a' + n % 26, (size_t)len);
    return (size_t)(head + len);
}

static void use_entry(void) {
    char key[16];
    size_t len = (size_t)sprintf(key, "v%d", below(4000));
    int choice = below(20);
    if (choice < 10) {
        int64_t ttl_ms = choice == 0 ? 5 : LARDER_FOREVER;
        OK(larder_set(store, key, len, value, make_value(key, below(1000000)), ttl_ms));
    } else if (choice == 10) {
        CHECK(larder_delete(store, key, len) >= 0);
    } else if (larder_get(store, key, len, &answer) != LARDER_MISS) {
        CHECK(answer.len > len && answer.len == make_value(key, atoi(answer.data + len + 1)));
        CHECK(memcmp(answer.data, value, answer.len) == 0);
    }
}

static void use_batch(void) {
    larder_list *batch;
    if (below(4) == 0) {
        int at = 0, n = below(1000000);
        for (int record = 0; record < 50; record++) {
            at += sprintf(text + at, "%c{\"n\":%d}", record == 0 ? '[' : ',', n);
        }
        strcpy(text + at, "]");
        OK(larder_list_create(store, "batch", NULL, LARDER_FOREVER, text));
    }
    OK(larder_list_open(store, "batch", &batch));
    OK(larder_list_facets(batch, "{}", "n", &answer));
    CHECK(strstr(answer.data, ",50]]") != NULL);
    larder_list_close(batch);
}

static void check_ledger(long number, long acknowledged) {
    CHECK(number == acknowledged || number == acknowledged + 1);
}

static void work(long acknowledged, int parent) {
    larder_list *ledger;
    int64_t cached;
    OK(larder_list_open(store, "ledger", &ledger));
    OK(larder_list_find(ledger, "\"c\"", &answer));
    check_ledger(atol(strrchr(answer.data, ':') + 1), acknowledged);
    if (larder_get_integer(store, "ledger:c", 8, &cached) != LARDER_MISS) {
        check_ledger(cached, acknowledged);
    }
    for (long number = acknowledged + 1;; number++) {
        sprintf(text, "{\"n\":%ld}", number);
        OK(larder_list_update(ledger, "\"c\"", text));
        OK(larder_set_integer(store, "ledger:c", 8, number, LARDER_FOREVER));
        CHECK(write(parent, ".", 1) == 1);
        for (int step = 0; step < 10; step++) {
            use_entry();
        }
        OK(larder_increment(store, "visits", 6, 1, LARDER_FOREVER, &cached));
        use_batch();
    }
}

int main(int count, char **arguments) {
    CHECK(count == 4);
    snprintf(text, sizeof text, "directory=%s", arguments[1]);
    OK(larder_open("kills", (const char *[]){text, "timeout=60", NULL}, &store));
    srand((unsigned)atoi(arguments[3]));
    long acknowledged = 0;
    for (int left = atoi(arguments[2]); left > 0; left--) {
        int ends[2], status;
        CHECK(pipe(ends) == 0);
        pid_t worker = fork();
        CHECK(worker >= 0);
        if (worker == 0) {
            srand((unsigned)rand());
            work(acknowledged, ends[1]);
        }
        close(ends[1]);
        acknowledged += left % 4 == 0 ? 0 : read(ends[0], text, 1);
        nanosleep(&(struct timespec){.tv_nsec = below(1500000)}, NULL);
        CHECK(kill(worker, SIGKILL) == 0 && waitpid(worker, &status, 0) == worker);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        for (ssize_t got; (got = read(ends[0], text, sizeof text)) > 0;) {
            acknowledged += got;
        }
        close(ends[0]);
    }
    printf("%ld\n", acknowledged);
}
