#include "network/groups/generators.h"

#include "core/cells.h"
#include "core/file_summary.h"
#include "core/lines.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* The numbers on one line, and which of them are the first in their parentheses. */
struct written {
    size_t count, cycles;
    point numbers[MAX_POINTS];
    bool opens[MAX_POINTS];
};

struct reading {
    struct file_line line;
    point_list images; /* MAX_POINTS + 1 for each generator, so that points may count from 1 */
    size_t count, points;
    size_t list_length; /* of the lists of images so far, or 0 */
    point list_start;
    bool has_cycles, surely_cycles;
    bool indexed; /* each line begins with pandas' index */
};

enum { WIDTH = MAX_POINTS + 1 };

/* Byte C2 A0 is a no-break space. */
static const char between_numbers[] = " \t,;|\"[]\xC2\xA0";

static bool scan_point(struct reading *reading, const char **text, struct written *written,
                       takt_error *error) {
    const struct cell cell = {*text, strcspn(*text, " \t,;|\"[]()#\xC2")};
    const struct number number = cell_number(cell);
    const int64_t value = number.whole;
    *text += cell.length;
    if (number.kind != NUMBER_WHOLE || value < 0)
        return refuse_line(&reading->line, error,
                           "'%s' is no point; write a permutation like 1 2 0 3 or (1,2,3)(4,5), "
                           "and put # before any text",
                           cell_excerpt(cell).text);
    if (value > MAX_POINTS || written->count == MAX_POINTS)
        return refuse_line(&reading->line, error,
                           "point %" PRId64 " is past the limit of %d points; let the group act "
                           "on fewer",
                           value, MAX_POINTS);
    written->numbers[written->count++] = (point)value;
    return true;
}

static bool scan_line(struct reading *reading, const char *text, struct written *written,
                      takt_error *error) {
    bool inside = false;
    bool outside = false;
    bool balanced = true;
    for (text += strspn(text, between_numbers); *text && !comment_of(text);
         text += strspn(text, between_numbers))
        if (*text == '(' || *text == ')') {
            balanced &= inside == (*text == ')');
            inside = *text++ == '(';
            written->cycles += inside;
            if (inside && written->count < MAX_POINTS)
                written->opens[written->count] = true;
        } else if (*text == '#' || !scan_point(reading, &text, written, error)) {
            return refuse_line(&reading->line, error,
                               "a cell holds a spreadsheet's error; put a point there");
        } else {
            outside |= !inside;
        }
    return (balanced && !inside && !(outside && written->cycles > 0)) ||
           refuse_line(&reading->line, error,
                       "the parentheses do not enclose cycles; write them like (1,2,3)(4,5)");
}

static bool check_list(struct reading *reading, size_t length, point lowest, point highest,
                       takt_error *error) {
    if (lowest > 1 || (size_t)(highest - lowest) + 1 != length)
        return refuse_line(&reading->line, error,
                           "%zu images from %u to %u are no permutation; list each of 0 to %zu, "
                           "or of 1 to %zu, once",
                           length, lowest, highest, length - 1, length);
    if (reading->list_length != 0 &&
        (reading->list_length != length || reading->list_start != lowest))
        return refuse_line(&reading->line, error,
                           "this permutes %u to %u, but the one before %u to %zu; give all "
                           "generators the same points",
                           lowest, highest, reading->list_start,
                           reading->list_start + reading->list_length - 1);
    reading->list_length = length;
    reading->list_start = lowest;
    return true;
}

static void fill_images(const struct written *written, point lowest, point *images) {
    for (size_t i = 0; i < WIDTH; i++)
        images[i] = (point)i;
    for (size_t i = 0, start = 0; i < written->count; i++) {
        start = written->opens[i] ? i : start;
        const bool closes = i + 1 == written->count || written->opens[i + 1];
        if (written->cycles == 0)
            images[lowest + i] = written->numbers[i];
        else
            images[written->numbers[i]] = written->numbers[closes ? start : i + 1];
    }
}

static bool add_generator(struct reading *reading, const struct written *written,
                          takt_error *error) {
    bool seen[WIDTH] = {0};
    point lowest = MAX_POINTS;
    point highest = 0;
    for (size_t i = 0; i < written->count; i++) {
        const point number = written->numbers[i];
        if (seen[number])
            return refuse_line(&reading->line, error,
                               "point %u appears twice, so this is no permutation; name it once",
                               number);
        seen[number] = true;
        lowest = MIN(lowest, number);
        highest = MAX(highest, number);
    }
    if ((written->cycles == 0 && !check_list(reading, written->count, lowest, highest, error)) ||
        !list_reserve(&reading->images, WIDTH, error))
        return false;
    point *images = reading->images.items + reading->images.count;
    fill_images(written, lowest, images);
    size_t fixed = 0;
    while (fixed < WIDTH && images[fixed] == fixed)
        fixed++;
    if (fixed == WIDTH)
        return refuse_line(&reading->line, error,
                           "this permutation moves nothing, so its port would lead nowhere; "
                           "remove the line, also if it is a header");
    reading->has_cycles |= written->cycles > 0;
    reading->surely_cycles |= written->cycles > 1 || lowest > 1 ||
                              (size_t)(highest - lowest) + 1 != written->count ||
                              (reading->count > 0 && highest + 1U != reading->points);
    reading->points = MAX(reading->points, highest + 1U);
    reading->images.count += WIDTH;
    return ++reading->count <= MAX_PORTS ||
           refuse_line(&reading->line, error, "past the limit of %u generators; list fewer",
                       MAX_PORTS);
}

/* A title or a header above the first generator. It must not pass for a mistyped generator, so it
 * has more words than numbers, and no list or cycle. */
static bool is_heading(const struct reading *reading, const char *line) {
    const char *cycle = strchr(line, '(');
    if (reading->count > 0 || strchr(line, '[') ||
        (cycle && isdigit((unsigned char)cycle[1 + strspn(cycle + 1, " ")])))
        return false;
    int lead = 0;
    while (*(line += strspn(line, between_numbers)) && !comment_of(line)) {
        lead += isdigit((unsigned char)*line) ? -1 : 1;
        line += strcspn(line, between_numbers);
    }
    return lead > 0;
}

/* pandas calls unnamed columns 0, 1, ..., and its index nothing. As a generator, the former would
 * move nothing. */
static bool is_frame_header(struct reading *reading, const char *line) {
    struct cell items[256];
    struct cells cells = {items, .room = COUNT_OF(items)};
    cells_split(line, &cells);
    if (reading->count > 0 || cells.count < 2 || cells.separator == ' ')
        return false;
    const bool indexed = cells.items[0].length == 0;
    bool numbers = true;
    for (unsigned i = indexed; i < cells.count; i++) {
        const struct number name = cell_number(cells.items[i]);
        numbers &= name.kind == NUMBER_WHOLE && name.whole == i - indexed;
    }
    const bool header = numbers || is_heading(reading, line);
    if (header)
        reading->indexed = indexed;
    return header;
}

/* Passes the index, where it counts the rows: from 0 in pandas, and from 1 in R, which quotes it.
 */
static const char *after_index(const struct reading *reading, const char *line) {
    const bool quoted = *line == '"';
    const struct cell cell = {line + quoted, strcspn(line + quoted, between_numbers)};
    const struct number index = cell_number(cell);
    const bool counts =
        index.kind == NUMBER_WHOLE && ((size_t)index.whole == reading->count ||
                                       (quoted && (size_t)index.whole == reading->count + 1));
    return reading->indexed && counts ? cell.text + cell.length : line;
}

static bool check_whole(const struct reading *reading, takt_error *error) {
    if (reading->count == 0)
        return refuse(error, "generator file '%s' is empty; write one permutation per line",
                      reading->line.path);
    return !reading->has_cycles || reading->surely_cycles ||
           refuse(error,
                  "generator file '%s': parentheses around all the points may hold a cycle or a "
                  "list of images; write images in [ ], or add () after a cycle",
                  reading->line.path);
}

/* Leaves out point 0 if nothing moves it, so that files that count from 0 and from 1 are alike. */
static bool pack(struct reading *reading, struct generators *generators, takt_error *error) {
    point *images = reading->images.items;
    size_t first = 1;
    for (size_t g = 0; g < reading->count; g++)
        first &= images[g * WIDTH] == 0;
    const size_t points = reading->points - first;
    if (points > MAX_POINTS)
        return refuse(error, "generator file '%s' is past the limit of %d points; use fewer",
                      reading->line.path, MAX_POINTS);
    for (size_t g = 0; g < reading->count; g++)
        for (size_t i = 0; i < points; i++)
            images[g * points + i] = (point)(images[g * WIDTH + first + i] - first);
    generators->count = reading->count;
    generators->points = points;
    return true;
}

static bool take_line(void *context, const char *line, takt_error *error) {
    struct reading *reading = context;
    struct written written = {0};
    if (!is_frame_header(reading, line) && !is_heading(reading, line) &&
        scan_line(reading, after_index(reading, line), &written, error) &&
        written.count + written.cycles > 0)
        add_generator(reading, &written, error);
    return true;
}

bool generators_read(const char *path, struct generators *generators, takt_error *error) {
    struct reading reading = {.line = {"generator file", .path = path}};
    lines_read(&reading.line, take_line, &reading, error);
    file_summary_report(&(struct file_summary){.what = reading.line.what, .rows = reading.count});
    generators->images = reading.images.items;
    return error_free(error) && check_whole(&reading, error) && pack(&reading, generators, error);
}
