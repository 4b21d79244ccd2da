/* Tables as their writers meant them: spellings, lines that are no rows, and edits. */
#include "base/memory.h"
#include "data_check.h"

static void assert_features(const char *expected) {
    json_t *names = tgr_encoding_feature_names(data->encoding);
    char *text = json_dumps(names, JSON_COMPACT);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        memmove(quote, quote + 1, strlen(quote));
    assert_string_equal(text, expected);
    free(text);
    json_decref(names);
}

static void codes_keep_their_spelling(void **state) {
    (void)state;
    static const char codes[] = "c,y\n038.1,0\n038.10,1\n250.0,0\n250.00,1\n038.1,1\n";
    for (int declared = 0; declared < 2; declared++) {
        assert_ok(read_text(codes, declared ? "categorical=c" : ""));
        assert_features("[c=038.1,c=038.10,c=250.0,c=250.00]");
    }
    assert_ok(read_again("c\n250.00\n38.1\n", false));
    assert_rows("0 0 0 1; 0 0 0 0");
    assert_ok(read_text(codes, "numeric=c"));
    assert_rows("38.1 > 0; 38.1 > 1; 250 > 0; 250 > 1; 38.1 > 1");
    assert_ok(read_text(codes, "label=c"));
    assert_described("classes", "[\"038.1\",\"038.10\",\"250.0\",\"250.00\"]");
    assert_ok(read_text("c,y\n1.10,0\n1.1,1\nV1,0\nV2,1\nV1,1\n", ""));
    assert_features("[c=1.1,c=1.10,c=V1,c=V2]");
    assert_ok(read_text("c,y\n1.10,0\n1.1,1\n", ""));
    assert_described("notes", "spells a number in two ways");
    static const char subcodes[] = "c,y\n1.10,0\n1.1,1\n1.10,1\n1.1,0\n";
    assert_refused(read_text(subcodes, ""), "--categorical or --numeric");
    assert_ok(read_text(subcodes, "numeric=c"));
    assert_ok(read_text(subcodes, "label=c task=regression"));
    assert_ok(read_text("c,y\n1,0\n1.0,1\n1,1\n1.0,0\n2,0\n", ""));
    assert_features("[c]");
    assert_ok(read_text("c,y\nm,0\nM,1\n", ""));
    assert_features("[c=M,c=m]");
    assert_ok(read_text("c,y\nno,0\nNo,1\nyes,1\nZ\u00fcrich,0\nZU\u0308RICH,1\n", ""));
    assert_features("[c=Z\u00fcrich,c=no,c=yes]");
}

static void long_ids_stay_apart(void **state) {
    (void)state;
    static const char ids[] = "x,id,y\n1,9007199254740992,0\n2,9007199254740993,1\n"
                              "3,18446744073709551615,0\n4,18446744073709551614,1\n";
    assert_ok(read_text(ids, "split=column:id"));
    assert_int_equal(data->sites, 4);
    assert_ok(read_text(ids, "label=id task=classification"));
    assert_int_equal(data->classes, 4);
    assert_ok(read_text(ids, "ignore=x"));
    assert_described("categorical", "{\"id\":4}");
    assert_ok(
        read_texts("c,y\n9007199254740992,0\n", "c,y\n9007199254740993,1\n", "categorical=c"));
    assert_rows("1 0 > 0; 0 1 > 1");
}

static void sites_may_each_have_their_own_spelling(void **state) {
    (void)state;
    assert_ok(read_texts("1.0,m,TRUE,yes\n2.0,f,FALSE,no\n", "c,s,t,y\n2,F,1,No\n1,M,0,Yes\n",
                         "categorical=c"));
    assert_features("[c=1.0,c=2.0,s=f,s=m,t]");
    assert_rows("1 0 0 1 1 > 1; 0 1 1 0 0 > 0; 0 1 1 0 1 > 0; 1 0 0 1 0 > 1");
    assert_described("event", "yes");
    assert_described("notes", "[]");
    assert_ok(read_texts("zip,y\n10027,0\n2139,1\n", "zip,y\n02139,0\n10027,1\n", ""));
    assert_features("[zip=2139,zip=10027]");
}

/* `rows` rows of a decimal, and then `last`. */
static tgr_status read_long_column(int rows, const char *last, const char *words) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs("c,y\n", out);
    for (int r = 0; r < rows; r++)
        fprintf(out, "%s,%d\n", r % 2 ? "7.10" : "7.1", r % 2);
    fprintf(out, "%s,1\n", last);
    fclose(out);
    tgr_status status = read_text(text, words);
    free(text);
    return status;
}

static void a_long_file_keeps_its_codes_or_is_refused(void **state) {
    (void)state;
    assert_refused(read_long_column(50000, "07.1", ""), "--categorical");
    assert_ok(read_long_column(50000, "07.1", "categorical=c"));
    assert_features("[c=07.1,c=7.1,c=7.10]");
    char text[2048] = "x,age,y\n";
    for (int r = 0; r < 90; r++)
        snprintf(text + strlen(text), 20, "1,%02d,%d\n", r % 45, r % 2);
    assert_refused(read_text(text, ""), "line 2: '00' in 'age' has a leading zero");
    assert_ok(read_text(text, "numeric=age"));
    assert_features("[x,age]");
}

static void na_is_a_name_only_where_that_is_meant(void **state) {
    (void)state;
    assert_ok(read_text("x,r,y\n1,EU,0\n2,NA,1\n3,AS,0\n4,?,1\n", ""));
    assert_features("[x,r=AS,r=EU,r=NA]");
    assert_described("filled_cells", "1");
    assert_ok(read_again("x,r\n1,NA\n", false));
    assert_rows("1 0 0 1");
    static const char regions[] = "x,r,y\n1,EMEA,0\n2,NA,1\n3,APAC,0\n";
    assert_ok(read_text(regions, ""));
    assert_features("[x,r=APAC,r=EMEA]");
    assert_ok(read_text(regions, "categorical=r"));
    assert_features("[x,r=APAC,r=EMEA,r=NA]");
    assert_ok(read_text(regions, "categorical=r na=r=NA"));
    assert_features("[x,r=APAC,r=EMEA]");
    assert_ok(read_text(regions, "split=column:r"));
    assert_int_equal(data->sites, 3);
    assert_ok(read_text("r,y\nyes,0\nN/A,1\nnull,0\n?,1\n", "categorical=r"));
    assert_features("[r=N/A,r=null,r=yes]");
    assert_ok(read_text("r,y\n1,0\nNA,1\n2,0\n", "categorical=r"));
    assert_features("[r=1,r=2]");
}

static void twin_names_are_told_apart(void **state) {
    (void)state;
    assert_ok(read_text("temp,Temp,y\n1,2,0\n3,4,1\n", ""));
    assert_ok(read_again("Temp,Y,temp\n2,0,1\n", true));
    assert_rows("1 2 > 0");
    assert_refused(read_again("temp,z\n1,2\n", false), "no column 'Temp'");
    assert_ok(read_text("temp,Temp,y\n1,2,0\n3,4,1\n", "ignore=Temp"));
    assert_refused(read_again("Temp,z\n1,2\n", false), "no column 'temp'");
    assert_refused(read_text("temp,Temp,y\n1,2,0\n3,4,1\n", "ignore=TEMP"), "no column 'TEMP'");
    assert_ok(read_text("caf\u00e9,x,y\n1,2,0\n3,4,1\n", "features=CAFE\u0301"));
    assert_rows("1 > 0; 3 > 1");
}

static void what_surrounds_a_table_is_left_out_and_told(void **state) {
    (void)state;
#define ROWS "p,1,20,5.5\nq,2,30,1.5\np,3,10,2\nq,4,40,3\n"
#define TABLE "k,a,b,y\n" ROWS
    static const char *const cases[][2] = {
        {TABLE "\nSource: a survey\n", "line 7 was skipped as text below"},
        {TABLE "Source: a survey, 2024\nSee also the annex\n", "2 lines, from line 6 on"},
        {TABLE ",,,\n\"Note: none, really\",,,\n", "line 7 was skipped as text below"},
        {TABLE "Made by Acme, Inc.\n", "line 6 was skipped as text below"},
        {TABLE "Notes\n1. All in years\n", "2 lines, from line 6 on"},
        {TABLE "(4 rows)\n", "line 6 was skipped as text below"},
        {TABLE "Total,10,100,12\n", "line 6 was left out as a total"},
        {TABLE "Gesamt,10,100,12\n", "line 6 was left out as a total"},
        {TABLE ",10,100,12.00\n", "line 6 was left out as a total"},
        {TABLE "Grand total,,,12\nMean,2.5,25,3\n\nSource: us\n", "2 rows were left out as totals"},
        {TABLE ",,,12\n", "line 6 was left out as a total"},
        {TABLE "Mean,2.5,25,3\nSD,1.29,12.9,1.78\nMax,4,40,5.5\n", "3 rows were left out"},
        {"k,a,b,y\nAll,10,100,12\n" ROWS, "line 2 was left out as a total"},
        {"k,a,b,y\nTOTAL,10,100,12\n" ROWS, "line 2 was left out as a total"},
        {"k,a,b,y\np,1,20,5.5\nq,2,30,1.5\nSubtotal,3,50,7\np,3,10,2\nq,4,40,3\nSubtotal,7,50,5\n"
         "Total,10,100,12\n",
         "3 rows were left out as totals"},
        {TABLE "# a remark, with, three, commas\n#end\n", "were each skipped as a comment"},
        {"# made by us\n" TABLE, "above line 2"},
        {"k,a,b,y\n\n" ROWS, "line 2 was skipped as empty"},
        {TABLE "k,a,b,y\n", "line 6 was skipped as a repeat"},
        {"\"k\" \"a\" \"b\" \"y\"\n\"7\" \"p\" 1 20 5.5\n\"2\" \"q\" 2 30 1.5\n"
         "\"9\" \"p\" 3 10 2\n\"4\" \"q\" 4 40 3\n",
         "index"},
        {"k;a;b;y\n1;p;1;20;5,5\n2;q;2;30;1,5\n3;p;3;10;2\n4;q;4;40;3\n", "index"},
        {"k\ta\tb\ty\nAnn\tp\t1\t20\t5.5\nBo\tq\t2\t30\t1.5\nCy\tp\t3\t10\t2\nDi\tq\t4\t40\t3\n",
         "index"},
        {"\"p\"\t1  20  5.5\n\"q\"\t2  30  1.5\n\"p\"\t3  10  2\n\"q\"\t4  40  3\n", "[]"}};
    for (size_t i = 0; i < TGR_LENGTH(cases); i++) {
        if (read_text(cases[i][0], "") != TGR_OK)
            fail_msg("case %zu: %s", i, error.message);
        assert_rows("1 0 1 20 > 5.5; 0 1 2 30 > 1.5; 1 0 3 10 > 2; 0 1 4 40 > 3");
        assert_described("notes", cases[i][1]);
    }
    assert_refused(read_text(TABLE "New York,5\n", ""), "line 6: the row has 2 cells");
    assert_refused(read_text(TABLE "\nq,x,50,1\n", ""), "line 7: 'x'");
    assert_refused(read_text(TABLE "Source: us\np,1,2,3\n", ""), "line 6");
    assert_ok(read_text(TABLE "Total,2,25,4\nAverage,1,5,2\nTotal,3,35,1\n", ""));
    assert_int_equal(data->table.rows, 7);
    assert_ok(read_text("k,y\nPart,1\nPart,1\nTotal,2\nTotal,7\nPart,3\nTotal,1\n", ""));
    assert_int_equal(data->table.rows, 6);
}

static void a_word_that_occurs_once_may_name_a_statistic(void **state) {
    (void)state;
    static const struct {
        const char *text;
        size_t rows;
    } cases[] = {{TABLE ROWS ROWS "Summe,30,300,36\nMittel,2.5,25,3\nStreuung,1.2,12,1.6\n", 12},
                 {TABLE ROWS "Moyenne,2.5,25,3\n", 8},
                 {TABLE ROWS "Somme,,,24\n", 8},
                 {TABLE ROWS "Max,4,40,5.5\n", 9},
                 {TABLE ROWS "r,2.5,25,4\n", 9},
                 {TABLE ROWS "p,2.5,25,3\n", 9},
                 {TABLE ROWS "Total,20,200,24\np,1,10,1\n", 9}};
    for (size_t i = 0; i < TGR_LENGTH(cases); i++) {
        assert_ok(read_text(cases[i].text, ""));
        assert_int_equal(data->table.rows, cases[i].rows);
    }
}

static void a_backslash_escapes_a_quote_unless_it_ends_the_cell(void **state) {
    (void)state;
    assert_ok(read_text("\"k\" \"y\"\n\"1\" \"5\\\" disk\" 0\n\"2\" \"a \\\"b\\\"\" 1\n", ""));
    const tgr_words *words = &data->encoding->fields[1].categories;
    assert_string_equal(tgr_words_at(words, 0), "5\" disk");
    assert_string_equal(tgr_words_at(words, 1), "a \"b\"");
    assert_ok(read_text("k,y\n\"C:\\\",\"no\"\n\"D:\\\",yes\n\"E:\\\"\"x\",no\n", "label=y"));
    words = &data->encoding->fields[0].categories;
    assert_string_equal(tgr_words_at(words, 0), "C:\\");
    assert_string_equal(tgr_words_at(words, 1), "D:\\");
    assert_string_equal(tgr_words_at(words, 2), "E:\\\"x");
}

static void a_site_may_have_its_own_word_for_yes(void **state) {
    (void)state;
    static const char english[] = "x,y\n1,yes\n2,no\n";
    assert_refused(read_texts(english, "x,y\n3,ja\n4,nein\n5,offen\n", "positive=yes"), "--recode");
    assert_ok(read_texts(english, "x,y\n3,si\n4,no\n", "positive=yes"));
    assert_described("notes", "different labels");
}

static void a_row_may_start_with_a_hash(void **state) {
    (void)state;
    assert_ok(read_text("size,a,y\n# 4,1,0\nbig,2,1\n#5,3,0\n# 4,4,1\n", ""));
    assert_features("[size=# 4,size=#5,size=big,a]");
    assert_int_equal(data->table.rows, 4);
    assert_ok(read_text("# 4,1,0\nbig,2,1\nbig,3,0\n", ""));
    assert_int_equal(data->table.rows, 3);
    assert_ok(read_text("size,a,y\n# 4,1,0\n# 5,2,1\n", ""));
    assert_int_equal(data->table.rows, 2);
    assert_ok(read_text("a,b,y\n1,1,0\n# 2,2,1\n3,3,1\n", ""));
    assert_described("notes", "line 3 was skipped as a comment");
}

static void every_row_is_predicted(void **state) {
    (void)state;
    assert_ok(read_text("a,b,y\n1,10,0\n3,30,1\n", ""));
    static const char *const files[] = {"a,b\n,\n1,5\n\n\"\",\"\"\n\n", ",\n1,5\n,\n",
                                        "a\tb\n\t\n1\t5\n\t\n"};
    for (size_t i = 0; i < TGR_LENGTH(files); i++) {
        assert_ok(read_again(files[i], false));
        assert_rows("2 20; 1 5; 2 20");
    }
    assert_ok(read_again("\"b\" \"a\"\n\"7\" 5 1\n", false));
    assert_rows("1 5");
    assert_ok(read_again("a,b\n1,1\n2,2\n3,3\n4,4\n10,10\n", false));
    assert_int_equal(data->table.rows, 5);
    assert_ok(read_text("a,y\n1,0\n3,1\n", ""));
    assert_ok(read_again("a\n5\n\n7\n\n", false));
    assert_rows("5; 2; 7");
}

static void edits_come_first_and_stay_with_the_model(void **state) {
    (void)state;
    static const char table[] = "chol,sex,y\n0,Male,1\n200,F,2\n0.0,female,2\nn.d.,M,1\n100,M,1\n";
    assert_ok(read_text(table, "na=chol=0,n.d. recode=sex:Male=M,Female=F recode=y:1=0,2=1"));
    assert_rows("150 0 1 > 0; 200 1 0 > 1; 150 1 0 > 1; 150 0 1 > 0; 100 0 1 > 0");
    assert_described("classes", "[\"0\",\"1\"]");
    assert_ok(read_again("chol,sex,y\n0,male,2\n", true));
    assert_rows("150 0 1 > 1");
    assert_ok(read_texts("x,y\n1,0\n2,1\n", "x,y\n3,1.0\n4,2.0\n", "recode=y@b:1=0,2=1"));
    assert_rows("1 > 0; 2 > 1; 3 > 0; 4 > 1");
    assert_ok(read_text("s,x,y\nA,0,0\nB,0,1\nB,4,1\n", "split=column:s na=x@B=0"));
    assert_rows("0 > 0; 2 > 1; 4 > 1");
    assert_ok(read_text("a,b,y\n-9,1,<=50K\n2,-9,>50K\n", "na=*=-9 recode=y:<=50K=low,>50K=high"));
    assert_rows("2 1 > 1; 2 1 > 0");
    assert_ok(read_text("1 1:1\n2 1:2\n3 1:3\n", "recode=label:3=2"));
    assert_rows("1 > 0; 2 > 1; 3 > 1");
    assert_ok(read_text("x,y\n1,0\n2,1\n", "na=x=7"));
    assert_described("notes", "--na changed nothing for '7'");
    assert_refused(read_text(table, "na=chl=0"), "no column 'chl'");
    assert_refused(read_text(table, "na=0"), "--na takes COLUMN=VALUE");
    assert_refused(read_text(table, "recode=sex:Male"), "--recode takes");
    assert_refused(read_text(table, "recode=sx:a=b"), "no column 'sx'");
}

static void a_site_column_is_a_feature_if_it_is_listed(void **state) {
    (void)state;
    static const char table[] = "h,x,y\n7,1,0\n9,2,1\n,3,1\n";
    assert_ok(read_text(table, "split=column:h features=x,h"));
    assert_rows("1 0 1 > 0; 0 1 2 > 1");
    assert_int_equal(data->sites, 2);
    assert_ok(read_text(table, "split=column:h categorical=h"));
    assert_rows("1 > 0; 2 > 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_keep_their_spelling),
        cmocka_unit_test(long_ids_stay_apart),
        cmocka_unit_test(sites_may_each_have_their_own_spelling),
        cmocka_unit_test(a_long_file_keeps_its_codes_or_is_refused),
        cmocka_unit_test(na_is_a_name_only_where_that_is_meant),
        cmocka_unit_test(twin_names_are_told_apart),
        cmocka_unit_test(what_surrounds_a_table_is_left_out_and_told),
        cmocka_unit_test(a_word_that_occurs_once_may_name_a_statistic),
        cmocka_unit_test(a_backslash_escapes_a_quote_unless_it_ends_the_cell),
        cmocka_unit_test(a_site_may_have_its_own_word_for_yes),
        cmocka_unit_test(a_row_may_start_with_a_hash),
        cmocka_unit_test(every_row_is_predicted),
        cmocka_unit_test(edits_come_first_and_stay_with_the_model),
        cmocka_unit_test(a_site_column_is_a_feature_if_it_is_listed)};
    return cmocka_run_group_tests(tests, NULL, forget_data);
}
