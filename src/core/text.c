#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>

bool scan_size(const char **text, uint64_t *value) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *value = strtoull(*text, &end, 10);
    static const char units[] = "KMG";
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        if (__builtin_mul_overflow(*value, UINT64_C(1024) << (10 * (unit - units)), value))
            *value = UINT64_MAX;
        end++;
    }
    *text = end;
    return true;
}

bool parse_size(const char *text, uint64_t *value) {
    return scan_size(&text, value) && *text == '\0';
}

bool scan_word(const char **text, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0)
        return false;
    *text += length;
    return true;
}

bool has_ending(const char *path, const char *ending) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

struct phrase format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return phrase;
}

struct phrase format_duration(double seconds) {
    struct phrase phrase;
    if (seconds < 100)
        snprintf(phrase.text, sizeof phrase.text, "%.*f s", seconds < 10 ? 3 : 0, seconds);
    else if (seconds < 6000)
        snprintf(phrase.text, sizeof phrase.text, "%.1f min", seconds / 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.1f h", seconds / 3600);
    return phrase;
}

static size_t edit_distance(const char *typed, const char *name) {
    size_t row[64];
    size_t length = strnlen(name, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != name[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void suggestions_add(struct suggestions *suggestions, const char *name) {
    text_append(suggestions->names, "%s%s", *suggestions->names ? ", " : "choose from ", name);
    /* An abbreviation counts as one slip, and two slips turn any short word into another. */
    const size_t length = strlen(suggestions->typed);
    const bool abbreviates = length >= 3 && strncmp(suggestions->typed, name, length) == 0;
    const size_t distance = abbreviates ? 1 : edit_distance(suggestions->typed, name);
    if (distance <= (length > 4 ? 2U : 1U) &&
        (!suggestions->nearest || distance < suggestions->distance)) {
        suggestions->nearest = name;
        suggestions->distance = distance;
    }
}

const char *suggestions_advice(struct suggestions *suggestions) {
    if (suggestions->nearest)
        snprintf(suggestions->names, sizeof suggestions->names, "did you mean '%s'?",
                 suggestions->nearest);
    return suggestions->names;
}

int find_word(const char *const *words, const char *typed, const char *option, takt_error *error) {
    struct suggestions suggestions = {.typed = typed};
    for (int i = 0; words[i]; i++) {
        if (strcmp(typed, words[i]) == 0)
            return i;
        suggestions_add(&suggestions, words[i]);
    }
    refuse(error, "unknown --%s '%s'; %s", option, typed, suggestions_advice(&suggestions));
    return -1;
}
