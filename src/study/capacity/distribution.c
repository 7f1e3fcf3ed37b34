#include "study/capacity/distribution.h"

#include "core/random.h"
#include "core/sharing.h"
#include "core/table.h"
#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Smaller shares count as none, which keeps slow subnormal numbers out of the sums. */
#define NEGLIGIBLE 1e-100

enum shape { UNIFORM, TRIANGULAR, HYPERBOLIC, INVERSE_SQUARE, EXPONENTIAL };
static const char *const specs[] = {"uniform",        "triangular",    "hyperbolic",
                                    "inverse-square", "exponential:Q", "file:PATH"};

static void fill(double *traffic, uint32_t nodes, enum shape shape, double ratio) {
    double power = 1;
    for (uint32_t distance = 1; distance <= nodes / 2; distance++) {
        const double k = distance;
        const double weights[] = {1, nodes / 2.0 + 1 - k, 1 / k, 1 / (k * k), power};
        traffic[distance] = traffic[nodes - distance] = weights[shape];
        power = power > NEGLIGIBLE ? power * ratio : 0;
    }
}

struct reading {
    double *traffic;
    uint32_t nodes;
    uint32_t *lines; /* by distance */
};

static bool take_row(void *context, const struct table_row *row, takt_error *error) {
    const struct reading *reading = context;
    const int64_t distance = row->values[0];
    const double forward = row->reals[1];
    const double backward = row->values[2] == TABLE_EMPTY ? forward : row->reals[2];
    if (distance == 0 &&
        ((row->maybe_header && row->index == 0) || (forward == 0 && backward == 0)))
        return true;
    if (distance < 1 || distance > reading->nodes / 2)
        return refuse_line(&row->line, error,
                           "there is no distance %" PRId64
                           "; they run from 1 to %u, and a column 'backward' can weigh the other "
                           "direction apart",
                           distance, reading->nodes / 2);
    if (forward < 0 || backward < 0)
        return refuse_line(&row->line, error, "the weight %g is negative; use 0 for none",
                           MIN(forward, backward));
    if (reading->lines[distance])
        return refuse_line(&row->line, error,
                           "distance %" PRId64 " is in line %u too; keep one row", distance,
                           reading->lines[distance]);
    reading->lines[distance] = row->line.number;
    /* Half way round, both directions are one offset. */
    const bool opposite = 2 * distance == reading->nodes;
    reading->traffic[distance] = forward;
    reading->traffic[reading->nodes - distance] = opposite ? MAX(forward, backward) : backward;
    return true;
}

static bool read_file(double *traffic, uint32_t nodes, const char *path, takt_error *error) {
    static const struct table_format format = {
        .what = "distance file",
        .names = {"distance", "weight", "backward"},
        .required = 2,
        .aliases = {"k length", "share probability frequency count forward"},
        .judges_start = true,
        .real = {false, true, true}};
    struct reading reading = {traffic, nodes, allocate(nodes / 2 + 1, sizeof(uint32_t), error)};
    const bool read = reading.lines && table_read(path, &format, take_row, &reading, NULL, error);
    free(reading.lines);
    return read;
}

static bool weigh(double *traffic, uint32_t nodes, const char *spec, takt_error *error) {
    const char *rest = spec;
    if (scan_word(&rest, "file:"))
        return read_file(traffic, nodes, rest, error);
    if (scan_word(&rest, "exponential")) {
        char *end = NULL;
        const double ratio = scan_word(&rest, ":") ? strtod(rest, &end) : 0;
        if (!(ratio > 0 && ratio <= 1) || *end)
            return refuse(error,
                          "distances '%s' need a ratio above 0 and up to 1, as in exponential:0.9",
                          spec);
        fill(traffic, nodes, EXPONENTIAL, ratio);
        return true;
    }
    struct suggestions suggestions = {.typed = spec};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        if (strcmp(spec, specs[i]) == 0) {
            fill(traffic, nodes, (enum shape)i, 0);
            return true;
        }
        suggestions_add(&suggestions, specs[i]);
    }
    return refuse(error, "unknown distances '%s'; %s", spec, suggestions_advice(&suggestions));
}

bool mixture_add(struct mixture *mixture, const char *spec, double share, takt_error *error) {
    if (mixture->kinds == MAX_KINDS)
        return refuse(error, "there are more than %d kinds of node; merge some", MAX_KINDS);
    double *traffic = allocate(mixture->nodes, sizeof *traffic, error);
    mixture->shares[mixture->kinds] = share;
    mixture->traffic[mixture->kinds++] = traffic;
    if (!traffic || !weigh(traffic, mixture->nodes, spec, error))
        return false;
    double sum = 0;
    for (uint32_t offset = 1; offset < mixture->nodes; offset++)
        sum += traffic[offset];
    if (!(sum > 0) || !isfinite(sum))
        return refuse(error,
                      "the weights of '%s' add up to %g; give some distance a weight such as 1",
                      spec, sum);
    for (uint32_t offset = 1; offset < mixture->nodes; offset++)
        traffic[offset] = traffic[offset] / sum > NEGLIGIBLE ? traffic[offset] / sum : 0;
    return true;
}

bool mixture_add_kind(struct mixture *mixture, const char *text, takt_error *error) {
    const char *mark = strrchr(text, '@');
    char *end = NULL;
    double share = mark ? strtod(mark + 1, &end) : 0;
    if (end && *end == '%') {
        share /= 100;
        end++;
    }
    if (!(share > 0 && share <= 1) || *end)
        return refuse(
            error, "--kind is '%s'; write distances and a share of the nodes, as in uniform@25%%",
            text);
    char spec[8192];
    snprintf(spec, sizeof spec, "%.*s", (int)(mark - text), text);
    return mixture_add(mixture, spec, share, error);
}

static void place_kinds(struct mixture *mixture, uint64_t seed) {
    const struct bijection order = bijection_for(mixture->nodes, random_key(seed, STREAM_WORKLOAD));
    for (uint32_t node = 0; node < mixture->nodes; node++) {
        double rest = ((double)bijection_at(&order, node) + 0.5) / mixture->nodes;
        uint8_t *kind = &mixture->kind_of[node];
        while (*kind + 1U < mixture->kinds && (rest -= mixture->shares[*kind]) > 0)
            ++*kind;
    }
}

bool mixture_seal(struct mixture *mixture, uint64_t seed, takt_error *error) {
    double whole = 0;
    for (size_t kind = 0; kind < mixture->kinds; kind++)
        whole += mixture->shares[kind];
    /* The tolerance lets three shares of 33% count as 100%. */
    if (fabs(whole - 1) > 0.0101)
        return refuse(error, "the shares of --kind add up to %g%%; make them 100%%", 100 * whole);
    mixture->mean = allocate(mixture->nodes, sizeof *mixture->mean, error);
    for (size_t kind = 0; mixture->mean && kind < mixture->kinds; kind++) {
        mixture->shares[kind] /= whole;
        for (uint32_t offset = 1; offset < mixture->nodes; offset++)
            mixture->mean[offset] += mixture->shares[kind] * mixture->traffic[kind][offset];
    }
    mixture->kind_of = allocate(mixture->nodes, sizeof *mixture->kind_of, error);
    if (mixture->kind_of && mixture->kinds > 1)
        place_kinds(mixture, seed);
    return mixture->mean && mixture->kind_of;
}

void mixture_share(struct mixture *mixture, takt_error *error) {
    if (!sharing_copy(mixture, sizeof *mixture, error))
        return;
    for (size_t kind = 0; kind < mixture->kinds; kind++)
        sharing_move(&mixture->traffic[kind], mixture->nodes * sizeof **mixture->traffic, error);
    sharing_move(&mixture->mean, mixture->nodes * sizeof *mixture->mean, error);
    sharing_move(&mixture->kind_of, mixture->nodes * sizeof *mixture->kind_of, error);
}

void mixture_free(struct mixture *mixture) {
    for (size_t kind = 0; kind < mixture->kinds; kind++)
        sharing_free(mixture->traffic[kind]);
    sharing_free(mixture->mean);
    sharing_free(mixture->kind_of);
}
