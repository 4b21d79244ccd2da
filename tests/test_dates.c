/* Dates in every spelling, against the C library's calendar. */
#include <time.h>

#include "base/memory.h"
#include "base/random.h"
#include "data/date.h"
#include "data_check.h"

static double read_as(const char *text, tgr_date_order order) {
    double days[TGR_DATE_ORDERS];
    return tgr_date_read(text, strlen(text), 1U << order, days) ? days[order] : NAN;
}

static void every_spelling_gives_the_day_of_the_calendar(void **state) {
    (void)state;
    static const struct {
        const char *format;
        tgr_date_order order;
        int resolution; /* in seconds */
    } forms[] = {{"%Y-%m-%d", TGR_MDY, 86400},
                 {"%Y/%-m/%-d", TGR_DMY, 86400},
                 {"%d.%m.%Y", TGR_DMY, 86400},
                 {"%-m/%-d/%y", TGR_MDY, 86400},
                 {"%d-%m-%y", TGR_DMY, 86400},
                 {"%y/%m/%d", TGR_YMD, 86400},
                 {"%d-%b-%y", TGR_MDY, 86400},
                 {"%d%^b%Y", TGR_MDY, 86400},
                 {"%A, %B %-d, %Y", TGR_DMY, 86400},
                 {"%b. %-dth %Y", TGR_DMY, 86400},
                 {"%-d %B %Y, %H:%M", TGR_MDY, 60},
                 {"%m/%d/%Y %I:%M:%S %p", TGR_MDY, 1},
                 {"%Y-%m-%dT%H:%M:%S.000Z", TGR_DMY, 1},
                 {"%a %b %e %H:%M:%S %Y", TGR_DMY, 1},
                 {"%Y%m%dT%H%M%S", TGR_DMY, 1},
                 {"%Y-%m-%d %H:%M:%S CEST", TGR_DMY, 1},
                 {"%d%^b%Y:%H:%M:%S", TGR_MDY, 1},
                 {"%d/%b/%Y:%H:%M:%S +0000", TGR_MDY, 1},
                 {"%Y.%m.%d.", TGR_DMY, 86400},
                 {"%Y_%m_%d", TGR_DMY, 86400},
                 {"%d.%m.%Y %H.%M.%S", TGR_DMY, 1},
                 {"%m/%d/%Y %-I %p", TGR_MDY, 3600},
                 {"%Y-%m-%dT%H", TGR_DMY, 3600},
                 {"%d %m %Y", TGR_DMY, 86400},
                 {"%Y\u5e74%-m\u6708%-d\u65e5", TGR_DMY, 86400},
                 {"%a, %d %b %Y %H:%M:%S +0000", TGR_MDY, 1}};
    tgr_random random = tgr_random_stream(3, TGR_RANDOM_PROBE, 0, 0, 0);
    for (size_t i = 0; i < 20000; i++) {
        /* From 1969 to 2068, which is where short years lie. */
        time_t moment = ((time_t)tgr_random_below(&random, 36500) - 365) * 86400;
        size_t form = i % TGR_LENGTH(forms);
        moment += (time_t)tgr_random_below(&random, 86400) / forms[form].resolution *
                  forms[form].resolution;
        char text[80];
        struct tm parts;
        size_t (*format)(char *, size_t, const char *, const struct tm *) = strftime;
        format(text, sizeof text, forms[form].format, gmtime_r(&moment, &parts));
        if (!(fabs(read_as(text, forms[form].order) - (double)moment / 86400) < 1e-9))
            fail_msg("%s gave %.17g", text, read_as(text, forms[form].order));
    }
    assert_near(read_as("1970-01-02 05:30:00+05:30", TGR_DMY), 1, 0);
    assert_near(read_as("1900-03-01", TGR_DMY), -25508, 0);
    assert_near(read_as("Feb 1970", TGR_DMY), 31, 0);
    assert_near(read_as("1970-02", TGR_DMY), 31, 0);
    assert_near(tgr_date_from_digits(19700201), 31, 0);
    assert_near(tgr_date_from_digits(19700201180000), 31.75, 0);
    assert_true(isnan(tgr_date_from_digits(19700201186000)));
}

static void other_text_is_no_date(void **state) {
    (void)state;
    static const char *const texts[] = {
        "2023-02-29",       "1900-02-29",   "2023-13-01",    "1.2.10",    "10.0.0.1", "1/1280",
        "12-34-56",         "2023-01-01x",  "2023-01/01",    "March 5",   "12:30:00", "123-45-6789",
        "2023-01-01 25:00", "Mayor 5 2020", "2023-01-01 12", "01_02_2023"};
    for (size_t i = 0; i < TGR_LENGTH(texts); i++)
        for (tgr_date_order order = 0; order < TGR_DATE_ORDERS; order++)
            if (!isnan(read_as(texts[i], order)))
                fail_msg("%s was read as a date", texts[i]);
}

static void a_column_settles_the_order_or_is_refused(void **state) {
    (void)state;
    static const char swappable[] = "day,y\n02/01/1970,0\n03/01/1970,1\n";
    assert_refused(read_text(swappable, ""), "line 2: the date '02/01/1970'");
    assert_refused(read_text(swappable, ""), "--date-order");
    assert_ok(read_text(swappable, "date-order=mdy"));
    assert_rows("31 > 0; 59 > 1");
    assert_ok(read_text("day,y\n02/01/1970,0\n13/01/1970,1\n,1\n", ""));
    assert_rows("1 > 0; 12 > 1; 6.5 > 1");
    assert_ok(read_again(swappable, true));
    assert_rows("1 > 0; 2 > 1");
    assert_ok(read_again("day\n01/14/1970\n02/01/1970\n19700105\n4 Jan 1970\n", false));
    assert_rows("13; 31; 4; 3");
    assert_refused(read_again("day\n5\n", false), "'5' in 'day' is not a date");
    assert_ok(read_text("from,to,y\n02/01/1970,13/01/1970,0\n03/01/1970,04/01/1970,1\n", ""));
    assert_rows("1 12 > 0; 2 3 > 1");
    assert_refused(read_text("day,y\n13/01/1970,0\n14/01/1970,1\n01/15/1970,1\n", ""), "line 4");
    assert_ok(read_texts("day,y\n19700102,0\n", "day,y\nJan 3 1970,1\n", ""));
    assert_rows("1 > 0; 2 > 1");
    assert_ok(read_text("day,y\n1970-01-02,0\nNaT,1\n1970-01-04,1\n", ""));
    assert_rows("1 > 0; 2 > 1; 3 > 1");
    assert_ok(read_text("day,y\n19700102,0\n19700103,1\n", "numeric=day"));
    assert_rows("19700102 > 0; 19700103 > 1");
}

/* Past the first few thousand, dates are stored by their value alone. */
static void many_times_keep_their_values_and_their_faults(void **state) {
    (void)state;
    enum { ROWS = 9000 };
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    fputs("when,y\n", out);
    for (int r = 0; r < ROWS; r++)
        fprintf(out, "1970-01-02 %02d:%02d:%02d,%d\n", r / 3600, r / 60 % 60, r % 60, r % 2);
    fflush(out);
    assert_ok(read_text(text, ""));
    for (size_t r = 0; r < ROWS; r++)
        assert_near(feature_at(&data->table, r, 0), 1 + (double)r / 86400, 1e-12);
    fputs("7,0\n", out);
    fclose(out);
    assert_refused(read_text(text, ""), "line 9002: '7' in 'when' is not a date");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_the_day_of_the_calendar),
        cmocka_unit_test(other_text_is_no_date),
        cmocka_unit_test(a_column_settles_the_order_or_is_refused),
        cmocka_unit_test(many_times_keep_their_values_and_their_faults)};
    return cmocka_run_group_tests(tests, NULL, forget_data);
}
