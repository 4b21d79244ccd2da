/* Labels that count events: those of Poisson regression, and the 0 or 1 of Cox regression. */
#include "data/steps.h"
#include "loss/loss.h"

static tgr_status check_part(const tgr_draft *draft, const tgr_part *part, double *has_events,
                             tgr_error *error) {
    bool survival = draft->data->encoding->extras[TGR_EXTRA_TIME];
    size_t column = part->column_of[draft->encoding->label];
    for (size_t r = 0; r < part->rows; r++) {
        if (part->dropped[r])
            continue;
        double events = part->positive ? part->positive[r] : tgr_part_value(part, r, column);
        if (survival && events != 0 && events != 1)
            return tgr_part_fail(part, r, error,
                                 "the event '%s' is neither 0 nor 1; name the labels that mean an "
                                 "event with --positive",
                                 tgr_part_show(part, r, column).text);
        if (events < 0)
            return tgr_part_fail(part, r, error, "the count '%s' is negative",
                                 tgr_part_show(part, r, column).text);
        *has_events = *has_events > 0 || events > 0;
    }
    return TGR_OK;
}

tgr_status tgr_offer_events(tgr_draft *draft, tgr_error *error) {
    tgr_encoding *encoding = draft->data->encoding;
    if (draft->purpose == TGR_TO_TRAIN) {
        const tgr_loss *loss = tgr_loss_named(draft->settings->model);
        encoding->counts = loss && loss->counts_events;
    }
    if (!encoding->counts || draft->purpose == TGR_TO_PREDICT)
        return TGR_OK;
    double *has_events = tgr_offer_numbers(draft, 1);
    if (!has_events)
        return tgr_no_memory(error);
    for (size_t p = 0; p < draft->count; p++)
        TGR_TRY(check_part(draft, &draft->parts[p], &has_events[p], error));
    return TGR_OK;
}

tgr_status tgr_check_events(tgr_draft *draft, tgr_error *error) {
    if (!draft->data->encoding->counts || tgr_inbox_total(draft, 0) > 0)
        return TGR_OK;
    const tgr_part *part = &draft->parts[0];
    tgr_shown label = tgr_field_title(draft, draft->encoding->label);
    if (part->line_count == 0 || draft->all_parts > 1)
        return tgr_fail(error, TGR_INVALID, "%s: there are no events%s: '%s' is 0 in every row",
                        part->name, draft->all_parts > 1 ? " here or at any other site" : "",
                        label.text);
    return tgr_fail(error, TGR_INVALID,
                    "%s: there are no events: '%s' is 0 from line %zu to line %zu", part->name,
                    label.text, tgr_part_line(part, 0), tgr_part_line(part, part->rows - 1));
}
