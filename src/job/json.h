/* Values that Jansson has no call for. Each returns a new reference. */
#ifndef TAKT_JOB_JSON_H
#define TAKT_JOB_JSON_H

#include <inttypes.h>
#include <jansson.h>

static inline json_t *hash_to_json(uint64_t hash) {
    return json_sprintf("%016" PRIx64, hash);
}

/* An array of `item`, an expression of `index`, which runs from 0 up to `count`. */
#define ARRAY_OF(index, count, item)                                                               \
    ({                                                                                             \
        json_t *items = json_array();                                                              \
        for (uint32_t index = 0; (index) < (count); (index)++)                                     \
            json_array_append_new(items, item);                                                    \
        items;                                                                                     \
    })

#endif
