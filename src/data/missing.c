/* Missing cells: refusing them, dropping their rows, or finding the means that fill them. */
#include <float.h>

#include "base/memory.h"
#include "data/extras.h"
#include "data/steps.h"

typedef struct {
    size_t field, column;
    bool textual;
} used_column;

typedef struct {
    const tgr_draft *draft;
    tgr_part *part;
    used_column *used;
    size_t count;
    double largest; /* that the precision holds */
    bool refuse, drop, has_extras;
} screen;

static void list_used_columns(screen *s) {
    const tgr_draft *draft = s->draft;
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        s->has_extras = s->has_extras || s->part->extras[extra] ||
                        s->part->extra_column[extra] != TGR_NO_COLUMN;
    for (size_t f = 0; f < draft->encoding->count; f++) {
        tgr_role role = draft->encoding->fields[f].role;
        if (tgr_reads_role(role, draft->purpose) && s->part->column_of[f] != TGR_NO_COLUMN)
            s->used[s->count++] = (used_column){f, s->part->column_of[f], tgr_is_textual(draft, f)};
    }
}

static tgr_status screen_row(const screen *s, size_t row, tgr_error *error) {
    tgr_part *part = s->part;
    const tgr_encoding *encoding = s->draft->encoding;
    const double *cells = tgr_part_cell(part, row, 0);
    for (const used_column *used = s->used; used < s->used + s->count; used++) {
        double cell = cells[used->column];
        if (fabs(cell) <= s->largest)
            continue;
        const tgr_entry *entry = tgr_cell_entry(&part->columns[used->column], cell);
        cell = entry ? entry->reading.value : cell;
        if (used->textual ? entry && tgr_is_present(entry) : fabs(cell) <= s->largest)
            continue;
        const tgr_field *field = &encoding->fields[used->field];
        if (!isnan(cell))
            return tgr_part_fail(part, row, error, "'%s' in '%s' is infinite or too large",
                                 tgr_part_show(part, row, used->column).text,
                                 tgr_encoding_name(encoding, used->field).text);
        if (s->refuse || (!s->drop && field->role == TGR_NUMERIC && isnan(field->mean)))
            return tgr_part_fail(
                part, row, error, "'%s' is missing or NaN%s",
                tgr_encoding_name(encoding, used->field).text,
                s->draft->purpose == TGR_TO_TRAIN && !part->is_matrix
                    ? "; --missing mean fills such cells, and --missing drop skips their rows"
                    : "");
        if (s->drop || field->role == TGR_LABEL || used->field == s->draft->choices.site ||
            (tgr_is_extra(field->role) && s->draft->purpose != TGR_TO_PREDICT))
            part->dropped[row] = true;
    }
    if (s->has_extras)
        TGR_TRY(tgr_screen_extras(s->draft, part, row, error));
    for (size_t c = 0; part->dropped[row] && c < part->width; c++)
        tgr_part_replace(part, row, c, tgr_word_cell(TGR_NO_WORD));
    part->kept += !part->dropped[row];
    return TGR_OK;
}

static tgr_status screen_part(const tgr_draft *draft, tgr_part *part, tgr_error *error) {
    screen s = {
        .draft = draft,
        .part = part,
        .used = tgr_zeros(draft->encoding->count, sizeof *s.used),
        /* Sums of 10¹⁸ values of this size are still finite. */
        .largest = draft->settings->precision == TGR_F32 ? FLT_MAX : 1e290,
        .refuse =
            draft->settings->missing == TGR_MISSING_REFUSE || part->is_matrix ||
            (part->finite_only && !draft->settings->na && !TGR_GIVEN(draft->options, missing)),
        .drop = draft->settings->missing == TGR_MISSING_DROP && draft->purpose != TGR_TO_PREDICT};
    part->dropped = tgr_zeros(part->rows, sizeof *part->dropped);
    tgr_status status = s.used && part->dropped ? TGR_OK : tgr_no_memory(error);
    if (status == TGR_OK)
        list_used_columns(&s);
    for (size_t r = 0; status == TGR_OK && r < part->rows; r++)
        status = screen_row(&s, r, error);
    free(s.used);
    if (status == TGR_OK && part->kept == 0 && part->weightless > 0)
        return tgr_fail(error, TGR_INVALID, "%s has no rows left: its weights are all zero",
                        part->name);
    if (status == TGR_OK && part->kept == 0)
        return tgr_fail(
            error, TGR_INVALID, "%s has no rows left: each of its %zu rows has a missing %s",
            part->name, part->rows,
            s.drop ? "cell. Use --missing mean, or --ignore" : tgr_vital_cells(draft->encoding));
    return status;
}

tgr_status tgr_screen_rows(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; p < draft->count; p++)
        TGR_TRY(screen_part(draft, &draft->parts[p], error));
    return TGR_OK;
}

/* The sum and the number of the values in each column. */
static void add_up(const tgr_part *part, double *restrict sums, double *restrict counts) {
    for (size_t r = 0; r < part->rows; r++) {
        const double *cells = tgr_part_cell(part, r, 0);
        for (size_t c = 0; c < part->width; c++) {
            double value = tgr_cell_value(&part->columns[c], cells[c]);
            if (isnan(value))
                counts[c]--;
            else
                sums[c] += value;
        }
    }
    for (size_t c = 0; c < part->width; c++)
        counts[c] += (double)part->rows;
}

tgr_status tgr_offer_sums(tgr_draft *draft, tgr_error *error) {
    size_t fields = draft->encoding->count;
    double *offered = tgr_offer_numbers(draft, 2 * fields);
    draft->outbox.later = true;
    for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        double *totals = offered ? tgr_zeros(2 * part->width, sizeof *totals) : NULL;
        if (!totals)
            return tgr_no_memory(error);
        add_up(part, totals, totals + part->width);
        for (size_t f = 0; f < fields; f++, offered += 2) {
            if (draft->encoding->fields[f].role == TGR_NUMERIC) {
                offered[0] = totals[part->column_of[f]];
                offered[1] = totals[part->width + part->column_of[f]];
            }
        }
        free(totals);
    }
    return TGR_OK;
}

tgr_status tgr_choose_means(tgr_draft *draft, tgr_error *error) {
    for (size_t f = 0; f < draft->encoding->count; f++) {
        double mean =
            tgr_earlier_total(draft, 2 * f) / fmax(tgr_earlier_total(draft, 2 * f + 1), 1);
        if (!isfinite(mean)) /* the cells have been screened, so only another site can cause this */
            return tgr_study_damaged(error);
        draft->encoding->fields[f].mean = mean;
    }
    return TGR_OK;
}
