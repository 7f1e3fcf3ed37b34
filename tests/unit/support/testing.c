#include "support/testing.h"

#include "core/instructions.h"
#include "parallel/communicator.h"

#include <string.h>

void assert_no_error(const takt_error *error) {
    if (!error_free(error))
        fail_msg("%s", error->message);
}

void assert_refused(takt_error *error, const char *words) {
    assert_int_equal(error->status, TAKT_BAD_INPUT);
    if (!strstr(error->message, words))
        fail_msg("'%s' does not say '%s'", error->message, words);
    *error = (takt_error){0};
}

takt_network *open_network(const char *spec) {
    takt_error error = {0};
    takt_network *network = takt_network_open(spec, &error);
    assert_no_error(&error);
    return network;
}

int run_with_each_instruction_set(const struct CMUnitTest *tests, size_t count) {
    const enum instructions most = usable_instructions;
    int failed = 0;
    for (enum instructions set = PORTABLE; set <= most; set++) {
        usable_instructions = set;
        failed += _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
    }
    return failed;
}

int run_on_all_ranks(const struct CMUnitTest *tests, size_t count, struct communicator *world) {
    MPI_Init(NULL, NULL);
    comm_open(world, MPI_COMM_WORLD, &(takt_error){0});
    const int failed = _cmocka_run_group_tests("tests", tests, count, NULL, NULL);
    comm_close(world);
    MPI_Finalize();
    return failed;
}
