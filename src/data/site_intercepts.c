/* The option `site-intercepts`. The sites become one-hot features after all the others. */
#include <stdio.h>

#include "base/memory.h"
#include "data/steps.h"
#include "data/tallies.h"
#include "loss/loss.h"

static bool has_site_column(const tgr_draft *draft) {
    return draft->choices.site != TGR_NO_COLUMN;
}

tgr_status tgr_offer_site_names(tgr_draft *draft, tgr_error *error) {
    if (!draft->settings->site_intercepts)
        return TGR_OK;
    if (tgr_names_stratified_loss(draft->settings->model))
        return tgr_fail(error, TGR_INVALID,
                        "cox already gives each site a baseline hazard of its own. Leave out "
                        "--site-intercepts");
    if (has_site_column(draft) && draft->encoding->fields[draft->choices.site].role != TGR_SITE)
        return tgr_fail(error, TGR_INVALID,
                        "with --site-intercepts, --features cannot name the sites' column");
    json_t *tallies = json_array();
    for (size_t s = 0; s < (has_site_column(draft) ? draft->sites.count : draft->count); s++)
        tgr_push(&tallies, json_pack("[s, I]", tgr_site_name(draft, s),
                                     (json_int_t)(has_site_column(draft) ? draft->site_rows[s]
                                                                         : draft->parts[s].kept)));
    return tgr_offer(draft, json_pack("[o]", tallies), error);
}

/* Files keep their order, and each is a site even if another has its name. */
static json_t *list_parts(tgr_draft *draft, tgr_words *names) {
    json_t *all = json_array();
    for (size_t rank = 0; rank < json_array_size(draft->inbox.items); rank++) {
        draft->first_site = rank == draft->rank ? json_array_size(all) : draft->first_site;
        json_array_extend(all, json_array_get(json_array_get(draft->inbox.items, rank), 0));
    }
    for (size_t s = 0; all && s < json_array_size(all); s++) {
        const char *own = tgr_tally_word(json_array_get(all, s));
        char *numbered = NULL;
        if (tgr_words_find(names, own, strlen(own)) != TGR_NO_WORD &&
            asprintf(&numbered, "%s (site %zu)", own, s + 1) > 0)
            own = numbered;
        if (tgr_words_add(names, own, strlen(own)) != s)
            tgr_push(&all, NULL);
        free(numbered);
    }
    return all;
}

/* Each site of a study must have sent one name, with a number of rows. */
static tgr_status check_study_sites(const tgr_draft *draft, tgr_error *error) {
    for (size_t s = 0; draft->study_site && s < json_array_size(draft->inbox.items); s++) {
        const char *name = NULL;
        json_int_t rows = 0;
        if (json_unpack(json_array_get(draft->inbox.items, s), "[[[sI!]!]!]", &name, &rows) != 0 ||
            rows < 1)
            return tgr_study_damaged(error);
    }
    return TGR_OK;
}

tgr_status tgr_choose_site_intercepts(tgr_draft *draft, tgr_error *error) {
    if (!draft->settings->site_intercepts)
        return TGR_OK;
    TGR_TRY(check_study_sites(draft, error));
    tgr_field *sites = &draft->encoding->sites;
    sites->role = TGR_ONE_HOT;
    sites->matching = has_site_column(draft) ? draft->encoding->fields[draft->choices.site].matching
                                             : TGR_MATCH_EXACT;
    json_t *tallies =
        has_site_column(draft)
            ? tgr_merge_tallies(draft->inbox.items, 0, sites->matching, &sites->categories)
            : list_parts(draft, &sites->categories);
    size_t count = sites->categories.count;
    sites->shares = tallies ? tgr_zeros(count, sizeof *sites->shares) : NULL;
    double rows = 0;
    for (size_t s = 0; sites->shares && s < count; s++)
        rows += sites->shares[s] = (double)tgr_tally_rows(json_array_get(tallies, s));
    for (size_t s = 0; sites->shares && s < count; s++)
        sites->shares[s] /= rows;
    json_decref(tallies);
    if (!sites->shares)
        return tgr_no_memory(error);
    if (count < 2)
        return tgr_fail(error, TGR_INVALID,
                        "--site-intercepts needs several sites: give a file for each, or --split "
                        "column:NAME");
    return TGR_OK;
}

/* The site of all of a part's rows, if no column names it; TGR_NO_WORD if it is unknown. */
static tgr_status find_site_of_part(const tgr_draft *draft, size_t p, size_t *site,
                                    tgr_error *error) {
    const tgr_field *sites = &draft->data->encoding->sites;
    const char *wanted = draft->settings->at_site;
    if (draft->purpose == TGR_TO_TRAIN) {
        *site = draft->first_site + p;
        return TGR_OK;
    }
    tgr_lexicon names = {.words = &sites->categories, .rule = sites->matching};
    *site = tgr_lexicon_find(&names, wanted ? wanted : draft->parts[p].name);
    if (!tgr_lexicon_release(&names))
        return tgr_no_memory(error);
    if (*site == TGR_NO_WORD && wanted)
        return tgr_fail(
            error, TGR_INVALID,
            "--at-site: the model has no site '%s'. Name one of its sites, such as '%s'",
            tgr_show_string(wanted).text,
            tgr_show_string(tgr_words_at(&sites->categories, 0)).text);
    if (*site == TGR_NO_WORD && draft->ranks == sites->categories.count &&
        tgr_field_with_role(draft->data->encoding, TGR_SITE) == TGR_NO_COLUMN)
        *site = draft->rank; /* each rank tests on rows of its own */
    return TGR_OK;
}

static tgr_status place_part(tgr_draft *draft, size_t p, size_t **next, tgr_error *error) {
    tgr_part *part = &draft->parts[p];
    size_t field = tgr_field_with_role(draft->encoding, TGR_SITE), common = TGR_NO_WORD,
           unknown = 0;
    bool by_column = field != TGR_NO_COLUMN && part->column_of[field] != TGR_NO_COLUMN &&
                     (draft->purpose == TGR_TO_TRAIN || !draft->settings->at_site);
    TGR_TRY(by_column ? tgr_place_words(draft, part, field,
                                        &draft->data->encoding->sites.categories, error)
                      : find_site_of_part(draft, p, &common, error));
    for (size_t r = 0; r < part->rows; r++) {
        if (part->dropped[r])
            continue;
        const tgr_entry *entry = by_column ? tgr_part_entry(part, r, part->column_of[field]) : NULL;
        **next =
            entry && tgr_is_present(entry) && entry->place >= 0 ? (size_t)entry->place : common;
        unknown += *(*next)++ == TGR_NO_WORD;
    }
    if (unknown)
        tgr_note(part->notes,
                 "%s: %zu rows do not belong to a site that the model knows, and get the sites' "
                 "mean intercept. --at-site names their site.",
                 part->name, unknown);
    return TGR_OK;
}

tgr_status tgr_place_rows_at_sites(tgr_draft *draft, tgr_error *error) {
    if (draft->data->encoding->sites.role != TGR_ONE_HOT)
        return TGR_OK;
    size_t *next = draft->intercept_of = tgr_aligned(tgr_kept_rows(draft), sizeof *next);
    if (!next)
        return tgr_no_memory(error);
    for (size_t p = 0; p < draft->count; p++)
        TGR_TRY(place_part(draft, p, &next, error));
    return TGR_OK;
}

/* No penalty holds a site's intercept back, so it runs off if the site lacks a class or has no
 * events. Inference names such a term instead. */
static tgr_status check_finite(const tgr_draft *draft, tgr_error *error) {
    const tgr_data *data = draft->data;
    const tgr_loss *loss = tgr_loss_named(draft->settings->model);
    size_t kinds = data->classes ? data->classes : loss && loss->counts_events;
    size_t cells = kinds * tgr_site_count(data), k = 0;
    bool *seen = tgr_zeros(cells, sizeof *seen);
    if (!seen)
        return tgr_no_memory(error);
    for (size_t r = 0; kinds && r < data->table.rows; r++)
        seen[(data->site ? (size_t)data->site[r] : 0) * kinds +
             (data->classes ? (size_t)data->target[r] : 0)] |= data->classes || data->target[r] > 0;
    while (k < cells && seen[k])
        k++;
    free(seen);
    if (k == cells)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "a site %s, so its intercept would be infinite: '%s'. Leave that site out, or "
                    "train without --site-intercepts",
                    data->classes ? "lacks one of the classes" : "has no events",
                    tgr_show_string(tgr_site_name(draft, k / kinds)).text);
}

static void append(tgr_table *table, size_t *used, size_t row, size_t column, double value) {
    if (table->first)
        table->column[*used] = (int32_t)column;
    tgr_table_set(table, table->first ? (*used)++ : row * table->columns + column, value);
}

static void copy_with_sites(const tgr_draft *draft, const tgr_table *from, tgr_table *to) {
    const tgr_field *sites = &draft->data->encoding->sites;
    for (size_t r = 0, e = 0, used = 0; r < from->rows; r++) {
        for (size_t start = e; e < tgr_table_start(from, r + 1); e++)
            append(to, &used, r, from->first ? (size_t)from->column[e] : e - start,
                   tgr_table_get(from, e));
        size_t own = draft->intercept_of[r];
        bool known = own != TGR_NO_WORD;
        for (size_t s = known ? own : 0; s < (known ? own + 1 : sites->categories.count); s++)
            if (!tgr_is_reference(sites, s))
                append(to, &used, r, from->columns + tgr_level_number(sites, s),
                       known ? 1 : sites->shares[s]);
        if (to->first)
            to->first[r + 1] = (int64_t)used;
    }
}

tgr_status tgr_add_site_intercepts(tgr_draft *draft, tgr_error *error) {
    if (!draft->intercept_of)
        return TGR_OK;
    if (draft->purpose == TGR_TO_TRAIN && !draft->settings->inference)
        TGR_TRY(check_finite(draft, error));
    tgr_table *from = &draft->data->table;
    size_t added = tgr_site_features(draft->data->encoding);
    size_t entries = tgr_table_start(from, from->rows);
    tgr_table to = {
        .rows = from->rows, .columns = from->columns + added, .precision = from->precision};
    bool sparse =
        from->first || !tgr_mostly_filled((double)from->columns + 1, 1, (double)to.columns);
    for (size_t r = 0; r < from->rows; r++)
        entries += sparse && draft->intercept_of[r] != TGR_NO_WORD ? 1 : added;
    to.values = tgr_zeros(entries, tgr_real_size(to.precision));
    to.column = sparse ? tgr_aligned(entries, sizeof *to.column) : NULL;
    to.first = sparse ? tgr_zeros(to.rows + 1, sizeof *to.first) : NULL;
    bool ready = to.values && (!sparse || (to.column && to.first));
    if (ready)
        copy_with_sites(draft, from, &to);
    tgr_table_release(ready ? from : &to);
    if (!ready)
        return tgr_no_memory(error);
    *from = to;
    return TGR_OK;
}
