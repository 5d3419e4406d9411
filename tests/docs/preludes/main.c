// What the pages' C takes for granted, around one block.
#include <larder.h>
#include <stdio.h>
#include <string.h>

larder_store *store;
larder_buffer value, page;
char html[16];
const char *json_array = "[{\"id\": 1, \"rate\": 5}, {\"id\": 2, \"rate\": 2}]";

size_t render(char *into) { return strlen(strcpy(into, "<p>Home")); }

int main(void) {
    larder_reply added = {0};
    larder_open("shop", NULL, &store);
    larder_call(store, 4, (const char *[]){"ZADD", "board", "120", "ann"}, NULL, &added);
    {
#include "block.inc"
    }
    // The blocks leave some statuses unchecked.
    fputs(larder_error_message(), stderr);
    return *larder_error_message() != '\0';
}
