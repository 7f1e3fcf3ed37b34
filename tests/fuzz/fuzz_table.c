/* The table reader's fast way against its general one, which lines that end in CR alone take. */
#include "core/random.h"
#include "core/table.h"
#include "support.h"

#include <string.h>

static const struct table_format formats[] = {
    {.what = "pairs", .names = {"source", "destination"}, .required = 2, .numbered = true},
    {.what = "edges",
     .names = {"source", "destination", "weight", "port"},
     .required = 2,
     .most_unnamed = 3,
     .unused = {[2] = true}},
    {.what = "shares", .names = {"distance", "weight"}, .required = 2, .real = {[1] = true}},
    {.what = "faults", .names = {"node", "port", "cycle"}, .required = 1},
};

static bool add_row(void *context, const struct table_row *row, takt_error *error) {
    (void)error;
    uint64_t *hash = context;
    *hash = XXH3_64bits_withSeed(row->values, sizeof row->values, *hash + row->line.number);
    return true;
}

static uint64_t outcome(const struct table_format *format, const uint8_t *data, size_t size) {
    uint64_t hash = 0;
    takt_error error = {0};
    table_read(fuzz_file(data, size), format, add_row, &hash, NULL, &error);
    return XXH3_64bits_withSeed(error.message, strlen(error.message), hash);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t copy[1024];
    if (size > sizeof copy)
        return 0;
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        if (data[i] != '\n' || i == 0 || data[i - 1] != '\r')
            copy[length++] = data[i] == '\n' ? '\r' : data[i];
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        require(outcome(&formats[i], data, size) == outcome(&formats[i], copy, length),
                "both ways read alike");
    return 0;
}
