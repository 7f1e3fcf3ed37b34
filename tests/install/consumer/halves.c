/* Even and odd ranks run different jobs at the same time, each half on its own communicator. */
#include <stdio.h>
#include <takt/takt.h>

int main(void) {
    MPI_Init(NULL, NULL);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);

    takt_job *job = takt_job_new(rank % 2 ? "fanout" : "permute");
    takt_job_set(job, "network", "hypercube:6");
    takt_job_set(job, "trace", rank % 2 ? "odd.h5" : "even.h5");
    enum takt_status status = takt_job_run(job, half);
    printf("%d %lld %s\n", rank, takt_job_integer(job, "ranks"),
           status == TAKT_OK ? takt_job_text(job, "digest") : takt_job_message(job));
    takt_job_free(job);

    MPI_Comm_free(&half);
    MPI_Finalize();
    return (int)status;
}
