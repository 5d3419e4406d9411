// The commands, through larder_call().
#include <stdlib.h>
#include <zlib.h>

#include "worker.h"

static larder_store *store;
static larder_connection *connection;
static larder_reply reply;
static char **command, **undo;

static int count_of(char **words) {
    int count = 0;
    while (words[count]) count++;
    return count;
}

static larder_status call(char **words) {
    return larder_call(store, count_of(words), (const char **)words, NULL, &reply);
}

// As Commands::digest() in PHP.
static uint64_t digest(const larder_reply *part) {
    char digits[24];
    uint64_t sum = 0;
    switch (part->kind) {
    case LARDER_REPLY_ARRAY:
        for (size_t i = 0; i < part->len; i++) sum += digest(&part->items[i]);
        return sum;
    case LARDER_REPLY_INTEGER:
        return crc32(0, (const Bytef *)digits, (uInt)snprintf(digits, sizeof digits, "%lld", (long long)part->integer));
    case LARDER_REPLY_STATUS:
        return crc32(0, (const Bytef *)"1", 1);
    default:
        return crc32(0, (const Bytef *)part->data, (uInt)part->len);
    }
}

static bool check_and_undo(const char *expected) {
    return digest(&reply) == strtoull(expected, NULL, 10) && (strcmp(undo[0], "-") == 0 || call(undo) == LARDER_OK);
}

static void fill(int count) {
    static int filled_to;
    Table commands = table("fill", count);
    for (size_t i = 0; filled_to != count && i < commands.count; i++) call(commands.lines[i]);
    filled_to = count;
}

static void prepare(int count, char **line) {
    fill(count);
    command = split(line[2], " ");
    undo = split(line[3], " ");
}

static larder_status transaction(void) {
    larder_connection_call(connection, 1, (const char *[]){"MULTI"}, NULL, &reply);
    larder_connection_call(connection, 4, (const char *[]){"HINCRBY", "tally", "größe", "1"}, NULL, &reply);
    larder_connection_call(connection, 4, (const char *[]){"HINCRBY", "tally", "größe", "-1"}, NULL, &reply);
    return larder_connection_call(connection, 1, (const char *[]){"EXEC"}, NULL, &reply);
}

void structure_rows(void) {
    if (!store && larder_temporary(NULL, &store) == LARDER_OK) larder_connection_open(store, &connection);
    for (size_t size = 0; size < 3; size++) {
        int count = COUNTS[size];
        Table commands = table("commands", count);
        heading("C structures", ", %d members", count);
        for (size_t i = 0; i < commands.count; i++) {
            char **line = commands.lines[i];
            ROW(line[0], prepare(count, line), NOTHING, call(command), OK && check_and_undo(line[1]))
        }
        ROW("transaction", fill(count), NOTHING, transaction(), OK && reply.len == 2 && reply.items[0].integer == 1)
    }
}
