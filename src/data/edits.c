/* The options `na` and `recode`, which change cells before anything is inferred from them. */
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/steps.h"
#include "data/tallies.h"

/* The field of an edit for "*". */
#define EVERY_FIELD SIZE_MAX

typedef struct {
    size_t field;
    char *site;      /* NULL for all */
    char *old, *new; /* `new` is empty for a missing cell */
} edit;

typedef struct {
    edit *items;
    size_t count, capacity;
} edit_list;

static char *trimmed_copy(const char *text, size_t length) {
    tgr_trim(&text, &length);
    return strndup(text, length);
}

/* The column, and the site if any, that the option's items are now about. */
typedef struct {
    bool known;
    size_t field;
    const char *site;
    size_t site_length;
} target;

static bool find_field(const tgr_draft *draft, const char *name, size_t length, size_t *field) {
    if (length == 1 && *name == '*')
        *field = EVERY_FIELD;
    else if (draft->data->encoding->matrix && tgr_same_name(name, length, "label"))
        *field = draft->encoding->label;
    else
        return (*field = tgr_find_column(tgr_draft_header(draft), name, length)) != TGR_NO_COLUMN;
    return true;
}

/* Reads COLUMN or COLUMN@SITE, up to a `mark` within `length` bytes. Both may hold that mark too.
 * Returns how many bytes that took, with the mark; 0 if there is no such column. */
static size_t read_target(const tgr_draft *draft, const char *item, size_t length, char mark,
                          target *found) {
    for (const char *end = item; (end = memchr(end, mark, length - (size_t)(end - item))); end++) {
        const char *at = memrchr(item, '@', (size_t)(end - item));
        target next = {.known = true};
        if (!find_field(draft, item, (size_t)(end - item), &next.field)) {
            if (!at || !find_field(draft, item, (size_t)(at - item), &next.field))
                continue;
            next.site = at + 1;
            next.site_length = (size_t)(end - next.site);
        }
        *found = next;
        return (size_t)(end - item) + 1;
    }
    return 0;
}

static tgr_status add_edit(edit_list *list, target where, const char *old, size_t old_length,
                           const char *new, size_t new_length, tgr_error *error) {
    if (!tgr_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items))
        return tgr_no_memory(error);
    edit *added = &list->items[list->count++];
    *added = (edit){where.field, where.site ? trimmed_copy(where.site, where.site_length) : NULL,
                    trimmed_copy(old, old_length), trimmed_copy(new, new_length)};
    return added->old && added->new && (added->site || !where.site) ? TGR_OK : tgr_no_memory(error);
}

static tgr_status refuse_item(const tgr_draft *draft, const char *option, const char *form,
                              const char *item, size_t length, char mark, tgr_error *error) {
    size_t name = strcspn(item, (char[]){mark, '@', '\0'}), column = 0;
    if (name < length)
        TGR_TRY(tgr_require_column(tgr_draft_header(draft), option, item, name, &column, error));
    return tgr_fail(error, TGR_INVALID, "--%s takes %s, not '%s'", option, form,
                    tgr_show(item, length).text);
}

/* chol=0,age=-1,999: an item without a column is a further value for the one before. */
static tgr_status parse_na(const tgr_draft *draft, edit_list *list, tgr_error *error) {
    target where = {0};
    for (const char *item = draft->settings->na; item && *item;) {
        size_t length = strcspn(item, ","), start = read_target(draft, item, length, '=', &where);
        if (start == length || (start == 0 && (!where.known || memchr(item, '=', length))))
            return refuse_item(draft, "na", "COLUMN=VALUE", item, length, '=', error);
        TGR_TRY(add_edit(list, where, item + start, length - start, "", 0, error));
        item += length + (item[length] == ',');
    }
    return TGR_OK;
}

/* The '=' that parts OLD from NEW, which is none of those in "<=50K" or ">=65"; or NULL. */
static const char *find_equals(const char *text) {
    const char *at = strchr(text, '=');
    while (at && at > text && (at[-1] == '<' || at[-1] == '>'))
        at = strchr(at + 1, '=');
    return at;
}

/* sex:Male=M,Female=F,died:Y=yes. An old value may hold commas, as it runs up to its '='. */
static tgr_status parse_recode(const tgr_draft *draft, edit_list *list, tgr_error *error) {
    target where = {0};
    for (const char *item = draft->settings->recode; item && *item;) {
        const char *equals = find_equals(item);
        size_t length = equals ? (size_t)(equals - item) : strlen(item);
        size_t start = read_target(draft, item, length, ':', &where);
        if (!equals || !where.known || start == length)
            return refuse_item(draft, "recode", "COLUMN:OLD=NEW,...", item, length, ':', error);
        size_t new_length = strcspn(equals + 1, ",");
        TGR_TRY(add_edit(list, where, item + start, length - start, equals + 1, new_length, error));
        item = equals + 1 + new_length + (equals[1 + new_length] == ',');
    }
    return TGR_OK;
}

/* New rows get the training data's edits too, after those of the options. */
static tgr_status recall_edits(const tgr_draft *draft, edit_list *list, tgr_error *error) {
    for (size_t f = 0; f < draft->encoding->count; f++) {
        const json_t *pairs = tgr_trained_field(draft, f)->edits;
        for (size_t k = 0; k < json_array_size(pairs); k++) {
            const char *old = json_string_value(json_array_get(json_array_get(pairs, k), 0));
            const char *new = json_string_value(json_array_get(json_array_get(pairs, k), 1));
            TGR_TRY(
                add_edit(list, (target){.field = f}, old, strlen(old), new, strlen(new), error));
        }
    }
    return TGR_OK;
}

/* Whether a part is the site: by its path, its file's name, or that name without extensions. */
static bool part_is_site(const tgr_part *part, const char *site) {
    const char *slash = strrchr(part->name, '/'), *file = slash ? slash + 1 : part->name;
    size_t length = strlen(site);
    return strcmp(part->name, site) == 0 ||
           (strncmp(file, site, length) == 0 && (!file[length] || file[length] == '.'));
}

/* An edit for 0 takes 0.0 too, and one for male takes Male. One for a code takes only that. */
static tgr_matching rule_for(const char *old, bool categorical) {
    size_t length = strlen(old);
    tgr_reading reading = tgr_cell_read_alone(old, length);
    bool code = reading.kind == TGR_CELL_NUMBER
                    ? categorical && reading.value != floor(reading.value)
                    : reading.kind == TGR_CELL_PADDED || length <= TGR_LONGEST_CODE;
    return code ? TGR_MATCH_EXACT : TGR_MATCH_LOOSE;
}

/* Flags per row of a part. */
typedef struct {
    bool *found, *at_site;
    bool *done; /* a cell changes once, so that 1=0,2=1 means what it says */
} row_flags;

static tgr_status apply_edit(const tgr_draft *draft, tgr_part *part, size_t field, const edit *rule,
                             row_flags rows, double *used, tgr_error *error) {
    size_t column = part->column_of[field], site = draft->choices.site, count = 0;
    bool everywhere = !rule->site || part_is_site(part, rule->site) ||
                      (draft->study_site && strcmp(draft->study_site, rule->site) == 0);
    bool categorical = draft->purpose == TGR_TO_TRAIN
                           ? draft->choices.columns[field].categorical
                           : tgr_trained_field(draft, field)->categories.count > 0;
    memset(rows.found, 0, part->rows);
    memset(rows.at_site, everywhere, part->rows);
    if (!everywhere && site != TGR_NO_COLUMN)
        TGR_TRY(tgr_find_rows(part, part->column_of[site], rule->site, rule_for(rule->site, true),
                              rows.at_site, &count, error));
    TGR_TRY(tgr_find_rows(part, column, rule->old, rule_for(rule->old, categorical), rows.found,
                          &count, error));
    double cell = 0;
    TGR_TRY(tgr_part_derive(part, column, rule->new, &cell, error));
    for (size_t r = 0; r < part->rows; r++) {
        if (rows.found[r] && rows.at_site[r] && !rows.done[r]) {
            tgr_part_replace(part, r, column, cell);
            rows.done[r] = true;
            *used = 1;
        }
    }
    return TGR_OK;
}

static bool concerns(const tgr_draft *draft, const edit *rule, size_t field) {
    return (rule->field == field || rule->field == EVERY_FIELD) &&
           draft->encoding->fields[field].role != TGR_IGNORED;
}

static tgr_status edit_part(const tgr_draft *draft, tgr_part *part, const edit_list *list,
                            double *used, tgr_error *error) {
    bool *flags = tgr_zeros(part->rows, 3 * sizeof *flags);
    if (!flags)
        return tgr_no_memory(error);
    row_flags rows = {flags, flags + part->rows, flags + 2 * part->rows};
    tgr_status status = TGR_OK;
    for (size_t f = 0; f < draft->encoding->count; f++) {
        memset(rows.done, 0, part->rows);
        for (size_t k = 0; status == TGR_OK && k < list->count; k++)
            if (concerns(draft, &list->items[k], f) && part->column_of[f] != TGR_NO_COLUMN)
                status = apply_edit(draft, part, f, &list->items[k], rows, &used[k], error);
    }
    free(flags);
    return status;
}

/* The model keeps the edits that are for all sites. */
static tgr_status keep_edits(const tgr_draft *draft, const edit_list *list, tgr_error *error) {
    for (size_t f = 0; f < draft->encoding->count; f++) {
        json_t **pairs = &draft->encoding->fields[f].edits;
        for (const edit *rule = list->items; rule < list->items + list->count; rule++) {
            if (rule->site || !concerns(draft, rule, f))
                continue;
            *pairs = *pairs ? *pairs : json_array();
            if (json_array_append_new(*pairs, json_pack("[s, s]", rule->old, rule->new)) != 0)
                return tgr_no_memory(error);
        }
    }
    return TGR_OK;
}

static tgr_status list_edits(const tgr_draft *draft, edit_list *list, tgr_error *error) {
    const char *options[] = {draft->settings->na, draft->settings->recode};
    for (size_t i = 0; i < TGR_LENGTH(options); i++)
        if (options[i] && !tgr_is_utf8(options[i], strlen(options[i])))
            return tgr_fail(error, TGR_INVALID, "--na and --recode take UTF-8");
    TGR_TRY(parse_na(draft, list, error));
    TGR_TRY(parse_recode(draft, list, error));
    return draft->purpose == TGR_TO_TRAIN ? TGR_OK : recall_edits(draft, list, error);
}

static void release(edit_list *list) {
    for (size_t k = 0; k < list->count; k++) {
        free(list->items[k].site);
        free(list->items[k].old);
        free(list->items[k].new);
    }
    free(list->items);
}

/* Offers, per edit, whether it changed a cell. */
tgr_status tgr_edit_cells(tgr_draft *draft, tgr_error *error) {
    edit_list list = {0};
    tgr_status status = list_edits(draft, &list, error);
    if (status == TGR_OK && list.count > 0) {
        double *used = tgr_offer_numbers(draft, list.count);
        draft->outbox.stay = true; /* a site of a study may have edits of its own */
        status = used ? TGR_OK : tgr_no_memory(error);
        for (size_t p = 0; status == TGR_OK && p < draft->count; p++)
            status = edit_part(draft, &draft->parts[p], &list, used + p * list.count, error);
        if (status == TGR_OK && draft->purpose == TGR_TO_TRAIN)
            status = keep_edits(draft, &list, error);
    }
    release(&list);
    return status;
}

tgr_status tgr_check_edits(tgr_draft *draft, tgr_error *error) {
    edit_list list = {0};
    tgr_status status = list_edits(draft, &list, error);
    for (size_t k = 0; status == TGR_OK && k < list.count; k++) {
        const edit *rule = &list.items[k];
        bool elsewhere =
            draft->study_site && rule->site && strcmp(draft->study_site, rule->site) != 0;
        if (tgr_inbox_total(draft, k) == 0 && !elsewhere)
            tgr_note(draft->notes, "--%s changed nothing for '%s': no cell of '%s'%s%s has it.",
                     *rule->new ? "recode" : "na", tgr_show_string(rule->old).text,
                     rule->field == EVERY_FIELD ? "*" : tgr_field_title(draft, rule->field).text,
                     rule->site          ? " at a site named "
                     : draft->study_site ? " at this site"
                                         : "",
                     tgr_show_string(rule->site ? rule->site : "").text);
    }
    release(&list);
    return status;
}
