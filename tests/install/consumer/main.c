#include <stdio.h>
#include <takt/takt.h>

int main(void) {
    MPI_Init(NULL, NULL);
    takt_job *job = takt_job_new("permute");
    takt_job_set(job, "network", "hypercube:10");
    enum takt_status status = takt_job_run(job, MPI_COMM_WORLD);
    puts(status == TAKT_OK ? takt_job_text(job, "digest") : takt_job_message(job));
    takt_job_free(job);
    MPI_Finalize();
    return (int)status;
}
