#include "core/cells.h"

#include "core/text.h"

#include <math.h>

#define NO_BREAK_SPACE "\xC2\xA0"
#define DIGITS "0123456789"

static struct cell trimmed(const char *start, const char *stop) {
    static const char blanks[] = " \t" NO_BREAK_SPACE;
    while (start < stop && memchr(blanks, *start, sizeof blanks - 1))
        start++;
    while (start < stop && memchr(blanks, stop[-1], sizeof blanks - 1))
        stop--;
    if (stop - start >= 2 && *start == '"' && stop[-1] == '"')
        return trimmed(start + 1, stop - 1);
    return (struct cell){start, (size_t)(stop - start)};
}

bool cell_is_among(struct cell cell, const char *words) {
    const size_t length = words ? strcspn(words, " ") : 0;
    return length > 0 && ((length == cell.length && strncasecmp(words, cell.text, length) == 0) ||
                          (words[length] && cell_is_among(cell, words + length + 1)));
}

/* A spreadsheet's failed formula must not make its row vanish, and 25% is a number. */
static bool starts_comment(const char *line, const char *text) {
    if (*text == '%')
        return text == line || (text[-1] == ' ' && text[1] == ' ' && text[2] >= 'A');
    return *text == '#' && !cell_is_among((struct cell){text, strcspn(text, ",;| \t")},
                                          "#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL!");
}

const char *comment_of(const char *line) {
    line += strspn(line, " \t");
    return starts_comment(line, line) ? line + strspn(line, "#%") : NULL;
}

bool cells_split(const char *line, struct cells *cells) {
    for (const char *tried = ";,|\t "; !cells->separator; tried++) {
        cells->separator = *tried;
        if (*tried == ' ' || (strchr(line, *tried) && (cells_split(line, cells), cells->width > 1)))
            break;
        cells->separator = 0;
    }
    const bool blanks = cells->separator == ' ';
    bool quoted = false;
    cells->count = cells->width = 0;
    for (const char *start = comment_of(line) ? "" : line, *at = start;; at++) {
        /* A quote inside a word, as in 19" rack, opens nothing. */
        quoted ^= *at == '"' && (quoted || at == line || strchr(";,|\t \"", at[-1]));
        const bool ends = !*at || (!quoted && !cells->free_text &&
                                   (starts_comment(line, at) || opens_attributes(at)));
        if (!ends && (quoted || (*at != cells->separator && !(blanks && *at == '\t'))))
            continue;
        if (at > start || !blanks) {
            cells->width = MIN(cells->width + 1, cells->room);
            cells->items[cells->width - 1] = trimmed(start, at);
            cells->count = cells->items[cells->width - 1].length > 0 ? cells->width : cells->count;
        }
        if (ends)
            return !quoted;
        start = at + 1;
    }
}

struct excerpt cell_excerpt(struct cell cell) {
    struct excerpt excerpt = {""};
    for (; cell.length > 0 && strlen(excerpt.text) + 8 < sizeof excerpt.text; cell.length--) {
        const unsigned char byte = (unsigned char)*cell.text++;
        text_append(excerpt.text, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    text_append(excerpt.text, "%s", cell.length > 0 ? "..." : "");
    return excerpt;
}

struct number cell_number(struct cell cell) {
    struct number number = {
        .complaint = "is not a whole number; correct it, or put # before a line that is not data"};
    if (cell.length > 0 && scan_plain(cell.text, &number.whole) == cell.text + cell.length)
        return (struct number){NUMBER_WHOLE, number.whole, .real = (double)number.whole};
    if (cell.length == 0 || (*cell.text > '9' && cell_is_among(cell, "nan na n/a <na> none null")))
        return number;
    char text[128] = "";
    memcpy(text, cell.text, cell.length < sizeof text ? cell.length : 0);
    /* Such as 1,048,576 or 1'024, also with ordinary, no-break or narrow spaces. */
    if (strlen(text) > 4 && text[0] != '0' && !strchr(DIGITS, text[cell.length - 4]) &&
        !text[strspn(text, DIGITS ".,' _\xE2\x80\xAF" NO_BREAK_SPACE)])
        number.complaint = GROUPING_COMPLAINT;
    char *digits = text + strspn(text, "+-");
    char *end = digits + strspn(digits, DIGITS);
    const size_t decimals = *end == '.' || *end == ',' ? strspn(end + 1, DIGITS) : 0;
    number.maybe_grouped = *digits > '0' && end - digits <= 3 && decimals == 3 && !end[4];
    if (*end == '.' || *end == ',') {
        number.point = *end;
        *end = '.';
    }
    const long double value = strtold(text, &end);
    const bool percent = strcmp(end, "%") == 0 || strcmp(end, " %") == 0;
    const bool decimal = end > text && (!*end || percent) && !strpbrk(text, "xXnN");
    const char *exponent = strpbrk(text, "eE");
    number.real = decimal ? (double)value / (percent ? 100 : 1) : 0;
    number.kind = decimal && isfinite(number.real) ? NUMBER_REAL : NUMBER_TEXT;
    if (decimal && fabsl(value) >= 1e18L)
        number.complaint = "has more than the limit of 18 digits; correct it";
    else if (decimal && decimals > 0 && exponent && strtol(exponent + 1, NULL, 10) > (long)decimals)
        number.complaint = "may have been rounded in its last digits; save it as plain digits";
    else if (decimal && !percent && value == (number.whole = (int64_t)value))
        number.kind = NUMBER_WHOLE;
    return number;
}
