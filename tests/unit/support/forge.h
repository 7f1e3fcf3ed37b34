#ifndef TAKT_TESTS_FORGE_H
#define TAKT_TESTS_FORGE_H

#include <stdint.h>

/* In a checkpoint of one save, changes the manifest's key `name`, or else a row of the state's
 * table of that name, if there is one. The hashes are made right again, so the change gets past
 * them. */
void forge_checkpoint(const char *folder, const char *name, uint64_t row, int64_t value);

#endif
