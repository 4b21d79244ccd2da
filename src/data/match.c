/* Fitting new rows to an existing encoding. */
#include "base/memory.h"
#include "base/text.h"
#include "data/positive.h"
#include "data/quantities.h"
#include "data/steps.h"

/* A matrix's encoding, restated for a table: a numeric field per feature, and the label last or
 * where the option `label` says. */
static tgr_status restate_for_table(tgr_draft *draft, const tgr_part *part, tgr_error *error) {
    const tgr_encoding *like = draft->data->encoding;
    size_t width = part->width - part->row_names;
    size_t features = tgr_own_features(like);
    if (width != features && width != features + 1)
        return tgr_fail(error, TGR_INVALID, "%s has %zu columns, but the model has %zu features",
                        part->name, width, features);
    tgr_encoding *encoding = draft->encoding = tgr_encoding_new(features + 1);
    if (!encoding)
        return tgr_no_memory(error);
    const char *label = draft->settings->label;
    tgr_header header = tgr_part_header(part);
    size_t column = label && width > features && !part->labels_apart
                        ? tgr_find_column(header, label, strlen(label))
                        : part->width - 1;
    if (column == TGR_NO_COLUMN || column < part->row_names)
        return tgr_fail(error, TGR_INVALID, "--label: %s has no column '%s'", part->name,
                        tgr_show_string(label ? label : "").text);
    encoding->label = width > features ? column - part->row_names : features;
    for (size_t f = 0; f < encoding->count; f++)
        encoding->fields[f] =
            (tgr_field){.role = f == encoding->label ? TGR_LABEL : TGR_NUMERIC, .mean = NAN};
    tgr_encoding_lay_out(encoding);
    return TGR_OK;
}

static tgr_status check_matrix(tgr_draft *draft, tgr_part *part, tgr_error *error) {
    size_t features = tgr_own_features(draft->encoding);
    const tgr_table *matrix = &part->matrix;
    if (part->least_index < 0 && matrix->columns != features)
        return tgr_fail(error, TGR_INVALID, "%s has %zu features, but the model has %zu",
                        part->name, matrix->columns, features);
    draft->dense = tgr_mostly_filled((double)tgr_table_start(matrix, matrix->rows),
                                     (double)matrix->rows, (double)features);
    return TGR_OK;
}

tgr_status tgr_match_columns(tgr_draft *draft, tgr_error *error) {
    const tgr_encoding *like = draft->data->encoding;
    if (like->matrix && !draft->parts[0].is_matrix)
        TGR_TRY(restate_for_table(draft, &draft->parts[0], error));
    else
        draft->encoding = tgr_encoding_retain(like);
    for (size_t p = 0; p < draft->count; p++) {
        tgr_part *part = &draft->parts[p];
        if (part->is_matrix)
            TGR_TRY(check_matrix(draft, part, error));
        TGR_TRY(tgr_map_columns(draft->encoding, draft->purpose, part, error));
    }
    if (like->pixels && !draft->parts[0].pixels)
        tgr_note(draft->notes, "The model expects pixels from 0 to 1, and %s was not rescaled.",
                 draft->parts[0].name);
    return TGR_OK;
}

/* A marker such as NA is a name if the training data had it as one. */
static tgr_status match_markers(const tgr_field *field, tgr_part_column *column, tgr_error *error) {
    tgr_lexicon categories = {.words = &field->categories, .rule = field->matching};
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_reading *reading = &column->entries[w].reading;
        if (reading->kind == TGR_CELL_MARKER &&
            tgr_lexicon_find(&categories, tgr_words_at(&column->words, w)) != TGR_NO_WORD)
            reading->kind = TGR_CELL_WORD;
    }
    return tgr_lexicon_release(&categories) ? TGR_OK : tgr_no_memory(error);
}

/* Under --positive, labels are text unless they are numbers alone, among which "-" is missing. */
static bool has_text_labels(const tgr_draft *draft, const tgr_part *part) {
    const tgr_encoding *like = draft->data->encoding;
    size_t column = part->column_of[draft->encoding->label], cells[TGR_CELL_KINDS];
    if (!like->positive || column == TGR_NO_COLUMN)
        return tgr_encoding_classes(like) > 0;
    tgr_part_count_kinds(part, column, cells);
    return !tgr_is_threshold(like->positive) &&
           (cells[TGR_CELL_WORD] > 0 || cells[TGR_CELL_NUMBER] == 0);
}

tgr_status tgr_match_cells(tgr_draft *draft, tgr_error *error) {
    tgr_part *part = &draft->parts[0]; /* new rows are one part */
    draft->text_labels = has_text_labels(draft, part);
    for (size_t f = 0; f < draft->encoding->count; f++) {
        const tgr_field *field = tgr_trained_field(draft, f);
        if (part->column_of[f] == TGR_NO_COLUMN)
            continue;
        if (tgr_is_textual(draft, f))
            TGR_TRY(match_markers(field->role == TGR_SITE ? &draft->encoding->sites : field,
                                  tgr_column_of(part, f), error));
        else if (tgr_reads_role(field->role, draft->purpose))
            TGR_TRY(tgr_require_quantities(draft, f, error));
    }
    return TGR_OK;
}
