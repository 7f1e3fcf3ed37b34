/* Decimal text to whole numbers. strtod() would be slow, follow the locale, and round. */
#include "core/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 18 };

struct decimal {
    struct cell whole, fraction;
    long exponent;
    bool has_exponent;
};

static struct cell scan_digits(const char **text) {
    const char *start = *text;
    const char *stop = start;
    while (is_digit(*stop))
        stop++;
    *text = stop;
    return (struct cell){start, (size_t)(stop - start)};
}

static bool scan_minus(const char **text) {
    bool minus = **text == '-';
    *text += minus || **text == '+';
    return minus;
}

/* Saturates past MOST_DIGITS digits. */
static int64_t append_digit(int64_t value, int digit) {
    return value < INT64_C(100000000000000000) ? value * 10 + digit : INT64_MAX;
}

static int64_t append_digits(int64_t value, const char *digits, size_t count) {
    for (size_t i = 0; i < count; i++)
        value = append_digit(value, digits[i] - '0');
    return value;
}

static bool scan_exponent(const char **text, long *exponent) {
    if (**text != 'e' && **text != 'E')
        return false;
    const char *rest = *text + 1;
    bool minus = scan_minus(&rest);
    struct cell digits = scan_digits(&rest);
    if (digits.length == 0 || digits.length > 4)
        return false;
    *exponent = (minus ? -1 : 1) * append_digits(0, digits.text, digits.length);
    *text = rest;
    return true;
}

static size_t trailing_zeros(struct cell digits) {
    size_t zeros = 0;
    while (zeros < digits.length && digits.text[digits.length - 1 - zeros] == '0')
        zeros++;
    return zeros;
}

static enum number_kind value_of(const struct decimal *number, int64_t *value) {
    size_t decimals = number->fraction.length - trailing_zeros(number->fraction);
    size_t zeros = decimals ? 0 : trailing_zeros(number->whole);
    *value = append_digits(0, number->whole.text, number->whole.length - zeros);
    *value = append_digits(*value, number->fraction.text, decimals);
    long scale = number->exponent - (long)decimals + (long)zeros;
    if (*value != 0 && scale < 0)
        return NUMBER_FRACTION;
    for (long i = 0; i < MIN(scale, MOST_DIGITS + 1); i++)
        *value = append_digit(*value, 0);
    if (*value == INT64_MAX)
        return NUMBER_HUGE;
    bool digits_cut =
        number->fraction.length > 0 && number->exponent > (long)number->fraction.length;
    return digits_cut ? NUMBER_ROUNDED : NUMBER_WHOLE;
}

enum number_kind scan_number(const char **text, bool decimal_comma, int64_t *value) {
    bool minus = scan_minus(text);
    struct decimal number = {.whole = scan_digits(text)};
    if (number.whole.length == 0)
        return NUMBER_TEXT;
    if (**text == '.' || (decimal_comma && **text == ',')) {
        ++*text;
        number.fraction = scan_digits(text);
    }
    number.has_exponent = scan_exponent(text, &number.exponent);
    enum number_kind kind = value_of(&number, value);
    *value = minus ? -*value : *value;
    if (number.fraction.length != 3 || number.has_exponent)
        return kind;
    if (number.whole.length > 3 || number.whole.text[0] == '0')
        return kind == NUMBER_WHOLE ? NUMBER_THREE_DECIMALS : kind;
    return kind == NUMBER_WHOLE ? NUMBER_MAYBE_GROUPED : NUMBER_GROUPED;
}

/* Such as 1,048,576 or 1'024, also with ordinary, no-break or narrow spaces. */
static bool has_digit_groups(struct cell cell) {
    return cell.length > 4 && is_digit(cell.text[0]) && !is_digit(cell.text[cell.length - 4]) &&
           strspn(cell.text + cell.length - 3, "0123456789") >= 3 &&
           strspn(cell.text, "0123456789.,' _\xC2\xA0\xE2\x80\xAF") >= cell.length;
}

enum number_kind cell_number(struct cell cell, int64_t *value) {
    if (cell.length == 0)
        return NUMBER_MISSING;
    const char *text = cell.text;
    enum number_kind kind = scan_number(&text, memchr(text, ',', cell.length) != NULL, value);
    if (text == cell.text + cell.length)
        return kind;
    if (cell_is_among(cell, "nan na n/a <na> none null"))
        return NUMBER_MISSING;
    return has_digit_groups(cell) ? NUMBER_GROUPED : NUMBER_TEXT;
}

bool cell_real(struct cell cell, double *value) {
    char text[128];
    if (cell.length >= sizeof text)
        return false;
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';
    char *end = strchr(text, ',');
    if (end)
        *end = '.';
    *value = strtod(text, &end);
    const bool percent = strcmp(end, "%") == 0 || strcmp(end, " %") == 0;
    *value /= percent ? 100 : 1;
    return end > text && (!*end || percent) && isfinite(*value);
}

const char *number_complaint(enum number_kind kind) {
    switch (kind) {
    case NUMBER_MAYBE_GROUPED:
    case NUMBER_GROUPED:
        return "may have a thousands separator or decimals; save the numbers as plain digits";
    case NUMBER_ROUNDED:
        return "may have been rounded, since its last digits are not written; "
               "save the numbers as plain digits";
    case NUMBER_HUGE:
        return "has more than the limit of 18 digits; correct it";
    default:
        return "is not a whole number; correct it, or put # before a line that is not data";
    }
}
