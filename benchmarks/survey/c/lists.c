// A list of orders, from C. Each size is loaded once, so its edits come after its queries.
#include <stdlib.h>

#include "worker.h"

static const larder_list_options OPTIONS = {.id = "id"};
static larder_store *store;
static larder_list *list;
static Table orders;
static char *array, id[24];
static const char *order;

static larder_status create(const char *name) {
    return larder_list_create(store, name, &OPTIONS, LARDER_FOREVER, array);
}

static void load(int count) {
    if (orders.count == (size_t)count) return;
    orders = table("orders", count);
    size_t len;
    free(array);
    FILE *text = open_memstream(&array, &len);
    for (size_t i = 0; i < orders.count; i++) fprintf(text, "%c%s", i ? ',' : '[', orders.lines[i][0]);
    fputc(']', text);
    fclose(text);
    create("orders");
    if (!list) larder_list_open(store, "orders", &list);
}

static void choose(void) {
    size_t number = turn * 7919 % orders.count;
    order = orders.lines[number][0];
    snprintf(id, sizeof id, "%zu", number + 1);
}

static larder_status build(void) {
    larder_builder *builder;
    larder_list_begin(store, "copy", &OPTIONS, LARDER_FOREVER, &builder);
    for (size_t i = 0; i < orders.count; i++) larder_builder_push(builder, orders.lines[i][0]);
    return larder_builder_finish(builder);
}

static larder_status walk(size_t *bytes) {
    larder_rows *rows;
    larder_status status = larder_rows_open(list, NULL, &rows);
    for (*bytes = 1; larder_rows_next(rows, &buffer) == LARDER_OK;) *bytes += buffer.len - 1;
    larder_rows_close(rows);
    return status;
}

static larder_status reopen(bool remember) {
    larder_builder *builder;
    larder_list_close(list);
    if (!remember) return larder_list_open(store, "orders", &list);
    return larder_list_remember(store, "orders", &OPTIONS, LARDER_FOREVER, &list, &builder);
}

static void query_row(int count, char **line) {
    const char *name = line[0], *kind = line[1], *field = line[2], *query = line[3], *answer = line[5];
    uint64_t matches;
    if (strcmp(kind, "count") == 0) {
        ROW(name, load(count), NOTHING, larder_list_count(list, query, &matches),
            OK && matches == strtoull(answer, NULL, 10))
    } else if (strcmp(kind, "rows") == 0) {
        ROW(name, load(count), NOTHING, larder_list_query(list, query, &buffer), OK && holds(answer))
    } else if (strcmp(kind, "first") == 0) {
        ROW(name, load(count), NOTHING, larder_list_first(list, query, &buffer), OK && holds(answer))
    } else if (strcmp(kind, "facets") == 0) {
        ROW(name, load(count), NOTHING, larder_list_facets(list, query, field, &buffer), OK && holds(answer))
    } else if (strcmp(kind, "page") == 0) {
        const char *facets[] = {field, NULL};
        ROW(name, load(count), NOTHING, larder_list_page(list, query, facets, &buffer), OK && holds(answer))
    } else {
        ROW(name, load(count), NOTHING, larder_list_aggregate(list, query, kind, field, &buffer), OK && holds(answer))
    }
}

static void other_rows(int count) {
    size_t bytes;
    ROW("find", load(count), choose(), larder_list_find(list, id, &buffer), OK && holds(order))
    ROW("has", load(count), choose(), larder_list_has(list, id), OK)
    ROW("query for all", load(count), NOTHING, larder_list_query(list, NULL, &buffer), OK && holds(array))
    ROW("rows", load(count), NOTHING, walk(&bytes), OK && bytes == strlen(array))
    ROW("close and open", load(count), NOTHING, reopen(false), OK)
    ROW("remember, hit", load(count), NOTHING, reopen(true), OK)
    ROW("info", load(count), NOTHING, larder_list_info(list, &buffer), OK && strstr(buffer.data, "orders"))
    ROW("index", load(count), NOTHING, larder_list_index(store, &buffer), OK && strstr(buffer.data, "orders"))
    ROW("headers", load(count), NOTHING, larder_list_headers(list, &buffer), OK && holds("{}"))
    ROW("update", load(count), choose(), larder_list_update(list, id, turn % 2 ? "{\"total\":1}" : "{\"total\":2}"), OK)
    ROW("push", load(count), (choose(), larder_list_remove(list, id)), larder_list_push(list, order, &buffer),
        OK && holds(id))
    ROW("remove", load(count), choose(), larder_list_remove(list, id),
        OK && larder_list_push(list, order, NULL) == LARDER_OK)
    ROW("expire", load(count), NOTHING, larder_list_expire(list, 3600000), OK)
    ROW("create", load(count), NOTHING, create("copy"), OK)
    ROW("create with a builder", load(count), NOTHING, build(), OK)
    ROW("drop", load(count), create("copy"), larder_list_drop(store, "copy"), OK)
}

void list_rows(void) {
    if (!store) larder_temporary((const char *[]){"size=512M", NULL}, &store);
    for (size_t size = 0; size < 3; size++) {
        Table queries = table("queries", COUNTS[size]);
        heading("C lists", ", %d orders", COUNTS[size]);
        for (size_t i = 0; i < queries.count; i++) query_row(COUNTS[size], queries.lines[i]);
        other_rows(COUNTS[size]);
    }
}
