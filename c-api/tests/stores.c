// Opening and sharing stores.
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

TEST(a_named_store_outlives_its_handles) {
    const char *settings[] = {directory, "size=4M", NULL};
    larder_store *named = store;
    FAILS(NOT_FOUND, "no store \"shop\"", larder_open_existing("shop", settings, &named));
    CHECK(named == NULL);
    OK(larder_open("shop", settings, &named));
    OK(larder_set(named, TEXT("k"), TEXT("v"), LARDER_FOREVER));
    larder_close(named);

    OK(larder_open_existing("shop", settings, &named));
    OK(larder_has(named, TEXT("k")));
    OK(larder_stats(named, &result));
    CHECK(strstr(result.data, "\"size\":4194304,") && strstr(result.data, "\"entries\":1,"));
    OK(larder_verify(named, &result));
    CHECK(strstr(result.data, "\"problems\":[]"));
    larder_close(named);
    OK(larder_destroy("shop", settings));
    FAILS(NOT_FOUND, "shop", larder_destroy("shop", settings));
}

TEST(bad_settings_are_named) {
    larder_store *other;
    FAILS(SETTING, "\"sise\"", larder_temporary((const char *[]){"sise=1G", NULL}, &other));
    FAILS(SETTING, "`size`", larder_temporary((const char *[]){"size=big", NULL}, &other));
    FAILS(ARGUMENT, "NAME=VALUE", larder_temporary((const char *[]){"size", NULL}, &other));
    FAILS(SETTING, "`store`", larder_open("a/b", (const char *[]){directory, NULL}, &other));
    FAILS(ARGUMENT, "UTF-8", larder_open("\xff", (const char *[]){directory, NULL}, &other));
}

static void *count(void *unused) {
    for (int i = 0; i < 1000; i++) larder_increment(store, TEXT("n"), 1, LARDER_FOREVER, NULL);
    larder_set_json(store, TEXT("thread's error"), "{", LARDER_FOREVER);
    return unused;
}

TEST(threads_and_children_share_a_handle) {
    pid_t child = fork();
    if (child == 0) {
        count(NULL);
        _exit(0);
    }
    FAILS(ARGUMENT, "`store`", larder_clear(NULL, NULL));
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, count, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    CHECK(waitpid(child, NULL, 0) == child);
    CHECK(strstr(larder_error_message(), "`store`"));

    int64_t total;
    OK(larder_get_integer(store, TEXT("n"), &total));
    CHECK(total == 4000);
}
