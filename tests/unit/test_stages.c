#include "engine/waves/stages.h"
#include "support/testing.h"

#include <math.h>

/* If the groups that lie a share x into the schedule start at f x, and all end at T, their slices
 * add up to the whole when T = f / (1 - e^(-f/m)). */
static void one_stage_comes_close_to_the_best_skew(void **state) {
    for (int tenths = 1; tenths <= 10; tenths++) {
        const struct stage_costs costs = {.moving = 1, .finding = tenths / 10.0};
        const struct stages stages = stages_for(costs, 1024, 0);
        const double best = costs.finding / (1 - exp(-costs.finding));
        assert_int_equal(stages.count, 1);
        assert_in_range(1000 * stages_time(&stages, costs, 1024) / best, 999, 1030);
    }
}

static void a_scout_hides_most_of_the_pass_but_is_never_overtaken(void **state) {
    for (int tenths = 2; tenths <= 20; tenths++) {
        const struct stage_costs costs = {.moving = 1, .finding = tenths / 10.0};
        const struct stages alone = stages_for(costs, 1024, 0);
        const struct stages scouted = stages_for(costs, 1024, 2);
        const double least = MAX(costs.moving, costs.finding);
        const double left = stages_time(&scouted, costs, 1024) - least;
        assert_int_equal(scouted.scouts, 2);
        assert_true(0 < scouted.ends[0] && scouted.ends[0] < scouted.ends[1] &&
                    scouted.ends[1] < 1 && scouted.ends[2] == 1);
        assert_true(left > 0 && left < (stages_time(&alone, costs, 1024) - least) / 2);
    }
}

static void few_groups_do_without_a_scout(void **state) {
    assert_int_equal(stages_for((struct stage_costs){1, 0.1, 0}, 8, 2).scouts, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_stage_comes_close_to_the_best_skew),
        cmocka_unit_test(a_scout_hides_most_of_the_pass_but_is_never_overtaken),
        cmocka_unit_test(few_groups_do_without_a_scout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
