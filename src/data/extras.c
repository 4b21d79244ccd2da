/* A row's weight, exposure and time: finding them, checking them, and copying them to the data. */
#include "data/extras.h"

#include "base/memory.h"
#include "base/text.h"
#include "data/steps.h"
#include "loss/loss.h"

/* Products and squares of numbers within this range, and sums of those, are still finite. */
static const double SMALLEST = 1e-100, LARGEST = 1e100;

static const char *const nouns[TGR_EXTRAS] = {"weight", "exposure", "time"};

/* New rows have an extra where the training data had it, or else where the option says. */
static tgr_status find_column(const tgr_draft *draft, tgr_part *part, tgr_extra extra,
                              tgr_error *error) {
    const char *option = tgr_extra_option(extra), *name = tgr_options_get(draft->options, option);
    size_t field = tgr_field_with_role(draft->encoding, tgr_role_of(extra));
    size_t *column = &part->extra_column[extra];
    *column = field == TGR_NO_COLUMN ? TGR_NO_COLUMN : part->column_of[field];
    if (!name || draft->purpose == TGR_TO_TRAIN || part->is_matrix)
        return TGR_OK;
    tgr_header header = tgr_part_header(part);
    tgr_header trained = tgr_draft_header(draft);
    if (field == TGR_NO_COLUMN || tgr_find_column(trained, name, strlen(name)) != field)
        return tgr_require_column(header, option, name, strlen(name), column, error);
    return TGR_OK;
}

static bool has(const tgr_draft *draft, const tgr_part *part, tgr_extra extra) {
    return tgr_reads_role(tgr_role_of(extra), draft->purpose) &&
           (part->extras[extra] || part->extra_column[extra] != TGR_NO_COLUMN);
}

static double value_of(const tgr_part *part, tgr_extra extra, size_t row) {
    return part->extras[extra] ? part->extras[extra][row]
                               : tgr_part_value(part, row, part->extra_column[extra]);
}

static tgr_status check_model(const tgr_draft *draft, tgr_error *error) {
    const tgr_loss *loss = tgr_loss_named(draft->settings->model);
    const bool *uses = draft->encoding->extras;
    if (uses[TGR_EXTRA_EXPOSURE] && !(loss && loss->takes_exposure))
        return tgr_fail(error, TGR_INVALID, "--exposure needs --model poisson");
    if (uses[TGR_EXTRA_TIME] != (loss && loss->stratified))
        return tgr_fail(error, TGR_INVALID,
                        uses[TGR_EXTRA_TIME] ? "--time needs --model cox"
                                             : "--model cox needs --time, the column that holds "
                                               "each row's time of event or censoring");
    return TGR_OK;
}

tgr_status tgr_find_extras(tgr_draft *draft, tgr_error *error) {
    bool *uses = draft->data->encoding->extras;
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++) {
        for (size_t p = 0; p < draft->count; p++)
            TGR_TRY(find_column(draft, &draft->parts[p], extra, error));
        if (draft->purpose == TGR_TO_TRAIN)
            uses[extra] = has(draft, &draft->parts[0], extra);
        for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
            bool there = has(draft, part, extra);
            if (part->extras[extra] && part->extra_column[extra] != TGR_NO_COLUMN &&
                draft->purpose == TGR_TO_TRAIN)
                return tgr_fail(error, TGR_INVALID,
                                "give the %ss as an array or as a column, but not both",
                                nouns[extra]);
            if (uses[extra] && !there && tgr_needs_role(tgr_role_of(extra), draft->purpose))
                return tgr_fail(error, TGR_INVALID, "%s has no %ss", part->name, nouns[extra]);
            if (extra == TGR_EXTRA_EXPOSURE && uses[extra] && !there)
                tgr_note(draft->notes, "%s has no exposures, so the predictions are rates.",
                         part->name);
        }
    }
    return draft->purpose == TGR_TO_TRAIN ? check_model(draft, error) : TGR_OK;
}

static const char *fault_of(tgr_extra extra, double value) {
    if (isnan(value))
        return "is missing or is not a number";
    if (value < 0)
        return "is negative";
    if (value == 0)
        return extra == TGR_EXTRA_EXPOSURE ? "is 0, so the row has no rate" : NULL;
    return value > LARGEST || value < SMALLEST ? "is outside the range from 1e-100 to 1e100" : NULL;
}

tgr_status tgr_screen_extras(const tgr_draft *draft, tgr_part *part, size_t row, tgr_error *error) {
    for (tgr_extra extra = 0; extra < TGR_EXTRAS && !part->dropped[row]; extra++) {
        if (!has(draft, part, extra))
            continue;
        double value = value_of(part, extra, row);
        const char *fault = fault_of(extra, value);
        if (fault && isnan(value))
            return tgr_part_fail(part, row, error, "the %s %s", nouns[extra], fault);
        if (fault)
            return tgr_part_fail(part, row, error, "the %s '%s' %s", nouns[extra],
                                 tgr_number(value).text, fault);
        part->dropped[row] = extra == TGR_EXTRA_WEIGHT && value == 0;
        part->weightless += part->dropped[row];
    }
    return TGR_OK;
}

/* A matrix loses those rows before anything is learnt from it. Its labels lose them when they are
 * screened, so that a message can still give a row's own number. */
tgr_status tgr_drop_weightless_rows(tgr_draft *draft, tgr_error *error) {
    for (tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        const double *weights = part->extras[TGR_EXTRA_WEIGHT];
        if (!part->is_matrix || !weights || draft->purpose == TGR_TO_PREDICT)
            continue;
        size_t *rows = tgr_aligned(part->rows, sizeof *rows), count = 0;
        if (!rows)
            return tgr_no_memory(error);
        for (size_t r = 0; r < part->rows; r++)
            if (weights[r] != 0)
                rows[count++] = r;
        tgr_table all = part->matrix;
        tgr_status status = TGR_OK;
        if (count < part->rows) {
            status = tgr_table_select(&all, rows, count, all.precision, &part->matrix, error);
            tgr_table_release(&all);
        }
        free(rows);
        TGR_TRY(status);
    }
    return TGR_OK;
}

tgr_status tgr_encode_extras(tgr_draft *draft, tgr_error *error) {
    tgr_data *data = draft->data;
    double **arrays[TGR_EXTRAS] = {&data->weight, &data->exposure, &data->time};
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++) {
        if (!has(draft, &draft->parts[0], extra))
            continue;
        double *next = *arrays[extra] = tgr_aligned(tgr_kept_rows(draft), sizeof(double));
        if (!next)
            return tgr_no_memory(error);
        for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++)
            for (size_t r = 0; r < part->rows; r++)
                if (!part->dropped[r])
                    *next++ = value_of(part, extra, r);
    }
    return TGR_OK;
}
