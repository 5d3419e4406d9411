// One call of the C library: peer STORE directory=FOLDER OPERATION KEY.
// A value comes on standard input or goes to standard output. The exit status is 1 for a miss.
#include <inttypes.h>
#include <larder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char input[1 << 20];

static larder_status call(const larder_store *store, const char *operation, const char *key,
                          larder_buffer *result) {
    size_t key_len = strlen(key), len = fread(input, 1, sizeof input - 1, stdin);
    int64_t n = strtoll(input, NULL, 10);
#define ON(name) if (strcmp(operation, name) == 0)
    ON("set_string") return larder_set(store, key, key_len, input, len, LARDER_FOREVER);
    ON("set_integer") return larder_set_integer(store, key, key_len, n, LARDER_FOREVER);
    ON("set_json") return larder_set_json(store, key, key_len, input, LARDER_FOREVER);
    ON("increment") return larder_increment(store, key, key_len, 1, LARDER_FOREVER, NULL);
    ON("get_string") return larder_get(store, key, key_len, result);
    ON("get_json") return larder_get_json(store, key, key_len, result);
    ON("get_integer") {
        larder_status status = larder_get_integer(store, key, key_len, &n);
        if (status == LARDER_OK) printf("%" PRId64, n);
        return status;
    }
    ON("query") {
        larder_list *list;
        larder_status status = larder_list_open(store, key, &list);
        if (status == LARDER_OK) status = larder_list_query(list, input, result);
        larder_list_close(list);
        return status;
    }
    ON("call") {
        // The key names a command, whose arguments and reply have one word a line.
        const char *words[16] = {key};
        int count = 1;
        while (count < 16 && (words[count] = strtok(count == 1 ? input : NULL, "\n"))) count++;
        larder_reply reply = {0};
        larder_status status = larder_call(store, count, words, NULL, &reply);
        for (size_t i = 0; reply.items && i < reply.len; i++) puts(reply.items[i].data);
        larder_reply_free(&reply);
        return status;
    }
    abort();
}

int main(int argc, const char *argv[]) {
    if (argc != 5) return 2;
    larder_store *store;
    larder_buffer result = {0};
    larder_status status = larder_open(argv[1], (const char *[]){argv[2], NULL}, &store);
    if (status == LARDER_OK) status = call(store, argv[3], argv[4], &result);
    if (status < 0) fputs(larder_error_message(), stderr);
    if (result.data) fwrite(result.data, 1, result.len, stdout);
    larder_buffer_free(&result);
    larder_close(store);
    return status < 0 ? 3 : (int)status;
}
