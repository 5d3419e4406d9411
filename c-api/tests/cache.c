// Each cache operation.
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

TEST(any_bytes_are_keys_and_values) {
    MISS(larder_get(store, TEXT("a\0\xff"), &result));
    OK(larder_set(store, TEXT("a\0\xff"), TEXT("\xfe\0b"), LARDER_FOREVER));
    OK(larder_get(store, TEXT("a\0\xff"), &result));
    HOLDS("\xfe\0b");
    MISS(larder_get(store, TEXT("a"), &result));
    CHECK(result.data == NULL && result.len == 0);
    OK(larder_set(store, NULL, 0, NULL, 0, LARDER_FOREVER));
    OK(larder_get(store, TEXT(""), &result));
    HOLDS("");
}

TEST(a_value_too_large_leaves_no_stale_one) {
    size_t len = 16 << 20;
    char *large = memset(malloc(len), 'x', len);
    OK(larder_set(store, large, 32 << 10, large, 1 << 20, LARDER_FOREVER));
    OK(larder_get(store, large, 32 << 10, &result));
    CHECK(holds(large, 1 << 20));
    FAILS(FULL, "size", larder_set(store, large, 32 << 10, large, len, LARDER_FOREVER));
    MISS(larder_has(store, large, 32 << 10));
    FAILS(ARGUMENT, "a key may have", larder_has(store, large, len));
    free(large);
}

TEST(json_keeps_order_and_types) {
    OK(larder_set_json(store, TEXT("k"), "{\"z\": 1, \"a\": [1.0, null, \"\\u0000\"]}", 60000));
    FAILS(VALUE, "line 1 column 4", larder_set_json(store, TEXT("k"), "[1,]", 60000));
    FAILS(VALUE, "64", larder_set_json(store, TEXT("k"), "18446744073709551616", 60000));
    OK(larder_get_json(store, TEXT("k"), &result));
    CHECK(strcmp(result.data, "{\"z\":1,\"a\":[1.0,null,\"\\u0000\"]}") == 0);
    FAILS(VALUE, "larder_get_json", larder_get(store, TEXT("k"), &result));
    OK(larder_set(store, TEXT("k"), TEXT("\xff"), 60000));
    FAILS(VALUE, "binary", larder_get_json(store, TEXT("k"), &result));
    MISS(larder_get_json(store, TEXT("other"), &result));
}

TEST(integers_count) {
    int64_t n = 0;
    MISS(larder_get_integer(store, TEXT("n"), &n));
    OK(larder_increment(store, TEXT("n"), 5, LARDER_FOREVER, NULL));
    OK(larder_increment(store, TEXT("n"), -7, LARDER_FOREVER, &n));
    CHECK(n == -2);
    OK(larder_increment(store, TEXT("n"), 1, LARDER_FOREVER, NULL));
    OK(larder_get_integer(store, TEXT("n"), &n));
    CHECK(n == -1);
    OK(larder_set_integer(store, TEXT("n"), INT64_MAX, LARDER_FOREVER));
    FAILS(OVERFLOW, "64-bit", larder_increment(store, TEXT("n"), 1, LARDER_FOREVER, &n));
    OK(larder_get_integer(store, TEXT("n"), &n));
    CHECK(n == INT64_MAX);
    OK(larder_set(store, TEXT("n"), TEXT("1234567890"), LARDER_FOREVER));
    OK(larder_get_integer(store, TEXT("n"), &n));
    CHECK(n == 1234567890);
    OK(larder_stats(store, &result));
    CHECK(strstr(result.data, "\"hits\":3,\"misses\":1,"));
    OK(larder_set(store, TEXT("n"), TEXT("many"), LARDER_FOREVER));
    FAILS(NOT_AN_INTEGER, "\"n\"", larder_get_integer(store, TEXT("n"), &n));
}

TEST(conditional_writes) {
    UNCHANGED(larder_replace(store, TEXT("s"), TEXT("1"), 60000));
    UNCHANGED(larder_replace_integer(store, TEXT("i"), 1, 60000));
    UNCHANGED(larder_replace_json(store, TEXT("j"), "[1]", 60000));
    for (larder_status expected = LARDER_OK; expected <= LARDER_UNCHANGED; expected += 2) {
        CHECK(larder_add(store, TEXT("s"), TEXT("2"), 60000) == expected);
        CHECK(larder_add_integer(store, TEXT("i"), 2, 60000) == expected);
        CHECK(larder_add_json(store, TEXT("j"), "[2]", 60000) == expected);
    }
    OK(larder_replace(store, TEXT("s"), TEXT("3"), 60000));
    OK(larder_replace_integer(store, TEXT("i"), 3, 60000));
    OK(larder_replace_json(store, TEXT("j"), "[3]", 60000));
    for (larder_status expected = LARDER_OK; expected <= LARDER_UNCHANGED; expected += 2) {
        CHECK(larder_compare_and_swap(store, TEXT("s"), TEXT("3"), TEXT("4")) == expected);
        CHECK(larder_compare_and_swap_integer(store, TEXT("i"), 3, 4) == expected);
        CHECK(larder_compare_and_swap_json(store, TEXT("j"), "[ 3 ]", "[4]") == expected);
    }
    OK(larder_get_json(store, TEXT("s"), &result));
    HOLDS("\"4\"");
    OK(larder_get_json(store, TEXT("i"), &result));
    HOLDS("4");
    OK(larder_get_json(store, TEXT("j"), &result));
    HOLDS("[4]");
}

TEST(expiry) {
    int64_t ttl_ms;
    MISS(larder_touch(store, TEXT("k"), 1000));
    OK(larder_set_integer(store, TEXT("k"), 1, LARDER_FOREVER));
    OK(larder_ttl(store, TEXT("k"), &ttl_ms));
    CHECK(ttl_ms == LARDER_FOREVER);
    OK(larder_touch(store, TEXT("k"), 3600000));
    OK(larder_ttl(store, TEXT("k"), &ttl_ms));
    CHECK(ttl_ms > 3000000 && ttl_ms <= 3600000);
    OK(larder_set_integer(store, TEXT("k"), 1, 0));
    MISS(larder_ttl(store, TEXT("k"), &ttl_ms));

    uint64_t dropped;
    OK(larder_set_integer(store, TEXT("k"), 1, 1));
    while (larder_has(store, TEXT("k")) == LARDER_OK) {}
    OK(larder_cleanup(store, &dropped));
    CHECK(dropped == 1);
}

TEST(keys_and_deleting) {
    char key[16];
    for (int n = 0; n < 300; n++) {
        OK(larder_set_integer(store, key, (size_t)sprintf(key, "%c%d", "abc"[n % 3], n), n, 60000));
    }
    larder_keys *keys;
    int sum = 0;
    OK(larder_keys_open(store, TEXT("a"), &keys));
    while (larder_keys_next(keys, &result) == LARDER_OK) sum += atoi(result.data + 1);
    MISS(larder_keys_next(keys, &result));
    larder_keys_close(keys);
    CHECK(sum == 14850);

    uint64_t deleted;
    OK(larder_delete(store, TEXT("a0")));
    MISS(larder_delete(store, TEXT("a0")));
    OK(larder_delete_prefix(store, TEXT("b"), &deleted));
    CHECK(deleted == 100);
    OK(larder_clear(store, &deleted));
    CHECK(deleted == 199);
}
