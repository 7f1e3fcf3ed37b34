/* Tables as version 1 read them: it knew fewer columns, skipped more titles, merged a graph's
 * repeated edges, and settled a doubtful first row by the second. Its refusals are left out, since
 * such files made no checkpoints, and the checkpoint's hashes tell a file that has changed. */
#include "core/word_map.h"
#include "job/version_1/migration.h"

enum { MAX_CELLS = 256, IGNORED = TABLE_MAX_COLUMNS };

static const struct table_format edges = {
    .what = "edge list",
    .names = {"source", "destination"},
    .required = 2,
    .aliases = {"src from u node1 node_1 FromNodeId",
                "target dst dest to v node2 node_2 ToNodeId"}};

static const struct table_format packets = {
    .what = "traffic file",
    .names = {"source", "destination", "cycle", "flits"},
    .required = 2,
    .aliases = {"src from sender", "dst dest to target receiver", "created time", "length size"},
    .numbered = true};

struct layout {
    unsigned width; /* 0 for no header */
    unsigned char roles[MAX_CELLS];
    bool numbered, has_notes, is_faulty;
};

struct reading {
    const struct table_format *format;
    unsigned names;
    table_taker *take;
    void *context;
    struct file_line line;
    struct cells cells;
    struct layout layout, commented;
    struct table_row first;
    size_t separators; /* in the first row */
    char uncommented[4096];
    char separator; /* 0 while no row has shown it */
    struct word_map edges;
    int64_t rows, highest_node;
    bool has_begun, holds_first, named, maybe_header, timed;
};

static bool counts_up(const struct cells *cells, unsigned first) {
    bool counts = cells->count > first;
    for (unsigned i = first; i < cells->count; i++)
        counts &= cells->items[i].length == 1 && *cells->items[i].text == (char)('0' + i - first);
    return counts;
}

static struct layout in_order(const struct reading *self, unsigned first) {
    struct layout layout = {.numbered = self->format->numbered && self->cells.count == first + 1};
    layout.width = first + (layout.numbered ? 1 : self->names);
    for (unsigned i = 0; i < layout.width; i++)
        layout.roles[i] = (unsigned char)(i < first ? IGNORED : i - first + layout.numbered);
    return layout;
}

static struct layout read_header(const struct reading *self) {
    const struct table_format *format = self->format;
    const struct cells *cells = &self->cells;
    struct layout layout = {.width = cells->count};
    unsigned found = 0;
    for (unsigned i = 0; i < cells->count; i++) {
        const struct cell cell = cells->items[i];
        unsigned role = 0;
        while (role < IGNORED && !cell_is_among(cell, format->names[role]) &&
               !cell_is_among(cell, format->aliases[role]))
            role++;
        layout.roles[i] = (unsigned char)role;
        layout.is_faulty |= found >> role & 1;
        found |= role < IGNORED ? 1U << role : 0;
        layout.has_notes |= role == IGNORED && cell.length > 0 &&
                            !cell_is_among(cell, "index level_0 row") &&
                            strncasecmp(cell.text, "Unnamed:", 8) != 0;
    }
    if (!found) {
        const bool indexed = cells->count > 1 && cells->items[0].length == 0;
        const bool series = indexed && format->numbered && cells->count == 2 &&
                            cell_number(cells->items[1]).kind == NUMBER_TEXT;
        return series || (indexed && counts_up(cells, 1) && cells->count <= self->names + 1)
                   ? in_order(self, 1)
                   : (struct layout){0};
    }
    const unsigned missing = (unsigned)__builtin_ctz(~found);
    layout.numbered = format->numbered && found == 1U << 1;
    layout.has_notes &= missing < self->names;
    layout.is_faulty |= (missing < format->required && !layout.numbered) ||
                        (layout.has_notes && cells->separator == ' ' && cells->count > self->names);
    return layout.is_faulty ? (struct layout){.is_faulty = true} : layout;
}

static bool has_text(const struct cells *cells) {
    bool text = false;
    for (unsigned i = 0; i < cells->count; i++)
        text |= cell_number(cells->items[i]).kind == NUMBER_TEXT;
    return text;
}

/* Takes in a line above the table. True if it is the first row instead. */
static bool is_first_row(struct reading *self, const char *line) {
    struct cells *cells = &self->cells;
    const char *start = line + strspn(line, " \t");
    const char *comment = *start == '#' ? comment_of(line) : NULL;
    const char *label = comment ? strchr(comment, ':') : NULL;
    if (*start == '%') /* began no comment then, but the name of a column or a title */
        snprintf(self->uncommented, sizeof self->uncommented, "_%s", start);
    const char *text = comment ? comment : *start == '%' ? self->uncommented : line;
    cells->separator = 0;
    cells_split(label ? label + 1 : text, cells);
    const struct layout header = read_header(self);
    const bool headed = self->layout.width > 0;
    if (comment || cells->count == 0)
        self->commented = header.width ? header : self->commented;
    else if (has_text(cells) ? headed && !header.width && !header.is_faulty
                             : headed || !header.width)
        return true;
    else
        self->layout = header;
    return false;
}

static void settle_layout(struct reading *self) {
    struct cells *cells = &self->cells;
    const struct layout commented = self->commented;
    if (!self->layout.width &&
        (commented.width == cells->count ||
         (commented.width > cells->count && cells->count >= self->format->required &&
          !commented.has_notes && !memchr(commented.roles + 1, IGNORED, commented.width - 1))))
        self->layout = commented;
    self->named = self->layout.width > 0;
    self->maybe_header = !self->named && counts_up(cells, 0);
    if (!self->named)
        self->layout = in_order(self, 0);
    for (unsigned i = 1; i + 1 < self->layout.width; i++)
        cells->free_text |= self->layout.roles[i] == IGNORED && self->layout.roles[i + 1] < IGNORED;
}

/* False if the line is empty. */
static bool read_row(struct reading *self, const char *line, struct table_row *row,
                     takt_error *error) {
    struct cells *cells = &self->cells;
    cells->separator = self->separator;
    cells_split(line, cells);
    if (cells->separator == '\t' && !self->named && self->names <= self->format->required) {
        cells->separator = ' ';
        cells_split(line, cells);
    }
    if (cells->count > 1)
        self->separator = cells->separator;
    *row = (struct table_row){.line = self->line, .numbered = self->layout.numbered};
    for (unsigned role = 0; role < IGNORED; role++)
        row->values[role] = TABLE_EMPTY;
    for (unsigned i = 0; i < MIN(cells->count, self->layout.width); i++) {
        const unsigned role = self->layout.roles[i];
        const struct number number = cell_number(cells->items[i]);
        if (role == IGNORED || number.kind == NUMBER_MISSING)
            continue;
        if (number.kind < (self->format->real[role] ? NUMBER_REAL : NUMBER_WHOLE))
            refuse_line(&self->line, error, "it has changed since the checkpoint; restore it");
        row->values[role] = number.whole;
        row->reals[role] = number.real;
    }
    return cells->count > 0;
}

static size_t count_separators(const char *line) {
    size_t count = 0;
    for (; (line = strpbrk(line, ",;|\t")); line++)
        count++;
    return count;
}

/* pandas writes a column with gaps as 3.0, but its name as 1. */
static bool shows_header(const struct reading *self, const struct table_row *second,
                         size_t separators) {
    bool shows = separators == 0 && second->values[second->numbered] == 0;
    for (unsigned i = 0; i < MIN(self->cells.count, self->names); i++)
        shows |= !self->format->real[i] &&
                 memchr(self->cells.items[i].text, '.', self->cells.items[i].length);
    return shows;
}

static bool pass_on(struct reading *self, struct table_row row, takt_error *error) {
    row.index = self->rows++;
    row.values[0] = row.numbered ? row.index : row.values[0];
    row.maybe_header = self->maybe_header;
    const int64_t high = MAX(row.values[0], row.values[1]);
    if (self->format == &packets && !row.numbered) {
        /* Routers took the first row for a header only above a permutation. */
        self->timed |= row.values[2] != TABLE_EMPTY || row.values[3] != TABLE_EMPTY;
        self->highest_node = MAX(self->highest_node, high);
        row.maybe_header &= !self->timed && row.index == self->highest_node + 1;
    } else if (self->format == &edges) {
        const uint64_t edge = (uint64_t)MIN(row.values[0], row.values[1]) << 32 | (uint32_t)high;
        if (word_map_get(&self->edges, edge) != NOT_MAPPED)
            return true;
        word_map_put(&self->edges, edge, 0, error);
        row.named = true; /* so the rows are surely edges */
        row.maybe_header = false;
    }
    return error_free(error) && self->take(self->context, &row, error);
}

/* The first row is held back until the second has shown whether it is pandas' header. */
static bool take_line(void *context, const char *line, takt_error *error) {
    struct reading *self = context;
    if (!self->has_begun) {
        if (!is_first_row(self, line))
            return true;
        settle_layout(self);
        /* pandas writes no blanks. */
        self->separators = strchr(line, ' ') ? SIZE_MAX : count_separators(line);
        self->holds_first = read_row(self, line, &self->first, error);
        return self->has_begun = true;
    }
    struct table_row row;
    if (!read_row(self, line, &row, error))
        return true;
    bool holds_first = self->holds_first;
    self->holds_first = false;
    if (holds_first && self->maybe_header && count_separators(line) == self->separators &&
        shows_header(self, &row, self->separators))
        holds_first = self->maybe_header = false;
    return (!holds_first || pass_on(self, self->first, error)) && pass_on(self, row, error);
}

bool version_1_read_table(const char *path, const struct table_format *format, table_taker *take,
                          void *context, struct file_summary *summary, takt_error *error) {
    if (strcmp(format->what, edges.what) == 0)
        format = &edges;
    else if (strcmp(format->what, packets.what) == 0 && format->names[2])
        format = &packets;
    struct cell cells[MAX_CELLS];
    struct reading self = {format, .take = take, .context = context,
                           .line = {format->what, .path = path},
                           .cells = {cells, .room = MAX_CELLS}};
    while (self.names < TABLE_MAX_COLUMNS && format->names[self.names])
        self.names++;
    const bool read = lines_read(&self.line, take_line, &self, error) &&
                      (!self.holds_first || pass_on(&self, self.first, error));
    word_map_free(&self.edges);
    if (summary)
        *summary = (struct file_summary){format->what, .rows = (uint64_t)self.rows};
    return read;
}
