// What the C tests share. A failed check is printed and counted, and the test goes on.
#ifndef CHECK_H
#define CHECK_H

#include <larder.h>
#include <stdbool.h>
#include <string.h>

#define TEXT(literal) literal, sizeof(literal) - 1

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == LARDER_OK)
#define MISS(call) CHECK((call) == LARDER_MISS)
#define UNCHANGED(call) CHECK((call) == LARDER_UNCHANGED)
#define FAILS(status, cause, call) \
    CHECK((call) == LARDER_ERROR_##status && strstr(larder_error_message(), cause))
#define REFUSED(argument, call) FAILS(ARGUMENT, "`" argument "`", call)
#define HOLDS(literal) CHECK(holds(TEXT(literal)))

// Registers a test, which gets an empty `store` of 8 MB and an empty `result`.
#define TEST(name)                                                                   \
    static void name(void);                                                          \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, name); } \
    static void name(void)

extern larder_store *store;
extern larder_buffer result;
// "directory=…", an empty folder for named stores.
extern const char *directory;

void add_test(const char *name, void (*run)(void));
void check(bool passed, const char *source, const char *file, int line);
bool holds(const char *bytes, size_t len);

#endif
