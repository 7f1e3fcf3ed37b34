#include "core/table_plain.h"
#include "core/table_start.h"

#include <inttypes.h>
#include <string.h>

const char table_from_one[] = " (if the file counts from 1, subtract 1 from each)";

struct reader {
    const struct table_format *format;
    struct lines lines;
    struct table_layout layout;
    struct table_row row;
    int64_t rows;
    struct table_start start;
    /* 1.000 is one only in a file that also has a number such as 0.000. */
    struct error maybe_grouped;
    bool three_decimals;
    /* A real 1,500 is one and a half only in a file that also has a number such as 0,5. Beside
     * decimal commas, 1.500 is no longer sure. */
    bool has_reals, decimal_commas;
    struct error grouping_comma, grouping_point;
};

static bool read_real(struct reader *reader, struct cell cell, enum number_kind kind, unsigned role,
                      struct error *error) {
    const char *name = reader->format->names[role];
    const bool comma = memchr(cell.text, ',', cell.length) != NULL;
    const bool doubtful = kind == NUMBER_GROUPED || kind == NUMBER_MAYBE_GROUPED;
    reader->row.values[role] = 0;
    if (!cell_real(cell, &reader->row.reals[role]))
        return lines_refuse(&reader->lines, error, "%s '%s' %s", name, cell_excerpt(cell).text,
                            doubtful ? number_complaint(kind)
                                     : "is not a number; write it like 0.25, 2.5e-1 or 25%");
    reader->decimal_commas |= comma && !doubtful;
    if (doubtful)
        lines_refuse(&reader->lines, comma ? &reader->grouping_comma : &reader->grouping_point,
                     "%s '%s' %s", name, cell_excerpt(cell).text, number_complaint(kind));
    return true;
}

static bool read_value(struct reader *reader, struct cell cell, unsigned role,
                       struct error *error) {
    const char *name = reader->format->names[role];
    enum number_kind kind = cell_number(cell, &reader->row.values[role]);
    if (reader->format->real[role] && kind != NUMBER_MISSING)
        return read_real(reader, cell, kind, role, error);
    reader->three_decimals |= kind == NUMBER_THREE_DECIMALS;
    if (kind == NUMBER_WHOLE || kind == NUMBER_THREE_DECIMALS)
        return true;
    if (kind == NUMBER_MISSING) {
        reader->row.values[role] = TABLE_EMPTY;
        return role >= reader->format->required ||
               lines_refuse(&reader->lines, error,
                            "the %s is missing; fill it in, or remove the row%s", name,
                            reader->layout.separator == ',' && !reader->layout.has_header
                                ? " (or the commas, if they separate thousands)"
                                : "");
    }
    struct error *complaint = kind == NUMBER_MAYBE_GROUPED ? &reader->maybe_grouped : error;
    lines_refuse(&reader->lines, complaint, "%s '%s' %s", name, cell_excerpt(cell).text,
                 number_complaint(kind));
    return error_free(error);
}

/* An unnamed index that does not count the rows may be the first column, or a leftover. */
static bool check_index(const struct reader *reader, struct cell cell, struct error *error) {
    int64_t index = 0;
    return cell.length == 0 ||
           (cell_number(cell, &index) == NUMBER_WHOLE && index == reader->rows) ||
           lines_refuse(&reader->lines, error,
                        "the index column has '%s' in row %" PRId64 ", counted from 0; "
                        "name that column '%s' if that is what it holds, or remove it",
                        cell_excerpt(cell).text, reader->rows, reader->format->names[0]);
}

static bool read_cell(struct reader *reader, struct cell cell, unsigned role, struct error *error) {
    switch (role) {
    case ROLE_IGNORED:
        return true;
    case ROLE_INDEX:
        return check_index(reader, cell, error);
    case ROLE_NOTE:
        return cell.length == 0 || !is_digit(cell.text[0]) ||
               raise_doubt(&reader->layout.numbers_in_note, error);
    default:
        return read_value(reader, cell, role, error);
    }
}

static bool check_shape(const struct reader *reader, const char *line, const struct cells *cells,
                        struct error *error) {
    const struct table_layout *layout = &reader->layout;
    const struct cell whole = {line, strlen(line)};
    if (cells->open_quote)
        return lines_refuse(&reader->lines, error,
                            "'%s' has a quote that does not close; keep each cell on one line",
                            cell_excerpt(whole).text);
    if (cells->count > layout->width)
        return lines_refuse(&reader->lines, error,
                            "'%s' has %u%s columns instead of %u; remove thousands separators and "
                            "any index column, or name all columns in a header such as %s",
                            cell_excerpt(whole).text, cells->count,
                            cells->count == MAX_CELLS ? " or more" : "", layout->width,
                            table_header_of(reader->format).text);
    if (cells->separator != ' ' || !layout->has_header || cells->count == layout->width)
        return true;
    for (unsigned i = 1; i < cells->count; i++)
        if (cells->items[i].text > cells->items[i - 1].text + cells->items[i - 1].length + 1)
            return lines_refuse(&reader->lines, error,
                                "blanks do not show which column of '%s' is empty; "
                                "separate the columns with commas",
                                cell_excerpt(whole).text);
    return true;
}

/* A # in such a column must not hide the numbers after it. */
static bool has_inner_text(const struct table_layout *layout) {
    for (unsigned i = 1; i + 1 < layout->width; i++)
        if (layout->roles[i] >= ROLE_IGNORED && layout->roles[i + 1] < ROLE_IGNORED)
            return true;
    return false;
}

static void split_row(struct reader *reader, const char *line, struct cells *cells) {
    struct table_layout *layout = &reader->layout;
    if (has_inner_text(layout))
        cells_split_text(line, layout->separator, cells);
    else
        cells_split(line, layout->separator, cells);
    /* Where no cell may be empty, tabs only align. */
    if (cells->separator == '\t' && !layout->has_header &&
        layout->width <= reader->format->required)
        cells_split(line, ' ', cells);
    if (cells->count > 1)
        layout->separator = cells->separator;
}

static bool read_any_row(struct reader *reader, const char *line, const struct cells *cells,
                         struct error *error) {
    if (!check_shape(reader, line, cells, error))
        return false;
    for (unsigned i = 0; i < reader->layout.width; i++) {
        struct cell cell = i < cells->count ? cells->items[i] : (struct cell){line, 0};
        if (!read_cell(reader, cell, reader->layout.roles[i], error))
            return false;
    }
    return true;
}

static void count_row(struct reader *reader) {
    reader->row.line = reader->lines.number;
    if (reader->layout.numbered)
        reader->row.values[0] = reader->rows;
    reader->rows++;
}

/* Reads the first row from `line` on, and returns its line. NULL at the end, or on an error. */
static const char *read_row(struct reader *reader, const char *line, struct cells *cells,
                            struct error *error) {
    for (; line; line = lines_next(&reader->lines, error)) {
        split_row(reader, line, cells);
        if (cells->count > 0)
            break;
        if (!reader->row.first_gap && !comment_of(line))
            reader->row.first_gap = reader->lines.number;
    }
    if (!line || !read_any_row(reader, line, cells, error))
        return NULL;
    count_row(reader);
    return line;
}

ALWAYS_INLINE bool read_next_row(struct reader *reader, struct error *error) {
    const char *stop = reader->has_reals
                           ? NULL
                           : scan_plain_row(&reader->layout, reader->format->required, reader->rows,
                                            reader->lines.next, reader->row.values);
    if (stop && lines_pass(&reader->lines, stop)) {
        count_row(reader);
        return true;
    }
    struct cells cells;
    return read_row(reader, lines_next(&reader->lines, error), &cells, error) != NULL;
}

/* Reads the first row and, if that may be pandas' header, the second. The first is then held in
 * `start`, unless it surely is one. False if `row` is not left with a row. */
static bool read_first_rows(struct reader *reader, struct error *error) {
    struct cells cells;
    const char *line = table_find_layout(&reader->lines, reader->format, &reader->layout, error);
    reader->row.numbered = reader->layout.numbered;
    line = read_row(reader, line, &cells, error);
    reader->row.unnamed = line && !reader->layout.has_header ? cells.count : 0;
    if (!line || !reader->layout.maybe_header)
        return line != NULL;
    start_begin(&reader->start, &reader->row, line);
    line = read_row(reader, lines_next(&reader->lines, error), &cells, error);
    reader->start.first.maybe_header =
        !line || !start_is_header(&reader->start, reader->format, &reader->row, line, &cells);
    reader->row.odd_start = reader->start.odd;
    if (!reader->start.first.maybe_header) {
        reader->rows = 0;
        count_row(reader);
    }
    return line != NULL;
}

static bool raise_doubts(const struct reader *reader, struct error *error) {
    raise_doubt(reader->decimal_commas ? &reader->grouping_point : &reader->grouping_comma, error);
    if (!reader->three_decimals)
        raise_doubt(&reader->maybe_grouped, error);
    /* Real columns are weights by distance, and the distance 0 counts for nothing. */
    if (reader->start.odd && !reader->format->judges_start && !reader->has_reals)
        table_refuse_start(reader->format, reader->row.path, reader->start.first.line, error);
    return error_free(error);
}

bool table_read(const char *path, const struct table_format *format,
                bool (*take)(void *context, const struct table_row *row, struct error *error),
                void *context, struct error *error) {
    struct reader reader = {.format = format, .row.path = path};
    for (unsigned i = 0; i < TABLE_MAX_COLUMNS; i++) {
        reader.row.values[i] = TABLE_EMPTY;
        reader.has_reals |= format->real[i];
    }
    bool more =
        lines_open(&reader.lines, format->what, path, error) && read_first_rows(&reader, error);
    bool taken = !reader.start.first.maybe_header || take(context, &reader.start.first, error);
    while (more && taken) {
        if (UNLIKELY(reader.start.watching)) {
            start_watch(&reader.start, &reader.row);
            reader.row.odd_start = reader.start.odd;
        }
        taken = take(context, &reader.row, error);
        more = taken && read_next_row(&reader, error);
    }
    lines_close(&reader.lines);
    return raise_doubts(&reader, error) && taken;
}
