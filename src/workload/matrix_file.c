/* The network gives the matrix its size, so a further row or column can only hold labels. */
#include "workload/matrix_file.h"

#include "core/cells.h"
#include "core/file_summary.h"
#include "core/lines.h"
#include "core/random.h"
#include "workload/kinds.h"

/* Tell whether two lists have the same labels, and in the same order. */
struct label_hashes {
    uint64_t set, order;
};

struct matrix {
    const takt_network *terminals;
    bool counts;
    uint32_t flits;
    flow_list *flows;
    struct file_line line;
    struct cells cells;
    takt_node rows;
    bool labelled;     /* each row starts with a label */
    bool maybe_header; /* the first row counts up, as pandas names columns */
    bool has_gap;      /* a line of only separators, which may be a row of empty cells */
    int64_t first_label;
    struct label_hashes row_labels, column_labels;
    takt_error maybe_grouped; /* the refusal of 1.000, unless other numbers show a decimal mark */
    bool is_decimal;
};

static void add_label(struct label_hashes *hashes, struct cell label) {
    hashes->set += XXH3_64bits(label.text, label.length);
    hashes->order = XXH3_64bits_withSeed(label.text, label.length, hashes->order);
}

/* Whether the cells from `first` on count from 0 or 1. */
static bool count_up(const struct cells *cells, unsigned first) {
    const int64_t start = cell_number(cells->items[first]).whole == 1;
    for (unsigned i = first; i < cells->count; i++) {
        const struct number number = cell_number(cells->items[i]);
        if (number.kind != NUMBER_WHOLE || number.whole != start + i - first)
            return false;
    }
    return first < cells->count;
}

/* Above the first row: a title, or the columns' labels. */
static bool take_heading(struct matrix *matrix) {
    const struct cells *cells = &matrix->cells;
    const takt_node size = matrix->terminals->nodes;
    bool is_heading = cell_number(cells->items[0]).kind <= NUMBER_TEXT &&
                      (cells->count == 1 || (!matrix->labelled && count_up(cells, 1)));
    for (unsigned i = 1; i < cells->count; i++)
        is_heading |= cell_number(cells->items[i]).kind == NUMBER_TEXT;
    if (!is_heading || cells->count < size)
        return is_heading;
    matrix->labelled = cells->count > size;
    matrix->column_labels = (struct label_hashes){0};
    for (unsigned i = matrix->labelled; i < cells->count; i++)
        add_label(&matrix->column_labels, cells->items[i]);
    return true;
}

static void drop_first_row(struct matrix *matrix) {
    flow_list *flows = matrix->flows;
    size_t kept = 0;
    for (size_t i = 0; i < flows->count; i++)
        if (flows->items[i].source-- > 0)
            flows->items[kept++] = flows->items[i];
    flows->count = kept;
    matrix->rows--;
    matrix->maybe_header = false;
}

static bool take_label(struct matrix *matrix, takt_error *error) {
    const struct cell label = matrix->cells.items[0];
    const struct number number = cell_number(label);
    add_label(&matrix->row_labels, label);
    if (matrix->rows == 0)
        matrix->first_label = number.whole == 1;
    return number.kind == NUMBER_TEXT ||
           (number.kind == NUMBER_WHOLE && number.whole == matrix->first_label + matrix->rows) ||
           refuse_line(&matrix->line, error,
                       "the row has one cell more than the %u nodes of %s, but '%s' is no label "
                       "that counts the rows; sort the rows, or use another network",
                       matrix->terminals->nodes, matrix->terminals->name, cell_excerpt(label).text);
}

static bool take_cell(struct matrix *matrix, struct cell cell, takt_node column,
                      takt_error *error) {
    const struct number number = cell_number(cell);
    if (number.kind == NUMBER_TEXT || number.real < 0)
        return refuse_line(&matrix->line, error, "'%s' is no number from 0 up; correct it",
                           cell_excerpt(cell).text);
    if (matrix->counts && number.kind == NUMBER_REAL)
        return refuse_line(&matrix->line, error,
                           "'%s' is no whole number of packets; for relative rates, use route "
                           "with --load",
                           cell_excerpt(cell).text);
    if (number.maybe_grouped)
        refuse_line(&matrix->line, &matrix->maybe_grouped, "'%s' %s", cell_excerpt(cell).text,
                    GROUPING_COMPLAINT);
    matrix->is_decimal |= number.point && !number.maybe_grouped;
    const struct flow flow = {matrix->rows, column, matrix->flits, number.real};
    return number.real == 0 || list_push(matrix->flows, flow, error);
}

static bool refuse_size(const struct matrix *matrix, const char *what, unsigned count,
                        takt_error *error) {
    const takt_node size = matrix->terminals->nodes;
    return refuse_line(&matrix->line, error,
                       "%s%u %s, but %s has %u nodes; give each node a row and a column, in the "
                       "order of their numbers, or use another network",
                       count > size ? "at least " : "", count, what, matrix->terminals->name, size);
}

/* A quick test for 0 and 0.0, which fill a sparse matrix. */
static bool cell_is_zero(struct cell cell) {
    return (cell.length == 1 && *cell.text == '0') ||
           (cell.length == 3 && memcmp(cell.text, "0.0", 3) == 0);
}

static bool take_row(struct matrix *matrix, takt_error *error) {
    const struct cells *cells = &matrix->cells;
    const takt_node size = matrix->terminals->nodes;
    if (matrix->rows == 0 && take_heading(matrix))
        return true;
    if (matrix->maybe_header &&
        (matrix->rows == size || (matrix->rows == 1 && cells->count > size)))
        drop_first_row(matrix);
    if (matrix->rows == 0) {
        matrix->labelled |= cells->count > size;
        matrix->maybe_header = !matrix->labelled && count_up(cells, 0);
    }
    if (cells->count > size + matrix->labelled || cells->width < size + matrix->labelled)
        return refuse_size(matrix, "columns", cells->count - matrix->labelled, error);
    if (matrix->rows == size)
        return refuse_size(matrix, "rows", size + 1, error);
    if (matrix->labelled && !take_label(matrix, error))
        return false;
    for (unsigned i = matrix->labelled; i < cells->count; i++)
        if (!cell_is_zero(cells->items[i]) &&
            !take_cell(matrix, cells->items[i], i - matrix->labelled, error))
            return false;
    matrix->rows++;
    return true;
}

static bool take_line(void *context, const char *line, takt_error *error) {
    struct matrix *matrix = context;
    matrix->cells.separator = 0;
    if (!cells_split(line, &matrix->cells))
        return refuse_line(&matrix->line, error,
                           "a quote does not close; keep each cell on one line");
    matrix->has_gap |= matrix->cells.count == 0 && matrix->cells.width >= matrix->terminals->nodes;
    return matrix->cells.count == 0 || take_row(matrix, error);
}

static bool check_whole_file(const struct matrix *matrix, takt_error *error) {
    const char *path = matrix->line.path;
    double total = 0;
    for (size_t i = 0; i < matrix->flows->count; i++)
        total += matrix->flows->items[i].amount;
    if (matrix->rows < matrix->terminals->nodes)
        return refuse_size(matrix, "rows with numbers", matrix->rows, error);
    if (matrix->maybe_header && matrix->has_gap)
        return refuse(error,
                      "traffic matrix '%s' has an empty row, and its first may hold labels; fill "
                      "the empty one with zeros, or remove it",
                      path);
    if (!matrix->is_decimal && !error_adopt(error, &matrix->maybe_grouped))
        return false;
    if (matrix->row_labels.set == matrix->column_labels.set &&
        matrix->row_labels.order != matrix->column_labels.order)
        return refuse(error,
                      "traffic matrix '%s' has its rows in another order than its columns; sort "
                      "both alike",
                      path);
    if (total == 0)
        return refuse(error, "traffic matrix '%s' has only zeros; give some pair a number", path);
    return !matrix->counts || total < MAX_PACKETS ||
           refuse(error,
                  "traffic matrix '%s' has %.0f packets, past the limit of %u; divide its cells "
                  "by a packet's size, or for relative rates use route with --load",
                  path, total, MAX_PACKETS - 1);
}

bool matrix_read(const char *path, const takt_network *terminals, bool counts, uint32_t flits,
                 flow_list *flows, takt_error *error) {
    struct matrix matrix = {terminals, counts, flits, flows,
                            .line = {"traffic matrix", .path = path}};
    matrix.cells.room = MAX_LINE_BYTES + 1;
    matrix.cells.items = allocate(matrix.cells.room, sizeof(struct cell), error);
    if (error_free(error) && lines_read(&matrix.line, take_line, &matrix, error) &&
        check_whole_file(&matrix, error))
        file_summary_report(&(struct file_summary){
            .what = "traffic matrix", .rows = matrix.rows, .flows = flows->count});
    free(matrix.cells.items);
    return error_free(error);
}
