/* Runs the steps that build a data set. */
#include "data/build.h"

#include "base/memory.h"
#include "data/steps.h"

// clang-format off
static tgr_step *const inferring_steps[] = {
    tgr_drop_weightless_rows,                    tgr_protect_matrices,
    tgr_offer_layout,     tgr_choose_columns,    tgr_choose_roles,   tgr_find_extras,
    tgr_edit_cells,       tgr_check_edits,
    tgr_offer_census,     tgr_choose_kinds,
    tgr_offer_twins,      tgr_choose_matching,
    tgr_list_sites,       tgr_screen_rows,       tgr_check_sites,    tgr_protect_cells,
    tgr_offer_sums,       tgr_choose_means,
    tgr_offer_labels,     tgr_choose_task,       tgr_protect_classes,
    tgr_offer_categories, tgr_choose_categories, tgr_protect_gaps,
    tgr_mark_positives,   tgr_protect_labels,    tgr_check_positives,
    tgr_offer_events,     tgr_check_events,
    tgr_offer_profiles,   tgr_compare_sites,
    tgr_offer_site_names, tgr_choose_site_intercepts,                tgr_choose_references,
    tgr_place_rows_at_sites,                     tgr_encode_extras,  tgr_encode_rows,
    tgr_protect_weights,  tgr_add_site_intercepts,
    tgr_offer_report,     tgr_describe,       NULL};

static tgr_step *const applying_steps[] = {
    tgr_drop_weightless_rows,
    tgr_match_columns,    tgr_find_extras,       tgr_edit_cells,     tgr_match_cells,
    tgr_list_sites,       tgr_screen_rows,       tgr_check_sites,
    tgr_mark_positives,   tgr_offer_events,
    tgr_place_rows_at_sites,                     tgr_encode_extras,  tgr_encode_rows,
    tgr_add_site_intercepts,
    tgr_offer_report,     tgr_describe,       NULL};
// clang-format on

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
    tgr_status status = tgr_group_agree(recipe->group, begin(&draft, recipe, error), error);
    for (tgr_step *const *step = recipe->like ? applying_steps : inferring_steps;
         status == TGR_OK && *step; step++) {
        status = tgr_group_agree(recipe->group, (*step)(&draft, error), error);
        if (status == TGR_OK)
            status = tgr_deliver(&draft, recipe->group, error);
    }
    *data = status == TGR_OK ? draft.data : NULL;
    if (status != TGR_OK)
        tgr_data_free(draft.data);
    tgr_encoding_free(draft.encoding);
    tgr_words_release(&draft.sites);
    tgr_facts_release(&draft.outbox);
    tgr_facts_release(&draft.inbox);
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
