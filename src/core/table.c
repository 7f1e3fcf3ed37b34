/* Above the first row there may be comments, titles and a header. Nothing is skipped that could
 * be a mistyped row, or a header that puts the columns in another order. */
#include "core/table.h"

#include "core/text.h"

#include <ctype.h>

enum { MAX_CELLS = 256, MOST_TITLE_LINES = 1000 };

/* A column's role is an index into the format's names, or one of these. */
enum { ROLE_IGNORED = TABLE_MAX_COLUMNS, ROLE_INDEX, ROLE_TEXT_ONLY };

struct header {
    unsigned width;
    struct {
        unsigned role;
        struct excerpt unknown; /* its name, if the format lacks it */
    } columns[MAX_CELLS + 1];
    bool named, numbered, commented;
    bool free_text;   /* an unknown column comes before a known one, so # is no comment */
    bool prose;       /* has unknown words, and is a comment or has only blanks between them */
    takt_error fault; /* raised if this turns out to be the header */
};

struct reader {
    const struct table_format *format;
    table_taker *take;
    void *context;
    struct cells cells;
    struct table_row row;
    struct header header; /* until the first row, the likeliest so far */
    unsigned names, titles, title_width;
    takt_error mistyped, title; /* refusals of a title that may be a row, and of the last title */
    int64_t first_index;
    /* By point and comma: the refusal of 1.000, unless a number like 0.5 shows a decimal mark. */
    takt_error maybe_grouped[2];
    bool is_decimal[2], has_whole_with_point;
};

_Thread_local table_reader *table_migration;

static struct names names_of(const struct table_format *format) {
    struct names names = {""};
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS && format->names[i]; i++)
        text_append(names.text, "%s%s", i ? "," : "", format->names[i]);
    return names;
}

bool table_refuse_start(const struct table_format *format, const char *path, takt_error *error) {
    return table_migration ||
           refuse(error,
                  "%s '%s', line 1: this row may be data, or the numbers that pandas gives to "
                  "columns without names; put their names (from %s) above it if it is data, or "
                  "else in its place",
                  format->what, path, names_of(format).text);
}

static unsigned role_of(const struct table_format *format, struct cell name) {
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS && format->names[i]; i++)
        if (cell_is_among(name, format->names[i]) || cell_is_among(name, format->aliases[i]))
            return i;
    const bool index = name.length == 0 || cell_is_among(name, "index level_0 row") ||
                       strncasecmp(name.text, "Unnamed:", 8) == 0;
    return index ? ROLE_INDEX : ROLE_TEXT_ONLY;
}

/* Whether columns have the names that R (V1, V2, ... or x) or pandas (0, 1, ...) makes up. */
static bool has_default_names(const struct cell *cells, unsigned count, bool of_r) {
    char name[32];
    snprintf(name, sizeof name, of_r ? "V%u%s" : "%u", count - !of_r, count == 1 ? " x" : "");
    return count > 0 && cell_is_among(cells[count - 1], name) &&
           (count == 1 || has_default_names(cells, count - 1, of_r));
}

/* The format's names in order, after an index if there is one. */
static struct header in_order(const struct reader *reader, bool indexed) {
    const struct table_format *format = reader->format;
    const unsigned most = format->most_unnamed ? format->most_unnamed : reader->names;
    const bool numbered = format->numbered && reader->cells.count == indexed + 1U;
    struct header header = {indexed + (numbered ? 1 : most), .numbered = numbered};
    for (unsigned i = 0; i < header.width; i++)
        header.columns[i].role = i < indexed ? ROLE_INDEX : i - indexed + numbered;
    return header;
}

/* False if the line is no header at all. */
static bool read_header(const struct reader *reader, struct header *header) {
    const struct table_format *format = reader->format;
    const struct cell *cells = reader->cells.items;
    const unsigned count = header->width = reader->cells.count;
    unsigned found = 0; /* a bit for each role */
    for (unsigned i = 0; i < count; i++) {
        const unsigned role = header->columns[i].role = role_of(format, cells[i]);
        if (role == ROLE_TEXT_ONLY)
            header->columns[i].unknown = cell_excerpt(cells[i]);
        if (role < ROLE_IGNORED && found >> role & 1)
            refuse_line(&reader->row.line, &header->fault,
                        "the header has two columns for '%s'; remove one", format->names[role]);
        header->free_text |= role < ROLE_IGNORED && found >> ROLE_TEXT_ONLY;
        found |= 1U << role;
    }
    header->prose =
        found >> ROLE_TEXT_ONLY && (header->commented || reader->cells.separator == ' ');
    found %= 1U << ROLE_IGNORED;
    if (!found && !header->commented) {
        const bool indexed = cells[0].length == 0;
        *header = in_order(reader, indexed);
        return has_default_names(cells + indexed, count - indexed, true) ||
               (indexed && (header->numbered || has_default_names(cells + 1, count - 1, false)));
    }
    const unsigned missing = (unsigned)__builtin_ctz(~found);
    header->numbered = format->numbered && found == 1U << 1;
    if (missing < format->required && !header->numbered)
        refuse_line(&reader->row.line, &header->fault,
                    "the header has no column '%s'; add or rename one (the columns are %s)",
                    format->names[missing], names_of(format).text);
    for (unsigned i = 0; i < count; i++)
        if (header->columns[i].role == ROLE_TEXT_ONLY &&
            (missing >= reader->names - format->rarely_given ||
             (format->remedy && !format->remedy(cells[i]))))
            header->columns[i].role = ROLE_IGNORED;
    return found;
}

/* Takes in a line above the table. True if it is the first row instead. */
static bool is_first_row(struct reader *reader, const char *line) {
    const struct header *last = &reader->header;
    const bool firm = last->width && !last->prose;
    const char *comment = comment_of(line);
    const char *label = comment ? strchr(comment, ':') : NULL; /* "# columns: port, node" */
    struct cells *cells = &reader->cells;
    cells->separator = 0;
    cells_split(label ? label + 1 : comment ? comment : line, cells);
    reader->row.marked |=
        comment && cells->count == 1 && cell_is_among(*cells->items, reader->format->mark);
    if (cells->count == 0 || (comment && firm && !last->commented))
        return false;
    const bool is_sound = error_free(&last->fault);
    bool has_number = false;
    struct cell text = {0};
    for (unsigned i = cells->count; i-- > 0;) {
        const struct number number = cell_number(cells->items[i]);
        const bool is_note =
            is_sound && cells->count == last->width && *last->columns[i].unknown.text;
        has_number |= number.kind > NUMBER_TEXT;
        text = number.kind == NUMBER_TEXT && !is_note ? cells->items[i] : text;
    }
    struct header header = {.named = true, .commented = comment};
    const bool is_header = read_header(reader, &header);
    /* Under a plain header, one number makes a row. Otherwise only notes may be text. */
    if (!comment && (text.text ? has_number && is_sound && firm && !last->commented
                               : !is_header || last->width))
        return true;
    if (is_header && !(comment && header.prose && firm))
        reader->header = header;
    if (is_header && !comment)
        reader->mistyped = reader->title = (takt_error){0};
    if (is_header || comment)
        return false;
    reader->title = (takt_error){0};
    reader->title_width = cells->count;
    reader->titles++;
    if (isdigit((unsigned char)*cells->items->text) || *text.text == '#' ||
        (has_number && cells->count <= reader->names))
        refuse_line(&reader->row.line, &reader->mistyped, "'%s' %s", cell_excerpt(text).text,
                    cell_number(text).complaint);
    return refuse_line(&reader->row.line, &reader->title,
                       "'%s' is neither a row of numbers nor a known header; name the columns %s, "
                       "or put # before a title",
                       cell_excerpt((struct cell){line, strlen(line)}).text,
                       names_of(reader->format).text);
}

/* The first row, if there is one, tells a header from a sentence that mentions a column. */
static bool settle_header(struct reader *reader, const char *line, takt_error *error) {
    struct header *header = &reader->header;
    const struct cell *cells = reader->cells.items;
    const unsigned count = line ? reader->cells.count : 0;
    /* R's write.table puts each row's name first, in quotes, and has no cell above them. */
    const bool row_names = count > 1 && count == header->width + 1 && *line == '"' &&
                           cells->text > line && cells[1].text[-1] != '"' &&
                           header->columns[0].role != ROLE_INDEX;
    const bool is_list = error_free(&header->fault) && header->columns[0].role < ROLE_IGNORED;
    const bool is_sentence =
        header->prose && count - row_names != header->width && (header->commented || !is_list);
    bool title_may_be_header = !header->commented;
    if (line ? !header->width || is_sentence : header->commented) {
        *header = in_order(reader, false);
        reader->row.maybe_header = reader->row.line.number == 1 &&
                                   has_default_names(cells, count, false) && !strpbrk(line, " {");
        title_may_be_header = !line || (reader->title_width >= count &&
                                        reader->title_width <= header->width && !header->numbered);
    } else if (row_names) {
        memmove(header->columns + 1, header->columns, header->width++ * sizeof *header->columns);
        header->columns[0].role = ROLE_INDEX;
        *header->columns[0].unknown.text = '\0';
    }
    reader->row.named = header->named;
    reader->row.numbered = header->numbered;
    reader->cells.separator = 0;
    reader->cells.free_text = header->free_text;
    return error_adopt(error, &header->fault) && error_adopt(error, &reader->mistyped) &&
           (!title_may_be_header || error_adopt(error, &reader->title));
}

static int64_t read_value(struct reader *reader, struct cell cell, unsigned role,
                          takt_error *error) {
    const struct file_line *line = &reader->row.line;
    const char *name = reader->format->names[role];
    const bool real = reader->format->real[role];
    const struct number number = cell_number(cell);
    const bool comma = number.point == ',';
    if (number.kind == NUMBER_MISSING && role >= reader->format->required)
        return TABLE_EMPTY;
    if (number.kind == NUMBER_MISSING)
        refuse_line(line, error,
                    "the %s is missing; fill it in, or remove the row or any thousands separators",
                    name);
    if (number.kind < (real ? NUMBER_REAL : NUMBER_WHOLE))
        refuse_line(line, error, "%s '%s' %s", name, cell_excerpt(cell).text,
                    real ? "is not a number; write it like 0.25, 2.5e-1 or 25%" : number.complaint);
    if (number.maybe_grouped && error_free(&reader->maybe_grouped[comma]))
        refuse_line(line, &reader->maybe_grouped[comma], "%s '%s' " GROUPING_COMPLAINT, name,
                    cell_excerpt(cell).text);
    reader->is_decimal[comma] |= number.point && !number.maybe_grouped;
    reader->has_whole_with_point |= number.maybe_grouped && !real && !comma;
    reader->row.reals[role] = number.real;
    return number.kind == NUMBER_WHOLE ? number.whole : -1;
}

static void read_cell(struct reader *reader, struct cell cell, unsigned column, takt_error *error) {
    const struct table_format *format = reader->format;
    struct table_row *row = &reader->row;
    const unsigned role = reader->header.columns[column].role;
    const char *name = reader->header.columns[column].unknown.text;
    if (role < ROLE_IGNORED && format->unused[role]) {
        int64_t whole = TABLE_EMPTY;
        row->values[role] = scan_plain(cell.text, &whole) == cell.text + cell.length ? whole : -1;
    } else if (role < ROLE_IGNORED) {
        row->values[role] = read_value(reader, cell, role, error);
    } else if (role == ROLE_TEXT_ONLY && cell_number(cell).kind > NUMBER_TEXT) {
        const bool own = format->remedy && !row->numbered;
        refuse_line(&row->line, error, "the unknown column '%s' holds numbers; %s%s", name,
                    own ? format->remedy((struct cell){name, strlen(name)})
                        : "remove it, or give it a name from ",
                    own ? "" : names_of(format).text);
    } else if (role == ROLE_INDEX && row->numbered) {
        /* An index that does not count the rows, from 0 or from 1, may be the first column. */
        const struct number index = cell_number(cell);
        reader->first_index |= row->index == 0 && index.whole == 1;
        if (index.kind != NUMBER_MISSING &&
            (index.kind != NUMBER_WHOLE || index.whole != reader->first_index + row->index))
            refuse_line(&row->line, error,
                        "the index column has '%s', so it does not count the rows; name that "
                        "column '%s' if that is what it holds, or remove it",
                        cell_excerpt(cell).text, format->names[0]);
    }
}

/* The fast way, straight from the buffer. False if the next line is more than bare numbers. */
ALWAYS_INLINE bool read_plain_row(struct reader *reader) {
    const struct header *header = &reader->header;
    const char separator = reader->cells.separator;
    const char *at = reader->row.line.next;
    /* With code of its own for each column, the processor predicts what each one does. Only a
     * constant bound makes GCC lay the loop out so. */
#pragma GCC unroll 4
    for (unsigned i = 0, width = header->width; i < COUNT_OF(header->columns); i++) {
        if (i == width)
            break;
        const unsigned role = header->columns[i].role;
        int64_t value = TABLE_EMPTY;
        const bool present = i == 0 || (*at == separator && separator);
        if (present) {
            at += i > 0;
            while (UNLIKELY(*at == ' '))
                at++;
            at = scan_plain(at, &value);
            if (UNLIKELY(*at == '"') && value == TABLE_EMPTY) {
                at = scan_plain(at + 1, &value);
                if (*at++ != '"' || value == TABLE_EMPTY)
                    return false;
            }
        }
        if (UNLIKELY(value == TABLE_EMPTY) && (i == 0 || role < reader->format->required ||
                                               (present ? separator <= ' ' : header->named)))
            return false;
        if (UNLIKELY(*at == '.') && present && value >= 0 &&
            (role == ROLE_IGNORED || (role < ROLE_IGNORED && reader->format->unused[role]))) {
            at += strspn(at, ".0123456789e+-");
            value = -1;
        }
        if (UNLIKELY(opens_attributes(at + 1)) && *at == ' ' && !header->free_text)
            at += strcspn(at, "\r\n");
        if (role < ROLE_IGNORED)
            reader->row.reals[role] = (double)(reader->row.values[role] = value);
        else if (role == ROLE_TEXT_ONLY || (role == ROLE_INDEX && header->numbered &&
                                            value != reader->first_index + reader->row.index))
            return false;
    }
    return lines_pass(&reader->row.line, at);
}

/* False if the line is empty, or on an error. */
static bool read_any_row(struct reader *reader, const char *line, takt_error *error) {
    const struct table_row *row = &reader->row;
    const struct cell whole = {line, strlen(line)};
    const struct table_format *format = reader->format;
    const unsigned width = reader->header.width;
    struct cells cells = reader->cells;
    if (!cells_split(line, &cells))
        return refuse_line(&row->line, error, "a quote does not close; keep each cell on one line");
    if (cells.count > 1)
        reader->cells.separator = cells.separator;
    /* Where no cell may be empty, tabs only align. */
    if (cells.separator == '\t' && !row->named && format->required > 1) {
        cells.separator = ' ';
        cells_split(line, &cells);
    }
    if (cells.count > width)
        refuse_line(&row->line, error,
                    "'%s' has %u columns instead of %u; remove thousands separators and "
                    "any index column, or name all columns in a header, from %s%s",
                    cell_excerpt(whole).text, cells.count, width, names_of(format).text,
                    format->wide_advice ? format->wide_advice : "");
    if (cells.count > 1 && cells.count < width && row->named && cells.separator == ' ' &&
        memmem(cells.items->text, (size_t)(cells.items[cells.count - 1].text - cells.items->text),
               "  ", 2))
        refuse_line(&row->line, error,
                    "blanks do not show which column of '%s' is empty; separate them with commas",
                    cell_excerpt(whole).text);
    for (unsigned i = 0; cells.count > 0 && i < width; i++)
        read_cell(reader, i < cells.count ? cells.items[i] : (struct cell){line + whole.length, 0},
                  i, error);
    return cells.count > 0 && error_free(error);
}

static bool take_line(void *context, const char *line, takt_error *error) {
    struct reader *reader = context;
    struct table_row *row = &reader->row;
    if (row->index == 0 && !is_first_row(reader, line))
        return reader->titles < MOST_TITLE_LINES;
    bool taken = row->index > 0 || settle_header(reader, line, error);
    for (bool read = taken && read_any_row(reader, line, error); read;
         read = taken && read_plain_row(reader)) {
        row->values[0] = row->numbered ? row->index : row->values[0];
        taken = reader->take(reader->context, row, error);
        row->index++;
    }
    return taken;
}

bool table_read(const char *path, const struct table_format *format, table_taker *take,
                void *context, struct file_summary *summary, takt_error *error) {
    if (table_migration)
        return table_migration(path, format, take, context, summary, error);
    struct cell cells[MAX_CELLS];
    struct reader reader = {format, take, context, .cells = {cells, .room = MAX_CELLS},
                            .row.line = {format->what, .path = path}};
    struct table_row *row = &reader.row;
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS; i++) {
        row->values[i] = TABLE_EMPTY;
        reader.names += format->names[i] != NULL;
    }
    const bool whole = lines_read(&row->line, take_line, &reader, error);
    if (row->index == 0)
        settle_header(&reader, NULL, error);
    if (row->maybe_header && row->index > 1 && !format->judges_start)
        table_refuse_start(format, path, error);
    /* A real number's point is a decimal one, unless the file has decimal commas. */
    if (!reader.is_decimal[0] && (reader.has_whole_with_point || reader.is_decimal[1]))
        error_adopt(error, &reader.maybe_grouped[0]);
    if (!reader.is_decimal[1])
        error_adopt(error, &reader.maybe_grouped[1]);
    struct file_summary read = {format->what, .rows = (uint64_t)row->index};
    char *ignored = read.columns_ignored.text;
    for (unsigned i = 0; i < reader.header.width; i++)
        if (*reader.header.columns[i].unknown.text)
            text_append(read.columns_ignored.text, "%s%s", *ignored ? "," : "",
                        reader.header.columns[i].unknown.text);
    if (summary)
        *summary = read;
    else
        file_summary_report(&read);
    return whole && error_free(error);
}
