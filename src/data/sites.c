/* The sites that a column names, and whether every site has rows enough. */
#include "base/memory.h"
#include "data/steps.h"
#include "data/tallies.h"

/* Training drops a row that names no site. A test set keeps it, under this name. */
static const char NO_SITE[] = "(no site)";

static size_t site_field(const tgr_draft *draft) {
    if (draft->purpose != TGR_TO_TEST)
        return draft->choices.site;
    size_t field = tgr_field_with_role(draft->encoding, TGR_SITE);
    return field != TGR_NO_COLUMN && draft->parts[0].column_of[field] != TGR_NO_COLUMN
               ? field
               : TGR_NO_COLUMN;
}

static tgr_status number_rows(tgr_draft *draft, tgr_part *part, tgr_error *error) {
    size_t field = site_field(draft), column = part->column_of[field];
    TGR_TRY(tgr_place_words(draft, part, field, &draft->sites, error));
    part->site = tgr_zeros(part->rows, sizeof *part->site);
    if (!part->site)
        return tgr_no_memory(error);
    for (size_t r = 0; r < part->rows; r++) {
        const tgr_entry *entry = tgr_part_entry(part, r, column);
        part->site[r] = entry && tgr_is_present(entry) ? entry->place : -1;
        if (part->site[r] >= 0 || draft->purpose == TGR_TO_TRAIN)
            continue;
        size_t site = tgr_words_add(&draft->sites, NO_SITE, strlen(NO_SITE));
        if (site == TGR_NO_WORD)
            return tgr_no_memory(error);
        part->site[r] = (int32_t)site;
    }
    return TGR_OK;
}

/* Comes before rows are dropped, so that a site that loses them all is noticed. */
tgr_status tgr_list_sites(tgr_draft *draft, tgr_error *error) {
    size_t field = site_field(draft);
    if (field == TGR_NO_COLUMN)
        return TGR_OK;
    for (size_t p = 0; p < draft->count; p++)
        TGR_TRY(tgr_spell_field(draft, &draft->parts[p], field, error));
    json_t *lists = json_array();
    for (size_t p = 0; p < draft->count; p++)
        tgr_push(&lists,
                 json_pack("[o]", tgr_tallies_of(tgr_column_of(&draft->parts[p], field), 1)));
    tgr_matching rule = draft->encoding->fields[field].matching;
    json_t *tallies = lists ? tgr_merge_tallies(lists, 0, rule, &draft->sites) : NULL;
    tgr_status status = tallies ? TGR_OK : tgr_no_memory(error);
    json_decref(tallies);
    json_decref(lists);
    if (status == TGR_OK && draft->sites.count > TGR_MAX_CATEGORIES)
        return tgr_too_many_values(draft, field, error);
    if (draft->encoding->fields[field].role == TGR_SITE && draft->purpose == TGR_TO_TRAIN)
        tgr_note_spellings(draft, field, &draft->sites, draft->parts[0].notes);
    for (size_t p = 0; status == TGR_OK && p < draft->count; p++)
        status = number_rows(draft, &draft->parts[p], error);
    return status;
}

tgr_status tgr_check_sites(tgr_draft *draft, tgr_error *error) {
    size_t *rows = draft->site_rows = tgr_zeros(draft->sites.count, sizeof *rows);
    draft->site_fills = tgr_zeros(draft->sites.count, sizeof *draft->site_fills);
    if (!rows || !draft->site_fills)
        return tgr_no_memory(error);
    for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        TGR_TRY(tgr_require_rows(draft, part->name, part->kept, error));
        for (size_t r = 0; part->site && r < part->rows; r++)
            if (!part->dropped[r])
                rows[part->site[r]]++;
    }
    for (size_t s = 0; s < draft->sites.count; s++) {
        const char *name = tgr_words_at(&draft->sites, s);
        if (rows[s] == 0 && draft->purpose == TGR_TO_TEST)
            continue;
        if (rows[s] == 0)
            return tgr_fail(error, TGR_INVALID,
                            "the site '%s' has no rows left: each has a missing cell%s. Use "
                            "--missing mean, or --ignore",
                            tgr_show_string(name).text,
                            draft->encoding->extras[TGR_EXTRA_WEIGHT] ? " or a weight of 0" : "");
        TGR_TRY(tgr_require_rows(draft, name, rows[s], error));
    }
    return TGR_OK;
}
