#include "core/csv_writer.h"

enum { WIDEST = 10 };

bool csv_begin(struct csv_writer *writer, struct output *output, const char *header, char separator,
               double bytes, struct error *error) {
    writer->stream = output_check_room(output, bytes, "free some space", error)
                         ? output_stream(output, error)
                         : NULL;
    writer->separator = separator;
    writer->used = 0;
    if (writer->stream && header)
        fprintf(writer->stream, "%s\n", header);
    return writer->stream != NULL;
}

void csv_flush(struct csv_writer *writer) {
    fwrite(writer->buffer, 1, writer->used, writer->stream);
    writer->used = 0;
}

static char *put_number(char *out, uint32_t value) {
    size_t length = 1;
    for (uint64_t bound = 10; value >= bound; bound *= 10)
        length++;
    for (size_t i = length; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + length;
}

void csv_row(struct csv_writer *writer, const uint32_t *values, size_t count) {
    if (writer->used + count * (WIDEST + 1) > sizeof writer->buffer)
        csv_flush(writer);
    char *out = writer->buffer + writer->used;
    for (size_t i = 0; i < count; i++) {
        out = put_number(out, values[i]);
        *out++ = writer->separator;
    }
    out[-1] = '\n';
    writer->used = (size_t)(out - writer->buffer);
}

double csv_mean_width(uint64_t count) {
    double width = 2;
    for (uint64_t bound = 10; bound < count; bound *= 10)
        width += (double)(count - bound) / (double)count;
    return width;
}
