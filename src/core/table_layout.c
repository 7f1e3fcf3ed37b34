/* Above the first row there may be comments, titles and a header. Nothing is skipped that could
 * be a mistyped row, or a header that puts the columns in another order. */
#include "core/table_layout.h"

#include <ctype.h>
#include <string.h>

enum { MOST_TITLE_LINES = 1000 };

struct preamble {
    const struct lines *lines;
    const struct table_format *format;
    unsigned names;
    struct table_layout commented; /* from a header behind a #, as NumPy writes it */
    /* These refusals count only if no header follows. */
    struct error bad_header, mistyped, unknown_header;
    unsigned title_width; /* of the last title, which `unknown_header` refuses */
};

struct excerpt table_header_of(const struct table_format *format) {
    struct excerpt header = {""};
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS && format->names[i]; i++) {
        size_t used = strlen(header.text);
        snprintf(header.text + used, sizeof header.text - used, "%s%s", i ? "," : "",
                 format->names[i]);
    }
    return header;
}

bool raise_doubt(const struct error *doubt, struct error *error) {
    return error_free(doubt) || refuse(error, "%s", doubt->message);
}

static bool is_number(struct cell cell) {
    int64_t value = 0;
    enum number_kind kind = cell_number(cell, &value);
    return kind != NUMBER_TEXT && kind != NUMBER_MISSING;
}

static bool is_row(const struct preamble *preamble, const struct cells *cells) {
    int64_t value = 0;
    double real = 0;
    for (unsigned i = 0; i < cells->count; i++)
        if (cell_number(cells->items[i], &value) == NUMBER_TEXT &&
            !(i < preamble->names && preamble->format->real[i] &&
              cell_real(cells->items[i], &real)))
            return false;
    return true;
}

/* pandas names columns 0, 1, ... unless it is told otherwise. */
static bool counts_up(const struct cells *cells, unsigned first) {
    for (unsigned i = first; i < cells->count; i++)
        if (cells->items[i].length != 1 || (unsigned)(cells->items[i].text[0] - '0') != i - first)
            return false;
    return cells->count > first;
}

static bool is_index_name(struct cell cell) {
    return cell.length == 0 || cell_is_among(cell, "index level_0 row") ||
           (cell.length > 8 && strncasecmp(cell.text, "Unnamed:", 8) == 0);
}

static unsigned char role_of(const struct preamble *preamble, struct cell cell) {
    for (unsigned i = 0; i < preamble->names; i++)
        if (cell_is_among(cell, preamble->format->names[i]) ||
            cell_is_among(cell, preamble->format->aliases[i]))
            return (unsigned char)i;
    return ROLE_IGNORED;
}

/* Gives the columns from `first` on the format's names, in order. */
static void lay_out_in_order(const struct preamble *preamble, unsigned first, unsigned columns,
                             struct table_layout *layout) {
    layout->numbered = preamble->format->numbered && columns == 1;
    layout->width = first + (layout->numbered ? 1 : preamble->names);
    memset(layout->roles, layout->numbered ? ROLE_INDEX : ROLE_IGNORED, first);
    for (unsigned i = first; i < layout->width; i++)
        layout->roles[i] = (unsigned char)(i - first + layout->numbered);
    if (preamble->format->weighted && columns > preamble->names)
        layout->roles[layout->width++] = ROLE_IGNORED;
}

static bool is_sentence(const struct preamble *preamble, const struct cells *cells) {
    return cells->separator == ' ' && cells->count > preamble->names;
}

static bool check_header(const struct preamble *preamble, const struct cells *cells, unsigned found,
                         struct table_layout *layout, struct error *error) {
    const struct table_format *format = preamble->format;
    unsigned missing = (unsigned)__builtin_ctz(~found);
    if (missing == preamble->names)
        return true;
    layout->numbered = format->numbered && found == 1U << 1;
    for (unsigned i = 0; i < cells->count; i++) {
        if (layout->roles[i] != ROLE_IGNORED)
            continue;
        if (is_index_name(cells->items[i])) {
            layout->roles[i] = layout->numbered ? ROLE_INDEX : ROLE_IGNORED;
            continue;
        }
        layout->roles[i] = ROLE_NOTE;
        lines_refuse(preamble->lines, &layout->numbers_in_note,
                     "the header has a column '%s' but none called '%s'; "
                     "rename or remove it (the columns are %s)",
                     cell_excerpt(cells->items[i]).text, format->names[missing],
                     table_header_of(format).text);
    }
    bool complete = layout->numbered || missing >= format->required;
    if ((!complete || is_sentence(preamble, cells)) &&
        !raise_doubt(&layout->numbers_in_note, error))
        return false;
    return complete || lines_refuse(preamble->lines, error,
                                    "the header has no column '%s'; add it (the columns are %s)",
                                    format->names[missing], table_header_of(format).text);
}

/* False if the line names no column, or, with an error, if it names them wrongly. */
static bool read_header(const struct preamble *preamble, const struct cells *cells,
                        struct table_layout *layout, struct error *error) {
    *layout = (struct table_layout){.width = cells->count, .has_header = true};
    unsigned found = 0;
    for (unsigned i = 0; i < cells->count; i++) {
        unsigned char role = layout->roles[i] = role_of(preamble, cells->items[i]);
        if (role == ROLE_IGNORED)
            continue;
        if (found >> role & 1)
            return lines_refuse(preamble->lines, error,
                                "the header has two columns for '%s'; remove one",
                                preamble->format->names[role]);
        found |= 1U << role;
    }
    if (found)
        return check_header(preamble, cells, found, layout, error);
    if (cells->count < 2 || cells->items[0].length > 0)
        return false;
    bool series = preamble->format->numbered && cells->count == 2 && !is_number(cells->items[1]);
    if (!series && (!counts_up(cells, 1) || cells->count > preamble->names + 1))
        return false;
    lay_out_in_order(preamble, 1, cells->count - 1, layout);
    return true;
}

static bool has_word(const char *line) {
    for (unsigned letters = 0; *line; line++) {
        letters = isalpha((unsigned char)*line) || (unsigned char)*line > 127 ? letters + 1 : 0;
        if (letters == 3)
            return true;
    }
    return false;
}

static void note_title(struct preamble *preamble, const char *line, const struct cells *cells,
                       const struct error *as_header) {
    unsigned numbers = 0;
    unsigned filled = 0;
    struct cell text = {line, 0};
    for (unsigned i = cells->count; i-- > 0;) {
        filled += cells->items[i].length > 0;
        if (is_number(cells->items[i]))
            numbers++;
        else if (cells->items[i].length > 0)
            text = cells->items[i];
    }
    const bool failed_value = text.text[0] == '#' || cell_is_among(text, "inf -inf");
    if (is_digit(cells->items[0].text[0]) || (failed_value && filled == 1) ||
        (numbers > 0 && filled <= preamble->names) ||
        (!has_word(line) && strpbrk(line, "0123456789")))
        lines_refuse(preamble->lines, &preamble->mistyped, "'%s' %s", cell_excerpt(text).text,
                     number_complaint(NUMBER_TEXT));
    if (!error_free(as_header) && !is_sentence(preamble, cells))
        preamble->bad_header = *as_header;
    preamble->title_width = filled;
    preamble->unknown_header = (struct error){0};
    lines_refuse(preamble->lines, &preamble->unknown_header,
                 "'%s' is neither a row of numbers nor a known header; name the columns %s, "
                 "or put # before a title",
                 cell_excerpt((struct cell){line, strlen(line)}).text,
                 table_header_of(preamble->format).text);
}

/* Tells a header from a sentence that happens to mention the columns. */
static bool header_fits(const struct preamble *preamble, const struct table_layout *header,
                        const struct cells *row) {
    return header->has_header &&
           (header->width == row->count ||
            (header->width > row->count && row->count >= preamble->format->required &&
             error_free(&header->numbers_in_note) &&
             !memchr(header->roles + 1, ROLE_IGNORED, header->width - 1)));
}

static bool lay_out_without_header(const struct preamble *preamble, const struct cells *row,
                                   struct table_layout *layout, struct error *error) {
    if (!raise_doubt(&preamble->bad_header, error) || !raise_doubt(&preamble->mistyped, error))
        return false;
    if (header_fits(preamble, &preamble->commented, row)) {
        *layout = preamble->commented;
        return true;
    }
    *layout = (struct table_layout){.maybe_header = counts_up(row, 0)};
    lay_out_in_order(preamble, 0, row->count, layout);
    bool title_fits = preamble->title_width >= row->count && preamble->title_width <= layout->width;
    return !title_fits || layout->numbered || raise_doubt(&preamble->unknown_header, error);
}

static void note_comment(struct preamble *preamble, const char *comment) {
    struct cells cells;
    struct table_layout layout;
    struct error ignored = {0};
    const char *label = strchr(comment, ':'); /* as in "# columns: port, node" */
    cells_split(label ? label + 1 : comment, 0, &cells);
    if (read_header(preamble, &cells, &layout, &ignored))
        preamble->commented = layout;
}

/* Takes in a line that is not empty. True if it is the first row. */
static bool is_first_row(struct preamble *preamble, const char *line, const struct cells *cells,
                         struct table_layout *layout) {
    struct table_layout header;
    struct error as_header = {0};
    if (read_header(preamble, cells, &header, &as_header)) {
        bool row_under_header = layout->has_header && is_row(preamble, cells);
        if (!row_under_header)
            *layout = header;
        return row_under_header;
    }
    if (is_row(preamble, cells) || (layout->has_header && error_free(&as_header)))
        return true;
    layout->has_header = false;
    note_title(preamble, line, cells, &as_header);
    return false;
}

const char *table_find_layout(struct lines *lines, const struct table_format *format,
                              struct table_layout *layout, struct error *error) {
    struct preamble preamble = {.lines = lines, .format = format};
    while (preamble.names < TABLE_MAX_COLUMNS && format->names[preamble.names])
        preamble.names++;
    *layout = (struct table_layout){0};
    struct cells cells;
    const char *line = NULL;
    for (unsigned titles = 0; titles < MOST_TITLE_LINES && (line = lines_next(lines, error));) {
        cells_split(line, 0, &cells);
        if (comment_of(line))
            note_comment(&preamble, comment_of(line));
        if (cells.count == 0)
            continue;
        if (is_first_row(&preamble, line, &cells, layout))
            return layout->has_header || lay_out_without_header(&preamble, &cells, layout, error)
                       ? line
                       : NULL;
        titles++;
    }
    if (line || !layout->has_header) {
        raise_doubt(&preamble.bad_header, error);
        raise_doubt(&preamble.mistyped, error);
        raise_doubt(&preamble.unknown_header, error);
    }
    if (line)
        lines_refuse(lines, error, "still no row of numbers; remove the text above the table");
    return NULL;
}
