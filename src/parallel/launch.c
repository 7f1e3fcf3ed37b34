#include "parallel/launch.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long environment_number(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool launched_by_mpi(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* Defaults for Open MPI that the user's own settings override. */
static void choose_defaults(void) {
    if (!launched_by_mpi()) {
        /* A lone process needs no helper daemon and no network, and starts ten times sooner. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
    }
}

int launch_start(struct error *error) {
    long tasks = environment_number("SLURM_STEP_NUM_TASKS");
    if (tasks > 1 && !launched_by_mpi()) {
        error_set(error, TAKT_BAD_INPUT,
                  "srun started %ld copies that MPI cannot connect; use 'srun --mpi=pmix' "
                  "(see 'srun --mpi=list') or mpirun",
                  tasks);
        return (int)environment_number("SLURM_PROCID");
    }
    choose_defaults();
    MPI_Init(NULL, NULL);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long launched = MAX(environment_number("OMPI_COMM_WORLD_SIZE"), environment_number("PMI_SIZE"));
    if (launched <= ranks)
        return rank;
    error_set(error, TAKT_BAD_INPUT,
              "the launcher started %ld copies that MPI did not connect; use the launcher of "
              "the MPI library that Takt was built with",
              launched);
    return (int)MAX(environment_number("OMPI_COMM_WORLD_RANK"), environment_number("PMI_RANK"));
}

void launch_stop(void) {
    int started = 0;
    MPI_Initialized(&started);
    if (started)
        MPI_Finalize();
}

void launch_describe(char *text, size_t size) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    snprintf(text, size, "%.*s", (int)strcspn(version, ",\n"), version);
}
