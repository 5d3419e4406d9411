// What the C worker's tables are written with. ../README.md gives the protocol.
#include <larder.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// Times CALL, whose status is `status`, between an untimed BEFORE and CHECK. SET_UP runs once, first.
#define ROW(name, SET_UP, BEFORE, CALL, CHECK)   \
    if (is_asked(name)) {                        \
        if (is_new) SET_UP;                      \
        for (begin_round(); wants_more();) {     \
            BEFORE;                              \
            int64_t start = now();               \
            larder_status status = CALL;         \
            record(now() - start);               \
            check(name, status, CHECK);          \
        }                                        \
    }
#define NOTHING (void)0
#define OK (status == LARDER_OK)

// A file of data.php, in lines and cells.
typedef struct {
    size_t count;
    char ***lines;
} Table;

extern const int COUNTS[3];
extern larder_buffer buffer;
extern bool is_new;
extern size_t turn;

Table table(const char *name, int count);
char **split(char *text, const char *separators);
bool holds(const char *text);

// The group and the end of the name of the rows that follow.
void heading(const char *group, const char *format, ...);
bool is_asked(const char *name);
void begin_round(void);
bool wants_more(void);
int64_t now(void);
void record(int64_t nanoseconds);
void check(const char *name, larder_status status, bool is_right);

// As a BEFORE, has a second process run `call` throughout the round.
void beside(void (*call)(void));

void cache_rows(void);
void structure_rows(void);
void list_rows(void);
