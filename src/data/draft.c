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

double tgr_inbox_total(const tgr_draft *draft, size_t index) {
    double total = 0;
    for (size_t row = 0; row < draft->inbox.rows; row++)
        total += draft->inbox.numbers[row * draft->inbox.length + index];
    return total;
}

double tgr_inbox_most(const tgr_draft *draft, size_t index) {
    double most = 0;
    for (size_t row = 0; row < draft->inbox.rows; row++)
        most = fmax(most, draft->inbox.numbers[row * draft->inbox.length + index]);
    return most;
}

double tgr_inbox_sum(const tgr_draft *draft, const char *key) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++)
        sum += json_number_value(json_object_get(json_array_get(draft->inbox.items, i), key));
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

static tgr_status gather_numbers(const tgr_facts *mine, tgr_group *group, tgr_facts *all,
                                 tgr_error *error) {
    size_t *offsets = NULL, row_bytes = mine->length * sizeof(double);
    char *bytes = NULL;
    TGR_TRY(
        tgr_group_allgather(group, mine->numbers, mine->rows * row_bytes, &bytes, &offsets, error));
    *all = (tgr_facts){.numbers = (double *)bytes,
                       .rows = offsets[tgr_group_size(group)] / row_bytes,
                       .length = mine->length};
    free(offsets);
    return TGR_OK;
}

/* Jansson prints 17 digits, so numbers arrive exact. */
static tgr_status gather_items(const tgr_facts *mine, tgr_group *group, tgr_facts *all,
                               tgr_error *error) {
    char *text = json_dumps(mine->items, JSON_COMPACT), *texts = NULL;
    size_t *offsets = NULL;
    tgr_status status =
        tgr_group_allgather(group, text, text ? strlen(text) : 0, &texts, &offsets, error);
    free(text);
    TGR_TRY(status);
    all->items = json_array();
    for (int rank = 0; status == TGR_OK && rank < tgr_group_size(group); rank++) {
        json_t *items =
            json_loadb(texts + offsets[rank], offsets[rank + 1] - offsets[rank], 0, NULL);
        if (json_array_extend(all->items, items) != 0)
            status = tgr_no_memory(error);
        json_decref(items);
    }
    free(texts);
    free(offsets);
    return tgr_group_agree(group, status, error);
}

tgr_status tgr_deliver(tgr_draft *draft, tgr_group *group, tgr_error *error) {
    tgr_facts mine = draft->outbox;
    if (!mine.items && !mine.numbers)
        return TGR_OK;
    tgr_facts_release(&draft->inbox);
    draft->outbox = (tgr_facts){0};
    if (!group) {
        draft->inbox = mine;
        return TGR_OK;
    }
    tgr_status status = mine.items ? gather_items(&mine, group, &draft->inbox, error)
                                   : gather_numbers(&mine, group, &draft->inbox, error);
    tgr_facts_release(&mine);
    return status;
}
