// Tags, and values that follow what they were computed from.
#include "check.h"

static const char *const catalog[] = {"catalog", NULL};

TEST(a_tag_invalidates_its_entries) {
    OK(larder_set_tagged(store, TEXT("a"), TEXT("x"), LARDER_FOREVER, catalog));
    OK(larder_set_json_tagged(store, TEXT("b"), "[1]", 60000, catalog));
    OK(larder_set_tagged(store, TEXT("c"), TEXT("x"), LARDER_FOREVER, NULL));
    OK(larder_get(store, TEXT("a"), &result));
    HOLDS("x");
    OK(larder_invalidate(store, "catalog"));
    MISS(larder_has(store, TEXT("a")));
    MISS(larder_has(store, TEXT("b")));
    OK(larder_has(store, TEXT("c")));
    REFUSED("tag", larder_invalidate(store, NULL));
}

static void compute_page(void) {
    larder_computation *page, *part;
    larder_list *list;
    int64_t n;
    MISS(larder_remember(store, TEXT("page"), 0, NULL, &result, &page));
    if (larder_remember_json(store, TEXT("part"), 0, catalog, &result, &part) == LARDER_MISS) {
        larder_get_integer(store, TEXT("n"), &n);
        OK(larder_commit_json(part, "[1]", LARDER_FOREVER));
    } else {
        HOLDS("[1]");
    }
    MISS(larder_list_open(store, "places", &list));
    OK(larder_commit(page, TEXT("html"), LARDER_FOREVER));

    OK(larder_remember(store, TEXT("page"), 0, NULL, &result, &page));
    HOLDS("html");
    CHECK(page == NULL);
}

TEST(a_change_reaches_the_outer_value) {
    compute_page();
    MISS(larder_get(store, TEXT("unrelated"), &result));
    OK(larder_set_integer(store, TEXT("unrelated"), 1, LARDER_FOREVER));
    OK(larder_has(store, TEXT("page")));
    OK(larder_set_integer(store, TEXT("n"), 1, LARDER_FOREVER));
    compute_page();
    OK(larder_delete(store, TEXT("page")));
    compute_page();
    OK(larder_invalidate(store, "catalog"));
    compute_page();
    MISS(larder_list_drop(store, "places"));
    MISS(larder_has(store, TEXT("page")));
}

TEST(a_computation_may_fill_the_keys_that_it_missed) {
    larder_computation *page;
    OK(larder_set(store, TEXT("warm"), TEXT("x"), LARDER_FOREVER));
    MISS(larder_remember(store, TEXT("page"), 0, NULL, &result, &page));
    MISS(larder_get(store, TEXT("set"), &result));
    OK(larder_set(store, TEXT("set"), TEXT("x"), LARDER_FOREVER));
    MISS(larder_get(store, TEXT("added"), &result));
    OK(larder_add_integer(store, TEXT("added"), 1, LARDER_FOREVER));
    OK(larder_commit(page, TEXT("html"), LARDER_FOREVER));
    OK(larder_has(store, TEXT("page")));
    OK(larder_replace_integer(store, TEXT("added"), 2, LARDER_FOREVER));
    MISS(larder_has(store, TEXT("page")));
}

TEST(a_computation_always_ends) {
    larder_computation *computation;
    MISS(larder_remember(store, TEXT("k"), 0, NULL, &result, &computation));
    larder_abandon(computation);
    MISS(larder_remember(store, TEXT("k"), 0, NULL, &result, &computation));
    FAILS(VALUE, "JSON", larder_commit_json(computation, "{", LARDER_FOREVER));
    MISS(larder_remember(store, TEXT("k"), 0, NULL, &result, &computation));
    MISS(larder_delete(store, TEXT("k")));
    UNCHANGED(larder_commit(computation, TEXT("outdated"), LARDER_FOREVER));
    MISS(larder_has(store, TEXT("k")));

    larder_abandon(NULL);
    REFUSED("computation", larder_commit(NULL, TEXT("v"), LARDER_FOREVER));
    REFUSED("computation", larder_remember(store, TEXT("k"), 0, NULL, &result, NULL));
    REFUSED("store", larder_remember(NULL, TEXT("k"), 0, NULL, &result, &computation));
}
