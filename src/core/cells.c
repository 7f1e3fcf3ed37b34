#include "core/cells.h"

#include <stdio.h>
#include <string.h>

static const char no_break_space[] = "\xC2\xA0";

static const char *skip_blanks(const char *text, char separator) {
    for (;;)
        if (*text == ' ' || (*text == '\t' && separator != '\t'))
            text++;
        else if (text[0] == no_break_space[0] && text[1] == no_break_space[1])
            text += 2;
        else
            return text;
}

static struct cell trimmed(const char *start, const char *stop) {
    for (start = skip_blanks(start, ' '); stop > start;)
        if (stop[-1] == ' ' || stop[-1] == '\t')
            stop--;
        else if (stop - start >= 2 && memcmp(stop - 2, no_break_space, 2) == 0)
            stop -= 2;
        else
            return (struct cell){start, (size_t)(stop - start)};
    return (struct cell){start, 0};
}

bool cell_is_among(struct cell cell, const char *words) {
    while (words && *words) {
        size_t length = strcspn(words, " ");
        if (length == cell.length && strncasecmp(words, cell.text, length) == 0)
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

/* A spreadsheet's failed formula must not make its row vanish. */
static bool starts_comment(const char *text) {
    return *text == '#' && !cell_is_among((struct cell){text, strcspn(text, ",;| \t")},
                                          "#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL!");
}

const char *comment_of(const char *line) {
    line = skip_blanks(line, ' ');
    return starts_comment(line) ? line + strspn(line, "#") : NULL;
}

static bool ends_row(const char *line, const char *text) {
    return *text == '\0' || starts_comment(text) ||
           (opens_attributes(text) && text > line && text[-1] != '{');
}

static char separator_of(const char *line) {
    static const char by_priority[] = ";,|\t ";
    size_t best = strlen(by_priority) - 1;
    bool quoted = false;
    for (const char *text = line; *text && (quoted || !ends_row(line, text)); text++) {
        const char *found = strchr(by_priority, *text);
        quoted ^= *text == '"';
        if (found && !quoted)
            best = MIN(best, (size_t)(found - by_priority));
    }
    return by_priority[best];
}

static bool ends_cells(const char *line, const char *text, const struct cells *cells) {
    return cells->free_text ? *text == '\0' : ends_row(line, text);
}

/* Quotes count only at the start of a cell; inside them, "" is a quote. */
static const char *end_of_cell(const char *line, const char *text, struct cells *cells) {
    while (*text == '"') {
        const char *closing = strchr(text + 1, '"');
        cells->open_quote |= !closing;
        text = closing ? closing + 1 : text + strlen(text);
    }
    while (*text != cells->separator && !(*text == '\t' && cells->separator == ' ') &&
           !ends_cells(line, text, cells))
        text++;
    return text;
}

static void split(const char *line, char separator, struct cells *cells) {
    cells->separator = separator;
    if (!separator)
        cells->separator = separator_of(line);
    cells->count = 0;
    cells->open_quote = false;
    const char *text = line;
    for (unsigned index = 0;; index = MIN(index + 1, MAX_CELLS - 1)) {
        const char *start = skip_blanks(text, cells->separator);
        text = end_of_cell(line, start, cells);
        struct cell cell = trimmed(start, text);
        if (cell.length >= 2 && cell.text[0] == '"' && cell.text[cell.length - 1] == '"')
            cell = trimmed(cell.text + 1, cell.text + cell.length - 1);
        cells->items[index] = cell;
        if (cell.length > 0)
            cells->count = index + 1;
        if (ends_cells(line, text, cells))
            return;
        text++;
    }
}

void cells_split(const char *line, char separator, struct cells *cells) {
    cells->free_text = false;
    split(line, separator, cells);
}

void cells_split_text(const char *line, char separator, struct cells *cells) {
    cells->free_text = !comment_of(line);
    split(line, separator, cells);
}

struct excerpt cell_excerpt(struct cell cell) {
    struct excerpt excerpt = {""};
    size_t used = 0;
    size_t taken = 0;
    for (; taken < cell.length && used + 8 < sizeof excerpt.text; taken++) {
        unsigned char byte = (unsigned char)cell.text[taken];
        if (byte >= ' ' && byte <= '~')
            excerpt.text[used++] = (char)byte;
        else
            used += (size_t)snprintf(excerpt.text + used, 5, "\\x%02X", byte);
    }
    snprintf(excerpt.text + used, 4, "%s", taken < cell.length ? "..." : "");
    return excerpt;
}
