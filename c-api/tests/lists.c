// Lists and JSON queries.
#include "check.h"

#define JSON(...) #__VA_ARGS__

static larder_list *places(void) {
    larder_list_options options = {
        .id = "id",
        .headers = JSON({"etag": "x"}),
        .fields = (const char *[]){"id", "title", "rate", NULL},
        .chunk_size = 2,
    };
    larder_list *list;
    OK(larder_list_create(store, "places", &options, LARDER_FOREVER, JSON([
        {"id": 7, "title": "Da Mario", "rate": 4},
        {"id": "ab", "title": "Bar Sport", "rate": 2},
        {"id": 9, "title": "Chez MARIO", "rate": 4}
    ])));
    OK(larder_list_open(store, "places", &list));
    return list;
}

TEST(queries) {
    larder_list *list = places();
    const char *query = JSON({"where": [["title", "contains", "mario"]], "orderBy": ["title"],
                              "select": ["id"], "limit": 1});
    uint64_t count;
    OK(larder_list_query(list, query, &result));
    HOLDS(JSON([{"id":9}]));
    OK(larder_list_first(list, query, &result));
    HOLDS(JSON({"id":9}));
    MISS(larder_list_first(list, JSON({"where": [["rate", ">", 4]]}), &result));
    OK(larder_list_count(list, query, &count));
    CHECK(count == 2);
    OK(larder_list_facets(list, NULL, "rate", &result));
    HOLDS("[[2,1],[4,2]]");
    OK(larder_list_page(list, query, (const char *[]){"rate", NULL}, &result));
    HOLDS(JSON([[{"id":9}],2,[[[4,2]]]]));
    OK(larder_list_aggregate(list, NULL, "sum", "rate", &result));
    HOLDS("10");

    FAILS(ARGUMENT, "median", larder_list_aggregate(list, NULL, "median", "rate", &result));
    FAILS(ARGUMENT, "title", larder_list_query(list, JSON({"orderBy": ["titel"]}), &result));
    OK(larder_list_query(list, NULL, &result));
    FAILS(ARGUMENT, "limti", larder_list_query(list, JSON({"limti": 1}), &result));
    CHECK(result.data == NULL);
    larder_list_close(list);
}

TEST(edits) {
    larder_list *list = places();
    OK(larder_list_push(list, JSON({"id": 10, "rate": 1.0}), &result));
    HOLDS("10");
    FAILS(ARGUMENT, "10", larder_list_push(list, JSON({"id": 10}), NULL));
    OK(larder_list_update(list, "10", JSON({"title": "New"})));
    OK(larder_list_find(list, JSON("10"), &result));
    HOLDS(JSON({"id":10,"rate":1.0,"title":"New"}));
    OK(larder_list_has(list, JSON("ab")));
    OK(larder_list_remove(list, JSON("ab")));
    MISS(larder_list_remove(list, JSON("ab")));
    MISS(larder_list_update(list, JSON("ab"), "{}"));
    MISS(larder_list_find(list, JSON("ab"), &result));

    OK(larder_list_headers(list, &result));
    HOLDS(JSON({"etag":"x"}));
    OK(larder_list_expire(list, 3600000));
    OK(larder_list_info(list, &result));
    CHECK(strstr(result.data, "\"records\":3,") && !strstr(result.data, "\"expires_at_ms\":null"));
    OK(larder_list_index(store, &result));
    CHECK(strstr(result.data, "\"name\":\"places\""));
    OK(larder_list_drop(store, "places"));
    MISS(larder_list_drop(store, "places"));
    FAILS(NOT_FOUND, "places", larder_list_query(list, NULL, &result));
    larder_list_close(list);
    MISS(larder_list_open(store, "places", &list));
}

TEST(a_bad_record_leaves_the_old_list) {
    larder_list *list = places();
    larder_builder *builder;
    OK(larder_list_begin(store, "places", NULL, LARDER_FOREVER, &builder));
    OK(larder_builder_push(builder, "1"));
    FAILS(VALUE, "invalid JSON", larder_builder_push(builder, "{"));
    FAILS(VALUE, "invalid JSON", larder_builder_finish(builder));
    OK(larder_list_begin(store, "places", NULL, LARDER_FOREVER, &builder));
    larder_builder_abandon(builder);
    CHECK(larder_list_create(store, "places", NULL, LARDER_FOREVER, "7") < 0);
    OK(larder_list_has(list, "7"));
    larder_list_close(list);
}

TEST(a_loader_does_not_wait_for_its_own_thread) {
    larder_store *patient;
    larder_list *list;
    larder_builder *outer, *nested;
    OK(larder_temporary((const char *[]){"size=8M", "wait=1h", NULL}, &patient));
    MISS(larder_list_remember(patient, "n", NULL, LARDER_FOREVER, &list, &outer));
    MISS(larder_list_remember(patient, "n", NULL, LARDER_FOREVER, &list, &nested));
    larder_builder_abandon(nested);
    OK(larder_builder_finish(outer));
    larder_close(patient);
}

TEST(a_walk_sees_one_version) {
    larder_list *list;
    larder_builder *builder;
    larder_list_options options = {.chunk_size = 2};
    MISS(larder_list_remember(store, "n", &options, 3600000, &list, &builder));
    for (char record[] = "1"; record[0] <= '3'; record[0]++) OK(larder_builder_push(builder, record));
    OK(larder_builder_finish(builder));
    OK(larder_list_remember(store, "n", &options, 3600000, &list, &builder));
    CHECK(builder == NULL);

    larder_rows *rows;
    OK(larder_rows_open(list, NULL, &rows));
    OK(larder_rows_next(rows, &result));
    HOLDS("[1,2]");
    OK(larder_list_create(store, "n", NULL, LARDER_FOREVER, "[]"));
    larder_list_close(list);
    OK(larder_rows_next(rows, &result));
    HOLDS("[3]");
    MISS(larder_rows_next(rows, &result));
    larder_rows_close(rows);
}

TEST(lists_refuse_null) {
    larder_list *list = places(), *other;
    larder_builder *builder;
    REFUSED("store", larder_list_create(NULL, "l", NULL, 1, "[]"));
    REFUSED("name", larder_list_create(store, NULL, NULL, 1, "[]"));
    REFUSED("records", larder_list_create(store, "l", NULL, 1, NULL));
    REFUSED("builder", larder_list_begin(store, "l", NULL, 1, NULL));
    REFUSED("list", larder_list_remember(store, "l", NULL, 1, NULL, &builder));
    REFUSED("builder", larder_builder_push(NULL, "1"));
    REFUSED("builder", larder_builder_finish(NULL));
    REFUSED("name", larder_list_open(store, NULL, &other));
    REFUSED("store", larder_list_drop(NULL, "l"));
    REFUSED("json", larder_list_index(store, NULL));
    REFUSED("list", larder_list_info(NULL, &result));
    REFUSED("list", larder_list_headers(NULL, &result));
    REFUSED("list", larder_list_expire(NULL, 1));
    REFUSED("id", larder_list_find(list, NULL, &result));
    REFUSED("id", larder_list_has(list, NULL));
    REFUSED("record", larder_list_push(list, NULL, NULL));
    REFUSED("changes", larder_list_update(list, "7", NULL));
    REFUSED("id", larder_list_remove(list, NULL));
    REFUSED("json", larder_list_query(list, NULL, NULL));
    REFUSED("list", larder_list_first(NULL, NULL, &result));
    REFUSED("count", larder_list_count(list, NULL, NULL));
    REFUSED("field", larder_list_facets(list, NULL, NULL, &result));
    REFUSED("list", larder_list_page(NULL, NULL, NULL, &result));
    REFUSED("function", larder_list_aggregate(list, NULL, NULL, "rate", &result));
    REFUSED("rows", larder_rows_open(list, NULL, NULL));
    REFUSED("rows", larder_rows_next(NULL, &result));
    larder_rows_close(NULL);
    larder_builder_abandon(NULL);
    larder_list_close(NULL);
    larder_list_close(list);
}
