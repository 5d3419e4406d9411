// Every pointer that a call needs may be NULL without a crash.
#include "check.h"

// Tries a call without its store, and without its key.
#define KEYED(function, ...)                                       \
    REFUSED("store", function(NULL, TEXT("k"), __VA_ARGS__)); \
    REFUSED("key", function(store, NULL, 1, __VA_ARGS__));    \
    REFUSED("key", function(store, "k", (size_t)-1, __VA_ARGS__))

TEST(reads_refuse_null) {
    int64_t n;
    KEYED(larder_get, &result);
    KEYED(larder_get_json, &result);
    KEYED(larder_get_integer, &n);
    KEYED(larder_ttl, &n);
    REFUSED("store", larder_has(NULL, TEXT("k")));
    REFUSED("key", larder_has(store, NULL, 1));
    REFUSED("value", larder_get(store, TEXT("k"), NULL));
    REFUSED("json", larder_get_json(store, TEXT("k"), NULL));
    REFUSED("value", larder_get_integer(store, TEXT("k"), NULL));
    REFUSED("ttl_ms", larder_ttl(store, TEXT("k"), NULL));
}

TEST(a_result_cannot_be_the_key_that_overwrites_it) {
    OK(larder_set(store, TEXT("k"), TEXT("other"), LARDER_FOREVER));
    OK(larder_get(store, TEXT("k"), &result));
    REFUSED("key", larder_get(store, result.data, result.len, &result));
    REFUSED("key", larder_get_json(store, result.data + 1, 1, &result));
}

TEST(writes_refuse_null) {
    KEYED(larder_set, TEXT("v"), 1);
    KEYED(larder_set_integer, 1, 1);
    KEYED(larder_set_json, "1", 1);
    REFUSED("value", larder_set(store, TEXT("k"), NULL, 1, 1));
    REFUSED("json", larder_set_json(store, TEXT("k"), NULL, 1));
    KEYED(larder_add, TEXT("v"), 1);
    KEYED(larder_add_integer, 1, 1);
    KEYED(larder_add_json, "1", 1);
    REFUSED("value", larder_add(store, TEXT("k"), NULL, 1, 1));
    REFUSED("json", larder_add_json(store, TEXT("k"), NULL, 1));
    KEYED(larder_replace, TEXT("v"), 1);
    KEYED(larder_replace_integer, 1, 1);
    KEYED(larder_replace_json, "1", 1);
    REFUSED("value", larder_replace(store, TEXT("k"), NULL, 1, 1));
    REFUSED("json", larder_replace_json(store, TEXT("k"), NULL, 1));
    KEYED(larder_compare_and_swap, TEXT("a"), TEXT("b"));
    KEYED(larder_compare_and_swap_integer, 1, 2);
    KEYED(larder_compare_and_swap_json, "1", "2");
    REFUSED("expected", larder_compare_and_swap(store, TEXT("k"), NULL, 1, TEXT("b")));
    REFUSED("expected", larder_compare_and_swap_json(store, TEXT("k"), NULL, "2"));
    KEYED(larder_increment, 1, 1, NULL);
    KEYED(larder_touch, 1);
    REFUSED("store", larder_delete(NULL, TEXT("k")));
    REFUSED("prefix", larder_delete_prefix(store, NULL, 1, NULL));
    REFUSED("store", larder_cleanup(NULL, NULL));
}

TEST(handles_refuse_null) {
    larder_store *other;
    larder_keys *keys;
    REFUSED("name", larder_open(NULL, NULL, &other));
    REFUSED("name", larder_open_existing(NULL, NULL, &other));
    REFUSED("name", larder_destroy(NULL, NULL));
    REFUSED("store", larder_open("shop", (const char *[]){directory, NULL}, NULL));
    REFUSED("store", larder_temporary(NULL, NULL));
    REFUSED("store", larder_stats(NULL, &result));
    REFUSED("json", larder_verify(store, NULL));
    REFUSED("store", larder_keys_open(NULL, NULL, 0, &keys));
    REFUSED("keys", larder_keys_open(store, NULL, 0, NULL));
    REFUSED("keys", larder_keys_next(NULL, &result));
    larder_keys_close(NULL);
    larder_buffer_free(NULL);
    larder_close(NULL);
}
