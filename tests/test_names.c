/* Which spellings are one name, which bytes are UTF-8, and lists of names. */
#include "check.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

static void case_and_the_form_of_an_accent_do_not_count(void **state) {
    (void)state;
    const char *same[][2] = {{"Z\u00fcrich", "Zu\u0308rich"},
                             {"\u00c9T\u00c9", "e\u0301t\u00e9"},
                             {"STRASSE", "stra\u00dfe"},
                             {"\u00b5g", "\u03bcg"},
                             {"a\u200bb", "ab"},
                             {"a\u00a0b", "\uff21 b"},
                             {"", ""}};
    const char *other[][2] = {{"a\u00f1o", "ano"}, {"\xe9", "\xc9"}, {"a", ""}};
    for (size_t k = 0; k < TGR_LENGTH(same); k++)
        assert_true(tgr_same_name(same[k][0], strlen(same[k][0]), same[k][1]));
    for (size_t k = 0; k < TGR_LENGTH(other); k++)
        assert_false(tgr_same_name(other[k][0], strlen(other[k][0]), other[k][1]));
    char *key = tgr_name_key("Zu\u0308rich, more", 8, TGR_EXACT_CASE);
    assert_string_equal(key, "Z\u00fcrich");
    free(key);
}

static void a_bad_byte_is_found_wherever_it_is(void **state) {
    (void)state;
    char text[600];
    for (size_t place = 0; place + 3 < sizeof text; place++) {
        memset(text, 'a', sizeof text);
        memcpy(text + place, (char[]){'\xe2', '\x82', '\xac'}, 3); /* the euro sign */
        assert_int_equal(tgr_utf8_prefix(text, sizeof text), sizeof text);
        assert_int_equal(tgr_utf8_prefix(text, place + 2), place);
        text[place] = 'a';
        assert_int_equal(tgr_utf8_prefix(text, sizeof text), place + 1);
    }
}

static void a_list_of_names_is_joined_and_cut_at_its_end(void **state) {
    (void)state;
    char list[12] = "";
    tgr_append(list, sizeof list, ", ", "%s", "ring");
    assert_string_equal(list, "ring");
    tgr_append(list, sizeof list, ", ", "%.1f", 0.5);
    assert_string_equal(list, "ring, 0.5");
    for (int k = 0; k < 2; k++) {
        tgr_append(list, sizeof list, " and ", "%s", "torus");
        assert_string_equal(list, "ring, 0.5 a");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_and_the_form_of_an_accent_do_not_count),
        cmocka_unit_test(a_bad_byte_is_found_wherever_it_is),
        cmocka_unit_test(a_list_of_names_is_joined_and_cut_at_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
