/* HDF5 keeps the text of attributes in its global heap, which has no checksum, and in which one
 * flipped bit can hang or crash a reader. So readers take that text from a copy behind the end of
 * the HDF5 data. Other programs do not see it there, and one that changes the file cuts it off. */
#include "trace/internal.h"

#include <inttypes.h>
#include <string.h>

#define MARK "takt-text:"
enum { FOOTER_BYTES = sizeof MARK - 1 + 8 + 8 }; /* the length and the checksum, in hexadecimal */

/* Adler-32, which Python's standard library has too. */
static uint32_t checksum(const char *text, size_t length) {
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    for (size_t i = 0; i < length; i++) {
        sum = (sum + (unsigned char)text[i]) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
    return sum_of_sums << 16 | sum;
}

void store_append_copy(struct store *store, const char *text) {
    FILE *file = text ? fopen(store->output.temporary, "a") : NULL;
    if (file)
        store_reserve(fileno(file), (uint64_t)ftello(file), strlen(text) + FOOTER_BYTES);
    store_checked(store,
                  file ? fprintf(file, "%s" MARK "%08zx%08" PRIx32, text, strlen(text),
                                 checksum(text, strlen(text)))
                       : -1,
                  "the attributes");
    if (file)
        store_checked(store, fclose(file), "the attributes");
}

static char *read_copy(FILE *file, uint64_t length_and_checksum, takt_error *error) {
    const size_t length = length_and_checksum >> 32;
    char *text = fseeko(file, -(off_t)(length + FOOTER_BYTES), SEEK_END) == 0
                     ? allocate(length + 1, 1, error)
                     : NULL;
    const bool intact = text && fread(text, 1, length, file) == length &&
                        checksum(text, length) == (uint32_t)length_and_checksum;
    if (intact)
        return text;
    free(text);
    return NULL;
}

char *store_read_copy(struct store *store) {
    char *text = NULL;
    char footer[FOOTER_BYTES + 1] = "";
    FILE *file = fopen(store->output.path, "r");
    if (file && fseeko(file, -FOOTER_BYTES, SEEK_END) == 0 &&
        fread(footer, FOOTER_BYTES, 1, file) == 1 && strncmp(footer, MARK, strlen(MARK)) == 0) {
        text = read_copy(file, strtoull(footer + strlen(MARK), NULL, 16), store->error);
        store_checked(store, text ? 0 : -1, "the attributes");
    }
    if (file)
        fclose(file);
    return text;
}
