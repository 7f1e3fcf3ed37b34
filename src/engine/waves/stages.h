/* How the groups share a short run that nothing stops. It goes in a few *stages*, of which each
 * group moves one slice through all phases. The pass through the schedule cannot be divided, so
 * stages and slices are sized to hide it. */
#ifndef TAKT_ENGINE_WAVES_STAGES_H
#define TAKT_ENGINE_WAVES_STAGES_H

enum { MOST_STAGES = 3 };

struct stages {
    unsigned count;           /* 0 if the run needs windows */
    double ends[MOST_STAGES]; /* as shares of the cycles */
    /* In the first stage, a group finds its slice while those before it already move theirs, which
     * are up to that much longer than the mean. */
    double skew;
    /* The ranks of the first group, if it moves no waves but leaves the others bookmarks for their
     * next stage. Otherwise 0, and there is one stage. */
    int scouts;
};

/* Times in any one unit. */
struct stage_costs {
    double moving;   /* an equal share of the whole run */
    double finding;  /* a pass through the whole schedule */
    double starting; /* each stage */
};

/* The quicker of one stage and, unless `scouts` is 0, several. */
struct stages stages_for(struct stage_costs costs, int ranks, int scouts);

double stages_time(const struct stages *stages, struct stage_costs costs, int ranks);

/* The share of a stage or a window that goes to a share of the ranks, the first. */
static inline double share_before(double ranks, double skew) {
    return ranks + skew * ranks * (1 - ranks);
}

#endif
