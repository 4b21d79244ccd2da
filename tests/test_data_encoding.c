/* From cells to features and targets: columns, missing cells, classes, sites and new rows. */
#include "base/memory.h"
#include "data_check.h"

static const char people[] = "age,colour,town,y\n"
                             "10,red,Bern,cat\n"
                             "NA,blue,Oslo,dog\n"
                             "40,,Bern,dog\n"
                             "70,RED,Oslo,?\n";

/* A table with a number, an id and the label that `label` prints for each row. */
static tgr_status read_rows(int rows, int (*label)(int), const char *words) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs("x,name,y\n", out);
    for (int r = 0; r < rows; r++)
        fprintf(out, "%d,p%d,%d\n", r, r, label(r));
    fclose(out);
    tgr_status status = read_text(text, words);
    free(text);
    return status;
}

static void missing_cells_are_filled_dropped_or_refused(void **state) {
    (void)state;
    assert_ok(read_text(people, "ignore=town"));
    assert_rows("10 0 1 > 0; 25 1 0 > 1; 40 0.5 0.5 > 1");
    assert_described("filled_cells", "2");
    assert_described("dropped_rows", "1");
    assert_described("categorical", "{\"colour\":2}");
    assert_ok(read_text(people, "features=age missing=drop"));
    assert_rows("10 > 0; 40 > 1");
    assert_refused(read_text(people, "missing=refuse"), "line 3: 'age' is missing");
    assert_ok(read_text("a,b,c,y\n1,None,,0\n-,big,,1\n3,None,,1\n", ""));
    assert_rows("1 1 0 > 0; 2 0 1 > 1; 3 1 0 > 1");
    assert_described("ignored", "[\"c\"]");
}

static void columns_go_by_name_number_or_range(void **state) {
    (void)state;
    static const char table[] = "A,\"p,q\",c,d\n1,2,0,7\n3,4,1,9\n";
    assert_ok(read_text(table, "label=3 ignore=a,p,q"));
    assert_rows("7 > 0; 9 > 1");
    assert_ok(read_text(table, "ignore=d features=1-2 categorical=2"));
    assert_rows("1 1 0 > 0; 3 0 1 > 1");
    json_t *names = tgr_encoding_feature_names(data->encoding);
    assert_string_equal(json_string_value(json_array_get(names, 2)), "p,q=4");
    json_decref(names);
    assert_refused(read_text(table, "label=e"), "no column 'e'. Its 4 columns are A, p,q, c, d");
    assert_refused(read_text(table, "ignore=5"), "no column '5'");
    assert_refused(read_text(table, "features=d"), "'d' is the label");
    assert_refused(read_text(table, "ignore=1-3"), "no feature columns");
    assert_refused(read_text("1 1:1\n0 1:2\n", "ignore=1"), "picks columns of a table");
}

static void classes_are_sorted_and_keep_their_spelling(void **state) {
    (void)state;
    assert_ok(read_text("x,y\n1,10\n2,2.0\n3,2\n4,09\n", "model=softmax"));
    assert_rows("1 > 3; 2 > 1; 3 > 0; 4 > 2");
    assert_described("classes", "[\"2\",\"2.0\",\"09\",\"10\"]");
    assert_described("notes", "has both '2' and '2.0'");
    assert_ok(read_text("+1 1:1\n1 1:2\n-1.0 1:3\n", ""));
    assert_described("classes", "[\"-1.0\",\"+1\"]");
    assert_described("class_counts", "[1,2]");
    assert_ok(read_text("x,y\n1,Yes\n2,=A1<b>\n3,YES\n4,caf\u00e9\n", ""));
    assert_described("classes", "[\"=A1<b>\",\"Yes\",\"caf\u00e9\"]");
    assert_refused(read_text("x,y\n1,1\n2,1\n", ""), "only one class");
    assert_refused(read_text("x,y\n1,a\n2,b\n3,c\n", "model=logistic"), "needs 2 classes");
    assert_refused(read_text("x,y\n1,a\n2,b\n", "task=regression"), "needs numbers");
    assert_refused(read_text("x,y\n1,.1\n2,.2\n3,.3\n", "model=softmax"), "continuous");
}

static void positive_makes_two_classes(void **state) {
    (void)state;
    assert_ok(read_text("x,y\n1,0\n2,3\n3,0.5\n", "positive=>0"));
    assert_rows("1 > 0; 2 > 1; 3 > 1");
    assert_described("classes", "[\"<=0\",\">0\"]");
    assert_ok(read_again("x,y\n5,9\n6,-1\n", true));
    assert_rows("5 > 1; 6 > 0");
    assert_ok(read_text("x,y\n1,>50K\n2,low\n3,top\n", "positive=>50K,top"));
    assert_rows("1 > 1; 2 > 0; 3 > 1");
    assert_refused(read_text("x,y\n1,a\n2,b\n", "positive=a,c"), "no row has the label 'c'");
}

static int digit(int row) {
    return row % 10;
}
static int letter(int row) {
    return 1 + row % 26;
}
static int score(int row) {
    return 3 + row % 6;
}
static int tally(int row) {
    return (int)sqrt(row);
}
static int price(int row) {
    return 100 * row;
}

static void whole_labels_are_classes_only_if_they_look_like_codes(void **state) {
    (void)state;
    int (*const labels[])(int) = {digit, letter, score, tally, price};
    const size_t classes[] = {10, 26, 0, 0, 0};
    for (size_t i = 0; i < TGR_LENGTH(labels); i++) {
        assert_ok(read_rows(900, labels[i], ""));
        assert_int_equal(data->classes, classes[i]);
        assert_described("notes", classes[i] ? "--task regression" : "--task classification");
        assert_true(classes[i] || data->target[899] == labels[i](899));
    }
    assert_ok(read_rows(900, score, "task=classification"));
    assert_int_equal(data->classes, 6);
    assert_ok(read_rows(900, digit, "model=least-squares"));
    assert_int_equal(data->classes, 0);
}

static void ids_are_left_out_unless_asked_for(void **state) {
    (void)state;
    assert_ok(read_rows(TGR_MAX_CATEGORIES + 50, digit, ""));
    assert_int_equal(data->table.columns, 1);
    assert_described("notes", "'name' was left out");
    assert_refused(read_rows(TGR_MAX_CATEGORIES + 50, digit, "categorical=name"),
                   "limit of 100000");
    assert_ok(read_rows(500, digit, "categorical=name"));
    assert_true(data->table.columns == 501 && data->table.first[500] == 999);
    assert_refused(read_rows(500, digit, "label=name"), "nearly every row");
}

/* Each file alone shows that these are names, so they are left out before any is shared. */
static void names_that_recur_are_left_out_by_their_counts(void **state) {
    (void)state;
    char text[1024] = "x,name,y\n";
    for (int r = 0; r < 45; r++)
        snprintf(text + strlen(text), 40, "%d,p%d,%d\n", r, r % 30, r % 2);
    assert_ok(read_texts(text, text, ""));
    assert_described("ignored", "[\"name\"]");
}

static void sites_come_from_a_column_or_from_files(void **state) {
    (void)state;
    assert_ok(read_text(people, "split=column:town ignore=colour"));
    assert_rows("10 > 0; 25 > 1; 40 > 1");
    assert_memory_equal(data->site, ((int32_t[]){0, 1, 0}), 3 * sizeof(int32_t));
    assert_described("sites", "[{\"name\":\"Bern\",\"rows\":2,\"filled_cells\":0},"
                              "{\"name\":\"Oslo\",\"rows\":1,\"filled_cells\":1}]");
    assert_refused(read_text(people, "split=column:town ignore=colour missing=drop"),
                   "site 'Oslo' has no rows left");
    assert_ok(read_texts("1,u,yes\n?,u,yes\n", "x,c,y\n5,t,no\n", "label=y"));
    assert_rows("1 0 1 > 1; 3 0 1 > 1; 5 1 0 > 0");
    assert_memory_equal(data->site, ((int32_t[]){0, 0, 1}), 3 * sizeof(int32_t));
    assert_ok(read_texts("a,b,y\n1,2,0\n", "Y,b,a\n1,4,3\n", ""));
    assert_rows("1 2 > 0; 3 4 > 1");
    assert_refused(read_texts("a,y\n1,0\n2,1\n", "a,y\n?,0\n", "missing=drop"),
                   "b.txt has no rows left");
    assert_refused(read_texts("a,y\n1,0\n", "b,y\n1,1\n", ""), "b.txt has no column 'a'");
    assert_refused(read_texts("a,y\n1,0\n", "a,b,y\n1,1,1\n", ""), "has the column 'b'");
    assert_refused(read_texts("1,0\n", "1,1,1\n", ""), "has 3 columns");
    assert_refused(read_texts("1,0\n", "1 1:1\n", ""), "one format");
}

static void new_rows_follow_the_encoding(void **state) {
    (void)state;
    assert_ok(read_text(people, "ignore=town"));
    assert_ok(read_again("extra;Colour;y;age\n0;BLUE;dog;1,5\n0;green;cat;\n", true));
    assert_rows("1.5 1 0 > 1; 25 0 0 > 0");
    assert_described("notes", "1 cells hold a category");
    static const char *const unlabelled[] = {"colour,age\nred,5\n", "5,red\n", "5,red,Bern\n",
                                             "5,red,Bern,\n", "age,colour,y\n5,red,eel\n"};
    for (size_t i = 0; i < TGR_LENGTH(unlabelled); i++) {
        assert_ok(read_again(unlabelled[i], false));
        assert_rows("5 0 1");
    }
    assert_refused(read_again("age,colour,y\n5,red,eel\n", true), "line 2: the class 'eel'");
    assert_refused(read_again("age,y\n5,cat\n", false), "no column 'colour'");
    assert_refused(read_again("age,colour\n5,red\n", true), "no column 'y'");
    assert_refused(read_again("age,colour\nold,red\n", false), "line 2: 'old'");
    assert_ok(read_text("y,a,b\nu,1,2\nv,3,4\n", "label=y"));
    assert_ok(read_again("v,9,\n", false));
    assert_rows("9 3 > 1");
    assert_ok(read_text("1 1:1 2:2\n0 1:3\n", ""));
    assert_ok(read_again("a,b,y\n5,6,1\n", true));
    assert_rows("5 6 > 1");
    assert_refused(read_again("5,6\n?,1\n", false), "line 2");
}

static void damaged_encodings_are_refused(void **state) {
    (void)state;
    static const char *const changes[][2] = {{"features", "4"},
                                             {"classes", "[\"cat\"]"},
                                             {"classes", "[1,2]"},
                                             {"columns", "[]"},
                                             {"matrix", "true"},
                                             {"index_base", "7"},
                                             {"columns", "[{\"role\":\"numeric\"}]"},
                                             {"columns", "[{\"role\":\"one-hot\"}]"}};
    assert_ok(read_text(people, "ignore=town"));
    for (size_t i = 0; i < TGR_LENGTH(changes); i++) {
        json_t *json = tgr_encoding_to_json(data->encoding);
        tgr_encoding *encoding = NULL;
        json_object_set_new(json, changes[i][0], json_loads(changes[i][1], JSON_DECODE_ANY, NULL));
        assert_refused(tgr_encoding_from_json(json, &encoding, &error), "the encoding has bad");
        json_decref(json);
    }
}

static tgr_status take(const tgr_arrays *parts, size_t count, const char *words) {
    tgr_options *options = options_from(words);
    forget_data(NULL);
    tgr_status status = tgr_data_from_arrays(parts, count, options, NULL, &data, &error);
    tgr_options_free(options);
    return status;
}

static void matrices_are_borrowed_and_checked(void **state) {
    (void)state;
    double values[] = {1, 2, 3, 4}, labels[] = {4, 2};
    tgr_arrays dense = {.rows = 2, .columns = 2, .values = values, .labels.numbers = labels};
    assert_ok(take(&dense, 1, ""));
    assert_ptr_equal(data->table.values, values);
    assert_rows("1 2 > 1; 3 4 > 0");
    assert_ok(take((tgr_arrays[]){dense, dense}, 2, "precision=f32"));
    assert_rows("1 2 > 1; 3 4 > 0; 1 2 > 1; 3 4 > 0");
    assert_int_equal(tgr_data_sites(data), 2);

    int32_t columns[] = {4, 0, 1};
    tgr_arrays sparse = dense;
    sparse.columns = 5, sparse.first = (int64_t[]){0, 2, 3}, sparse.column = columns;
    assert_ok(take(&sparse, 1, ""));
    uint64_t fingerprint = tgr_data_fingerprint(data, TGR_F64);
    assert_int_equal(columns[0], 4);
    assert_ok(read_text("4 1:2 5:1\n2 2:3\n", ""));
    assert_true(tgr_data_fingerprint(data, TGR_F64) == fingerprint);
    tgr_data *fresh = NULL;
    assert_refused(
        tgr_data_from_arrays_like(&dense, data->encoding, NULL, false, NULL, &fresh, &error),
        "has 2 features, but the model has 5");
    assert_refused(take((tgr_arrays[]){dense, sparse}, 2, ""), "part 1 has 5 columns");
    columns[1] = 4;
    assert_refused(take(&sparse, 1, ""), "column '4' occurs twice");
    columns[1] = 5;
    assert_refused(take(&sparse, 1, ""), "outside the matrix");
    labels[0] = NAN;
    assert_refused(take(&dense, 1, ""), "row 0 (from 0)");
    values[3] = INFINITY;
    assert_refused(take(&dense, 1, ""), "row 1 (from 0)");
}

static void frames_give_the_bits_of_their_files(void **state) {
    (void)state;
    assert_ok(read_text(people, ""));
    uint64_t fingerprint = tgr_data_fingerprint(data, TGR_F64);
    tgr_column columns[] = {
        {.name = "age", .numbers = (double[]){10, NAN, 40, 70}},
        {.name = "colour", .texts = (const char *[]){"red", "blue", NULL, "RED"}},
        {.name = "town",
         .texts = (const char *[]){"Oslo", "Bern"},
         .text_count = 2,
         .codes = (int32_t[]){1, 0, 1, 0}}};
    tgr_arrays frame = {.rows = 4,
                        .columns = 3,
                        .frame = columns,
                        .labels.texts = (const char *[]){"cat", "dog", "dog", NULL}};
    assert_ok(take(&frame, 1, ""));
    assert_true(tgr_data_fingerprint(data, TGR_F64) == fingerprint);
    tgr_data *trained = tgr_data_retain(data);
    forget_data(NULL);
    frame.frame = (tgr_column[]){columns[2], columns[0], columns[1]};
    assert_ok(
        tgr_data_from_arrays_like(&frame, trained->encoding, NULL, true, NULL, &data, &error));
    assert_true(tgr_data_fingerprint(data, TGR_F64) == fingerprint);
    tgr_data_free(trained);
    assert_refused(take(&frame, 1, "label=age"), "not both");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_cells_are_filled_dropped_or_refused),
        cmocka_unit_test(columns_go_by_name_number_or_range),
        cmocka_unit_test(classes_are_sorted_and_keep_their_spelling),
        cmocka_unit_test(positive_makes_two_classes),
        cmocka_unit_test(whole_labels_are_classes_only_if_they_look_like_codes),
        cmocka_unit_test(ids_are_left_out_unless_asked_for),
        cmocka_unit_test(names_that_recur_are_left_out_by_their_counts),
        cmocka_unit_test(sites_come_from_a_column_or_from_files),
        cmocka_unit_test(new_rows_follow_the_encoding),
        cmocka_unit_test(damaged_encodings_are_refused),
        cmocka_unit_test(matrices_are_borrowed_and_checked),
        cmocka_unit_test(frames_give_the_bits_of_their_files)};
    return cmocka_run_group_tests(tests, NULL, forget_data);
}
