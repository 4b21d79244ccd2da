/* Whether each column holds numbers, dates, categories or nothing to learn from. This is judged by
 * counts alone, so that no text leaves its host before it is known to be a category. */
#include "data/kinds.h"

#include "base/memory.h"
#include "base/text.h"
#include "data/date.h"
#include "data/positive.h"
#include "data/quantities.h"
#include "data/steps.h"

/* A column holds ids if it has at least this many different texts, and nearly one for each cell. */
enum { FEWEST_IDS = 10 };
static const double id_share = 0.9;

/* In private data, many texts that have fewer rows each than this many times --min-count may be the
 * ids of patients who came several times. */
enum { ID_VISITS = 4 };

/* Whether any part is past a bound can be found by a sum, which a study can mask. A maximum cannot.
 */
enum { ONE, FEWER_THAN_IDS, FEW, MOST, BOUNDS };
static const double bounds[BOUNDS] = {1, FEWEST_IDS - 1, TGR_FEW_CATEGORIES, TGR_MAX_CATEGORIES};

/* What a part tells of a column: its cells of each tgr_cell_kind, and then these. */
enum {
    DIFFERENT_WORDS = TGR_CELL_KINDS,
    DIFFERENT_VALUES,
    WORDS_PAST,                        /* per bound: 1 if it has more different words than that */
    VALUES_PAST = WORDS_PAST + BOUNDS, /* the same for values */
    OTHER_THAN_CODES = VALUES_PAST + BOUNDS, /* 1 if it has a word that is not two capitals */
    OTHER_THAN_DAYS, /* 1 if it has a number that is no date such as 20240201 */
    ALIKE,           /* 1 if it has few values, of which two are spelled apart but are one double */
    SUBCODES,        /* 1 if two such have a fraction and both recur, as 250.1 and 250.10 would */
    LONG_IDS,        /* 1 if two such are too long for a double */
    DATE_ORDER,      /* per tgr_date_order: 1 if its dates allow no other */
    CENSUS_LENGTH = DATE_ORDER + TGR_DATE_ORDERS
};

/* The sums of those numbers over all parts. */
typedef struct {
    double total[CENSUS_LENGTH];
    double words, numbers, quantities; /* cells */
} census;

static bool is_two_capitals(const char *text) {
    return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 2 && !text[2];
}

static void find_alike(const tgr_part_column *column, double *facts) {
    const tgr_entry *end = column->entries + column->words.count;
    for (const tgr_entry *one = column->entries; one < end; one++) {
        for (const tgr_entry *other = column->entries; one->rows > 0 && other < one; other++) {
            if (other->rows == 0 || one->derived || other->derived ||
                !tgr_is_number(one->reading.kind) || one->reading.value != other->reading.value)
                continue;
            facts[ALIKE] = 1;
            if (one->reading.value != floor(one->reading.value) && one->rows > 1 && other->rows > 1)
                facts[SUBCODES] = 1;
            if (fabs(one->reading.value) >= 0x1p53)
                facts[LONG_IDS] = 1;
        }
    }
}

static void take_census(const tgr_part *part, size_t c, double *facts) {
    const tgr_part_column *column = &part->columns[c];
    size_t cells[TGR_CELL_KINDS];
    tgr_part_count_kinds(part, c, cells);
    for (int kind = 0; kind < TGR_CELL_KINDS; kind++)
        facts[kind] = (double)cells[kind];
    for (size_t w = 0; w < column->words.count; w++) {
        const tgr_entry *entry = &column->entries[w];
        bool word = entry->rows > 0 && entry->reading.kind == TGR_CELL_WORD;
        facts[DIFFERENT_WORDS] += word;
        facts[DIFFERENT_VALUES] += entry->rows > 0 && tgr_is_present(entry);
        if (word && !is_two_capitals(tgr_words_at(&column->words, w)))
            facts[OTHER_THAN_CODES] = 1;
    }
    if (column->words.count > 1 && column->words.count <= TGR_FEW_CATEGORIES &&
        part->least_index < 0 && tgr_part_bare_cells(part, c) == 0)
        find_alike(column, facts);
    if (column->overflowed)
        facts[DIFFERENT_WORDS] = facts[DIFFERENT_VALUES] = TGR_MAX_CATEGORIES + 1;
    for (int bound = 0; bound < BOUNDS; bound++) {
        facts[WORDS_PAST + bound] = facts[DIFFERENT_WORDS] > bounds[bound];
        facts[VALUES_PAST + bound] = facts[DIFFERENT_VALUES] > bounds[bound];
    }
    for (size_t r = 0; cells[TGR_CELL_NUMBER] > 0 && r < part->rows && !facts[OTHER_THAN_DAYS];
         r++) {
        double value = tgr_part_value(part, r, c);
        facts[OTHER_THAN_DAYS] = !isnan(value) && isnan(tgr_date_from_digits(value));
    }
    for (int order = 0; cells[TGR_CELL_DATE] > 0 && order < TGR_DATE_ORDERS; order++)
        facts[DATE_ORDER + order] = (column->style.ruled_out ^ 1 << order) == TGR_ANY_DATE_ORDER;
}

tgr_status tgr_offer_census(tgr_draft *draft, tgr_error *error) {
    double *facts = tgr_offer_numbers(draft, draft->encoding->count * CENSUS_LENGTH);
    if (!facts)
        return tgr_no_memory(error);
    for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++)
        for (size_t f = 0; f < draft->encoding->count; f++, facts += CENSUS_LENGTH)
            if (draft->encoding->fields[f].role != TGR_IGNORED &&
                !tgr_is_extra(draft->encoding->fields[f].role))
                take_census(part, part->column_of[f], facts);
    return TGR_OK;
}

static census census_of(const tgr_draft *draft, size_t field) {
    census c = {0};
    for (size_t i = 0; i < CENSUS_LENGTH; i++)
        c.total[i] = tgr_inbox_total(draft, field * CENSUS_LENGTH + i);
    c.words = c.total[TGR_CELL_WORD];
    c.numbers = c.total[TGR_CELL_NUMBER] + c.total[TGR_CELL_PADDED];
    c.quantities = c.numbers + c.total[TGR_CELL_DATE];
    return c;
}

static bool is_named_id(const tgr_draft *draft, size_t field) {
    if (draft->encoding->names.count == 0)
        return false;
    const char *name = tgr_words_at(&draft->encoding->names, field);
    size_t length = strlen(name);
    const char *end = name + length - TGR_MIN(length, 3);
    return strcasecmp(name, "id") == 0 || strncasecmp(name, "id ", 3) == 0 ||
           strcasecmp(end, "_id") == 0 || strcasecmp(end, " id") == 0;
}

/* `different` is DIFFERENT_WORDS or DIFFERENT_VALUES. */
static bool some_part_is_past(const census *c, int different, int bound) {
    return c->total[(different == DIFFERENT_WORDS ? WORDS_PAST : VALUES_PAST) + bound] > 0;
}

/* `cells` are those that hold the different words or values. */
static bool names_rows(const census *c, int different, double cells) {
    return some_part_is_past(c, different, MOST) ||
           (some_part_is_past(c, different, FEWER_THAN_IDS) &&
            c->total[different] > id_share * cells);
}

static bool looks_like_ids(const tgr_draft *draft, size_t field, const census *c) {
    bool guarded = draft->largest_min_count > 1;
    double rows_each = guarded ? ID_VISITS * (double)draft->largest_min_count : 2;
    return names_rows(c, DIFFERENT_WORDS, c->words) ||
           (some_part_is_past(c, DIFFERENT_WORDS, FEW) &&
            (rows_each * c->total[DIFFERENT_WORDS] > c->words ||
             (guarded && is_named_id(draft, field))));
}

bool tgr_leave_out_ids(tgr_draft *draft, size_t field) {
    const struct tgr_column_choice *choice = &draft->choices.columns[field];
    if (choice->listed || choice->categorical)
        return false;
    draft->encoding->fields[field].role = TGR_IGNORED;
    tgr_note(draft->notes,
             "'%s' was left out: it has too many different texts to learn from, as an id has. "
             "--categorical keeps it.",
             tgr_field_title(draft, field).text);
    return true;
}

static tgr_status refuse_padded(const tgr_draft *draft, size_t field, tgr_error *error) {
    for (const tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        const tgr_part_column *column = tgr_column_of(part, field);
        for (size_t w = 0; w < column->words.count; w++) {
            if (column->entries[w].reading.kind != TGR_CELL_PADDED || column->entries[w].rows == 0)
                continue;
            return tgr_part_fail(part, tgr_part_first_row(part, part->column_of[field], w), error,
                                 "'%s' in '%s' has a leading zero, so the column may hold codes or "
                                 "quantities; name it in --categorical, --numeric or --ignore",
                                 tgr_show_string(tgr_words_at(&column->words, w)).text,
                                 tgr_field_title(draft, field).text);
        }
    }
    return TGR_OK; /* the rank that has such a cell fails for all */
}

/* Numbers with leading zeros are codes if they are few, which is harmless even for months. Many may
 * be ids, codes or padded measurements. */
static tgr_status judge_padded(tgr_draft *draft, size_t field, const census *c, bool *text,
                               tgr_error *error) {
    bool label = field == draft->encoding->label;
    bool unique = names_rows(c, DIFFERENT_VALUES, c->numbers + c->words);
    *text = label && tgr_asks_for_classes(draft->settings);
    if (*text)
        return TGR_OK;
    if (!label && (is_named_id(draft, field) || (unique && field == 0)) &&
        tgr_leave_out_ids(draft, field))
        return TGR_OK;
    if (unique || some_part_is_past(c, DIFFERENT_VALUES, FEW))
        return refuse_padded(draft, field, error);
    *text = true;
    tgr_note(draft->notes,
             "'%s' has leading zeros, so its values were taken as codes. If they are quantities, "
             "use --numeric.",
             tgr_field_title(draft, field).text);
    return TGR_OK;
}

static tgr_status judge_text(tgr_draft *draft, size_t field, const census *c, bool *text,
                             tgr_error *error) {
    const struct tgr_column_choice *choice = &draft->choices.columns[field];
    bool label = field == draft->encoding->label;
    *text = false;
    if (choice->numeric || (label && tgr_is_threshold(draft->settings->positive)))
        return TGR_OK;
    /* One word among numbers is a slip or a mark for "missing", however often it occurs. */
    bool one_word = c->quantities > 0 && c->total[DIFFERENT_WORDS] > 0 &&
                    !some_part_is_past(c, DIFFERENT_WORDS, ONE);
    /* Classes are text whatever they spell, if they were handed over as text or a double would
     * merge them. */
    bool classes =
        label && tgr_asks_for_classes(draft->settings) &&
        (c->total[ALIKE] > 0 || (draft->parts[0].labels_apart && c->total[DIFFERENT_VALUES] > 0));
    *text = choice->categorical ||
            (c->total[LONG_IDS] > 0 && !(label && tgr_asks_for_quantities(draft->settings))) ||
            classes || field == draft->choices.site ||
            (c->words > 0 && c->words + c->total[TGR_CELL_TRUTH] > c->quantities && !one_word);
    if (*text || c->total[TGR_CELL_PADDED] == 0 || c->total[TGR_CELL_DATE] > 0 ||
        draft->parts[0].least_index >= 0 || (label && tgr_asks_for_quantities(draft->settings)))
        return TGR_OK;
    return judge_padded(draft, field, c, text, error);
}

/* Among words, NA and NULL are names too if the column is declared as text. Otherwise only NA is,
 * among other codes of two capitals. */
static void settle_markers(const tgr_draft *draft, size_t field, const census *c) {
    bool declared = draft->choices.columns[field].categorical || field == draft->choices.site;
    bool codes = c->total[OTHER_THAN_CODES] == 0;
    for (tgr_part *part = draft->parts; part < draft->parts + draft->count; part++) {
        tgr_part_column *column = tgr_column_of(part, field);
        for (size_t w = 0; c->words > 0 && w < column->words.count; w++) {
            tgr_reading *reading = &column->entries[w].reading;
            if (reading->kind == TGR_CELL_MARKER &&
                (declared || (codes && is_two_capitals(tgr_words_at(&column->words, w)))))
                reading->kind = TGR_CELL_WORD;
        }
    }
}

static tgr_status take_as_text(tgr_draft *draft, size_t field, const census *c, tgr_error *error) {
    settle_markers(draft, field, c);
    if (field != draft->encoding->label) {
        if (field != draft->choices.site &&
            !(looks_like_ids(draft, field, c) && tgr_leave_out_ids(draft, field)))
            draft->encoding->fields[field].role = TGR_ONE_HOT;
        return TGR_OK;
    }
    draft->text_labels = true;
    if (!draft->choices.columns[field].categorical && !draft->encoding->matrix &&
        names_rows(c, DIFFERENT_WORDS, c->words))
        return tgr_fail(error, TGR_INVALID,
                        "%s: the label '%s' has a different text in nearly every row, so it holds "
                        "no classes; choose the label with --label",
                        draft->parts[0].name, tgr_field_title(draft, field).text);
    return TGR_OK;
}

/* The order of day, month and year, if all parts that show one agree. */
static tgr_date_order_setting common_date_order(const census *c) {
    const double *shown = &c->total[DATE_ORDER];
    double all = shown[TGR_DMY] + shown[TGR_MDY] + shown[TGR_YMD];
    return all == 0                ? TGR_DATE_ORDER_AUTO
           : shown[TGR_DMY] == all ? TGR_DATE_ORDER_DMY
           : shown[TGR_MDY] == all ? TGR_DATE_ORDER_MDY
           : shown[TGR_YMD] == all ? TGR_DATE_ORDER_YMD
                                   : TGR_DATE_ORDER_AUTO;
}

static tgr_status take_as_quantities(tgr_draft *draft, size_t f, const census *c,
                                     tgr_error *error) {
    tgr_field *field = &draft->encoding->fields[f];
    const struct tgr_column_choice *choice = &draft->choices.columns[f];
    bool feature = field->role == TGR_NUMERIC;
    bool compact = c->numbers > 0 && c->total[OTHER_THAN_DAYS] == 0 && !choice->numeric &&
                   (feature || c->total[TGR_CELL_DATE] > 0);
    field->dates = compact || c->total[TGR_CELL_DATE] > c->numbers;
    field->date_order = field->dates ? common_date_order(c) : TGR_DATE_ORDER_AUTO;
    if (c->total[SUBCODES] > 0 && !choice->numeric &&
        (feature || !tgr_asks_for_quantities(draft->settings)))
        return tgr_fail(
            error, TGR_INVALID,
            "'%s' spells a decimal in two ways, as 1.1 and 1.10 do, so it may hold codes "
            "or quantities; name it in --categorical or --numeric",
            tgr_field_title(draft, f).text);
    if (field->dates)
        tgr_note(draft->notes, "'%s' holds dates, which count as days since 1970-01-01.%s",
                 tgr_field_title(draft, f).text,
                 compact ? " If it holds plain numbers, use --numeric." : "");
    else if (feature && !choice->listed && !choice->numeric && is_named_id(draft, f))
        tgr_note(draft->notes, "'%s' is a feature. If it only identifies rows, use --ignore.",
                 tgr_field_title(draft, f).text);
    else if (c->total[ALIKE] > 0 && !choice->numeric)
        tgr_note(draft->notes,
                 "'%s' spells a number in two ways, as 1.1 and 1.10 do. If those are codes, use "
                 "--categorical.",
                 tgr_field_title(draft, f).text);
    return tgr_require_quantities(draft, f, error);
}

static tgr_status choose_kind(tgr_draft *draft, size_t f, tgr_error *error) {
    tgr_field *field = &draft->encoding->fields[f];
    if (tgr_is_extra(field->role))
        return tgr_require_quantities(draft, f, error);
    census c = census_of(draft, f);
    if (c.quantities + c.words + c.total[TGR_CELL_TRUTH] == 0 && f != draft->choices.site) {
        if (field->role == TGR_LABEL)
            return tgr_fail(error, TGR_INVALID,
                            "%s: the label '%s' has no values. Choose another column with --label",
                            draft->parts[0].name, tgr_field_title(draft, f).text);
        field->role = TGR_IGNORED;
        tgr_note(draft->notes, "'%s' has no values, so it was left out.",
                 tgr_field_title(draft, f).text);
        return TGR_OK;
    }
    bool text = false;
    TGR_TRY(judge_text(draft, f, &c, &text, error));
    if (field->role == TGR_IGNORED)
        return TGR_OK;
    return text ? take_as_text(draft, f, &c, error) : take_as_quantities(draft, f, &c, error);
}

tgr_status tgr_choose_kinds(tgr_draft *draft, tgr_error *error) {
    for (size_t f = 0; f < draft->encoding->count; f++)
        if (draft->encoding->fields[f].role != TGR_IGNORED)
            TGR_TRY(choose_kind(draft, f, error));
    return TGR_OK;
}
