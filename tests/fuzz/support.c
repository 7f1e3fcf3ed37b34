#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer sets the signature */
int LLVMFuzzerInitialize(int *count, char ***words) {
    (void)count;
    (void)words;
    int rank = 0;
    require(!takt_start(&rank), "MPI starts");
    return 0;
}

void require(bool promise, const char *what) {
    if (!promise) {
        fprintf(stderr, "broken promise: %s\n", what);
        abort();
    }
}

char *fuzz_text(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    if (!strstr(text, "file:") && !strstr(text, "graph") && !strstr(text, "cayley"))
        return text;
    free(text);
    return NULL;
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int file = -1;
    static char path[32];
    if (file < 0)
        file = memfd_create("input", 0);
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size,
            "the input is written");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

takt_job *fuzz_job(const char *line, const char *ending) {
    char *words = strdup(line);
    char *rest = words;
    takt_job *job = takt_job_new(strsep(&rest, " "));
    while (rest) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        char *whole = NULL;
        require(!value || asprintf(&whole, "%s%s", value, rest ? "" : ending) >= 0, "memory");
        require(error_free(&job->mistake), job->mistake.message);
        takt_job_set(job, name, whole);
        free(whole);
    }
    free(words);
    require(!strstr(job->mistake.message, "has no option"), job->mistake.message);
    return job;
}

enum takt_status fuzz_run(takt_job *job) {
    const enum takt_status status = takt_job_run(job, MPI_COMM_WORLD);
    require(status <= TAKT_FLAWED ? takt_job_report(job) != NULL : *takt_job_message(job) != '\0',
            "results or a message");
    takt_job_free(job);
    return status;
}

bool next_patch(const uint8_t **data, size_t *size, struct patch *patch) {
    enum { BYTES = 4 };
    if (*size < BYTES)
        return false;
    /* Small numbers, and the neighbours of powers of two. */
    const uint8_t *bytes = *data;
    const uint64_t base = bytes[3] < 64 ? UINT64_C(1) << bytes[3] : 0;
    *patch = (struct patch){bytes[0], bytes[1], (int64_t)(base + bytes[2] - 2)};
    *data += BYTES;
    *size -= BYTES;
    return true;
}
