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

/* A lone process of Open MPI needs no helper daemon and no network, and starts ten times sooner.
 * Nor does it need a temporary folder, which lone processes would remove under each other. The
 * user's own settings win, and programs that ours starts later inherit none of these. */
static void start_mpi(void) {
    static const char *const defaults[][2] = {{"OMPI_MCA_ess_singleton_isolated", "1"},
                                              {"OMPI_MCA_orte_create_session_dirs", "0"},
                                              {"OMPI_MCA_pml", "ob1"},
                                              {"OMPI_MCA_btl", "self"}};
    bool ours[COUNT_OF(defaults)];
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        ours[i] = !launched_by_mpi() && !getenv(defaults[i][0]) &&
                  setenv(defaults[i][0], defaults[i][1], 0) == 0;
    MPI_Init(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (ours[i])
            unsetenv(defaults[i][0]);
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
    start_mpi();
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
