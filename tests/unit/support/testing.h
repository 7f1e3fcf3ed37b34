/* What every unit test includes. */
#ifndef TAKT_TESTS_TESTING_H
#define TAKT_TESTS_TESTING_H

#include "network/network.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Fails the test with the error's message, if there is one. */
void assert_no_error(const takt_error *error);

/* Asserts a refusal whose message holds `words`, and clears the error. */
void assert_refused(takt_error *error, const char *words);

takt_network *open_network(const char *spec);

/* Runs the tests once for each value of `usable_instructions` that this processor allows. */
int run_with_each_instruction_set(const struct CMUnitTest *tests, size_t count);

/* Runs the tests as a program that starts and stops MPI itself, with `world` open meanwhile. */
struct communicator;
int run_on_all_ranks(const struct CMUnitTest *tests, size_t count, struct communicator *world);

#endif
