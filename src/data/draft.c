/* Carrying the facts of the steps from part to part and from rank to rank. */
#include "data/draft.h"

#include "base/memory.h"

void tgr_push(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

tgr_status tgr_offer(tgr_draft *draft, json_t *facts, tgr_error *error) {
    if (!draft->outbox.items)
        draft->outbox.items = json_array();
    return json_array_append_new(draft->outbox.items, facts) == 0 ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_offer_statistics(tgr_draft *draft, json_t *facts, tgr_error *error) {
    draft->outbox.stay = true;
    return tgr_offer(draft, facts, error);
}

double *tgr_offer_numbers(tgr_draft *draft, size_t length) {
    draft->outbox = (tgr_facts){.numbers = tgr_zeros(draft->count, length * sizeof(double)),
                                .rows = draft->count,
                                .length = length};
    return draft->outbox.numbers;
}

void tgr_facts_release(tgr_facts *facts) {
    json_decref(facts->items);
    free(facts->numbers);
    *facts = (tgr_facts){0};
}

static double total_of(const tgr_facts *facts, size_t index) {
    double total = 0;
    for (size_t row = 0; row < facts->rows; row++)
        total += facts->numbers[row * facts->length + index];
    return total;
}

double tgr_inbox_total(const tgr_draft *draft, size_t index) {
    return total_of(&draft->inbox, index);
}

double tgr_earlier_total(const tgr_draft *draft, size_t index) {
    return total_of(&draft->earlier, index);
}

double tgr_inbox_sum(const tgr_draft *draft, const char *key) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++) {
        const json_t *fact = json_object_get(json_array_get(draft->inbox.items, i), key);
        sum += json_is_true(fact) ? 1 : json_number_value(fact);
    }
    return sum;
}

size_t tgr_kept_rows(const tgr_draft *draft) {
    size_t rows = 0;
    for (size_t p = 0; p < draft->count; p++)
        rows += draft->parts[p].kept;
    return rows;
}

tgr_status tgr_require_rows(const tgr_draft *draft, const char *name, size_t rows,
                            tgr_error *error) {
    if (rows >= draft->min_count)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "a site has fewer rows than --min-count %zu, so its sums would give them away: "
                    "'%s'. Join it with another, or lower --min-count",
                    draft->min_count, tgr_show_string(name).text);
}

/* Replaces this rank's rows by those of all ranks, or in a study by one row that is their sum. */
static tgr_status pool_numbers(tgr_facts *facts, tgr_group *group, tgr_error *error) {
    if (tgr_group_is_study(group))
        return (facts->later ? tgr_group_sum_later : tgr_group_sum_counts)(group, facts->numbers,
                                                                           facts->length, error);
    size_t *offsets = NULL, row_bytes = facts->length * sizeof(double);
    char *bytes = NULL;
    TGR_TRY(tgr_group_allgather(group, facts->numbers, facts->rows * row_bytes, &bytes, &offsets,
                                error));
    free(facts->numbers);
    facts->numbers = (double *)bytes;
    facts->rows = offsets[tgr_group_size(group)] / row_bytes;
    free(offsets);
    return TGR_OK;
}

/* Jansson prints 17 digits, so numbers arrive exact. */
static tgr_status pool_items(tgr_facts *facts, tgr_group *group, tgr_error *error) {
    char *text = json_dumps(facts->items, JSON_COMPACT), *texts = NULL;
    size_t *offsets = NULL;
    tgr_status status =
        tgr_group_allgather(group, text, text ? strlen(text) : 0, &texts, &offsets, error);
    free(text);
    TGR_TRY(status);
    json_decref(facts->items);
    facts->items = json_array();
    for (int rank = 0; status == TGR_OK && rank < tgr_group_size(group); rank++) {
        json_t *items =
            json_loadb(texts + offsets[rank], offsets[rank + 1] - offsets[rank], 0, NULL);
        if (tgr_group_is_study(group) && json_array_size(items) != 1) /* a site is one part */
            status = tgr_study_damaged(error);
        else if (json_array_extend(facts->items, items) != 0)
            status = tgr_no_memory(error);
        json_decref(items);
    }
    free(texts);
    free(offsets);
    return status;
}

tgr_status tgr_deliver(tgr_draft *draft, tgr_group *group, const char *subject, tgr_error *error) {
    tgr_facts mine = draft->outbox, *inbox = draft->outbox.later ? &draft->earlier : &draft->inbox;
    draft->outbox = (tgr_facts){0};
    if (mine.items) {
        json_decref(inbox->items);
        inbox->items = mine.items;
    } else {
        free(inbox->numbers);
        json_t *items = inbox->items;
        *inbox = mine;
        inbox->items = items;
    }
    if (!group || (draft->study_site && mine.stay))
        return TGR_OK;
    tgr_study_subject(group, subject);
    return (mine.items ? pool_items : pool_numbers)(inbox, group, error);
}
