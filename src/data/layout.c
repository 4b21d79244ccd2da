/* Agreeing on one list of columns, or on one width and index base, for all parts. */
#include "base/memory.h"
#include "data/study.h"

/* Keys of a layout. They are plain words, because a study's log shows them as they are sent. */
static const char IS_MATRIX[] = "is a matrix";
static const char WIDTH[] = "number of columns";
static const char IS_DENSE[] = "is a dense matrix";
static const char ZERO_BASED[] = "has a LIBSVM index 0";
static const char NAMES[] = "column names";
static const char ROW_NAMES[] = "has row names";
static const char EXTRAS[] = "arrays given besides the table";
static const char MIN_COUNT[] = "--min-count";

static const size_t deciding_options[] = {
    TGR_FIELD(label),       TGR_FIELD(ignore),    TGR_FIELD(features),   TGR_FIELD(categorical),
    TGR_FIELD(positive),    TGR_FIELD(missing),   TGR_FIELD(split),      TGR_FIELD(model),
    TGR_FIELD(task),        TGR_FIELD(precision), TGR_FIELD(numeric),    TGR_FIELD(na),
    TGR_FIELD(recode),      TGR_FIELD(min_count), TGR_FIELD(row_weight), TGR_FIELD(exposure),
    TGR_FIELD(time),        TGR_FIELD(reference), TGR_FIELD(inference),  TGR_FIELD(site_intercepts),
    TGR_FIELD(no_intercept)};

static json_t *settings(const tgr_options *options) {
    json_t *values = json_array();
    for (size_t i = 0; i < TGR_LENGTH(deciding_options); i++) {
        const char *value = tgr_options_get(options, tgr_field_name(deciding_options[i]));
        tgr_push(&values, tgr_json_string(value ? value : ""));
    }
    return values;
}

/* The weights, exposures and times that came as arrays, by their options' names. */
static json_t *extra_arrays(const tgr_part *part) {
    json_t *names = json_array();
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        if (part->extras[extra])
            tgr_push(&names, json_string(tgr_extra_option(extra)));
    return names;
}

/* A site of a study sends no counts, and no options: the common ones are in the study file. */
static tgr_status offer_site_layout(tgr_draft *draft, tgr_error *error) {
    const tgr_part *part = draft->parts;
    const tgr_table *matrix = &part->matrix;
    bool dense =
        part->is_matrix &&
        (!matrix->first || tgr_mostly_filled((double)tgr_table_start(matrix, matrix->rows),
                                             (double)matrix->rows, (double)matrix->columns));
    json_t *names = NULL;
    TGR_TRY(tgr_named_columns(draft, part, &names, error));
    return tgr_offer(
        draft,
        json_pack("{s:s, s:s, s:b, s:I, s:b, s:b, s:o, s:b, s:o, s:I}", "name", draft->study_site,
                  "format", part->format, IS_MATRIX, part->is_matrix, WIDTH,
                  (json_int_t)(part->is_matrix ? matrix->columns : part->width), IS_DENSE, dense,
                  ZERO_BASED, part->least_index == 0, NAMES, names, ROW_NAMES, part->row_names,
                  EXTRAS, extra_arrays(part), MIN_COUNT, (json_int_t)draft->min_count),
        error);
}

tgr_status tgr_offer_layout(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; p < draft->count; p++) {
        const tgr_part *part = &draft->parts[p];
        const tgr_table *matrix = &part->matrix;
        if (part->is_matrix && part->width == 0)
            return tgr_fail(error, TGR_INVALID, "%s has no labels", part->name);
        if (draft->study_site)
            return offer_site_layout(draft, error);
        json_t *names = json_array();
        for (size_t c = 0; c < part->names.count; c++)
            tgr_push(&names, json_string(tgr_words_at(&part->names, c)));
        json_t *facts = json_pack(
            "{s:s, s:s, s:b, s:I, s:I, s:I, s:b, s:b, s:o, s:b, s:o, s:o}", "name", part->name,
            "format", part->format, IS_MATRIX, part->is_matrix, "rows", (json_int_t)part->rows,
            WIDTH, (json_int_t)(part->is_matrix ? matrix->columns : part->width), "entries",
            (json_int_t)tgr_table_start(matrix, matrix->rows), IS_DENSE, !matrix->first, ZERO_BASED,
            part->least_index == 0, NAMES, names, ROW_NAMES, part->row_names, "settings",
            settings(draft->options), EXTRAS, extra_arrays(part));
        TGR_TRY(tgr_offer(draft, facts, error));
    }
    return TGR_OK;
}

static const char *text_of(const json_t *layout, const char *key) {
    const char *text = json_string_value(json_object_get(layout, key));
    return text ? text : "";
}

static size_t width_of(const json_t *layout) {
    return (size_t)json_integer_value(json_object_get(layout, WIDTH));
}

static bool has_names(const json_t *layout) {
    return json_array_size(json_object_get(layout, NAMES)) > 0;
}

static tgr_status check_alike(const json_t *first, const json_t *layout, bool any_width,
                              tgr_error *error) {
    const char *name = text_of(layout, "name"), *first_name = text_of(first, "name");
    for (size_t i = 0; i < json_array_size(json_object_get(first, "settings")) &&
                       i < TGR_LENGTH(deciding_options);
         i++)
        if (!json_equal(json_array_get(json_object_get(first, "settings"), i),
                        json_array_get(json_object_get(layout, "settings"), i)))
            return tgr_fail(
                error, TGR_INVALID,
                "the ranks differ in the option --%s. Start all ranks with the same command",
                tgr_field_name(deciding_options[i]));
    if (!json_equal(json_object_get(first, EXTRAS), json_object_get(layout, EXTRAS)))
        return tgr_fail(error, TGR_INVALID,
                        "%s and %s differ in whether they have weights, exposures or times",
                        first_name, name);
    bool matrix = json_is_true(json_object_get(first, IS_MATRIX));
    if (matrix != json_is_true(json_object_get(layout, IS_MATRIX)) ||
        (matrix && strcmp(text_of(first, "format"), text_of(layout, "format")) != 0))
        return tgr_fail(error, TGR_INVALID, "%s is %s but %s is %s; all must have one format", name,
                        text_of(layout, "format"), first_name, text_of(first, "format"));
    if (!any_width && !has_names(layout) && width_of(layout) != width_of(first))
        return tgr_fail(error, TGR_INVALID, "%s has %zu columns, but %s has %zu", name,
                        width_of(layout), first_name, width_of(first));
    return TGR_OK;
}

static tgr_status choose_width(tgr_draft *draft, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    encoding->matrix = true;
    encoding->pixels = draft->parts[0].pixels;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++)
        encoding->features =
            TGR_MAX(encoding->features, width_of(json_array_get(draft->inbox.items, i)));
    if (draft->parts[0].least_index >= 0) {
        encoding->index_base = tgr_inbox_sum(draft, ZERO_BASED) == 0;
        encoding->features -= (size_t)encoding->index_base;
    }
    draft->dense = tgr_inbox_sum(draft, IS_DENSE) > 0 ||
                   (!draft->study_site &&
                    tgr_mostly_filled(tgr_inbox_sum(draft, "entries"), tgr_inbox_sum(draft, "rows"),
                                      (double)encoding->features));
    return encoding->features ? TGR_OK
                              : tgr_fail(error, TGR_INVALID, "%s has labels but no features",
                                         draft->parts[0].name);
}

static tgr_status take_names(tgr_draft *draft, const json_t *layout, tgr_error *error) {
    const json_t *names = json_object_get(layout, NAMES);
    for (size_t c = 0; c < json_array_size(names); c++) {
        const char *name = json_string_value(json_array_get(names, c));
        if (!name || tgr_words_find(&draft->encoding->names, name, strlen(name)) != TGR_NO_WORD)
            return tgr_study_damaged(error);
        if (tgr_words_add(&draft->encoding->names, name, strlen(name)) != c)
            return tgr_no_memory(error);
    }
    draft->row_names = json_is_true(json_object_get(layout, ROW_NAMES));
    return TGR_OK;
}

/* Whether a reader could have given these sizes. Another site of a study can send anything. */
static bool has_possible_sizes(const json_t *layout) {
    size_t width = width_of(layout), named = json_array_size(json_object_get(layout, NAMES));
    if (json_is_true(json_object_get(layout, IS_MATRIX)))
        return width >= 1 && width <= TGR_MAX_FEATURES;
    return width >= 1 && width <= TGR_MAX_COLUMNS && (named == 0 || named == width);
}

tgr_status tgr_choose_columns(tgr_draft *draft, tgr_error *error) {
    for (size_t i = 0; draft->study_site && i < json_array_size(draft->inbox.items); i++)
        if (!has_possible_sizes(json_array_get(draft->inbox.items, i)))
            return tgr_study_damaged(error);
    /* The first part with a header names the columns of those without. */
    const json_t *first = json_array_get(draft->inbox.items, 0);
    for (size_t i = 1; i < json_array_size(draft->inbox.items) && !has_names(first); i++)
        if (has_names(json_array_get(draft->inbox.items, i)))
            first = json_array_get(draft->inbox.items, i);
    bool any_width = strcmp(text_of(first, "format"), "libsvm") == 0;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++)
        TGR_TRY(check_alike(first, json_array_get(draft->inbox.items, i), any_width, error));
    draft->all_parts = json_array_size(draft->inbox.items);
    draft->largest_min_count = draft->min_count;
    for (size_t i = 0; i < draft->all_parts; i++) {
        const json_t *told = json_object_get(json_array_get(draft->inbox.items, i), MIN_COUNT);
        draft->largest_min_count =
            TGR_MAX(draft->largest_min_count, (size_t)json_integer_value(told));
    }
    bool matrix = draft->parts[0].is_matrix;
    draft->encoding = tgr_encoding_new(matrix ? 1 : width_of(first));
    draft->data->encoding = tgr_encoding_retain(draft->encoding);
    if (!draft->encoding)
        return tgr_no_memory(error);
    return matrix ? choose_width(draft, error) : take_names(draft, first, error);
}
