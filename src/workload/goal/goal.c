/* Reads GOAL, the workload format of LogGOPSim. The blocks of other processes' ranks are skipped.
 */
#include "core/lines.h"
#include "core/progress.h"
#include "core/random.h"
#include "core/word_map.h"
#include "workload/goal/program.h"

#include <inttypes.h>

/* A dependency that names a label before its definition. Both labels lie in the reader's `names`.
 */
struct forward {
    size_t names[2];
    uint32_t line;
    bool on_end;
};

enum place { OUTSIDE, BEFORE_BRACE, INSIDE };

struct reader {
    struct application *application;
    const char *map;
    takt_error *error;
    struct file_line line;
    struct progress progress;
    const char *at;        /* in the current line; never at a blank or in a comment */
    uint32_t comment_line; /* where a block comment began that is still open, or 0 */
    uint64_t *seen;        /* a bit for each rank that has had its block */

    enum place place;
    uint32_t block_line;
    struct program *program; /* NULL while a block is skipped */
    struct program_draft draft;
    struct word_map labels;
    LIST(struct forward) forwards;
    byte_list names;
};

struct word {
    const char *text;
    size_t length;
};

#define REFUSE(reader, ...) refuse_line(&(reader)->line, (reader)->error, __VA_ARGS__)

static void skip_comments(struct reader *self) {
    for (;;) {
        if (self->comment_line) {
            const char *end = strstr(self->at, "*/");
            self->at = end ? end + 2 : strchr(self->at, '\0');
            if (!end)
                return;
            self->comment_line = 0;
        }
        self->at += strspn(self->at, " \t");
        if (self->at[0] != '/' || (self->at[1] != '/' && self->at[1] != '*'))
            return;
        self->comment_line = self->at[1] == '*' ? self->line.number : 0;
        self->at = self->comment_line ? self->at + 2 : strchr(self->at, '\0');
    }
}

ALWAYS_INLINE void move_to(struct reader *self, const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    self->at = at;
    if (UNLIKELY(*at == '/'))
        skip_comments(self);
}

ALWAYS_INLINE bool is_digit(char c) {
    return (unsigned)(c - '0') < 10;
}

ALWAYS_INLINE bool is_in_word(char c) {
    return is_digit(c) || (unsigned)((c | 0x20) - 'a') < 26 || c == '_';
}

ALWAYS_INLINE struct word take_word(struct reader *self) {
    struct word word = {self->at, 0};
    while (is_in_word(word.text[word.length]))
        word.length++;
    move_to(self, word.text + word.length);
    return word;
}

ALWAYS_INLINE bool is(struct word word, const char *keyword) {
    return word.length == strlen(keyword) && memcmp(word.text, keyword, strlen(keyword)) == 0;
}

/* The lines' padding makes it safe to compare past the end. */
ALWAYS_INLINE bool take(struct reader *self, const char *keyword) {
    const size_t length = strlen(keyword);
    if (memcmp(self->at, keyword, length) != 0 ||
        (is_in_word(*keyword) && is_in_word(self->at[length])))
        return false;
    move_to(self, self->at + length);
    return true;
}

static bool expected(const struct reader *self, const char *what) {
    char found[24] = "";
    for (size_t i = 0; self->at[i] && i + 1 < sizeof found; i++)
        found[i] = (char)(self->at[i] >= ' ' && self->at[i] <= '~' ? self->at[i] : '?');
    return *found ? REFUSE(self, "expected %s, but found '%s'", what, found)
                  : REFUSE(self, "expected %s, but the line ends", what);
}

/* `unit` is a letter that may follow the digits, or 0. */
ALWAYS_INLINE bool take_number(struct reader *self, const char *what, uint64_t most, char unit,
                               uint64_t *value) {
    const char *at = self->at;
    uint64_t number = 0;
    for (; is_digit(*at) && number <= most; at++)
        number = 10 * number + (uint64_t)(*at - '0');
    if (number > most)
        return REFUSE(self, "%s must be from 0 to %" PRIu64, what, most);
    const char *end = at + (unit && *at == unit);
    if (at == self->at || is_in_word(*end) || *end == '.' || *end == ',')
        return expected(self, what);
    *value = number;
    move_to(self, end);
    return true;
}

static bool take_any(struct reader *self) {
    return self->at[0] == '-' && !is_in_word(self->at[1] == '1' ? self->at[2] : 'x') &&
           take(self, "-1");
}

static bool read_message(struct reader *self, struct operation *operation) {
    const bool receives = operation->kind == RECV;
    uint64_t rank = 0;
    if (!take_number(self, "a size such as 64b", MAX_AMOUNT, 'b', &operation->amount))
        return false;
    if (!(receives ? take(self, "from") : take(self, "to")))
        return expected(self, receives ? "'from'" : "'to'");
    if (receives && take_any(self))
        operation->peer = ANY;
    else if (take_number(self, "a rank", self->application->ranks - 1, 0, &rank))
        operation->peer = place_of(self->application, (uint32_t)rank);
    return error_free(self->error);
}

static bool read_extras(struct reader *self, struct operation *operation) {
    enum { TAG, CPU, NIC };
    uint64_t values[] = {0, 0, 0};
    for (unsigned given = 0; *self->at && *self->at != '}' && error_free(self->error);) {
        const bool message = operation->kind != CALC;
        const unsigned before = given;
        if (message && take(self, "tag")) {
            given |= 1U << TAG;
            if (operation->kind == RECV && take_any(self))
                values[TAG] = ANY;
            else
                take_number(self, "a tag", ANY - (operation->kind == SEND), 0, &values[TAG]);
        } else if (take(self, "cpu")) {
            given |= 1U << CPU;
            take_number(self, "a cpu", UINT8_MAX, 0, &values[CPU]);
        } else if (message && take(self, "nic")) {
            given |= 1U << NIC;
            take_number(self, "a nic", UINT8_MAX, 0, &values[NIC]);
        } else {
            return expected(self,
                            message ? "tag, cpu, nic or the line's end" : "cpu or the line's end");
        }
        if (given == before)
            return REFUSE(self, "tag, cpu and nic may each be given once");
    }
    operation->tag = (uint32_t)values[TAG];
    operation->cpu = (uint8_t)values[CPU];
    operation->nic = (uint8_t)values[NIC];
    return error_free(self->error);
}

static bool read_operation(struct reader *self, struct word verb) {
    struct operation operation = {.line = (uint32_t)self->line.number};
    if (is(verb, "calc")) {
        take_number(self, "a time in whole ns", MAX_AMOUNT, 0, &operation.amount);
    } else if (is(verb, "send") || is(verb, "recv")) {
        operation.kind = *verb.text == 's' ? SEND : RECV;
        read_message(self, &operation);
    } else {
        self->at = verb.text;
        return expected(self, "calc, send, recv, a dependency or '}'");
    }
    if (self->draft.operations.count == MAX_OPERATIONS)
        return REFUSE(self, "a rank is past the limit of %u operations", MAX_OPERATIONS);
    return read_extras(self, &operation) &&
           list_push(&self->draft.operations, operation, self->error);
}

/* A short label is its own key, and a long one has a hash. */
ALWAYS_INLINE uint64_t key_of(struct word label) {
    if (label.length > sizeof(uint64_t))
        return XXH3_64bits(label.text, label.length) >> 2 | UINT64_C(1) << 63;
    uint64_t key = 0;
    for (size_t i = 0; i < label.length; i++)
        key = key << 8 | (uint8_t)label.text[i];
    return key;
}

static bool define_label(struct reader *self, struct word label) {
    const size_t known = self->labels.count;
    return word_map_put(&self->labels, key_of(label), (uint32_t)self->draft.operations.count,
                        self->error) &&
           (self->labels.count > known ||
            REFUSE(self, "this rank has the label '%.*s' twice; rename one",
                   (int)MIN(label.length, 64), label.text));
}

static bool add_dependency(struct reader *self, const uint32_t operations[2], bool on_end) {
    const struct dependency dependency = {operations[0], moment_of(operations[1], on_end)};
    if (self->draft.dependencies.count == MAX_OPERATIONS)
        return REFUSE(self, "a rank is past the limit of %u dependencies", MAX_OPERATIONS);
    return list_push(&self->draft.dependencies, dependency, self->error);
}

static bool read_dependency(struct reader *self, struct word first, bool on_end) {
    const struct word labels[] = {first, take_word(self)};
    if (labels[1].length == 0)
        return expected(self, "a label");
    if (*self->at && *self->at != '}')
        return expected(self, "the line's end");
    const uint32_t operations[] = {word_map_get(&self->labels, key_of(labels[0])),
                                   word_map_get(&self->labels, key_of(labels[1]))};
    if (operations[0] != NOT_MAPPED && operations[1] != NOT_MAPPED)
        return add_dependency(self, operations, on_end);
    struct forward forward = {.line = self->line.number, .on_end = on_end};
    for (size_t i = 0; i < 2; i++) {
        forward.names[i] = self->names.count;
        bytes_append(&self->names, labels[i].text, labels[i].length, self->error);
        bytes_append(&self->names, "", 1, self->error);
    }
    return error_free(self->error) && list_push(&self->forwards, forward, self->error);
}

static bool resolve(struct reader *self, const struct forward *forward) {
    uint32_t operations[2];
    for (size_t i = 0; i < 2; i++) {
        const char *name = (const char *)self->names.items + forward->names[i];
        operations[i] = word_map_get(&self->labels, key_of((struct word){name, strlen(name)}));
        if (operations[i] != NOT_MAPPED)
            continue;
        self->line.number = forward->line;
        return REFUSE(self, "rank %u has no operation with the label '%.64s'", self->program->rank,
                      name);
    }
    return add_dependency(self, operations, forward->on_end);
}

static bool close_block(struct reader *self) {
    self->place = OUTSIDE;
    for (size_t i = 0; i < self->forwards.count; i++)
        if (!resolve(self, &self->forwards.items[i]))
            return false;
    self->forwards.count = self->names.count = 0;
    word_map_clear(&self->labels);
    return !self->program ||
           program_adopt(self->program, &self->application->arena, &self->draft, self->error);
}

static bool read_statement(struct reader *self) {
    if (take(self, "}"))
        return close_block(self);
    if (!self->program) {
        move_to(self, self->at + 1 + strcspn(self->at + 1, "}/"));
        return true;
    }
    const struct word first = take_word(self);
    if (first.length > 0 && take(self, ":"))
        return define_label(self, first) && read_operation(self, take_word(self));
    if (first.length > 0 && take(self, "requires"))
        return read_dependency(self, first, true);
    if (first.length > 0 && take(self, "irequires"))
        return read_dependency(self, first, false);
    return read_operation(self, first);
}

static bool read_rank_count(struct reader *self) {
    uint64_t ranks = 0;
    if (!take(self, "num_ranks"))
        return expected(self, "'num_ranks N', with which a GOAL text begins");
    if (!take_number(self, "the number of ranks", MAX_NODES, 0, &ranks))
        return false;
    if (ranks == 0)
        return REFUSE(self, "a workload needs at least one rank");
    return application_place(self->application, (uint32_t)ranks, self->map, self->error) &&
           (self->seen = allocate(ceil_div(ranks, 64), sizeof *self->seen, self->error));
}

static bool open_block(struct reader *self) {
    uint64_t rank = 0;
    if (!take(self, "rank"))
        return expected(self, "'rank N {'");
    if (!take_number(self, "a rank", self->application->ranks - 1, 0, &rank))
        return false;
    if (bit_test(self->seen, rank))
        return REFUSE(self, "rank %" PRIu64 " has a second block; join the two", rank);
    bit_set(self->seen, rank);
    self->program = program_of(self->application, (uint32_t)rank);
    self->block_line = self->line.number;
    self->place = BEFORE_BRACE;
    return true;
}

static bool read_next(struct reader *self) {
    if (self->place == INSIDE)
        return read_statement(self);
    if (self->place == OUTSIDE)
        return self->seen ? open_block(self) : read_rank_count(self);
    self->place = INSIDE;
    return take(self, "{") || expected(self, "'{'");
}

static bool check_end(struct reader *self) {
    if (self->comment_line || self->place != OUTSIDE) {
        self->line.number = self->comment_line ? self->comment_line : self->block_line;
        return REFUSE(self, "this %s is never closed; is the file cut short?",
                      self->comment_line ? "comment" : "rank's block");
    }
    return self->seen || refuse(self->error, "GOAL file '%s' is empty; begin it with 'num_ranks N'",
                                self->line.path);
}

static bool read_line(void *reader, const char *text, takt_error *error) {
    struct reader *self = reader;
    self->at = text;
    if (self->comment_line)
        skip_comments(self);
    move_to(self, self->at);
    while (*self->at && read_next(self)) {
    }
    progress_count(&self->progress, self->line.number);
    return error_free(error);
}

bool application_read_goal(struct application *application, const char *path, const char *map,
                           takt_error *error) {
    struct reader self = {application, map, error, .line = {"GOAL file", .path = path},
                          .progress = progress_begin("reading the workload", UNKNOWN_WORK)};
    if (lines_read(&self.line, read_line, &self, error))
        check_end(&self);
    program_draft_free(&self.draft);
    word_map_free(&self.labels);
    free(self.forwards.items);
    free(self.names.items);
    free(self.seen);
    return error_free(error);
}
