/* The fault options. */
#include "core/table.h"
#include "core/text.h"
#include "job/session.h"
#include "simulation/cables.h"

#include <inttypes.h>
#include <math.h>

const struct option fault_options[] = {
    LIST_OPTION("fail-link", "NODE:PORT[@CYCLE]",
                "one direction of a link is dead, from CYCLE on; repeatable"),
    LIST_OPTION("fail-node", "NODE[@CYCLE]",
                "all links into and out of a node are dead; repeatable"),
    LIST_OPTION("fail-port", "PORT[@CYCLE]", "this port is dead at every node; repeatable"),
    TEXT_OPTION("fail-cables", "P%[@CYCLE]",
                "a share, or a number, of random cables is cut both ways", NULL),
    TEXT_OPTION("fail-nodes", "P%[@CYCLE]", "a share, or a number, of random nodes is dead", NULL),
    INTEGER_OPTION("fault-seed", "S",
                   "picks those cables and nodes; by default the value of --seed", NULL, 0,
                   NO_LIMIT),
    PATH_OPTION("faults", "FILE",
                "a table with the columns node,port,cycle; no port means the whole node"),
    END_OF_OPTIONS,
};

const struct option fault_seed_options[] = {
    SEED_OPTION("picks the faults of --fail-cables and --fail-nodes"),
    END_OF_OPTIONS,
};

#define EVERY UINT64_MAX /* in place of a node or a port, or no cycle given */

enum { LEAST_BYTES_PER_NODE = 5 }; /* in any model */
enum { PAGE_BITS = 8 << 12 };      /* a set of dead links costs only the pages that it touches */

struct fault {
    uint64_t node, port, cycle;
};

/* An option with its value, or a file with a line. */
struct origin {
    const char *name;
    uint64_t line;
};

static bool in_range(struct origin origin, const char *what, uint64_t value, uint64_t least,
                     uint64_t most, takt_error *error) {
    if (value == EVERY || (value >= least && value <= most))
        return true;
    char line[32] = "";
    if (origin.line)
        snprintf(line, sizeof line, ", line %" PRIu64, origin.line);
    return refuse(error,
                  "%s%s: there is no %s %" PRId64 "; %ss run from %" PRIu64 " to %" PRIu64 "%s",
                  origin.name, line, what, (int64_t)value, what, least, most,
                  origin.line && least == 0 && value == most + 1 ? TABLE_FROM_ONE : "");
}

static uint32_t first_dead_cycle(struct fault fault) {
    return fault.cycle == EVERY ? KNOWN_BEFOREHAND : (uint32_t)fault.cycle;
}

static bool check_cycle(const struct faults *faults, struct origin where, uint64_t cycle,
                        takt_error *error) {
    if (cycle != EVERY && faults->only_known)
        return refuse(error,
                      "%s: a fault with a cycle strikes during a run, and this command makes none; "
                      "leave out the cycle",
                      where.name);
    return in_range(where, "cycle", cycle, 1, MAX_CYCLES, error);
}

static bool add_fault(struct faults *faults, struct origin where, struct fault fault,
                      takt_error *error) {
    if (!in_range(where, "node", fault.node, 0, faults->network->nodes - 1U, error) ||
        !in_range(where, "port", fault.port, 0, faults->network->ports - 1U, error) ||
        !check_cycle(faults, where, fault.cycle, error))
        return false;
    const uint32_t cycle = first_dead_cycle(fault);
    if (fault.node == EVERY)
        return faults_add_port(faults, (takt_port)fault.port, cycle, error);
    if (fault.port == EVERY)
        return faults_add_node(faults, (takt_node)fault.node, cycle, error);
    return faults_add_link(faults, (takt_node)fault.node, (takt_port)fault.port, cycle, error);
}

static bool scan_field(const char **text, uint64_t *value) {
    return scan_size(text, value) && *value <= INT64_MAX;
}

static bool scan_cycle(const char *rest, struct fault *fault) {
    return (!scan_word(&rest, "@") || scan_field(&rest, &fault->cycle)) && *rest == '\0';
}

static void add_typed(struct session *session, const struct option *option, bool has_node,
                      bool has_port) {
    struct takt_job *job = session->job;
    const char *text = NULL;
    for (size_t i = 0; (text = job_text_at(job, option->about.name, i)); i++) {
        char where[128];
        snprintf(where, sizeof where, "--%s %.80s", option->about.name, text);
        struct fault fault = {EVERY, EVERY, EVERY};
        if ((!has_node || scan_field(&text, &fault.node)) &&
            (!has_node || !has_port || scan_word(&text, ":")) &&
            (!has_port || scan_field(&text, &fault.port)) && scan_cycle(text, &fault))
            add_fault(&session->simulation.faults, (struct origin){where, 0}, fault, &job->error);
        else
            refuse(&job->error, "%s: write it as %s", where, option->about.argument);
    }
}

static bool add_row(void *faults, const struct table_row *row, takt_error *error) {
    uint64_t values[3];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (row->values[i] < 0 && row->values[i] != TABLE_EMPTY)
            return refuse_line(&row->line, error,
                               "%" PRId64 " is negative; leave a cell empty to say 'none'",
                               row->values[i]);
        values[i] = row->values[i] == TABLE_EMPTY ? EVERY : (uint64_t)row->values[i];
    }
    /* A trace's /faults writes "known beforehand" as cycle 0. */
    return add_fault(faults, (struct origin){row->line.path, row->line.number},
                     (struct fault){values[0], values[1], values[2] ? values[2] : EVERY}, error);
}

/* Collective. The calendar lists every dead link, and is made before the model is sized. */
static bool check_room(struct session *session, double links_per_node) {
    return comm_agree(&session->job->comm, &session->job->error) &&
           session_check_bytes(session,
                               links_per_node * session->simulation.range.count * sizeof(uint64_t) +
                                   (double)session->network->nodes *
                                       MIN(links_per_node * PAGE_BITS, session->network->ports) / 8,
                               "that is for the dead links alone, so fail fewer, use more hosts") &&
           session_check_least_memory(session, LEAST_BYTES_PER_NODE *
                                                   (double)session->simulation.range.count);
}

/* Things of which a share, or a number, fails at random. */
struct lottery {
    const char *flag, *things, *result;
    double ends; /* a share of the things kills about this many times that share of the links */
    uint64_t (*count)(const takt_network *network);
    bool (*draw)(struct faults *faults, uint64_t count, uint64_t seed, uint32_t cycle,
                 takt_error *error);
};

static uint64_t count_nodes(const takt_network *network) {
    return network->nodes;
}

static const struct lottery lotteries[] = {
    {"--fail-cables", "cables", "cables_cut", 1, cables_count, cables_cut},
    {"--fail-nodes", "nodes", "nodes_failed", 2, count_nodes, faults_draw_nodes}};

static bool draw_faults(struct session *session, const struct lottery *lottery, const char *text) {
    struct takt_job *job = session->job;
    struct faults *faults = &session->simulation.faults;
    const takt_network *network = session->network;
    struct fault fault = {EVERY, EVERY, EVERY};
    char *end = NULL;
    const double amount = strtod(text, &end);
    const char *rest = end;
    const bool share = scan_word(&rest, "%");
    /* Counting the cables may take a pass over the network, so this goes by its ports. */
    const double most = network->nodes * (lottery->ends == 1 ? network->ports / 2.0 : 1);
    const double part = share ? amount / 100 : amount / most;
    if (!check_room(session,
                    part > 0 && part <= 2 ? MIN(part * lottery->ends, 1) * network->ports : 0))
        return false;
    const uint64_t all = lottery->count(network);
    if (end == text || !(amount >= 0) || !scan_cycle(rest, &fault) ||
        (share ? amount > 100 : amount != floor(amount) || amount > (double)all))
        return refuse(&job->error,
                      "%s is '%s'; write a share such as 1%% or 0.5%%@20, or a whole "
                      "number of the %" PRIu64 " %s",
                      lottery->flag, text, all, lottery->things);
    if (!check_cycle(faults, (struct origin){lottery->flag, 0}, fault.cycle, &job->error))
        return false;
    /* A share that is not zero takes at least one. */
    const double count = share ? MAX(round(amount * (double)all / 100), amount > 0) : amount;
    if (!job_has(job, "fault-seed"))
        job_set_integer(job, "fault-seed", (uint64_t)job_integer(job, "seed"));
    job_add_results(job, "{sI}", lottery->result, (json_int_t)count);
    return lottery->draw(faults, (uint64_t)count, (uint64_t)job_integer(job, "fault-seed"),
                         first_dead_cycle(fault), &job->error);
}

bool session_read_faults(struct session *session) {
    static const struct table_format format = {
        .what = "fault file", .names = {"node", "port", "cycle"}, .required = 1};
    struct takt_job *job = session->job;
    struct faults *faults = &session->simulation.faults;
    const size_t dead_ports = json_array_size(json_object_get(job->options, "fail-port"));
    if (dead_ports > 0 && !check_room(session, (double)dead_ports))
        return false;
    add_typed(session, &fault_options[0], true, true);
    add_typed(session, &fault_options[1], true, false);
    add_typed(session, &fault_options[2], false, true);
    if (error_free(&job->error) && job_has(job, "faults"))
        table_read(job_text(job, "faults"), &format, add_row, faults, NULL, &job->error);
    for (size_t i = 0; i < COUNT_OF(lotteries); i++) {
        const char *text = job_text(job, lotteries[i].flag + strlen("--"));
        if (text)
            draw_faults(session, &lotteries[i], text);
    }
    if (!faults_seal(faults, &job->comm, &job->error))
        return false;
    dead_links_share(faults->known, &job->error);
    if (faults->only_known && faults->known)
        faults->links = faults->known->count;
    if (faults->links > 0 || job_has(job, "faults"))
        job_add_results(job, "{sI}", "dead_links", (json_int_t)faults->links);
    if (faults->known && !faults->only_known)
        job_add_results(job, "{sb}", "known_faults_avoided", false);
    return error_free(&job->error);
}

bool job_read_known_faults(struct takt_job *job, takt_network *network, struct faults *faults) {
    struct session session = {.job = job,
                              .network = network,
                              .simulation = {.comm = &job->comm,
                                             .network = network,
                                             .faults = {network, .only_known = true}}};
    session_read_faults(&session);
    *faults = session.simulation.faults;
    return error_free(&job->error);
}
