#include "parallel/launch.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long environment_number(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Open MPI aborts in a Slurm step that it cannot join; other libraries carry on alone. */
#ifdef OPEN_MPI
enum { ABORTS_UNCONNECTED = 1 };
#define SLURM_PLUGIN "pmix"
#else
enum { ABORTS_UNCONNECTED = 0 };
#define SLURM_PLUGIN "pmi2" /* for MPICH and the libraries that are built on it */
#endif

struct launch {
    long copies, rank;
    bool by_srun;
    bool offers_connection;
};

/* An interactive shell gives each command a process group of its own, on the shell's terminal. */
static bool is_typed_into_task(void) {
    const int terminal = open("/dev/tty", O_RDONLY);
    if (terminal < 0)
        return false;
    close(terminal);
    return getpgid((pid_t)environment_number("SLURM_TASK_PID")) != getpgrp();
}

/* The innermost launcher counts: mpirun may itself run in a Slurm step. */
static struct launch find_launch(void) {
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return (struct launch){environment_number("OMPI_COMM_WORLD_SIZE"),
                               environment_number("OMPI_COMM_WORLD_RANK"), false, true};
    const long tasks = environment_number("SLURM_STEP_NUM_TASKS");
    if (getenv("PMI_SIZE")) {
        /* MPICH's own launcher sets the first. */
        if (!getenv("MPI_LOCALNRANKS") && getenv("SLURM_PTY_PORT") && is_typed_into_task())
            return (struct launch){.copies = 1};
        const long copies = environment_number("PMI_SIZE");
        return (struct launch){copies, environment_number("PMI_RANK"), copies == tasks, copies > 1};
    }
    const bool connects = getenv("PMIX_RANK") != NULL;
    const char *server = getenv("PMIX_NAMESPACE");
    if (connects && server && strncmp(server, "slurm.", strlen("slurm.")) != 0)
        return (struct launch){1, environment_number("PMIX_RANK"), false, true};
    /* In the shell of `srun --pty`, a command runs once, however many tasks the step has. */
    const bool typed = getenv("SLURM_PTY_PORT") && (!connects || is_typed_into_task());
    /* A task may join Slurm's PMIx only once, so a lone process leaves it be. */
    return (struct launch){typed ? 1 : tasks, environment_number("SLURM_PROCID"), true,
                           connects && !typed && tasks != 1};
}

static bool names_step(const char *variable) {
    static const char *const starts[] = {
        "SLURM_STEP_ID=", "PMI_",           "PMIX_NAMESPACE=", "PMIX_RANK=",
        "PMIX_SERVER_",   "PMIX_HOSTNAME=", "PMIX_VERSION="};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(variable, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* MPI would insist on joining a Slurm step, so its variables are hidden meanwhile. */
static void init_outside_step(void) {
    char *hidden[32];
    size_t count = 0;
    for (char **variable = environ; *variable && count < COUNT_OF(hidden); variable++)
        if (names_step(*variable) && (hidden[count] = strdup(*variable)))
            count++;
    for (size_t i = 0; i < count; i++) {
        hidden[i][strcspn(hidden[i], "=")] = '\0';
        unsetenv(hidden[i]);
    }
    MPI_Init(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        setenv(hidden[i], hidden[i] + strlen(hidden[i]) + 1, 1);
        free(hidden[i]);
    }
}

/* A lone process of Open MPI needs no helper daemon, no network and no list of devices, and starts
 * twenty times sooner. Nor does it need a temporary folder, which lone processes would remove under
 * each other. The user's own settings win, and programs that ours starts later inherit none of
 * these. */
static void start_alone(void) {
    static const char *const defaults[][2] = {{"OMPI_MCA_ess_singleton_isolated", "1"},
                                              {"OMPI_MCA_orte_create_session_dirs", "0"},
                                              {"OMPI_MCA_pml", "ob1"},
                                              {"OMPI_MCA_btl", "self"},
                                              {"HWLOC_COMPONENTS", "-linuxio,-pci"}};
    bool ours[COUNT_OF(defaults)];
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        ours[i] = !getenv(defaults[i][0]) && setenv(defaults[i][0], defaults[i][1], 0) == 0;
    init_outside_step();
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (ours[i])
            unsetenv(defaults[i][0]);
}

static int refuse_launch(const struct launch *launch, takt_error *error) {
    takt_fail(error, TAKT_BAD_INPUT, "%s started %ld copies that MPI cannot connect; use %s",
              launch->by_srun ? "srun" : "the launcher", launch->copies,
              launch->by_srun ? "'srun --mpi=" SLURM_PLUGIN "' (see 'srun --mpi=list') or mpirun"
                              : "the launcher of the MPI library that Takt was built with");
    return (int)launch->rank;
}

int launch_rank(void) {
    return (int)find_launch().rank;
}

int launch_start(takt_error *error) {
    const struct launch launch = find_launch();
    if (!launch.offers_connection && launch.copies <= 1)
        start_alone();
    else if (!launch.offers_connection && ABORTS_UNCONNECTED)
        return refuse_launch(&launch, error);
    else
        MPI_Init(NULL, NULL);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks == 1 && launch.copies > 1 ? refuse_launch(&launch, error) : rank;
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
