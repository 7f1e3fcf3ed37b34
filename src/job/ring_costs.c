/* What a multiring takes to build: bands in a fibre, transceivers and crosspoints. */
#include "job/ring_study.h"
#include "study/capacity/bands.h"

const struct option ring_cost_options[] = {
    REAL_OPTION("band-cost", "X",
                "of one band round the whole fibre, in transceivers; by default 1", NULL, 0, 1e12),
    REAL_OPTION("crosspoint-cost", "X", "of one crosspoint in a switched node, likewise", NULL, 0,
                1e12),
    OUTPUT_OPTION("bands", "write each link's band in the fibre as CSV: node,port,step,band"),
    END_OF_OPTIONS,
};

static double price_of(const struct takt_job *job, const char *option) {
    return job_has(job, option) ? job_real(job, option) : 1;
}

static void write_bands(const struct rings *rings, FILE *stream) {
    fputs("node,port,step,band\n", stream);
    uint64_t first_band = 0;
    for (uint32_t ring = 0; ring < rings->count; first_band += bands_of_ring(rings, ring++))
        for (uint32_t node = 0; node < rings->nodes; node++)
            fprintf(stream, "%u,%u,%d,%llu\n", node, ring,
                    signed_step(rings->steps[ring], rings->nodes),
                    (unsigned long long)first_band + band_of_link(rings, ring, node));
}

void ring_study_add_costs(struct ring_study *study, bool switched) {
    struct takt_job *job = study->job;
    const struct rings *rings = &study->rings;
    json_int_t bands = 0;
    for (uint32_t ring = 0; ring < rings->count; ring++)
        bands += bands_of_ring(rings, ring);
    const json_int_t transceivers = (json_int_t)rings->nodes * rings->count;
    const json_int_t crosspoints = switched ? transceivers * rings->count : 0;
    const double cost = (double)transceivers + price_of(job, "band-cost") * (double)bands +
                        price_of(job, "crosspoint-cost") * (double)crosspoints;
    const double capacity = json_number_value(json_object_get(job->results, "capacity"));
    job_add_results(job, "{sI sI sI sf so?}", "bands", bands, "transceivers", transceivers,
                    "crosspoints", crosspoints, "cost", cost, "capacity_per_cost",
                    capacity > 0 ? json_real(capacity / cost) : NULL);
    FILE *stream = study->bands.temporary[0] ? output_stream(&study->bands, &job->error) : NULL;
    if (stream)
        write_bands(rings, stream);
}
