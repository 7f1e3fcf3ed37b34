#include "support/scratch.h"

#include "support/testing.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *scratch_bytes(const void *bytes, size_t count) {
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0)
        descriptor = memfd_create("scratch", 0);
    assert_int_equal(ftruncate(descriptor, 0), 0);
    assert_int_equal(pwrite(descriptor, bytes, count, 0), count);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

const char *scratch_text(const char *text) {
    return scratch_bytes(text, strlen(text));
}
