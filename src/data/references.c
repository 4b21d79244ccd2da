/* Reference levels. Such a category has no feature, so the others' weights are differences from it.
 */
#include "base/text.h"
#include "data/steps.h"
#include "loss/loss.h"

/* The field that `length` bytes name, which may be that of the site intercepts; or NULL. */
static tgr_field *field_named(const tgr_draft *draft, const char *name, size_t length) {
    tgr_encoding *encoding = draft->encoding;
    tgr_header header = tgr_draft_header(draft);
    size_t f = encoding->matrix ? TGR_NO_COLUMN : tgr_find_column(header, name, length);
    bool sites = f == TGR_NO_COLUMN ? length == 4 && memcmp(name, "site", 4) == 0
                                    : encoding->fields[f].role == TGR_SITE;
    if (sites && encoding->sites.role == TGR_ONE_HOT)
        return &encoding->sites;
    return f == TGR_NO_COLUMN ? NULL : &encoding->fields[f];
}

/* Names and levels may themselves hold commas and equals signs. So an item starts with the shortest
 * text that names a column and is followed by "=". Returns that sign, or NULL. */
static const char *find_sign(const tgr_draft *draft, const char *item) {
    const char *sign = strchr(item, '=');
    while (sign && !field_named(draft, item, (size_t)(sign - item)))
        sign = strchr(sign + 1, '=');
    return sign;
}

static tgr_status set_reference(tgr_field *field, tgr_shown name, const char *level, size_t length,
                                tgr_error *error) {
    if (field->role != TGR_ONE_HOT)
        return tgr_fail(error, TGR_INVALID,
                        "--reference: '%s' is not a categorical feature. If it holds codes, name "
                        "it in --categorical",
                        name.text);
    tgr_trim(&level, &length);
    char *text = strndup(level, length);
    tgr_lexicon levels = {.words = &field->categories, .rule = field->matching};
    field->reference = text ? tgr_lexicon_find(&levels, text) : TGR_NO_WORD;
    bool searched = tgr_lexicon_release(&levels) && text;
    free(text);
    if (!searched)
        return tgr_no_memory(error);
    field->has_reference = field->reference != TGR_NO_WORD;
    if (field->has_reference)
        return TGR_OK;
    return tgr_fail(
        error, TGR_INVALID,
        "--reference: '%s' has no level '%s'. Its %zu levels run from '%s' to '%s'", name.text,
        tgr_show(level, length).text, field->categories.count,
        tgr_show_string(tgr_words_at(&field->categories, 0)).text,
        tgr_show_string(tgr_words_at(&field->categories, field->categories.count - 1)).text);
}

static tgr_status read_option(tgr_draft *draft, tgr_error *error) {
    for (const char *item = draft->settings->reference; item && *item;) {
        const char *sign = find_sign(draft, item);
        if (!sign)
            return tgr_fail(
                error, TGR_INVALID,
                "--reference takes COLUMN=LEVEL, but '%s' does not start with a column of %s",
                tgr_show_string(item).text, draft->parts[0].name);
        const char *end = strchrnul(sign, ',');
        while (*end && !find_sign(draft, end + 1))
            end = strchrnul(end + 1, ',');
        size_t length = (size_t)(sign - item);
        TGR_TRY(set_reference(field_named(draft, item, length), tgr_show(item, length), sign + 1,
                              (size_t)(end - sign - 1), error));
        item = end + (*end == ',');
    }
    return TGR_OK;
}

/* Without an intercept, the first categorical keeps all its levels and so stands in for one. */
static void take_first_level(tgr_field *field, bool *has_baseline) {
    if (field->role != TGR_ONE_HOT || field->has_reference)
        return;
    field->has_reference = *has_baseline;
    *has_baseline = true;
}

tgr_status tgr_choose_references(tgr_draft *draft, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    const tgr_settings *settings = draft->settings;
    TGR_TRY(read_option(draft, error));
    bool has_baseline = !settings->no_intercept || tgr_names_stratified_loss(settings->model);
    take_first_level(&encoding->sites, &has_baseline);
    for (size_t f = 0; settings->inference && f < encoding->count; f++)
        take_first_level(&encoding->fields[f], &has_baseline);
    tgr_encoding_lay_out(encoding);
    if (encoding->matrix)
        encoding->features += tgr_site_features(encoding);
    if (encoding->features > 0)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID, "%s has no features: each column has only one level",
                    draft->parts[0].name);
}
