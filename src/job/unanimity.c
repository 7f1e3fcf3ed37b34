/* Ranks with different jobs would wait for each other for ever, or give a wrong result. */
#include "job/steps.h"

#include "core/memory.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { UNKNOWN = 0 };

static bool differs_from_leader(const struct communicator *comm, uint64_t hash) {
    uint64_t leaders = hash;
    comm_broadcast(comm, &leaders, sizeof leaders);
    return hash != leaders && hash != UNKNOWN && leaders != UNKNOWN;
}

static void compare_options(struct takt_job *job) {
    json_t *request = json_pack("[sO]", job->command->about.name, job->typed);
    char *text = json_dumps(request, JSON_SORT_KEYS);
    if (differs_from_leader(&job->comm, text ? XXH3_64bits(text, strlen(text)) : UNKNOWN))
        refuse(&job->error,
               "rank %d has another command or other options than rank 0; give all ranks the "
               "same, or each job its own communicator",
               job->comm.rank);
    free(text);
    json_decref(request);
}

/* A file that cannot be read is left to its reader, which says why. */
static uint64_t hash_of_file(const char *path, takt_error *error) {
    enum { PIECE = 1 << 18 };
    struct stat facts;
    if (!path || stat(path, &facts) != 0)
        return UNKNOWN;
    if (S_ISFIFO(facts.st_mode))
        refuse(error, "'%s' is a pipe, but every rank must read all of it; save it as a file first",
               path);
    char *piece = S_ISREG(facts.st_mode) ? allocate(PIECE, 1, error) : NULL;
    FILE *file = piece ? fopen(path, "r") : NULL;
    uint64_t hash = UNKNOWN;
    for (size_t size = PIECE; file && size == PIECE;) {
        size = fread(piece, 1, PIECE, file);
        hash = XXH3_64bits_withSeed(piece, size, hash);
    }
    if (file)
        fclose(file);
    free(piece);
    return hash;
}

static void compare_file(struct takt_job *job, const char *option, const char *path,
                         const void *context) {
    (void)option, (void)context;
    if (differs_from_leader(&job->comm, hash_of_file(path, &job->error)))
        refuse(&job->error,
               "rank %d finds another '%s' than rank 0; keep it on a disk that all hosts share",
               job->comm.rank, path);
}

bool job_is_unanimous(struct takt_job *job) {
    if (job->comm.ranks == 1)
        return true;
    compare_options(job);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    /* Once the configuration is the same too, all ranks go through the same options. */
    compare_file(job, "config", job_text(job, "config"), NULL);
    if (!comm_agree(&job->comm, &job->error))
        return false;
    job_visit_inputs(job, compare_file, NULL);
    return comm_agree(&job->comm, &job->error);
}
