/* Runs the steps that build a data set. */
#include "data/build.h"

#include "base/memory.h"
#include "data/steps.h"

// clang-format off
static tgr_step *const inferring_steps[] = {
    tgr_check_site_data,  tgr_drop_weightless_rows,                  tgr_protect_matrices,
    tgr_offer_layout,     tgr_choose_columns,    tgr_choose_roles,   tgr_check_named_columns,
    tgr_find_extras,      tgr_edit_cells,        tgr_check_edits,
    tgr_offer_census,     tgr_choose_kinds,
    tgr_offer_twins,      tgr_choose_matching,
    tgr_list_sites,       tgr_screen_rows,       tgr_check_sites,    tgr_protect_cells,
    tgr_offer_sums,       tgr_offer_labels,
    tgr_choose_means,     tgr_choose_task,       tgr_protect_classes,
    tgr_offer_categories, tgr_offer_category_names,                  tgr_offer_category_rows,
    tgr_take_category_rows,                      tgr_choose_categories,
    tgr_protect_gaps,
    tgr_mark_positives,   tgr_protect_labels,    tgr_check_positives,
    tgr_offer_events,     tgr_check_events,
    tgr_offer_profiles,   tgr_compare_sites,     tgr_offer_pooled_profile,
    tgr_offer_site_names, tgr_choose_site_intercepts,                tgr_choose_references,
    tgr_place_rows_at_sites,                     tgr_encode_extras,  tgr_encode_rows,
    tgr_protect_weights,  tgr_add_site_intercepts,
    tgr_offer_report,     tgr_offer_report_counts,                   tgr_compare_with_rest,
    tgr_describe,         NULL};

static tgr_step *const applying_steps[] = {
    tgr_drop_weightless_rows,
    tgr_match_columns,    tgr_find_extras,       tgr_edit_cells,     tgr_match_cells,
    tgr_list_sites,       tgr_screen_rows,       tgr_check_sites,
    tgr_mark_positives,   tgr_offer_events,
    tgr_place_rows_at_sites,                     tgr_encode_extras,  tgr_encode_rows,
    tgr_protect_weights,  tgr_add_site_intercepts,
    tgr_offer_report,     tgr_offer_report_counts,                   tgr_describe,       NULL};
// clang-format on

/* What a step's facts are, in the words of a study's log of what left the site. */
static const char *subject_of(tgr_step *step) {
    static const struct {
        tgr_step *step;
        const char *subject;
    } subjects[] = {
        {tgr_offer_layout, "The format of the data, and the columns that the study names"},
        {tgr_offer_census, "For each named column, how many cells are numbers, dates, words or "
                           "missing, and how many different values it has"},
        {tgr_offer_twins, "For each column of text, whether it spells one value in two ways"},
        {tgr_offer_sums, "For each numeric feature, the sum and the number of its values"},
        {tgr_offer_labels, "Whether the labels have many values, and are whole or small numbers"},
        {tgr_offer_category_names, "The categories and classes that have --min-count rows here"},
        {tgr_offer_category_rows, "The rows of each category and class"},
        {tgr_mark_positives,
         "Whether this site has the labels of --positive, and whether it has others"},
        {tgr_offer_events, "Whether this site has events"},
        {tgr_offer_pooled_profile, "For each column, how many values it has and of what size, so "
                                   "that a site can notice if its units or codes differ"},
        {tgr_offer_site_names, "This site's name and number of rows, for --site-intercepts"},
        {tgr_offer_report_counts, "The rows that are used and dropped, the cells that were filled, "
                                  "and the rows of each class"}};
    for (size_t k = 0; k < TGR_LENGTH(subjects); k++)
        if (subjects[k].step == step)
            return subjects[k].subject;
    return "Facts about the data";
}

/* Whether a step judges all sites together, so that a dry run has to leave it out. */
static bool needs_other_sites(tgr_step *step) {
    return step == tgr_check_positives || step == tgr_check_events ||
           step == tgr_choose_site_intercepts;
}

bool tgr_is_private(const tgr_recipe *recipe) {
    return recipe->need_labels && tgr_settings_of(recipe->options)->min_count > 1 &&
           (recipe->group || recipe->rank_mark || TGR_GIVEN(recipe->options, min_count));
}

static tgr_status begin(tgr_draft *draft, const tgr_recipe *recipe, tgr_error *error) {
    draft->notes = tgr_notes_new();
    draft->data = tgr_zeros(1, sizeof *draft->data);
    if (!draft->data)
        return tgr_no_memory(error);
    atomic_init(&draft->data->references, 1);
    draft->data->min_count = draft->min_count;
    draft->data->per_rank = recipe->group != NULL;
    draft->data->encoding = tgr_encoding_retain(recipe->like);
    for (size_t p = 0; p < draft->count; p++)
        if (draft->parts[p].rows == 0)
            return tgr_fail(error, TGR_INVALID, "%s has no rows of data", draft->parts[p].name);
    return draft->notes ? TGR_OK : tgr_no_memory(error);
}

/* The ranks agree on their status only before they communicate. One that fails skips ahead to an
 * agreement at once, which then matches the others' next one. */
static tgr_status take_steps(tgr_draft *draft, const tgr_recipe *recipe, tgr_error *error) {
    tgr_group *group = recipe->group;
    tgr_status status = begin(draft, recipe, error);
    for (tgr_step *const *step = recipe->like ? applying_steps : inferring_steps;
         status == TGR_OK && *step; step++) {
        if (draft->dry_run && needs_other_sites(*step))
            continue;
        status = (*step)(draft, error);
        if (status != TGR_OK || (!draft->outbox.items && !draft->outbox.numbers))
            continue;
        TGR_TRY(tgr_group_agree(group, TGR_OK, error));
        status = tgr_deliver(draft, group, subject_of(*step), error);
    }
    return tgr_group_agree(group, status, error);
}

tgr_status tgr_data_build(const tgr_recipe *recipe, tgr_data **data, tgr_error *error) {
    tgr_draft draft = {.parts = recipe->parts,
                       .count = recipe->count,
                       .options = recipe->options,
                       .settings = tgr_settings_of(recipe->options),
                       .purpose = !recipe->like         ? TGR_TO_TRAIN
                                  : recipe->need_labels ? TGR_TO_TEST
                                                        : TGR_TO_PREDICT,
                       .choices.site = TGR_NO_COLUMN,
                       .rank = (size_t)tgr_group_rank(recipe->group),
                       .ranks = (size_t)tgr_group_size(recipe->group)};
    draft.min_count = tgr_is_private(recipe) ? (size_t)draft.settings->min_count : 1;
    if (tgr_group_is_study(recipe->group))
        draft.study_site = tgr_study_site(recipe->group, (int)draft.rank);
    draft.dry_run = tgr_group_is_dry_run(recipe->group);
    tgr_status status = take_steps(&draft, recipe, error);
    *data = status == TGR_OK ? draft.data : NULL;
    if (status != TGR_OK)
        tgr_data_free(draft.data);
    tgr_encoding_free(draft.encoding);
    tgr_words_release(&draft.sites);
    tgr_facts_release(&draft.outbox);
    tgr_facts_release(&draft.inbox);
    tgr_facts_release(&draft.earlier);
    json_decref(draft.own_profile);
    json_decref(draft.own_tallies);
    json_decref(draft.all_tallies);
    tgr_notes_free(draft.notes);
    free(draft.site_rows);
    free(draft.site_fills);
    free(draft.intercept_of);
    free(draft.choices.columns);
    return status;
}

void tgr_parts_free(tgr_part *parts, size_t count) {
    for (size_t p = 0; parts && p < count; p++)
        tgr_part_release(&parts[p]);
    free(parts);
}
