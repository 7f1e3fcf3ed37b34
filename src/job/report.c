/* The readable summary has one line for each result, so no command lays out its own. */
#include "job/steps.h"

#include "core/text.h"

#include <string.h>

enum { LABEL_WIDTH = 24, MOST_ITEMS_SHOWN = 32 };

static void print_grouped(FILE *out, json_int_t value) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%lld", (long long)value);
    for (int i = 0; i < length; i++) {
        fputc(digits[i], out);
        int left = length - 1 - i;
        if (value >= 10000 && left > 0 && left % 3 == 0)
            fputc(',', out);
    }
}

static void print_words(FILE *out, const char *key, int width) {
    for (; *key; key++, width--)
        fputc(*key == '_' ? ' ' : *key, out);
    fprintf(out, "%*s", MAX(width, 1), "");
}

static void print_scalar(FILE *out, const char *key, const json_t *value) {
    if (json_is_string(value))
        fputs(json_string_value(value), out);
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", out);
    else if (json_is_null(value))
        fputs("none", out);
    else if (json_is_number(value) && strstr(key, "bytes"))
        fputs(format_bytes(json_number_value(value)).text, out);
    else if (json_is_number(value) && strstr(key, "seconds"))
        fputs(format_duration(json_number_value(value)).text, out);
    else if (json_is_integer(value))
        print_grouped(out, json_integer_value(value));
    else if (json_is_real(value))
        fprintf(out, "%.6g", json_real_value(value));
    else
        json_dumpf(value, out, 0);
}

/* Nested numbers are often names of nodes or lines, so they stay ungrouped. */
static void print_item(FILE *out, json_t *item) {
    const char *key = NULL;
    json_t *value = NULL;
    const char *separator = "";
    if (json_is_string(item))
        fputs(json_string_value(item), out);
    else if (!json_is_object(item))
        json_dumpf(item, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    json_object_foreach(item, key, value) {
        fputs(separator, out);
        print_words(out, key, 0);
        if (json_is_integer(value))
            json_dumpf(value, out, JSON_ENCODE_ANY);
        else
            print_scalar(out, key, value);
        separator = ", ";
    }
}

static void print_list(FILE *out, const json_t *list) {
    size_t count = json_array_size(list);
    if (count == 0)
        fputs("none", out);
    for (size_t i = 0; i < MIN(count, MOST_ITEMS_SHOWN); i++) {
        json_t *item = json_array_get(list, i);
        if (i > 0 && json_is_object(item))
            fprintf(out, "\n%*s", LABEL_WIDTH, "");
        else if (i > 0)
            fputc(' ', out);
        print_item(out, item);
    }
    if (count > MOST_ITEMS_SHOWN)
        fprintf(out, " ... (--json lists all %zu)", count);
}

static void print_summary(FILE *out, json_t *results) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(results, key, value) {
        print_words(out, key, LABEL_WIDTH);
        if (json_is_array(value))
            print_list(out, value);
        else if (json_is_object(value))
            print_item(out, value);
        else
            print_scalar(out, key, value);
        fputc('\n', out);
    }
}

char *report_format(json_t *results, bool as_json) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    if (as_json) {
        json_dumpf(results, out, 0);
        fputc('\n', out);
    } else {
        print_summary(out, results);
    }
    fclose(out);
    return text;
}
