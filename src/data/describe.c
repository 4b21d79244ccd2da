/* Saying what was read and inferred. The keys are listed in trackgrad/data.h. */
#include "base/memory.h"
#include "base/text.h"
#include "data/study.h"

enum { MOST_NOTES = 30 };

/* Training refuses a class with fewer than min_count rows. In a test set, its count is left at 0.
 */
static json_t *count_classes(const tgr_draft *draft) {
    const tgr_data *data = draft->data;
    json_t *counts = json_array();
    for (size_t k = 0; k < data->classes; k++)
        tgr_push(&counts, json_integer(0));
    for (size_t r = 0; counts && data->classes && data->target && r < data->table.rows; r++) {
        json_t *count = json_array_get(counts, (size_t)data->target[r]);
        json_integer_set(count, json_integer_value(count) + 1);
    }
    for (size_t k = 0; k < json_array_size(counts); k++)
        if ((size_t)json_integer_value(json_array_get(counts, k)) < draft->min_count)
            json_integer_set(json_array_get(counts, k), 0);
    return counts;
}

static bool keep_site_facts(const tgr_draft *draft) {
    tgr_data *data = draft->data;
    bool ready = (data->site_facts = tgr_zeros(tgr_site_count(data), sizeof *data->site_facts));
    for (size_t s = 0; ready && s < tgr_site_count(data); s++) {
        size_t filled = draft->sites.count ? draft->site_fills[s] : draft->parts[s].filled_cells;
        bool told = filled == 0 || filled >= draft->min_count;
        data->site_facts[s] =
            (tgr_site_facts){strdup(tgr_site_name(draft, s)), told ? (double)filled : NAN};
        ready = data->site_facts[s].name != NULL;
    }
    return ready;
}

static json_t *count_sites(const tgr_draft *draft) {
    const tgr_data *data = draft->data;
    json_t *sites = json_array();
    for (size_t s = 0; (data->sites || data->per_rank) && s < tgr_site_count(data); s++) {
        const tgr_site_facts *site = &data->site_facts[s];
        size_t rows = draft->sites.count ? draft->site_rows[s] : draft->parts[s].kept;
        tgr_push(&sites, json_pack("{s:s, s:I, s:o?}", "name", site->name, "rows", (json_int_t)rows,
                                   "filled_cells",
                                   isnan(site->filled_cells)
                                       ? NULL
                                       : json_integer((json_int_t)site->filled_cells)));
    }
    return sites;
}

tgr_status tgr_offer_report(tgr_draft *draft, tgr_error *error) {
    if (!keep_site_facts(draft))
        return tgr_no_memory(error);
    tgr_notes *notes = tgr_notes_new();
    size_t filled = 0, dropped = 0, weightless = 0;
    for (size_t p = 0; p < draft->count; p++) {
        filled += draft->parts[p].filled_cells;
        dropped += draft->parts[p].rows - draft->parts[p].kept;
        weightless += draft->parts[p].weightless;
        tgr_notes_extend(notes, draft->parts[p].notes);
    }
    json_t *remarks = tgr_notes_json(notes);
    tgr_notes_free(notes);
    return tgr_offer_statistics(
        draft,
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "rows",
                  (json_int_t)draft->data->table.rows, "filled", (json_int_t)filled, "dropped",
                  (json_int_t)dropped, "weightless", (json_int_t)weightless, "classes",
                  count_classes(draft), "sites", count_sites(draft), "notes", remarks),
        error);
}

/* In a study the report stays at its site, and these of its counts are summed under masks. The
 * classes' follow them. */
static const char *const report_counts[] = {"rows", "filled", "dropped", "weightless"};

static json_t *report_count(const tgr_draft *draft, size_t k) {
    const json_t *report = json_array_get(draft->inbox.items, 0);
    size_t named = TGR_LENGTH(report_counts);
    return k < named ? json_object_get(report, report_counts[k])
                     : json_array_get(json_object_get(report, "classes"), k - named);
}

tgr_status tgr_offer_report_counts(tgr_draft *draft, tgr_error *error) {
    if (!draft->study_site)
        return TGR_OK;
    size_t length = TGR_LENGTH(report_counts) + draft->data->classes;
    double *counts = tgr_offer_numbers(draft, length);
    for (size_t k = 0; counts && k < length; k++)
        counts[k] = json_number_value(report_count(draft, k));
    return counts ? TGR_OK : tgr_no_memory(error);
}

/* The arrays `key` of all ranks, end to end. */
static json_t *joined(const tgr_draft *draft, const char *key) {
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++)
        json_array_extend(all, json_object_get(json_array_get(draft->inbox.items, i), key));
    return all;
}

static json_t *all_notes(const tgr_draft *draft, size_t filled, size_t dropped) {
    /* The notes on all parts go first, so that many parts cannot crowd them out. */
    json_t *all = tgr_notes_json(draft->notes), *single = joined(draft, "notes");
    json_array_extend(all, single);
    json_decref(single);
    size_t count = json_array_size(all);
    tgr_notes *notes = tgr_notes_new();
    for (size_t k = 0; k < count && k < MOST_NOTES; k++)
        tgr_note(notes, "%s", json_string_value(json_array_get(all, k)));
    json_decref(all);
    if (count > MOST_NOTES)
        tgr_note(notes, "There were %zu more such notes.", count - MOST_NOTES);
    if (filled)
        tgr_note(notes, "Filled %zu missing cell%s with the %s mean.", filled,
                 filled == 1 ? "" : "s",
                 draft->purpose == TGR_TO_TRAIN ? "column's" : "training data's");
    size_t weightless = (size_t)tgr_inbox_sum(draft, "weightless");
    if (weightless)
        tgr_note(notes, "Dropped %zu row%s with a weight of 0.", weightless,
                 weightless == 1 ? "" : "s");
    dropped -= weightless;
    if (dropped)
        tgr_note(notes, "Dropped %zu row%s with a missing %s.", dropped, dropped == 1 ? "" : "s",
                 draft->settings->missing == TGR_MISSING_DROP
                     ? "cell"
                     : tgr_vital_cells(draft->data->encoding));
    all = tgr_notes_json(notes);
    tgr_notes_free(notes);
    return all;
}

static json_int_t class_rows(const tgr_draft *draft, size_t class) {
    json_int_t rows = 0;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++) {
        const json_t *report = json_array_get(draft->inbox.items, i);
        rows += json_integer_value(json_array_get(json_object_get(report, "classes"), class));
    }
    return rows;
}

tgr_status tgr_describe(tgr_draft *draft, tgr_error *error) {
    tgr_data *data = draft->data;
    const tgr_encoding *encoding = data->encoding;
    for (size_t k = 0; draft->study_site && k < draft->inbox.length; k++)
        json_integer_set(report_count(draft, k), (json_int_t)tgr_inbox_total(draft, k));
    json_t *counts = json_array(), *categorical = json_object(), *ignored = json_array();
    for (size_t k = 0; k < data->classes; k++)
        tgr_push(&counts, json_integer(class_rows(draft, k)));
    for (size_t f = 0; f < encoding->count; f++) {
        const tgr_field *field = &encoding->fields[f];
        bool unnamed =
            draft->study_site && draft->choices.columns && !tgr_is_named(&draft->choices, f);
        if (field->role == TGR_IGNORED && !unnamed)
            tgr_push(&ignored, json_string(tgr_encoding_name(encoding, f).text));
        if (field->role == TGR_ONE_HOT)
            json_object_set_new(categorical, tgr_encoding_name(encoding, f).text,
                                json_integer((json_int_t)field->categories.count));
    }
    size_t filled = (size_t)tgr_inbox_sum(draft, "filled");
    size_t dropped = (size_t)tgr_inbox_sum(draft, "dropped");
    tgr_shown label = tgr_encoding_name(encoding, encoding->label);
    data->total_rows = (size_t)tgr_inbox_sum(draft, "rows");
    data->description = json_pack(
        "{s:s, s:I, s:I, s:b, s:s?, s:s, s:o, s:o, s:s?, s:s, s:I, s:I, s:o, s:o, s:o, s:o}",
        "format", draft->parts[0].format, "rows", (json_int_t)data->total_rows, "features",
        (json_int_t)encoding->features, "sparse", data->table.first != NULL, "label",
        encoding->matrix ? NULL : label.text, "task",
        data->classes ? "classification" : "regression", "classes",
        json_deep_copy(encoding->class_names), "class_counts", counts, "event",
        data->classes == 2 ? tgr_encoding_class(encoding, 1) : NULL, "missing",
        TGR_TEXT_OF(draft->options, missing), "filled_cells", (json_int_t)filled, "dropped_rows",
        (json_int_t)dropped, "categorical", categorical, "ignored", ignored, "sites",
        joined(draft, "sites"), "notes", all_notes(draft, filled, dropped));
    return data->description ? TGR_OK : tgr_no_memory(error);
}
