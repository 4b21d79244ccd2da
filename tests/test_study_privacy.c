/* Whole fits in a study: their answers, their rounds, and all that a site gets to see. */
#include "study_check.h"

#include "comm/fixed_point.h"
#include "trackgrad/trackgrad.h"

enum { SITES = 4, MOST_PARAMETERS = 512 };

#define COLUMNS "label=died features=age,dose,ward "

/* Each site's file, and what its shares of some sums are. */
typedef struct {
    char path[512];
    double rows, ages, doses, deaths, in_surgery;
} site_file;

static site_file files[MOST_SITES];

static void write_file(int rank, const char *name, double dose_unit, const char *const labels[2]) {
    static const char *const wards[] = {"medicine", "surgery", "icu"};
    site_file *own = &files[rank];
    *own = (site_file){.rows = 311 + 37 * rank};
    snprintf(own->path, sizeof own->path, "%s", scratch_path(name));
    FILE *file = fopen(own->path, "w");
    unsigned short seed[3] = {7, (unsigned short)rank};
    fputs("surname,age,dose,ward,diagnosis,died\n", file);
    for (int row = 0; row < own->rows; row++) {
        double age = (double)(20 + nrand48(seed) % 70), dose = (double)(nrand48(seed) % 512) / 64;
        int ward = (int)(nrand48(seed) % 3);
        bool died = erand48(seed) < 1 / (1 + exp(3 - 0.04 * age + 0.2 * dose - 0.5 * ward));
        fprintf(file, "Smith%d,%g,%.17g,%s,%s,%s\n", row, age, dose * dose_unit, wards[ward],
                row % 2 ? "measles" : "mumps", labels[died]);
        own->ages += age, own->doses += dose, own->deaths += died, own->in_surgery += ward == 1;
    }
    fclose(file);
}

static int write_files(void **state) {
    (void)state;
    for (int rank = 0; rank < MOST_SITES; rank++) {
        char name[32];
        snprintf(name, sizeof name, "private-path-%d.csv", rank);
        write_file(rank, name, 1, (const char *[]){"0", "1"});
    }
    return 0;
}

static void add_line(int rank, const char *line) {
    FILE *file = fopen(files[rank].path, "a");
    fputs(line, file);
    fclose(file);
}

typedef struct {
    double x[MOST_PARAMETERS], std_error[MOST_PARAMETERS], rounds;
    size_t count;
    int hops;
    char notes[4096];
} answer;

typedef struct {
    tgr_options *options[MOST_SITES];
    answer answers[MOST_SITES];
} fits;

static tgr_status fit(const char *const *paths, size_t count, const tgr_options *options, site *own,
                      answer *found, tgr_error *why) {
    tgr_problem problem = {.group = own ? &own->group : NULL};
    TGR_TRY(tgr_data_read(paths, count, options, problem.group, &problem.data, why));
    char *description = NULL;
    if (tgr_data_describe(problem.data, &description, why) == TGR_OK)
        snprintf(found->notes, sizeof found->notes, "%s", description);
    tgr_text_free(description);
    tgr_run *run = NULL;
    tgr_status status = tgr_train(&problem, options, &run, why);
    tgr_data_free(problem.data);
    TGR_TRY(status);
    size_t rows = 0;
    const double *history = tgr_run_history(run, &rows);
    found->rounds = history[(rows - 1) * TGR_METRIC_COUNT + TGR_METRIC_ROUNDS];
    found->hops = own ? own->hops : 0;
    found->count = tgr_run_dimension(run);
    const tgr_inference *table = tgr_run_inference(run);
    for (size_t k = 0; table && k < table->count; k++)
        found->std_error[k] = table->coefficients[k].std_error;
    status = tgr_run_mean(run, found->x, why);
    double nodes[SITES * MOST_PARAMETERS];
    if (status == TGR_OK && own && own->study->tamper)
        status = tgr_run_nodes(run, nodes, why);
    tgr_run_free(run);
    return status;
}

static tgr_status fit_at_site(site *own, tgr_error *why) {
    fits *all = own->study->context;
    return fit(&(const char *){files[own->rank].path}, 1, all->options[own->rank], own,
               &all->answers[own->rank], why);
}

static fits last;

/* The second site has `own_words` too. */
static void run_fit(study *s, const char *words, const char *own_words) {
    char more[512];
    snprintf(more, sizeof more, "%s %s", words, own_words);
    last = (fits){0};
    for (int rank = 0; rank < s->size; rank++) {
        last.options[rank] = options_from(rank == 1 ? more : words);
        if (!strstr(words, "method=")) /* as a study file does */
            assert_ok(tgr_options_set(last.options[rank], "method", "newton", &error));
    }
    s->work = fit_at_site;
    s->context = &last;
    run_study(s);
    for (int rank = 0; rank < s->size; rank++)
        tgr_options_free(last.options[rank]);
}

/* With `pooled_words`, one process reads all the files. */
static void assert_like_pooled(const study *s, const char *pooled_words, double tolerance) {
    const char *paths[MOST_SITES];
    for (int rank = 0; rank < s->size; rank++)
        paths[rank] = files[rank].path;
    answer pooled = {0};
    tgr_options *options = options_from(pooled_words);
    assert_all_succeeded(s);
    assert_ok(fit(paths, (size_t)s->size, options, NULL, &pooled, &error));
    tgr_options_free(options);
    for (const answer *own = last.answers; own < last.answers + s->size; own++) {
        assert_int_equal(own->count, pooled.count);
        assert_memory_equal(own->x, last.answers[0].x, sizeof own->x);
        for (size_t k = 0; k < own->count; k++) {
            assert_near(own->x[k], pooled.x[k], tolerance);
            assert_near(own->std_error[k], pooled.std_error[k], tolerance);
        }
    }
}

static void a_logistic_fit_takes_at_most_40_rounds(void **state) {
    (void)state;
    const char *const cases[] = {COLUMNS "inference", COLUMNS "inference robust positive=1",
                                 COLUMNS, COLUMNS "l2=0", COLUMNS "inference site-intercepts"};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        study s = {.size = k == 0 ? MOST_SITES : SITES};
        char pooled[256];
        snprintf(pooled, sizeof pooled, "%s method=newton", cases[k]);
        run_fit(&s, cases[k], "");
        assert_like_pooled(&s, pooled, 1e-9);
        print_message("%.0f rounds: %s\n", last.answers[0].rounds, cases[k]);
        assert_true(last.answers[0].rounds == last.answers[0].hops);
        assert_in_range(last.answers[0].hops, 10, 39); /* and one for joining */
        release_study(&s);
    }
}

static void other_models_and_methods_give_the_pooled_fit(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"label=age features=dose,ward model=poisson inference", ""},
        {"label=died features=dose,ward model=cox time=age inference", ""},
        {"label=ward features=age,dose", "method=newton"},
        {COLUMNS "l1=0.01", "method=newton"},
        {COLUMNS "method=gt network=path:4 step=0.1 iterations=20", ""},
        {COLUMNS "method=gt network=path:4 iterations=20", ""}};
    for (size_t k = 0; k < TGR_LENGTH(cases); k++) {
        study s = {.size = SITES, .chain = true};
        char pooled[256];
        snprintf(pooled, sizeof pooled, "%s %s", cases[k][0], cases[k][1]);
        run_fit(&s, cases[k][0], "");
        assert_like_pooled(&s, pooled, 1e-9);
        assert_true(!strstr(s.sites[0].log, "NOT MASKED") == !strstr(pooled, "=gt"));
        release_study(&s);
    }
}

static size_t occurrences(const char *text, const char *words) {
    size_t count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

/* Sparse rows ask which features are used, and cross-validation which folds. */
static void sparse_rows_and_folds_open_nothing_more(void **state) {
    for (int rank = 0; rank < SITES; rank++) {
        memcpy(strrchr(files[rank].path, '.'), ".svm", sizeof ".svm");
        FILE *file = fopen(files[rank].path, "w");
        unsigned short seed[3] = {9, (unsigned short)rank};
        for (int row = 0; row < 200; row++)
            fprintf(file, "%d %d:%.3f %d:1\n", erand48(seed) < 0.3 + 0.1 * (row % 3),
                    1 + (row + rank) % 3, erand48(seed), 400 + 100 * (row % 2));
        fclose(file);
    }
    for (int cv = 0; cv < 2; cv++) {
        study s = {.size = SITES};
        const char *words = cv ? "method=newton l2=cv folds=2 rows-per-parameter=0"
                               : "method=newton rows-per-parameter=0";
        run_fit(&s, words, "");
        assert_like_pooled(&s, words, 1e-6);
        assert_int_equal(occurrences(s.sites[0].log, "    open:"), 5); /* with the index base */
        assert_non_null(strstr(s.sites[0].log, "Which features this site uses\n    masked:"));
        release_study(&s);
    }
    write_files(state);
}

/* As a double, as digits in JSON, or in one of the formats that masks are put on. */
static bool has_received_number(const site *own, double value) {
    const tgr_fixed_format formats[] = {TGR_FIXED_USUAL, TGR_FIXED_ANY};
    char text[2][40];
    snprintf(text[0], sizeof text[0], "\":%.17g", value);
    snprintf(text[1], sizeof text[1], "\",%.17g", value);
    bool found = has_received(own, &value, sizeof value) ||
                 has_received(own, text[0], strlen(text[0])) ||
                 has_received(own, text[1], strlen(text[1]));
    for (size_t k = 0; k < TGR_LENGTH(formats); k++) {
        uint64_t words[34];
        tgr_fixed_encode(formats[k], &value, 1, words);
        found = found || has_received(own, words, formats[k].words * sizeof *words);
    }
    return found;
}

/* A bare share has a top word of all zeros or all ones. Returns how many words there were. */
static size_t assert_all_words_look_random(const site *own, int sender) {
    const tgr_frame_header *header = NULL;
    size_t count = 0;
    for (const message *m = own->inbox; m; m = m->next) {
        if (m->from != sender)
            continue;
        for (size_t k = 0; header && k < header->masked_words; k++, count++) {
            uint64_t word = ((const uint64_t *)m->data)[k];
            assert_in_range(__builtin_popcountll(word), 5, 59); /* but for a chance of 10⁻¹³ */
        }
        header = header ? NULL : (const tgr_frame_header *)m->data;
        header = header && tgr_frame_bytes(header) > 0 ? header : NULL;
    }
    return count;
}

static void a_site_receives_no_other_sites_share(void **state) {
    static const char *const secrets[] = {"Smith",   "surname",      "diagnosis",
                                          "measles", "private-path", "leprosy"};
    site_file before = files[3];
    add_line(3, "Jones,50,1,leprosy,mumps,\n"); /* dropped, for lack of a label */
    add_line(2, "Jones,50,1,leprosy,mumps,0\n");
    files[2].rows++, files[2].ages += 50, files[2].doses++;
    for (int chain = 0; chain < 2; chain++) {
        study s = {.size = SITES, .chain = chain};
        run_fit(&s, COLUMNS "inference", "");
        assert_all_succeeded(&s);
        for (const site *own = s.sites; own < s.sites + SITES; own++) {
            for (size_t k = 0; k < TGR_LENGTH(secrets); k++) {
                assert_false(has_received(own, secrets[k], strlen(secrets[k])));
                assert_null(strstr(own->log, secrets[k]));
            }
            assert_true(has_received(own, "\"surgery\"", 9));
            for (const site_file *other = files; other < files + SITES; other++) {
                const double shares[] = {other->rows,       other->ages,
                                         other->doses,      other->deaths,
                                         other->in_surgery, other->ages / other->rows};
                for (size_t k = 0; k < TGR_LENGTH(shares); k++)
                    assert_false(has_received_number(own, shares[k]));
            }
            /* The key, the columns, the categories and the instruction set. */
            assert_int_equal(occurrences(own->log, "    open:"), 4);
        }
        /* The root hears the others' shares. What comes down the tree is the total. */
        assert_true(assert_all_words_look_random(&s.sites[1], 0) > 1000);
        assert_true(assert_all_words_look_random(&s.sites[1], 2) > 1000);
        double ages = files[0].ages + files[1].ages + files[2].ages + before.ages;
        assert_true(has_received_number(&s.sites[0], ages) == chain);
        assert_false(has_received_number(&s.sites[1], files[2].ages + files[3].ages));
        release_study(&s);
    }
    write_files(state);
}

static void assert_stops(const char *words, const char *own_words, int rank, const char *reason) {
    study s = {.size = SITES};
    run_fit(&s, words, own_words);
    for (int other = 0; other < SITES; other++)
        assert_int_equal(s.sites[other].status, TGR_INVALID);
    if (!strstr(s.sites[rank].error.message, reason))
        fail_msg("expected '%s' in: %s", reason, s.sites[rank].error.message);
    assert_null(strstr(s.sites[rank].log, "The loss"));
    release_study(&s);
}

static void each_site_keeps_its_own_limits(void **state) {
    assert_stops("label=died", "", 0, "only the columns that the study names");
    assert_stops(COLUMNS, "rows-per-parameter=59", 1, "348 rows for 6 parameters");
    assert_stops(COLUMNS, "rows-per-parameter=59", 0, "the site south stopped");
    assert_stops(COLUMNS, "min-count=200", 1, "--min-count 200");
    assert_stops(COLUMNS "step=0.1", "", 0, "newton finds its own step");
    study s = {.size = SITES};
    run_fit(&s, COLUMNS, "rows-per-parameter=58 min-count=1 na=age=999");
    assert_like_pooled(&s, COLUMNS "method=newton", 1e-9);
    release_study(&s);

    FILE *file = fopen(files[1].path, "w"); /* the numbers name other columns here */
    fputs("age,surname,dose,ward,diagnosis,died\n50,Smith,1,icu,mumps,0\n", file);
    fclose(file);
    assert_stops("label=6 features=2-4", "", 1, "'age', which is at another place");
    write_files(state);
}

static void a_site_notices_that_it_differs_from_the_rest(void **state) {
    write_file(2, "milligrams.csv", 1000, (const char *[]){"0", "1"});
    study s = {.size = SITES};
    run_fit(&s, COLUMNS, "");
    assert_all_succeeded(&s);
    assert_non_null(strstr(last.answers[2].notes, "large at east as at the rest of the study"));
    release_study(&s);
    write_file(2, "words.csv", 1, (const char *[]){"7", "8"});
    assert_stops(COLUMNS "positive=1", "", 2, "whose labels are 7, 8");
    write_files(state);
}

/* One change to the first message with `old` in it that south sends to north, or the reverse. */
static struct {
    const void *old, *new;
    size_t bytes;
    int from;
    bool made;
} forgery;

static void forge(message *sent, int to) {
    if (forgery.made || sent->from != forgery.from || to != 1 - forgery.from ||
        sent->bytes == sizeof(tgr_frame_header))
        return;
    char *found = memmem(sent->data, sent->bytes, forgery.old, forgery.bytes);
    if ((forgery.made = found != NULL))
        memcpy(found, forgery.new, forgery.bytes);
}

static void assert_forgery_is_refused(bool chain, const char *words, const void *old,
                                      const void *new, size_t bytes) {
    study s = {.size = 3, .chain = chain, .tamper = forge};
    forgery.old = old, forgery.new = new, forgery.bytes = bytes, forgery.made = false;
    run_fit(&s, words, "");
    assert_true(forgery.made);
    assert_non_null(strstr(s.sites[1 - forgery.from].error.message, "a message that is damaged"));
    release_study(&s);
}

/* How an open part starts, if its first number is `value`. */
typedef struct {
    uint32_t rank, length;
    double value;
} part_start;

static void sizes_and_places_from_other_sites_are_checked(void **state) {
    (void)state;
    /* The first site's layout, whose names must fill its width. */
    forgery.from = 0;
    assert_forgery_is_refused(false, COLUMNS, "columns\":6", "columns\":9", 10);
    /* The same with a name twice, and with text that is not JSON. */
    assert_forgery_is_refused(false, COLUMNS, "\"dose\"", "\"ward\"", 6);
    assert_forgery_is_refused(false, COLUMNS, "[{\"name\"", "{{\"name\"", 8);

    /* North's own layout on its way back. */
    forgery.from = 1;
    assert_forgery_is_refused(true, COLUMNS, "\"north\",\"format\":\"csv",
                              "\"north\",\"format\":\"tsv", 21);

    /* The instruction set, by its place in a list of three. */
    assert_forgery_is_refused(false, COLUMNS "isa=baseline", &(part_start){1, 8, 2},
                              &(part_start){1, 8, 1e6}, sizeof(part_start));

    /* The place of south's row in nodes.npy, which has 6 parameters. */
    const double places[] = {3, -1, 1e9, NAN};
    for (size_t k = 0; k < TGR_LENGTH(places); k++)
        assert_forgery_is_refused(false, COLUMNS "method=gt step=0.1 iterations=1",
                                  &(part_start){1, 56, 1}, &(part_start){1, 56, places[k]},
                                  sizeof(part_start));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_logistic_fit_takes_at_most_40_rounds),
        cmocka_unit_test(other_models_and_methods_give_the_pooled_fit),
        cmocka_unit_test(sparse_rows_and_folds_open_nothing_more),
        cmocka_unit_test(a_site_receives_no_other_sites_share),
        cmocka_unit_test(sizes_and_places_from_other_sites_are_checked),
        cmocka_unit_test(each_site_keeps_its_own_limits),
        cmocka_unit_test(a_site_notices_that_it_differs_from_the_rest)};
    return cmocka_run_group_tests(tests, write_files, NULL);
}
