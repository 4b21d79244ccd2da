/* A site's own limits on what a study reads. */
#include "data/study.h"

#include "base/memory.h"

bool tgr_is_named(const tgr_choices *choices, size_t column) {
    const struct tgr_column_choice *choice = &choices->columns[column];
    bool named = choice->listed || choice->ignored || choice->categorical || choice->numeric;
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        named = named || column == choices->extras[extra];
    return named || column == choices->label;
}

static tgr_status own_choices(const tgr_draft *draft, const tgr_part *part, tgr_choices *choices,
                              tgr_error *error) {
    return tgr_read_choices(tgr_part_header(part), draft->settings, choices, error);
}

tgr_status tgr_named_columns(const tgr_draft *draft, const tgr_part *part, json_t **names,
                             tgr_error *error) {
    tgr_choices choices = {0};
    *names = NULL;
    tgr_status status = part->names.count ? own_choices(draft, part, &choices, error) : TGR_OK;
    *names = status == TGR_OK ? json_array() : NULL;
    for (size_t c = 0; *names && c < part->names.count; c++)
        tgr_push(names, tgr_is_named(&choices, c) ? json_string(tgr_words_at(&part->names, c))
                                                  : json_sprintf("(unused %zu)", c + 1));
    free(choices.columns);
    return status;
}

tgr_status tgr_check_site_data(tgr_draft *draft, tgr_error *error) {
    const tgr_part *part = draft->parts;
    const tgr_settings *settings = draft->settings;
    if (!draft->study_site)
        return TGR_OK;
    if (draft->count > 1 || tgr_site_option(settings))
        return tgr_fail(
            error, TGR_INVALID,
            "a site of a study is one node, so it takes exactly one file and no --split");
    if (!part->is_matrix && part->names.count > 0 &&
        !(settings->features && (settings->label || part->labels_apart)))
        return tgr_fail(error, TGR_INVALID,
                        "%s: a site uses only the columns that the study names, so the study's "
                        "options need \"features\" and \"label\"",
                        part->name);
    return TGR_OK;
}

/* The fields follow the header of the first site, which must not reach into other columns here. */
tgr_status tgr_check_named_columns(tgr_draft *draft, tgr_error *error) {
    const tgr_part *part = draft->parts;
    if (!draft->study_site || part->is_matrix || !draft->settings->features)
        return TGR_OK;
    tgr_choices choices = {0};
    tgr_status status = own_choices(draft, part, &choices, error);
    for (size_t f = 0; status == TGR_OK && f < draft->encoding->count; f++)
        if (draft->encoding->fields[f].role != TGR_IGNORED &&
            !tgr_is_named(&choices, part->column_of[f]))
            status = tgr_fail(error, TGR_INVALID,
                              "%s: the other sites use '%s', which is at another place here than "
                              "the study says. Name the study's columns, instead of numbering them",
                              part->name, tgr_field_title(draft, f).text);
    free(choices.columns);
    return status;
}
