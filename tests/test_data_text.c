/* Numbers, CSV files and LIBSVM files, as people and programs write them. */
#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/number.h"
#include "data_check.h"

static void assert_parses_like_strtod(const char *text) {
    double value = 0, expected = strtod(text, NULL);
    assert_ptr_equal(tgr_scan_number(text, '.', &value), text + strlen(text));
    if (value != expected || signbit(value) != signbit(expected))
        fail_msg("%s gave %a, not %a", text, value, expected);
}

static void numbers_are_rounded_correctly(void **state) {
    (void)state;
    static const char *const edges[] = {"-0",
                                        ".5",
                                        "5.",
                                        "1e22",
                                        "1e23",
                                        "9007199254740993",
                                        "9007199254740993.0000000000000000001",
                                        "18446744073709551616",
                                        "4.9e-324",
                                        "1e-400",
                                        "2.2250738585072011e-308",
                                        "1.7976931348623157e308",
                                        "1e309",
                                        "0.000000000000000000000001"};
    for (size_t i = 0; i < TGR_LENGTH(edges); i++)
        assert_parses_like_strtod(edges[i]);
    tgr_random random = tgr_random_stream(1, TGR_RANDOM_PROBE, 0, 0, 0);
    for (int i = 0; i < 100000; i++) {
        char text[64];
        double x = tgr_random_normal(&random) * pow(10, (double)tgr_random_below(&random, 50) - 25);
        snprintf(text, sizeof text, "%.*g", 1 + i % 21, x);
        assert_parses_like_strtod(text);
        /* Halfway between two doubles, where rounding twice goes wrong. */
        snprintf(text, sizeof text, "%.19Lg", ((long double)x + nextafter(x, INFINITY)) / 2);
        assert_parses_like_strtod(text);
    }
}

static void saved_forms_give_the_clean_table(void **state) {
    (void)state;
    static const char *const forms[] = {
        "a,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "\ufeffa,b,y\r\n1.5,1200,no\r\n-2,0.25,yes\r\n3,7,no",
        "a,b,y\r1.5,1200,no\r-2,0.25,yes\r3,7,no\r",
        "1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "a;b;y\n1,5;1200;no\n-2;0,25;yes\n3;7;no\n",
        "1,5;1.200;no\n-2;0,25;yes\n3;7;no\n",
        "a,b,y\n\"1,5\",1200,no\n-2,\"0,25\",yes\n3,7,no\n",
        "a,b,y\n1.5,\"1,200\",no\n-2,0.25,yes\n3,7,no\n",
        "a\tb\ty\n1.5\t1 200\tno\n\u22122\t25%\tyes\n$3\t7.00 \xe2\x82\xac\tno\n",
        "a,b,y\n1.5,1200,no\n($2.00),0.25,yes\n3,7,no\n",
        "a,b,y\n1.5,1200,no\n2-,0.25,yes\n3,7,no\n",
        "a|b|y\n1.5|1.2E+03|no\n-2|.25|yes\n+3|7.|no\n",
        "  a    b  y\n 1.5 1200  no\n-2\t0.25 yes \n 3      7  no\n",
        "\"a\",\"b\nc\",\"y\"\n\"1.5\",\"1200\",\"no\"\n -2 , 0.25 , \"yes\" \n3,7,no\xc2\xa0\n",
        "\n\na,b,y\n\n1.5,1200,no\n,,\n-2,0.25,yes\n \n3,7,no\n\n,,\n",
        "Sales report\nExported 12:30\n\na,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "Sales,,\n,,\na,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "North, South, East, West\na,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "Sales\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "Sales,2024,\na,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "sep=;\na;b;y\n1.5;1200;no\n-2;0.25;yes\n3;7;no\n",
        "# a,b,y\n1.5,1200,no\n# later, more, rows\n-2,0.25,yes\n#end\n3,7,no\n",
        "a,b,y,\n1.5,1200,no,\n-2,0.25,yes,\n3,7,no,\n",
        "1.5,1200,no,\n-2,0.25,yes,\n3,7,no\n",
        ",a,b,y\n0,1.5,1200,no\n1,-2,0.25,yes\n2,3,7,no\n",
        "2019,2020,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "0,1,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n",
        "a,a,y\n1.5,1200,no\na,a,y\n-2,0.25,yes\n3,7,no\n",
        "caf\u00e9,b,y\n1.5,1200,no\n-2,0.25,yes\n3,7,no\n"};
    for (size_t i = 0; i < TGR_LENGTH(forms); i++) {
        if (read_text(forms[i], "") != TGR_OK)
            fail_msg("form %zu: %s", i, error.message);
        assert_rows("1.5 1200 > 0; -2 0.25 > 1; 3 7 > 0");
        assert_described("classes", "[\"no\",\"yes\"]");
    }
}

static void bad_files_are_refused_with_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "a.txt is empty"},
        {"a,b,y\n", "no rows"},
        {"a,y\n1,0\n2\n3,1\n", "a.txt, line 3: the row has 1 cells"},
        {"a,y\n1,0\n\n2,1,5\n3,1\n", "line 4: the row has 3 cells"},
        {"1,0\n2,5,1\n3,5,1\n4,5,0\n", "line 1: the row has 2 cells"},
        {"a,y\n1,2,0\n2,3,1\n", "line 2: the row has 3 cells"},
        {"a,y\n1,0\n\noops,1\n3,1\n", "line 4: 'oops' in 'a' is not a number"},
        {"a,y\n1,0\nn.d.,1\nn.d.,1\n", "line 3: 'n.d.'"},
        {"a,y\n1,0\n2,1\n3,l\n", "line 4: 'l' in 'y'"},
        {"a,y\n1,0\ninf,1\n3,1\n", "line 3: 'inf'"},
        {"a,y\n1,0\n1e999,1\n3,1\n", "line 3: '1e999'"},
        {"a,b,y\n1,\"x\ny\",0\n2,\"z,1\n3,z,1\n", "line 4: a quote is never closed"},
        {"a,b,y\n1,\"x\"y,0\n2,z,1\n", "line 2: a quoted cell goes on"},
        {"a;y\n1;0\n1,234;1\n", "line 3: the comma in 'a' may mark decimals or thousands"},
        {"1,oops,0\n2,3,1\n4,5,0\n", "line 1: this may be a header"},
        {"\xff\xfe"
         "a",
         "UTF-16"},
        {"PK\3\4", "zip"},
        {"1 1:2\n1 3\n", "a.txt, line 2: expected index:value, found '3'"},
        {"1 1:2 3\n0 1:3 4\n", "line 1: expected index:value"},
        {"1 1:2\n1 4:\n", "line 2: the value in '4:'"},
        {"0 1:1\n# c\n1,0 1:2\n", "line 3: '1,0' is several labels"},
        {"0 1:1\n1 2 1:2\n", "line 2: expected index:value"},
        {"0 1:1\n1 1:nan\n", "line 2: the value in '1:nan'"},
        {"0 1:1\n1 1:-inf\n", "line 2: the value in '1:-inf'"},
        {"0 1:1\n1 1:1\nnan 1:1\n", "line 3: 'label' is missing"},
        {"0 1:1\n1 1:1\ninf 1:1\n", "line 3: 'inf'"},
        {"0 1:1\n1 2:1 1:1 2:3\n", "line 2: the index '2' occurs twice"},
        {"0 1:1\n1 -1:1\n", "line 2: expected index:value"},
        {"0 1099511627776:1\n", "line 1: the index in '1099511627776:1' is past the limit"},
        {"0 18446744073709551617:1\n", "past the limit"}};
    for (size_t i = 0; i < TGR_LENGTH(cases); i++)
        assert_refused(read_text(cases[i][0], ""), cases[i][1]);
    assert_refused(read_text("0 1:1\n1 1:1e39\n", "precision=f32"), "line 2");
    assert_refused(read_text("a,y\n1,0\n1e39,1\n", "precision=f32"), "line 3");
}

static void options_settle_what_is_ambiguous(void **state) {
    (void)state;
    assert_ok(read_text("a;y\n1;0\n1,234;1\n", "decimal=comma"));
    assert_rows("1 > 0; 1.234 > 1");
    assert_ok(read_text("a;y\n1;0\n1,234;1\n", "decimal=point"));
    assert_rows("1 > 0; 1234 > 1");
    assert_ok(read_text("a;b;y\n1.234;0,5;0\n2;1;1\n", ""));
    assert_rows("1234 0.5 > 0; 2 1 > 1");
    assert_ok(read_text("1,5 2,5\n3,5 4,75\n", ""));
    assert_rows("1.5 > 2.5; 3.5 > 4.75");
    assert_ok(read_text("1, 5, 2.5\n3, 5, 4.75\n", ""));
    assert_rows("1 5 > 2.5; 3 5 > 4.75");
    assert_ok(read_text("2019,2020,y\n2,3,1\n4,5,0\n", "header=yes"));
    assert_rows("2 3 > 1; 4 5 > 0");
    assert_ok(read_text("2019,2020,u\n2001,2007,v\n1999,2003,v\n", ""));
    assert_rows("2019 2020 > 0; 2001 2007 > 1; 1999 2003 > 1");
    assert_ok(read_text("price,y\n\"$101,000\",0\n$950,1\n", ""));
    assert_rows("101000 > 0; 950 > 1");
    assert_ok(read_text("c,y\nred,u\nred,v\n", ""));
    assert_rows("1 > 0; 1 > 1");
    assert_ok(read_text("blue,w\nred,u\nred,v\n", "header=no"));
    assert_rows("1 0 > 2; 0 1 > 0; 0 1 > 1");
}

static void libsvm_takes_comments_queries_and_any_order(void **state) {
    (void)state;
    assert_ok(read_text("# top\n+1 qid:7 3:2.5\t1:-1 # why\r\n\n-1\n-1 2:1e1", ""));
    assert_rows("-1 0 2.5 > 1; 0 0 0 > 0; 0 10 0 > 0");
    assert_described("classes", "[\"-1\",\"+1\"]");
    assert_non_null(data->table.first);
    assert_ok(read_text("2 1:1 2:2\n4 2:3\n", "precision=f32 step=1"));
    assert_rows("1 2 > 0; 0 3 > 1");
    assert_true(!data->table.first && data->table.precision == TGR_F32);
}

static void libsvm_files_share_a_base_and_a_width(void **state) {
    (void)state;
    assert_ok(read_texts("1 1:5\n", "0 0:1 3:2\n", ""));
    assert_rows("0 5 0 0 > 1; 1 0 0 2 > 0");
    assert_ok(read_again("1 1:7 9:1\n0 2:1\n", true));
    assert_rows("0 7 0 0 > 1; 0 0 1 0 > 0");
    assert_described("notes", "1 values lie beyond");
    assert_ok(read_text("1 1:5\n0 2:1\n", ""));
    assert_refused(read_again("1 1:1\n1 0:7\n", true), "line 2: index 0");
    assert_ok(read_again("1:3 2:4\n", false));
    assert_rows("3 4");
}

/* Compiles a locale of its own, because few machines have one with a decimal comma installed. */
static bool use_decimal_commas(void) {
    const char *source = scratch_file(
        "comma.def",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    const char *letters =
        scratch_file("letters", "<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    const char *words[] = {"localedef",           "--quiet", "-c", "-f", letters, "-i", source,
                           scratch_path("comma"), NULL};
    pid_t child = 0;
    if (posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ) == 0)
        waitpid(child, NULL, 0);
    setenv("LOCPATH", scratch_folder, 1);
    return setlocale(LC_NUMERIC, "comma") && *localeconv()->decimal_point == ',';
}

static void the_hosts_locale_changes_nothing(void **state) {
    (void)state;
    static const char text[] = "a,c,y\n0.1234567890123456789012,1.5,0.5\n?,2.5,1.5\n1e-40,1.5,2\n";
    assert_ok(read_text(text, "categorical=c positive=>0.75"));
    uint64_t fingerprint = tgr_data_fingerprint(data, TGR_F64);
    if (!use_decimal_commas())
        skip();
    tgr_status status = read_text(text, "categorical=c positive=>0.75");
    if (status == TGR_OK)
        status = read_again(text, true);
    setlocale(LC_NUMERIC, "C");
    assert_ok(status);
    assert_true(tgr_data_fingerprint(data, TGR_F64) == fingerprint);
}

/* Quoted line ends, and both bytes of CRLF, fall on every kind of block boundary. */
static void long_files_keep_their_rows_and_lines(void **state) {
    (void)state;
    enum { ROWS = 40000 };
    for (int shift = 1; shift <= 20; shift++) {
        char *text = NULL;
        size_t size = 0;
        FILE *out = open_memstream(&text, &size);
        fprintf(out, "%*s,c,y\r\n", shift, "a");
        for (int r = 0; r < ROWS; r++)
            fprintf(out, "%5d,\"p\r\n\"\"q\",%d\r\n", r, r % 2);
        fflush(out);
        assert_ok(read_text(text, ""));
        assert_true(data->table.rows == ROWS && data->table.columns == 2);
        for (size_t r = 0; r < ROWS; r++)
            assert_true(feature_at(&data->table, r, 0) == (double)r);
        fputs("x,p,0", out);
        fclose(out);
        assert_refused(read_text(text, ""), "line 80002: 'x'");
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_rounded_correctly),
        cmocka_unit_test(saved_forms_give_the_clean_table),
        cmocka_unit_test(bad_files_are_refused_with_their_line),
        cmocka_unit_test(options_settle_what_is_ambiguous),
        cmocka_unit_test(libsvm_takes_comments_queries_and_any_order),
        cmocka_unit_test(libsvm_files_share_a_base_and_a_width),
        cmocka_unit_test(the_hosts_locale_changes_nothing),
        cmocka_unit_test(long_files_keep_their_rows_and_lines)};
    return cmocka_run_group_tests(tests, NULL, forget_data);
}
