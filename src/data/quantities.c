/* Making sure that a column holds only numbers, or only dates. */
#include "data/quantities.h"

#include "data/date.h"

static bool is_quantity(tgr_cell_kind kind, bool dates) {
    return dates ? kind == TGR_CELL_DATE : kind == TGR_CELL_TRUTH || tgr_is_number(kind);
}

static tgr_status refuse_stray(const tgr_draft *draft, const tgr_part *part, size_t field,
                               size_t row, tgr_error *error) {
    bool choosing = draft->purpose == TGR_TO_TRAIN && !part->is_matrix &&
                    !tgr_is_extra(draft->encoding->fields[field].role);
    return tgr_part_fail(
        part, row, error, "'%s' in '%s' is not a %s%s. Correct the cell, %s",
        tgr_part_show(part, row, part->column_of[field]).text, tgr_field_title(draft, field).text,
        tgr_trained_field(draft, field)->dates ? "date like the others" : "number",
        draft->all_parts > 1 && tgr_column_of(part, field)->bare == TGR_CELL_MISSING
            ? ", as its values at other sites are"
            : "",
        choosing ? "give it a meaning with --na or --recode, or name the column "
                   "in --categorical or --ignore"
                 : "or give it a meaning with --na or --recode");
}

static tgr_status refuse_doubt(const tgr_draft *draft, const tgr_part *part, size_t field,
                               size_t row, tgr_error *error) {
    tgr_shown name = tgr_field_title(draft, field);
    if (tgr_trained_field(draft, field)->dates)
        return tgr_part_fail(part, row, error,
                             "the date '%s' in '%s' reads in more than one order of day, month and "
                             "year; say which with --date-order dmy, mdy or ymd",
                             tgr_part_show(part, row, part->column_of[field]).text, name.text);
    return tgr_part_fail(part, row, error,
                         "the comma in '%s' may mark decimals or thousands, as in 1,234; say which "
                         "with --decimal comma or --decimal point",
                         name.text);
}

/* Reads what is still open as a date: 20240201 by its digits, and 01/02/2024 in the order of the
 * training data, if this file shows none. */
static void finish_dates(const tgr_draft *draft, tgr_part *part, size_t field) {
    tgr_part_column *column = tgr_column_of(part, field);
    unsigned ruled_out =
        column->style.ruled_out | tgr_orders_ruled_out(tgr_trained_field(draft, field)->date_order);
    if (draft->purpose != TGR_TO_TRAIN && ruled_out != TGR_ANY_DATE_ORDER) {
        column->style.ruled_out = (unsigned char)ruled_out;
        tgr_part_read_again(part, part->column_of[field]);
    }
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_reading *reading = &column->entries[w].reading;
        double day = tgr_date_from_digits(reading->value);
        if (reading->kind == TGR_CELL_NUMBER && !isnan(day))
            *reading = (tgr_reading){.kind = TGR_CELL_DATE, .value = day};
    }
}

static tgr_status check_words(const tgr_draft *draft, const tgr_part *part, size_t field,
                              bool dates, tgr_error *error) {
    const tgr_part_column *column = tgr_column_of(part, field);
    for (size_t w = 0; w < column->words.count; w++) {
        tgr_reading reading = column->entries[w].reading;
        bool stray = reading.kind >= TGR_CELL_WORD && !is_quantity(reading.kind, dates);
        if (column->entries[w].rows == 0 || !(stray || reading.doubtful))
            continue;
        size_t row = tgr_part_first_row(part, part->column_of[field], w);
        return stray ? refuse_stray(draft, part, field, row, error)
                     : refuse_doubt(draft, part, field, row, error);
    }
    return TGR_OK;
}

static tgr_status check_bare_cells(const tgr_draft *draft, tgr_part *part, size_t field, bool dates,
                                   tgr_error *error) {
    tgr_part_column *column = tgr_column_of(part, field);
    if (dates == (column->bare == TGR_CELL_DATE))
        return TGR_OK;
    for (size_t r = 0; r < part->rows; r++) {
        double *cell = tgr_part_cell(part, r, part->column_of[field]);
        if (isnan(*cell))
            continue;
        if (!dates || isnan(tgr_date_from_digits(*cell)))
            return refuse_stray(draft, part, field, r, error);
        *cell = tgr_date_from_digits(*cell);
    }
    column->bare = dates ? TGR_CELL_DATE : TGR_CELL_NUMBER;
    return TGR_OK;
}

tgr_status tgr_require_quantities(const tgr_draft *draft, size_t field, tgr_error *error) {
    bool dates = tgr_trained_field(draft, field)->dates;
    for (tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        if (dates)
            finish_dates(draft, part, field);
        TGR_TRY(check_words(draft, part, field, dates, error));
        TGR_TRY(check_bare_cells(draft, part, field, dates, error));
    }
    return TGR_OK;
}
