/* Which column is the label, the site, a feature or left out, as the options say. */
#include "base/memory.h"
#include "data/steps.h"

static tgr_status assign_extras(tgr_draft *draft, tgr_error *error) {
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++) {
        size_t f = draft->choices.extras[extra];
        if (f == TGR_NO_COLUMN)
            continue;
        const struct tgr_column_choice *choice = &draft->choices.columns[f];
        tgr_field *field = &draft->encoding->fields[f];
        if (choice->listed || (field->role != TGR_NUMERIC && field->role != TGR_IGNORED))
            return tgr_fail(error, TGR_INVALID,
                            "--%s names '%s', which is already the label, a listed feature or the "
                            "column of another option",
                            tgr_extra_option(extra), tgr_field_title(draft, f).text);
        field->role = tgr_role_of(extra);
    }
    return TGR_OK;
}

static tgr_status assign_roles(tgr_draft *draft, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    const tgr_choices *choices = &draft->choices;
    const struct tgr_column_choice *label = &choices->columns[choices->label];
    encoding->label = choices->label;
    if (draft->settings->label && draft->parts[0].labels_apart &&
        encoding->label != encoding->count - 1)
        return tgr_fail(
            error, TGR_INVALID,
            "give the labels as an array, or name their column with --label, but not both");
    if (label->ignored || label->listed || encoding->label == choices->site)
        return tgr_fail(error, TGR_INVALID,
                        "'%s' is the label, so --ignore, --features and --split cannot name it; "
                        "--label chooses another",
                        tgr_field_title(draft, encoding->label).text);
    for (size_t f = 0; f < encoding->count; f++) {
        const struct tgr_column_choice *choice = &choices->columns[f];
        if (choice->categorical && choice->numeric)
            return tgr_fail(error, TGR_INVALID, "--categorical and --numeric both name '%s'",
                            tgr_field_title(draft, f).text);
        bool feature = !choice->ignored && (choice->listed || !draft->settings->features);
        encoding->fields[f].role = feature ? TGR_NUMERIC : TGR_IGNORED;
        if (f == choices->site)
            encoding->fields[f].role = feature && choice->listed ? TGR_ONE_HOT : TGR_SITE;
    }
    encoding->fields[encoding->label].role = TGR_LABEL;
    TGR_TRY(assign_extras(draft, error));
    const struct tgr_column_choice *first = &choices->columns[0];
    if (draft->row_names && encoding->fields[0].role == TGR_NUMERIC &&
        !(first->listed || first->categorical || first->numeric)) {
        encoding->fields[0].role = TGR_IGNORED;
        tgr_note(draft->notes,
                 "The first column has no name, so it was left out as the rows' index.");
    }
    return TGR_OK;
}

static tgr_status refuse_column_options(const tgr_draft *draft, tgr_error *error) {
    static const size_t options[] = {
        TGR_FIELD(label),   TGR_FIELD(ignore),     TGR_FIELD(features), TGR_FIELD(categorical),
        TGR_FIELD(numeric), TGR_FIELD(row_weight), TGR_FIELD(exposure), TGR_FIELD(time)};
    const char *option = tgr_site_option(draft->settings) ? "split column:NAME" : NULL;
    for (size_t i = 0; i < TGR_LENGTH(options); i++)
        if (tgr_options_has(draft->options, tgr_field_name(options[i])))
            option = tgr_field_name(options[i]);
    if (option)
        return tgr_fail(error, TGR_INVALID,
                        "--%s picks columns of a table, but %s is a matrix with labels (%s)",
                        option, draft->parts[0].name, draft->parts[0].format);
    return TGR_OK;
}

/* A column that only this part has would be dropped without a word. */
static tgr_status refuse_extra_columns(const tgr_draft *draft, const tgr_part *part,
                                       tgr_error *error) {
    if (draft->settings->features || part->names.count == 0)
        return TGR_OK;
    bool *used = tgr_zeros(part->width, sizeof *used);
    if (!used)
        return tgr_no_memory(error);
    for (size_t f = 0; f < draft->encoding->count; f++)
        if (part->column_of[f] != TGR_NO_COLUMN)
            used[part->column_of[f]] = true;
    size_t extra = part->row_names;
    while (extra < part->width && used[extra])
        extra++;
    free(used);
    if (extra == part->width)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "%s has the column '%s', which the first file lacks; name the common ones with "
                    "--features",
                    part->name, tgr_show_string(tgr_words_at(&part->names, extra)).text);
}

tgr_status tgr_choose_roles(tgr_draft *draft, tgr_error *error) {
    const tgr_encoding *encoding = draft->encoding;
    tgr_header header = tgr_draft_header(draft);
    if (encoding->matrix)
        TGR_TRY(refuse_column_options(draft, error));
    TGR_TRY(tgr_read_choices(header, draft->settings, &draft->choices, error));
    TGR_TRY(assign_roles(draft, error));
    for (size_t p = 0; p < draft->count; p++) {
        TGR_TRY(tgr_map_columns(encoding, TGR_TO_TRAIN, &draft->parts[p], error));
        TGR_TRY(refuse_extra_columns(draft, &draft->parts[p], error));
    }
    return TGR_OK;
}
