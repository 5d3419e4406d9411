#include "check.h"

#include <pthread.h>

#define WORDS(...) \
    (int)(sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)), (const char *[]){__VA_ARGS__}, NULL
#define CALL(...) larder_call(store, WORDS(__VA_ARGS__), &reply)
#define SEND(...) larder_connection_call(connection, WORDS(__VA_ARGS__), &reply)

static bool is(const larder_reply *reply, larder_reply_type kind, const char *text) {
    return reply->kind == kind && reply->len == strlen(text) && strcmp(reply->data, text) == 0;
}

TEST(each_type_of_reply) {
    larder_reply reply = {0};
    OK(CALL("SET", "k", "v"));
    CHECK(is(&reply, LARDER_REPLY_STATUS, "OK"));
    OK(CALL("zadd", "board", "120", "ann", "1.5", "bob"));
    CHECK(reply.kind == LARDER_REPLY_INTEGER && reply.integer == 2 && !reply.data);
    OK(CALL("ZSCORE", "board", "bob"));
    CHECK(is(&reply, LARDER_REPLY_STRING, "1.5"));
    MISS(CALL("GET", "missing"));
    CHECK(reply.kind == LARDER_REPLY_NIL);
    OK(CALL("LRANGE", "missing", "0", "-1"));
    CHECK(reply.kind == LARDER_REPLY_ARRAY && reply.len == 0);

    OK(CALL("ZMPOP", "1", "board", "MAX", "COUNT", "2"));
    CHECK(reply.len == 2 && is(&reply.items[0], LARDER_REPLY_STRING, "board"));
    CHECK(reply.items[1].len == 2 && is(&reply.items[1].items[0].items[1], LARDER_REPLY_STRING, "120"));
    CHECK(is(&reply.items[1].items[1].items[0], LARDER_REPLY_STRING, "bob"));
    larder_reply_free(&reply);
    CHECK(!reply.items && !reply.memory);
}

TEST(words_are_any_bytes_and_may_come_from_the_last_reply) {
    larder_reply reply = {0};
    OK(larder_call(store, 3, (const char *[]){"RPUSH", NULL, "a\0\xff"}, (size_t[]){5, 0, 3}, &reply));
    OK(CALL("LPOP", ""));
    OK(larder_call(store, 3, (const char *[]){"SET", "k", reply.data}, (size_t[]){3, 1, reply.len}, &reply));
    OK(CALL("GET", "k"));
    CHECK(reply.len == 3 && memcmp(reply.data, "a\0\xff", 4) == 0);
    larder_reply_free(&reply);
}

TEST(a_failed_command_leaves_no_reply) {
    larder_reply reply = {0};
    OK(CALL("SET", "k", "v"));
    FAILS(COMMAND, "WRONGTYPE", CALL("LPUSH", "k", "a"));
    CHECK(reply.kind == LARDER_REPLY_NIL && !reply.data);
    FAILS(COMMAND, "'EVAL'", CALL("EVAL", "return 1", "0"));
    FAILS(FULL, "size", CALL("SETRANGE", "k", "100000000", "x"));
    REFUSED("store", larder_call(NULL, WORDS("PING"), &reply));
    REFUSED("reply", larder_call(store, WORDS("PING"), NULL));
    REFUSED("argc", larder_call(store, 0, NULL, NULL, &reply));
    REFUSED("argv", larder_call(store, 1, NULL, NULL, &reply));
    REFUSED("argv", CALL("GET", NULL));
    REFUSED("argv", larder_call(store, 1, (const char *[]){"PING"}, (size_t[]){(size_t)-1}, &reply));
    REFUSED("connection", larder_connection_call(NULL, WORDS("PING"), &reply));
    REFUSED("connection", larder_connection_open(store, NULL));
    larder_connection_close(NULL);
    larder_reply_free(NULL);
    larder_reply_free(&reply);
}

TEST(a_connection_runs_transactions) {
    larder_reply reply = {0};
    larder_connection *connection;
    OK(larder_connection_open(store, &connection));
    OK(SEND("MULTI"));
    OK(SEND("INCR", "n"));
    OK(SEND("LPOP", "n"));
    MISS(CALL("GET", "n"));
    OK(SEND("EXEC"));
    CHECK(reply.len == 2 && reply.items[0].integer == 1 && reply.items[1].kind == LARDER_REPLY_ERROR);
    FAILS(COMMAND, "without MULTI", SEND("EXEC"));
    FAILS(FULL, "size", SEND("SETRANGE", "k", "100000000", "x"));

    OK(SEND("WATCH", "n"));
    OK(CALL("INCR", "n"));
    OK(SEND("MULTI"));
    OK(SEND("DEL", "n"));
    MISS(SEND("EXEC"));
    larder_connection_close(connection);
    larder_reply_free(&reply);
}

static void *pop(void *reply) {
    larder_call(store, WORDS("BLPOP", "jobs", "60"), reply);
    return NULL;
}

TEST(a_blocked_thread_gets_what_another_pushes) {
    larder_reply reply = {0}, popped = {0};
    pthread_t consumer;
    CHECK(pthread_create(&consumer, NULL, pop, &popped) == 0);
    MISS(CALL("BLPOP", "other", "0.02"));
    OK(CALL("RPUSH", "jobs", "first"));
    pthread_join(consumer, NULL);
    CHECK(popped.len == 2 && is(&popped.items[1], LARDER_REPLY_STRING, "first"));
    larder_reply_free(&popped);
    larder_reply_free(&reply);
}
