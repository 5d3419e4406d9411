// The worker for C. It walks all the tables for each request, and runs the row that was asked for.
#include "worker.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { LISTING = -1, MOST_TABLES = 32, PATH_BYTES = 4096 };

const int COUNTS[3] = {100, 5000, 50000};
larder_buffer buffer;
bool is_new;
size_t turn;

static const char *group;
static char suffix[100];
static int row, asked = LISTING;
static long duration, most_calls, calls;
static int64_t deadline, *times;

char **split(char *text, const char *separators) {
    size_t most = 2;
    for (char *at = text; (at = strpbrk(at, separators)); at++) most++;
    char **parts = calloc(most, sizeof *parts), *rest;
    for (size_t i = 0; (parts[i] = strtok_r(i ? NULL : text, separators, &rest)); i++) continue;
    return parts;
}

static Table read_table(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    check(path, LARDER_OK, file && getdelim(&text, &room, '\0', file) > 0);
    fclose(file);
    char **lines = split(text, "\n");
    Table read = {0};
    while (lines[read.count]) read.count++;
    read.lines = calloc(read.count, sizeof *read.lines);
    for (size_t i = 0; i < read.count; i++) read.lines[i] = split(lines[i], "\t");
    free(lines);
    return read;
}

Table table(const char *name, int count) {
    static char *paths[MOST_TABLES];
    static Table tables[MOST_TABLES];
    char path[PATH_BYTES];
    snprintf(path, sizeof path, count ? "%s/%s-%d" : "%s/%s", getenv("SURVEY_DATA"), name, count);
    size_t i = 0;
    while (paths[i] && strcmp(paths[i], path) != 0) i++;
    if (!paths[i]) {
        paths[i] = strdup(path);
        tables[i] = read_table(path);
    }
    return tables[i];
}

bool holds(const char *text) { return buffer.len == strlen(text) && memcmp(buffer.data, text, buffer.len) == 0; }

void heading(const char *new_group, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(suffix, sizeof suffix, format, arguments);
    va_end(arguments);
    group = new_group;
}

bool is_asked(const char *name) {
    if (asked == LISTING) printf("Survey, %s: %s%s\n", group, name, suffix);
    return row++ == asked;
}

int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

void begin_round(void) {
    calls = 0;
    deadline = now() + duration;
}

bool wants_more(void) {
    turn++;
    return calls == 0 || (calls < most_calls && now() < deadline);
}

void record(int64_t nanoseconds) { times[calls++] = nanoseconds; }

void check(const char *name, larder_status status, bool is_right) {
    if (is_right) return;
    fprintf(stderr, "%s: a wrong result, with status %d. The last error: %s\n", name, status, larder_error_message());
    exit(1);
}

void beside(void (*call)(void)) {
    if (calls > 0) return;
    int ends[2];
    char mark = '.';
    check("pipe", LARDER_OK, pipe(ends) == 0);
    if (fork() == 0) {
        if (system("taskset -pc $SURVEY_RIVAL_CORE $PPID >/dev/null") != 0 || write(ends[1], &mark, 1) != 1) _exit(1);
        for (int64_t end = now() + duration; now() < end;) call();
        _exit(0);
    }
    close(ends[1]);
    check("fork", LARDER_OK, read(ends[0], &mark, 1) == 1);
    close(ends[0]);
    begin_round();
}

static void walk_rows(void) {
    row = 0;
    heading("C", "");
    ROW("the clock", NOTHING, NOTHING, LARDER_OK, OK)
    cache_rows();
    structure_rows();
    list_rows();
    for (int status; wait(&status) > 0;) check("the second process", LARDER_OK, status == 0);
    for (long i = 0; i < calls; i++) printf("%lld ", (long long)times[i]);
    puts("");
    fflush(stdout);
}

int main(void) {
    walk_rows();
    for (int previous = LISTING; scanf("%d %ld %ld", &asked, &duration, &most_calls) == 3; previous = asked) {
        is_new = asked != previous;
        times = realloc(times, (size_t)most_calls * sizeof *times);
        walk_rows();
    }
    return 0;
}
