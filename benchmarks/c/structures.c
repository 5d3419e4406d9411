// structures [ROW…], with a server at REDIS_SOCKET: larder_call against hiredis, one JSON line a row.
#include <hiredis/hiredis.h>
#include <larder.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 7, MEMBER_LEN = 16, BATCH = 500 };

static larder_store *store;
static larder_reply reply;
static redisContext *redis;
static char (*members)[MEMBER_LEN];

// Each gives the length of the reply, or -1 if it is nil or an error.
static long ask_larder(int count, const char **words) {
    return larder_call(store, count, words, NULL, &reply) == LARDER_OK ? (long)reply.len : -1;
}

static long ask_redis(int count, const char **words) {
    redisReply *answer = redisCommandArgv(redis, count, words, NULL);
    if (!answer || answer->type == REDIS_REPLY_NIL || answer->type == REDIS_REPLY_ERROR) return -1;
    long len = (long)(answer->len + answer->elements);
    freeReplyObject(answer);
    return len;
}

static void ask_both(int count, const char **words) {
    long len = ask_larder(count, words);
    if (len < 0 || len != ask_redis(count, words)) abort();
}

static void fill(size_t size) {
    ask_both(1, (const char *[]){"FLUSHALL"});
    ask_both(3, (const char *[]){"SET", "k", "a value"});
    for (size_t next = 0; next < size;) {
        const char *words[2 + 2 * BATCH] = {"ZADD", "z"};
        int count = 2;
        for (; next < size && count < 2 + 2 * BATCH; next++) {
            sprintf(members[next], "m:%u", (unsigned)(next * 7919 % size));
            words[count++] = members[next] + 2;
            words[count++] = members[next];
        }
        ask_both(count, words);
    }
}

// A row whose last word is NULL takes a member there.
struct row {
    const char *name;
    int count;
    const char *words[4];
};

static double time_ns(long (*ask)(int, const char **), struct row row, size_t size, size_t calls) {
    bool takes_member = !row.words[row.count - 1];
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t i = 0; i < calls; i++) {
        if (takes_member) row.words[row.count - 1] = members[(size_t)rand() % size];
        if (ask(row.count, row.words) < 0) abort();
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) / (double)calls;
}

static void measure(const char *name, struct row row, size_t size) {
    double rounds[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        rounds[0][round] = time_ns(ask_larder, row, size, 20000);
        rounds[1][round] = time_ns(ask_redis, row, size, 500);
    }
    printf("{\"group\": \"C structures\", \"name\": \"%s\", \"unit\": \"ns\"", name);
    for (int side = 0; side < 2; side++) {
        printf(", \"%s\": ", side ? "peer" : "larder");
        for (int round = 0; round < ROUNDS; round++) printf("%c%f", round ? ',' : '[', rounds[side][round]);
        putchar(']');
    }
    printf(", \"peer_name\": \"hiredis %d.%d\", \"target\": 2}\n", HIREDIS_MAJOR, HIREDIS_MINOR);
}

int main(int argc, char *argv[]) {
    const struct row rows[] = {
        {"GET", 2, {"GET", "k"}},
        {"INCR", 2, {"INCR", "n"}},
        {"ZSCORE", 3, {"ZSCORE", "z"}},
        {"ZINCRBY", 4, {"ZINCRBY", "z", "1000"}},
        {"ZREVRANGE of 10", 4, {"ZREVRANGE", "z", "0", "9"}},
    };
    redis = redisConnectUnix(getenv("REDIS_SOCKET"));
    members = malloc(1000000 * MEMBER_LEN);
    if (larder_temporary((const char *[]){"size=1G", NULL}, &store) != LARDER_OK) abort();
    for (int large = 0; large < 2; large++) {
        size_t size = large ? 1000000 : 20;
        bool is_filled = false;
        for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
            char name[64];
            snprintf(name, sizeof name, "%s, %s members", rows[i].name, large ? "1M" : "20");
            bool is_wanted = argc == 1;
            for (int filter = 1; filter < argc; filter++) is_wanted |= strstr(name, argv[filter]) != NULL;
            if (!is_wanted) continue;
            if (!is_filled) fill(size);
            is_filled = true;
            measure(name, rows[i], size);
        }
    }
    return EXIT_SUCCESS;
}
