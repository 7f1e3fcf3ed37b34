#include "core/sharing.h"

/* A job runs on one thread, so this spares every planner a parameter. */
static _Thread_local struct sharing *current;

struct sharing *sharing_enter(struct sharing *sharing) {
    struct sharing *replaced = current;
    current = sharing;
    return replaced;
}

bool sharing_agree(takt_error *error) {
    return current ? current->agree(current, error) : error_free(error);
}

void *sharing_allocate(size_t bytes, takt_error *error) {
    void *own = allocate(1, bytes, error);
    if (sharing_agree(error))
        return own;
    free(own);
    return NULL;
}

bool sharing_begin(takt_error *error) {
    return current ? current->begin(current, error) : error_free(error);
}

bool sharing_copy(void *value, size_t bytes, takt_error *error) {
    return current ? current->copy(current, value, bytes, error) : error_free(error);
}

void sharing_move(void *array_address, size_t bytes, takt_error *error) {
    void *array = NULL;
    memcpy(&array, array_address, sizeof array);
    if (current && array)
        current->move(current, &array, bytes, error);
    memcpy(array_address, &array, sizeof array);
}

bool sharing_end(takt_error *error) {
    if (current)
        current->end(current, error);
    return error_free(error);
}

void sharing_free(void *array) {
    if (!current || !current->owns(current, array))
        free(array);
}
