#include "core/csv_writer.h"
#include "core/lines.h"
#include "core/table.h"
#include "support/scratch.h"
#include "support/testing.h"

#include <inttypes.h>
#include <string.h>

static const struct table_format pairs = {.what = "traffic file",
                                          .names = {"source", "destination"},
                                          .aliases = {"src", "dst"},
                                          .required = 2,
                                          .numbered = true};
static const struct table_format faults = {
    .what = "fault file", .names = {"node", "port", "cycle"}, .required = 1};

enum { TEXT_BYTES = 256 };

static bool print_row(void *context, const struct table_row *row, takt_error *error) {
    char *text = context;
    for (unsigned i = 0; i < 3; i++) {
        size_t used = strlen(text);
        if (row->values[i] != TABLE_EMPTY)
            snprintf(text + used, TEXT_BYTES - used, "%c%" PRId64, "abc"[i], row -> values[i]);
    }
    return true;
}

static void assert_reads(const struct table_format *format, const char *file, const char *rows) {
    char text[TEXT_BYTES] = "";
    takt_error error = {0};
    if (!table_read(scratch_text(file), format, print_row, text, NULL, &error) ||
        strcmp(text, rows) != 0)
        fail_msg("'%s' reads as '%s', not '%s': %s", file, text, rows, error.message);
}

static void assert_unreadable(const struct table_format *format, const char *path,
                              const char *words) {
    char text[TEXT_BYTES] = "";
    takt_error error = {0};
    if (table_read(path, format, print_row, text, NULL, &error))
        fail_msg("read '%s' instead of saying '%s'", text, words);
    assert_refused(&error, words);
}

static void files_as_people_save_them_read_alike(void **state) {
    const char *const files[] = {
        "0,30\n1,2\n",
        "0,30\r1,2",
        "\xEF\xBB\xBFSource;Destination\r\n0;30\r\n;\r\n1;2;\r\n\r\n",
        "destination\tsource\n30\t0\n2\t1\n",
        "  0    30\n\t1\t\t2  \n",
        "\"source\", \"destination\"\n\"0\", \"30\"\n 1 ,\xC2\xA0+2\n",
        "0.000000000000000000e+00 3.000000000000000000e+01\n1.0 2.\n",
        "0.000,30.000\n1.000,2.000\n",
        "0,0;30,0\n1,0;2,0\n",
        "0,3e1\n1,200E-2\n",
        "# dst src\n30 0\n2 1\n",
        "# columns: destination, source\n30,0\n2,1\n",
        "# each destination follows its source\n0,30 # first\n# more\n1,2\n",
        "source,destination\n0 30\n1 2\n",
        ",source,destination\n7,0,30\n8,1,2\n",
        "Unnamed: 0,destination,note,source\n7,30,\"a, \"\"b\"\"\",0\n8,2,,1\n",
        "% two rows\n%0 1\n0 30\n1 2 % the last\n",
        "\"source\" \"destination\"\n\"1\" 0 30\n\"2\" 1 2\n",
        "\"\",\"V1\",\"V2\"\n\"1\",0,30\n\"2\",1,2\n",
        "\"V1\" \"V2\"\n\"1\" 0 30\n\"2\" 1 2\n",
        "\"\",\"x\"\n\"1\",30\n\"2\",2\n",
        "\"x\"\n\"1\" 30\n\"2\" 2\n",
        ",0,1\n7,0,30\n8,1,2\n",
        "Traffic of run 3,,\n2026-01-05\n\nsource,destination\n0,30\n1,2\n",
        "From source to destination\nsource,destination\n0,30\n1,2\n",
        "Traffic of run 3\n0,30\n1,2\n",
        "dst src note\n30 0\n2 1 late\n",
        "\"30\"\n\"2\"\n",
        "sep=;\n0;30\n1;2\n",
        "0 30 {}\n1 2 {'weight': 1, 'colour': 2}\n",
        "30\n2\n",
        "destination\n30\n2\n",
        "destination,note\n30,checked\n2,\n",
        "Random destination of each node\n30\n2\n",
        "perm\n30\n2\n",
        ",0\n0,30\n1,2\n",
        ",perm\n0,30\n1,2\n",
        ",destination\n0,30\n1,2\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_reads(&pairs, files[i], "a0b30a1b2");
}

static void optional_columns_may_be_empty(void **state) {
    const char *const files[] = {
        "3\n4,1\n5,,7\n",
        "node,port,cycle\n3,,\n4,1.0,\n5,,7.0\n",
        "cycle\tnode\tport\n\t3\n\t4\t1\n7\t5\n",
        "node,port,note,cycle\n3\n# spare\n4,1\n5,,cable #2,7\n",
        "3 nan nan\n4 1 nan\n5 nan 7\n",
        "# node,cycle,port\n3\n4,,1\n5,7\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_reads(&faults, files[i], "a3a4b1a5c7");
    assert_reads(&faults, "node,cycle\n3,-9\n", "a3c-9");
    assert_reads(&faults, "node,why\n3,burnt\n", "a3");
    assert_reads(&faults, "node,port\n", "");
}

static void a_first_row_that_pandas_may_have_written_is_refused(void **state) {
    const char *const data[][2] = {
        {"0,1\n", "a0b1"},
        {"0 1\n7 5\n", "a0b1a7b5"},
        {"0, 1\n7, 5\n", "a0b1a7b5"},
        {"# mine\n0,1\n7,5\n", "a0b1a7b5"},
        {"node,port\n0,1\n7,5\n", "a0b1a7b5"},
    };
    for (size_t i = 0; i < COUNT_OF(data); i++)
        assert_reads(&faults, data[i][0], data[i][1]);
    const char *const open[] = {"0,1\n7,5\n", "0;1;2\n7;;5\n", "0,1\n0,2\n1,2\n", "0\n5\n9\n"};
    for (size_t i = 0; i < COUNT_OF(open); i++)
        assert_unreadable(&faults, scratch_text(open[i]), "line 1: this row may be data");
}

/* Rows after the first take the fast way, if they can. */
static void numbers_of_every_length_and_form_are_exact(void **state) {
    for (int64_t power = 1; power < INT64_C(1000000000000); power *= 10)
        for (int64_t value = power - 1; value <= 2 * power; value += power / 3 + 1) {
            char file[TEXT_BYTES];
            char rows[TEXT_BYTES];
            const double real = (double)value;
            snprintf(file, sizeof file, "7,,\n%" PRId64 ",%.18e,%.1f\r\n%.18e,,\n", value, real,
                     real, real);
            snprintf(rows, sizeof rows, "a7a%" PRId64 "b%" PRId64 "c%" PRId64 "a%" PRId64, value,
                     value, value, value);
            assert_reads(&faults, file, rows);
        }
    assert_unreadable(&faults, scratch_text("7\n1.250000000000000000e+01\n"), "not a whole");
    assert_unreadable(&faults, scratch_text("7\n1.200000000000000100e+01\n"), "not a whole");
    assert_unreadable(&faults, scratch_text("7,1\n7,1.05\n"), "not a whole");
}

static void the_writer_spells_numbers_of_every_length(void **state) {
    static struct csv_writer writer;
    takt_error error = {0};
    struct output output;
    assert_true(output_begin(&output, "numbers.csv", true, &error));
    assert_true(csv_begin(&writer, &output, NULL, ',', 0, &error));
    for (uint64_t power = 1; power <= UINT32_MAX; power *= 10) {
        const uint32_t row[] = {(uint32_t)power - 1, (uint32_t)power, UINT32_MAX / (uint32_t)power};
        char text[TEXT_BYTES];
        const int length = snprintf(text, sizeof text, "%u,%u,%u\n", row[0], row[1], row[2]);
        writer.used = 0;
        csv_row(&writer, row, COUNT_OF(row));
        assert_int_equal(writer.used, length);
        assert_memory_equal(writer.buffer, text, writer.used);
    }
    output_discard(&output);
}

static void what_could_be_misread_is_refused(void **state) {
    const char *const cases[][2] = {
        {"O,30\n1,2\n", "line 1: 'O' is not a whole number"},
        {"0,3o\n1,2\n", "line 1: '3o' is not a whole number"},
        {"zero 30\n1 2\n", "line 1: 'zero'"},
        {"?,?\n1,2\n", "line 1: '?,?' is neither"},
        {"source,destination\n0,x\n", "line 2: destination 'x'"},
        {"ziel,quelle\n30,0\n", "line 1: 'ziel,quelle' is neither"},
        {"source,destinaton\n0,30\n", "no column 'destination'"},
        {"origin,destination\n1,30\n", "unknown column 'origin'"},
        {"# dst origin\n30 1\n", "unknown column 'origin'"},
        {"source\n1\n0\n", "no column 'destination'"},
        {"src,source,dst\n1,2,3\n", "two columns for 'source'"},
        {"dst,src\nfoo\n30,0\n", "line 2: 'foo' is neither"},
        {"source destination\n0 1 70\n1 3 9\n", "3 columns instead of 2"},
        {"0,0,30\n1,1,2\n", "index column"},
        {",destination\n1,30\n0,2\n", "line 3: the index column has '0'"},
        {"5\n1,024\n", "line 2: '1,024' has 2 columns instead of 1; remove thousands"},
        {"1,024\n5\n", "line 2: the destination is missing"},
        {"5\n1.024\n", "line 2: destination '1.024' may have a thousands separator"},
        {"5;1.000\n6;7\n", "line 1: destination '1.000' may have a thousands separator"},
        {"5,\"1,048,576\"\n", "thousands separator"},
        {"5,1.04858e+06\n", "rounded"},
        {"5,2.5\n", "'2.5' is not a whole number"},
        {"5,1e400\n", "limit of 18 digits"},
        {"5,18446744073709551617\n", "limit of 18 digits"},
        {"1,2\n#N/A,3\n", "line 2: source '#N/A'"},
        {"#DIV/0!\n3\n", "line 1: '#DIV/0!'"},
        {"1,2\n3,nan\n", "line 2: the destination is missing"},
        {"1,2\n3,\"4\n", "quote"},
        {"1,2\n3,\x1B[0m\n", "'\\x1B[0m'"},
        {"hello\nworld\n", "neither"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_unreadable(&pairs, scratch_text(cases[i][0]), cases[i][1]);
    assert_unreadable(&faults, scratch_text("node,port,time\n1,2,3\n"), "unknown column 'time'");
    assert_unreadable(&faults, scratch_text("node port cycle\n1         3\n"), "which column");
    assert_unreadable(&faults, scratch_text("five\n6\n"), "line 1: 'five'");
    assert_unreadable(&pairs, scratch_bytes("\xFF\xFE\x31\0\n\0", 6), "UTF-16");
    assert_unreadable(&pairs, "/nonexistent/file", "No such file");
    assert_unreadable(&pairs, "/", "Is a directory");
}

static void lines_are_whole_across_refills_and_up_to_the_limit(void **state) {
    const size_t length = MAX_LINE_BYTES + 2;
    static char file[9 * (MAX_LINE_BYTES + 2) + 1];
    memset(file, ' ', sizeof file - 1);
    for (size_t line = 1; line <= 9; line++) {
        file[line * length - 3] = (char)('0' + line);
        file[line * length - 2] = '\r';
        file[line * length - 1] = '\n';
    }
    assert_reads(&faults, file, "a1a2a3a4a5a6a7a8a9");
    file[8 * length - 2] = ' ';
    assert_unreadable(&faults, scratch_text(file), "line 8: longer than the limit of 65536");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_read_alike),
        cmocka_unit_test(optional_columns_may_be_empty),
        cmocka_unit_test(a_first_row_that_pandas_may_have_written_is_refused),
        cmocka_unit_test(numbers_of_every_length_and_form_are_exact),
        cmocka_unit_test(the_writer_spells_numbers_of_every_length),
        cmocka_unit_test(what_could_be_misread_is_refused),
        cmocka_unit_test(lines_are_whole_across_refills_and_up_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
