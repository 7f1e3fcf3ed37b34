/* A folder from which a run resumes, on any number of ranks.
 *
 * It holds the state, the trace rows so far in one file for each save, and a manifest that lists
 * them with their hashes. Replacing the manifest is what makes a save count, so a kill at any
 * moment leaves the last one whole. All calls are collective and agree on the error. */
#ifndef TAKT_JOB_CHECKPOINT_CHECKPOINT_H
#define TAKT_JOB_CHECKPOINT_CHECKPOINT_H

#include "simulation/simulation.h"

struct checkpoint;
struct json_t;

/* Creates or locks the folder. Takes over `run`, as in struct manifest; a checkpoint of another
 * run, or a damaged one, is refused. */
struct checkpoint *checkpoint_open(struct model *model, const char *folder, struct json_t *run);

/* Refuses a run whose rows, with the `trace` if that is on the same disk, would not fit. */
bool checkpoint_check_room(const struct checkpoint *checkpoint, double row_bytes,
                           const struct store *trace, double trace_bytes);

/* Once the model is started: restores the state, if any was saved, and directs the recorder's
 * rows into the folder. */
bool checkpoint_resume(struct checkpoint *checkpoint);

/* Between cycles. Unless the run `goes_on`, the recorder is left without a store. */
bool checkpoint_save(struct checkpoint *checkpoint, bool goes_on);

/* After the last cycle: gives the recorder `trace`, and copies all rows so far into it. */
bool checkpoint_hand_over(struct checkpoint *checkpoint, struct store *trace);

/* These two are not collective. */
bool checkpoint_has_save(const struct checkpoint *checkpoint);

/* Removes the checkpoint if the run is `finished`, or has saved nothing. Accepts NULL. */
void checkpoint_close(struct checkpoint *checkpoint, bool finished);

#endif
