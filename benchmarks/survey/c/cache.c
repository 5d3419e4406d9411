// The cache, from C.
#include <stdlib.h>

#include "worker.h"

#define KEY store, key, key_len
#define FOREVER LARDER_FOREVER
#define PREFIX "tenant-07/", 10

enum { COLD_BYTES = 40 << 20, FILLER_BYTES = 4000, FILLERS = 75000 };

static const char *const TAGS[] = {"orders", "größe", NULL};
static larder_store *store;
static Table keys;
static const char *key, *json;
static size_t key_len, json_len;

static void choose(size_t number) {
    key = keys.lines[number][0];
    key_len = strlen(key);
}

static void choose_new(void) {
    static char fresh[200];
    key_len = (size_t)snprintf(fresh, sizeof fresh, "%s/%zu", keys.lines[0][0], turn);
    key = fresh;
}

static larder_status set_json(void) { return larder_set_json(KEY, json, FOREVER); }
static larder_status set_bytes(void) { return larder_set(KEY, json, json_len, FOREVER); }
static larder_status set_zero(void) { return larder_set_integer(KEY, 0, FOREVER); }
static void overwrite(void) { set_json(); }

static void put(size_t first, size_t step, size_t count, larder_status (*set)(void)) {
    for (size_t number = first; number < count; number += step) {
        choose(number);
        set();
    }
    choose(0);
}

static void fill(size_t count, larder_status (*set)(void)) {
    larder_clear(store, NULL);
    put(0, 1, count, set);
}

static void overfill(void) {
    static const char filler[FILLER_BYTES];
    for (int number = 0; number < FILLERS; number++) {
        larder_set(store, &number, sizeof number, filler, FILLER_BYTES, FOREVER);
    }
}

static larder_status remember(bool as_json) {
    larder_computation *computation;
    larder_status status = (as_json ? larder_remember_json : larder_remember)(KEY, 0, NULL, &buffer, &computation);
    if (status != LARDER_MISS) return status;
    if (as_json) return larder_commit_json(computation, json, FOREVER);
    return larder_commit(computation, json, json_len, FOREVER);
}

static larder_status walk_keys(uint64_t *count) {
    larder_keys *walk;
    larder_status status = larder_keys_open(store, PREFIX, &walk);
    for (*count = 0; larder_keys_next(walk, &buffer) == LARDER_OK;) ++*count;
    larder_keys_close(walk);
    return status;
}

static larder_status open_and_close(void) {
    char setting[4096];
    larder_store *opened;
    snprintf(setting, sizeof setting, "directory=%s", getenv("SURVEY_STORES"));
    larder_status status = larder_open("survey", (const char *[]){setting, NULL}, &opened);
    larder_close(opened);
    return status;
}

static void value_rows(void) {
    ROW("get_json", fill(1, set_json), NOTHING, larder_get_json(KEY, &buffer), OK && holds(json))
    ROW("set_json", fill(1, set_json), NOTHING, set_json(), OK)
}

static void byte_rows(void) {
    ROW("get", fill(1, set_bytes), NOTHING, larder_get(KEY, &buffer), OK && holds(json))
    ROW("set", fill(1, set_bytes), NOTHING, set_bytes(), OK)
    ROW("add", fill(1, set_bytes), larder_delete(KEY), larder_add(KEY, json, json_len, FOREVER), OK)
    ROW("replace", fill(1, set_bytes), NOTHING, larder_replace(KEY, json, json_len, FOREVER), OK)
    ROW("compare_and_swap", fill(1, set_bytes), NOTHING, larder_compare_and_swap(KEY, json, json_len, json, json_len),
        OK)
    ROW("delete", fill(1, set_bytes), set_bytes(), larder_delete(KEY), OK)
    ROW("set_tagged", fill(1, set_bytes), NOTHING, larder_set_tagged(KEY, json, json_len, FOREVER, TAGS), OK)
    ROW("remember, hit", fill(1, set_bytes), NOTHING, remember(false), OK && holds(json))
    ROW("remember, miss", fill(1, set_bytes), larder_delete(KEY), remember(false), OK)
}

static void json_rows(void) {
    ROW("add_json", fill(1, set_json), larder_delete(KEY), larder_add_json(KEY, json, FOREVER), OK)
    ROW("replace_json", fill(1, set_json), NOTHING, larder_replace_json(KEY, json, FOREVER), OK)
    ROW("compare_and_swap_json", fill(1, set_json), NOTHING, larder_compare_and_swap_json(KEY, json, json), OK)
    ROW("set_json_tagged", fill(1, set_json), NOTHING, larder_set_json_tagged(KEY, json, FOREVER, TAGS), OK)
    ROW("remember_json, hit", fill(1, set_json), NOTHING, remember(true), OK && holds(json))
    ROW("remember_json, miss", fill(1, set_json), larder_delete(KEY), remember(true), OK)
}

static void condition_rows(void) {
    size_t cold = COLD_BYTES / json_len < keys.count ? COLD_BYTES / json_len : keys.count;
    ROW("get, cold keys", fill(cold, set_bytes), choose(turn * 7919 % cold), larder_get(KEY, &buffer),
        OK && holds(json))
    ROW("set, cold keys", fill(cold, set_bytes), choose(turn * 7919 % cold), set_bytes(), OK)
    ROW("get_json beside a writer", fill(1, set_json), beside(overwrite), larder_get_json(KEY, &buffer),
        OK && holds(json))
    ROW("set_json beside a writer", fill(1, set_json), beside(overwrite), set_json(), OK)
    ROW("set, full store", overfill(), choose_new(), set_bytes(), OK)
}

static void small_rows(void) {
    int64_t number;
    ROW("get, miss", fill(0, set_zero), NOTHING, larder_get(KEY, &buffer), status == LARDER_MISS)
    ROW("has", fill(1, set_zero), NOTHING, larder_has(KEY), OK)
    ROW("ttl", fill(1, set_zero), NOTHING, larder_ttl(KEY, &number), OK && number == FOREVER)
    ROW("touch", fill(1, set_zero), NOTHING, larder_touch(KEY, 600000), OK)
    ROW("get_integer", fill(1, set_zero), NOTHING, larder_get_integer(KEY, &number), OK && number == 0)
    ROW("set_integer", fill(1, set_zero), NOTHING, set_zero(), OK)
    ROW("add_integer", fill(1, set_zero), larder_delete(KEY), larder_add_integer(KEY, 1, FOREVER), OK)
    ROW("replace_integer", fill(1, set_zero), NOTHING, larder_replace_integer(KEY, 1, FOREVER), OK)
    ROW("compare_and_swap_integer", fill(1, set_zero), set_zero(), larder_compare_and_swap_integer(KEY, 0, 1), OK)
    ROW("increment", fill(1, set_zero), set_zero(), larder_increment(KEY, 7, FOREVER, &number), OK && number == 7)
    ROW("invalidate", fill(1, set_zero), larder_set_tagged(KEY, "", 0, FOREVER, TAGS),
        larder_invalidate(store, TAGS[1]), OK && larder_has(KEY) == LARDER_MISS)
    ROW("open and close", NOTHING, NOTHING, open_and_close(), OK)
}

static void whole_cache_rows(size_t count) {
    uint64_t found;
    ROW("keys", fill(count, set_zero), NOTHING, walk_keys(&found), OK && found == count / 100)
    ROW("delete_prefix", fill(count, set_zero), put(7, 100, count, set_zero),
        larder_delete_prefix(store, PREFIX, &found), OK && found == count / 100)
    ROW("cleanup", fill(count, set_zero), NOTHING, larder_cleanup(store, &found), OK && found == 0)
    ROW("clear", NOTHING, fill(count, set_zero), larder_clear(store, &found), OK && found == count)
    ROW("stats", fill(count, set_zero), NOTHING, larder_stats(store, &buffer), OK && strstr(buffer.data, "\"entries\""))
    ROW("verify", fill(count, set_zero), NOTHING, larder_verify(store, &buffer),
        OK && strstr(buffer.data, "\"problems\":[]"))
}

static bool is_shape(char **value, const char *shape) { return strcmp(value[0], shape) == 0; }

static void take(char **value) {
    json = value[2];
    json_len = strlen(json);
    heading("C cache", ", %s, %s", value[0], value[1]);
}

// An index does not shrink, so the rows that grow it come last.
void cache_rows(void) {
    if (!store) larder_temporary(NULL, &store);
    keys = table("keys", 0);
    Table values = table("values", 0);
    for (size_t i = 0; i < values.count; i++) {
        take(values.lines[i]);
        value_rows();
        if (is_shape(values.lines[i], "text")) byte_rows();
        if (is_shape(values.lines[i], "order")) json_rows();
    }
    heading("C cache", "");
    small_rows();
    for (size_t size = 0; size < 3; size++) {
        heading("C cache", ", %d entries", COUNTS[size]);
        whole_cache_rows((size_t)COUNTS[size]);
    }
    for (size_t i = 0; i < values.count; i++) {
        take(values.lines[i]);
        if (is_shape(values.lines[i], "order")) condition_rows();
    }
}
