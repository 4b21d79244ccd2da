/* In a study, a site's profile stays at home. The site compares it with one of all the other sites
 * together, which is the masked sum of all profiles less its own. See profiles.c for the keys. */
#include "base/memory.h"
#include "data/steps.h"
#include "data/tallies.h"

/* Per field, and after all fields the rows. SIZED are the values that have a size. A site with at
 * most two values counts in PAIRS, and the squares show whether all such sites have the same two.
 */
enum { VALUES, SIZED, SIZES, ZEROS, PAIRS, LEAST, MOST, SQUARES, PROFILE_LENGTH };

static const json_t *own_column(const tgr_draft *draft, size_t field) {
    return json_array_get(json_object_get(draft->own_profile, "columns"), field);
}

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static void list_facts(const json_t *column, double facts[PROFILE_LENGTH]) {
    facts[VALUES] = number(column, "values");
    facts[SIZED] = number(column, "size") > 0 ? facts[VALUES] : 0;
    facts[SIZES] = facts[SIZED] * number(column, "size");
    facts[ZEROS] = facts[VALUES] * number(column, "zeros");
    facts[PAIRS] = json_object_get(column, "least") != NULL;
    facts[LEAST] = number(column, "least");
    facts[MOST] = number(column, "most");
    facts[SQUARES] = facts[LEAST] * facts[LEAST] + facts[MOST] * facts[MOST];
}

tgr_status tgr_offer_pooled_profile(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site)
        return TGR_OK;
    size_t fields = draft->encoding->count;
    double *facts = tgr_offer_numbers(draft, fields * PROFILE_LENGTH + 1);
    if (!facts)
        return tgr_no_memory(error);
    draft->outbox.later = true;
    draft->own_profile = json_incref(json_array_get(json_array_get(draft->inbox.items, 0), 0));
    for (size_t f = 0; f < fields; f++)
        list_facts(own_column(draft, f), facts + f * PROFILE_LENGTH);
    facts[fields * PROFILE_LENGTH] = number(draft->own_profile, "rows");
    return TGR_OK;
}

static json_t *words_elsewhere(const tgr_draft *draft, size_t field) {
    const json_t *all = json_array_get(draft->all_tallies, field);
    json_t *words = json_array();
    for (size_t k = 0; k < json_array_size(all); k++) {
        const json_t *tally = json_array_get(all, k);
        json_int_t rows =
            tgr_tally_rows(tally) -
            tgr_tally_rows(json_array_get(json_array_get(draft->own_tallies, field), k));
        if (rows > 0)
            tgr_push(&words, json_pack("[s, I]", tgr_tally_word(tally), rows));
    }
    return words;
}

static json_t *column_elsewhere(const tgr_draft *draft, size_t field) {
    const json_t *own = own_column(draft, field);
    double facts[PROFILE_LENGTH], others = (double)draft->ranks - 1;
    list_facts(own, facts);
    for (size_t k = 0; k < PROFILE_LENGTH; k++)
        facts[k] = tgr_earlier_total(draft, field * PROFILE_LENGTH + k) - facts[k];
    if (json_object_get(own, "words"))
        return json_pack("{s:f, s:o}", "values", facts[VALUES], "words",
                         words_elsewhere(draft, field));
    double least = facts[LEAST] / others, most = facts[MOST] / others;
    double size = facts[SIZES] / fmax(facts[SIZED], 1);
    if (facts[VALUES] == 0 || !json_is_object(own) || !isfinite(size))
        return json_is_object(own) ? json_pack("{s:i}", "values", 0) : json_null();
    /* Only whole codes come through the sums exactly. */
    bool pair = facts[PAIRS] == others && least == floor(least) && most == floor(most) &&
                facts[SQUARES] == others * (least * least + most * most);
    return json_pack("{s:f, s:f, s:f, s:o*, s:o*}", "values", facts[VALUES], "size", size, "zeros",
                     facts[ZEROS] / facts[VALUES], "least", pair ? json_real(least) : NULL, "most",
                     pair ? json_real(most) : NULL);
}

tgr_status tgr_compare_with_rest(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site || !draft->own_profile)
        return TGR_OK;
    size_t fields = draft->encoding->count;
    json_t *columns = json_array();
    for (size_t f = 0; f < fields; f++)
        tgr_push(&columns, column_elsewhere(draft, f));
    double rows =
        tgr_earlier_total(draft, fields * PROFILE_LENGTH) - number(draft->own_profile, "rows");
    json_t *sites = json_pack("[O, {s:s, s:f, s:o}]", draft->own_profile, "name",
                              "the rest of the study", "rows", rows, "columns", columns);
    tgr_status status = sites ? tgr_compare_profiles(draft, sites, error) : tgr_no_memory(error);
    json_decref(sites);
    return status;
}
