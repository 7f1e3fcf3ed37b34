/* Sizes up an application before it runs. */
#include "core/random.h"
#include "engine/replay/replay.h"

/* The longest chains that lead up to an operation. */
struct chain {
    double ns;
    uint32_t relays; /* sends that follow a receive */
    uint32_t waits;
    bool has_received; /* since the last send */
};

struct walk {
    LIST(struct chain) chains;
    LIST(uint32_t) ready;
    struct chain longest;
    bool starts; /* a send follows no receive */
};

static void extend(struct chain *chain, const struct chain *by) {
    chain->ns = MAX(chain->ns, by->ns);
    chain->relays = MAX(chain->relays, by->relays);
    chain->has_received |= by->has_received;
}

/* In topological order, which leaves out any cycle. */
static void walk_program(const struct replay *replay, const struct program *program,
                         struct walk *walk) {
    struct chain *chains = walk->chains.items;
    size_t ready = 0;
    walk->longest = (struct chain){0};
    walk->starts = false;
    for (uint32_t i = 0; i < program->count; i++) {
        chains[i] = (struct chain){.waits = program->operations[i].needs};
        if (chains[i].waits == 0)
            walk->ready.items[ready++] = i;
    }
    while (ready > 0) {
        const uint32_t number = walk->ready.items[--ready];
        const struct operation *operation = &program->operations[number];
        struct chain moments[] = {chains[number], chains[number]};
        moments[1].ns += operation->kind == CALC ? (double)operation->amount : replay->overhead_ns;
        moments[1].has_received =
            operation->kind == RECV || (operation->kind == CALC && moments[0].has_received);
        if (operation->kind == SEND) {
            moments[1].ns += (double)operation->amount / replay->bandwidth;
            moments[1].relays += moments[0].has_received;
            walk->starts |= moments[1].relays == 0;
        }
        extend(&walk->longest, &moments[1]);
        for (uint32_t i = first_successor(program, number); i < operation->successor_end; i++) {
            const uint32_t successor = program->successors[i] / 2;
            extend(&chains[successor], &moments[program->successors[i] % 2]);
            if (--chains[successor].waits == 0)
                walk->ready.items[ready++] = successor;
        }
    }
}

static void add_program(struct replay *replay, const struct program *program,
                        const struct chain *longest, takt_terminal terminal) {
    struct survey *survey = &replay->survey;
    const uint32_t iterations = replay->application->iterations;
    uint64_t counts[RECV + 1] = {0};
    uint64_t amounts[RECV + 1] = {0};
    for (uint32_t i = 0; i < program->count; i++) {
        const struct operation *operation = &program->operations[i];
        counts[operation->kind]++;
        amounts[operation->kind] += operation->amount;
        survey->nics = MAX(survey->nics, operation->nic + 1);
        if (operation->kind == SEND)
            survey->minus_smallest = MAX(survey->minus_smallest, -(double)operation->amount);
    }
    const size_t bytes = program->count * sizeof *program->operations +
                         first_successor(program, program->count) * sizeof *program->successors;
    survey->fingerprint += XXH3_64bits_withSeed(program->operations, bytes, terminal);
    survey->graph_bytes += bytes;
    survey->operations += (uint64_t)program->count * iterations;
    survey->messages += counts[SEND];
    survey->bytes += amounts[SEND] * iterations;
    survey->relays += longest->relays > 0;
    survey->relayed += longest->relays;
    survey->depth = MAX(survey->depth, (longest->relays + 1.0) * iterations);
    survey->load = MAX(survey->load, (double)MAX(counts[SEND], counts[RECV]) * iterations);
    survey->volume = MAX(survey->volume, (double)amounts[SEND] * iterations);
    survey->intake = MAX(survey->intake, (double)amounts[RECV] * iterations);
    survey->chain_ns = MAX(survey->chain_ns, longest->ns * iterations);
}

/* One send from each of SAMPLES equal stretches of them all. This process has those from `first`.
 */
static void draw_samples(struct replay *replay, uint64_t first, uint64_t total) {
    const struct application *application = replay->application;
    uint64_t wanted[SAMPLES + 1];
    size_t next = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        wanted[i] = (i * total + hash_pair(STREAM_WORKLOAD, i, 0) % MAX(total, 1)) / SAMPLES;
        next += wanted[i] < first;
    }
    wanted[SAMPLES] = UINT64_MAX;
    for (takt_terminal at = application->first_terminal; at < application->end_terminal; at++) {
        const struct program *program = &application->programs[at - application->first_terminal];
        for (uint32_t i = 0; i < program->count; i++) {
            const struct operation *send = &program->operations[i];
            while (send->kind == SEND && wanted[next] == first)
                replay->survey.samples[next++] =
                    (struct sampled_send){at, send->peer, send->amount};
            first += send->kind == SEND;
        }
    }
    comm_sum(replay->comm, (uint64_t *)replay->survey.samples,
             SAMPLES * sizeof(struct sampled_send) / sizeof(uint64_t));
}

bool replay_survey(struct replay *replay, takt_error *error) {
    const struct application *application = replay->application;
    struct survey *survey = &replay->survey;
    struct walk walk = {0};
    *survey = (struct survey){.nics = 1, .minus_smallest = -(double)MAX_AMOUNT};
    for (takt_terminal at = application->first_terminal;
         at < application->end_terminal && error_free(error); at++) {
        const struct program *program = &application->programs[at - application->first_terminal];
        if (program->count == 0 || !list_reserve(&walk.chains, program->count, error) ||
            !list_reserve(&walk.ready, program->count, error))
            continue;
        walk_program(replay, program, &walk);
        add_program(replay, program, &walk.longest, at);
        survey->starters += walk.starts;
    }
    free(walk.chains.items);
    free(walk.ready.items);
    if (!comm_agree(replay->comm, error))
        return false;
    uint64_t earlier = 0;
    comm_sum_before(replay->comm, &survey->messages, 1, &earlier);
    uint64_t *const sums[] = {&survey->operations,  &survey->messages, &survey->bytes,
                              &survey->fingerprint, &survey->relays,   &survey->graph_bytes,
                              &survey->starters,    &survey->relayed};
    double *const maxima[] = {&survey->depth,  &survey->chain_ns, &survey->load,
                              &survey->volume, &survey->nics,     &survey->minus_smallest,
                              &survey->intake};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        comm_sum(replay->comm, sums[i], 1);
    for (size_t i = 0; i < COUNT_OF(maxima); i++)
        comm_max(replay->comm, maxima[i], 1);
    draw_samples(replay, earlier, survey->messages);
    survey->messages *= (uint64_t)application->iterations * application->stride;
    survey->operations *= application->stride;
    survey->bytes *= application->stride;
    return true;
}
