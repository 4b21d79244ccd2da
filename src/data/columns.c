/* Finding columns: those that the options name, and those that an encoding needs. */
#include "data/columns.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/date.h"
#include "loss/loss.h"

/* A column's number from 1, as an index. */
static size_t numbered_column(const char *word, size_t length, size_t width) {
    size_t number = 0;
    for (size_t i = 0; i < length; i++) {
        if (word[i] < '0' || word[i] > '9' || number > width)
            return TGR_NO_COLUMN;
        number = 10 * number + (size_t)(word[i] - '0');
    }
    return number >= 1 && number <= width ? number - 1 : TGR_NO_COLUMN;
}

size_t tgr_find_column(tgr_header header, const char *word, size_t length) {
    tgr_trim(&word, &length);
    size_t column = tgr_words_find(header.names, word, length), fits = 0;
    if (column == TGR_NO_COLUMN)
        column = numbered_column(word, length, header.width);
    if (column != TGR_NO_COLUMN)
        return column;
    for (size_t c = 0; c < header.names->count; c++) {
        if (tgr_same_name(word, length, tgr_words_at(header.names, c))) {
            column = c;
            fits++;
        }
    }
    return fits == 1 ? column : TGR_NO_COLUMN;
}

tgr_status tgr_require_column(tgr_header header, const char *option, const char *word,
                              size_t length, size_t *column, tgr_error *error) {
    *column = tgr_find_column(header, word, length);
    if (*column != TGR_NO_COLUMN)
        return TGR_OK;
    char known[600] = "";
    size_t listed = 0;
    for (; listed < header.names->count && strlen(known) < 300; listed++)
        tgr_append(known, sizeof known, ", ", "%s",
                   tgr_show_string(tgr_words_at(header.names, listed)).text);
    return tgr_fail(error, TGR_INVALID, "--%s: %s has no column '%s'. Its %zu columns %s%s%s",
                    option, header.source, tgr_show(word, length).text, header.width,
                    listed ? "are " : "have no header, so give a number from 1", known,
                    listed < header.names->count ? ", ..." : "");
}

/* Finds the column, or the range such as 3-7, that `length` bytes name. */
static bool find_range(tgr_header header, const char *item, size_t length, size_t *from,
                       size_t *end) {
    tgr_trim(&item, &length);
    *from = *end = 0;
    if (length == 0)
        return true;
    size_t last = *from = tgr_find_column(header, item, length);
    const char *dash = memchr(item, '-', length);
    if (last == TGR_NO_COLUMN && dash) {
        *from = numbered_column(item, (size_t)(dash - item), header.width);
        last = numbered_column(dash + 1, (size_t)(item + length - dash - 1), header.width);
    }
    *end = last + 1;
    return last != TGR_NO_COLUMN && *from <= last;
}

/* Sets the flag at offset `flag` for the columns of a comma-separated list, in which a name may
 * itself hold commas. */
static tgr_status mark_list(tgr_header header, const char *option, const char *list, size_t flag,
                            tgr_choices *choices, tgr_error *error) {
    for (const char *item = list; item && *item;) {
        size_t length = strcspn(item, ","), from = 0, end = 0;
        while (!find_range(header, item, length, &from, &end)) {
            if (!item[length])
                return tgr_require_column(header, option, item, strcspn(item, ","), &from, error);
            length += 1 + strcspn(item + length + 1, ",");
        }
        for (size_t c = from; c < end; c++)
            *(bool *)((char *)&choices->columns[c] + flag) = true;
        item += length + (item[length] == ',');
    }
    return TGR_OK;
}

const char *tgr_site_option(const tgr_settings *settings) {
    return settings->split ? tgr_after_name(settings->split, "column") : NULL;
}

bool tgr_asks_for_classes(const tgr_settings *settings) {
    const tgr_loss *loss = tgr_loss_named(settings->model);
    return (loss && loss->task != TGR_REGRESSION) || settings->task == TGR_TASK_CLASSIFICATION;
}

bool tgr_asks_for_quantities(const tgr_settings *settings) {
    const tgr_loss *loss = tgr_loss_named(settings->model);
    return (loss && loss->task == TGR_REGRESSION) || settings->task == TGR_TASK_REGRESSION;
}

static bool has_other_use(const tgr_choices *choices, size_t column) {
    bool used = choices->columns[column].ignored || column == choices->site;
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++)
        used = used || column == choices->extras[extra];
    return used;
}

static tgr_status read_extras(tgr_header header, const tgr_settings *settings, tgr_choices *choices,
                              tgr_error *error) {
    const char *named[TGR_EXTRAS] = {settings->row_weight, settings->exposure, settings->time};
    for (tgr_extra extra = 0; extra < TGR_EXTRAS; extra++) {
        choices->extras[extra] = TGR_NO_COLUMN;
        if (named[extra])
            TGR_TRY(tgr_require_column(header, tgr_extra_option(extra), named[extra],
                                       strlen(named[extra]), &choices->extras[extra], error));
    }
    return TGR_OK;
}

const char *tgr_extra_option(tgr_extra extra) {
    static const size_t options[TGR_EXTRAS] = {TGR_FIELD(row_weight), TGR_FIELD(exposure),
                                               TGR_FIELD(time)};
    return tgr_field_name(options[extra]);
}

tgr_status tgr_read_choices(tgr_header header, const tgr_settings *settings, tgr_choices *choices,
                            tgr_error *error) {
    const struct {
        const char *option, *list;
        size_t flag;
    } lists[] = {
        {"ignore", settings->ignore, offsetof(struct tgr_column_choice, ignored)},
        {"features", settings->features, offsetof(struct tgr_column_choice, listed)},
        {"categorical", settings->categorical, offsetof(struct tgr_column_choice, categorical)},
        {"numeric", settings->numeric, offsetof(struct tgr_column_choice, numeric)}};
    *choices = (tgr_choices){.label = header.width - 1,
                             .site = TGR_NO_COLUMN,
                             .columns = tgr_zeros(header.width, sizeof *choices->columns)};
    if (!choices->columns)
        return tgr_no_memory(error);
    for (size_t i = 0; i < TGR_LENGTH(lists); i++)
        TGR_TRY(mark_list(header, lists[i].option, lists[i].list, lists[i].flag, choices, error));
    const char *site = tgr_site_option(settings), *label = settings->label;
    if (site)
        TGR_TRY(tgr_require_column(header, "split", site, strlen(site), &choices->site, error));
    TGR_TRY(read_extras(header, settings, choices, error));
    if (label)
        return tgr_require_column(header, "label", label, strlen(label), &choices->label, error);
    while (choices->label > 0 && has_other_use(choices, choices->label))
        choices->label--;
    return TGR_OK;
}

/* The column that is not yet taken and has another spelling of a name. A version-1 model calls the
 * second of temp and Temp "Temp (column 2)". */
static size_t find_other_spelling(tgr_lexicon *names, const char *name, const bool *taken) {
    size_t column = tgr_lexicon_find(names, name);
    const char *suffix = strstr(name, " (column ");
    if (column == TGR_NO_COLUMN && suffix)
        column = tgr_words_find(names->words, name, (size_t)(suffix - name));
    return column != TGR_NO_COLUMN && taken[column] ? TGR_NO_COLUMN : column;
}

/* A version-1 model may have the names of a file that was not UTF-8 as bytes. */
static tgr_status find_byte_names(const tgr_words *wanted, tgr_part *part, tgr_error *error) {
    tgr_lexicon fields = {.words = wanted, .rule = TGR_MATCH_EXACT, .charset = part->charset};
    for (size_t c = 0; part->charset && c < part->names.count; c++) {
        size_t f = tgr_lexicon_find(&fields, tgr_words_at(&part->names, c));
        if (f != TGR_NO_WORD && strstr(tgr_words_at(wanted, f), "\\x"))
            part->column_of[f] = c;
    }
    return tgr_lexicon_release(&fields) ? TGR_OK : tgr_no_memory(error);
}

/* Exact names go first, so that of temp and Temp neither stands in for the other. */
static tgr_status find_names(const tgr_words *wanted, tgr_part *part, tgr_error *error) {
    bool *taken = tgr_zeros(part->names.count, sizeof *taken);
    if (!taken)
        return tgr_no_memory(error);
    tgr_lexicon names = {.words = &part->names, .rule = TGR_MATCH_LOOSE, .unique = true};
    for (int exact = 1; exact >= 0; exact--) {
        for (size_t f = 0; f < wanted->count; f++) {
            const char *name = tgr_words_at(wanted, f);
            if (part->column_of[f] == TGR_NO_COLUMN)
                part->column_of[f] = exact ? tgr_words_find(&part->names, name, strlen(name))
                                           : find_other_spelling(&names, name, taken);
            if (part->column_of[f] != TGR_NO_COLUMN)
                taken[part->column_of[f]] = true;
        }
    }
    free(taken);
    return tgr_lexicon_release(&names) ? TGR_OK : tgr_no_memory(error);
}

static tgr_status map_by_name(const tgr_encoding *encoding, tgr_data_use purpose, tgr_part *part,
                              tgr_error *error) {
    if (part->labels_apart && purpose != TGR_TO_TRAIN)
        part->column_of[encoding->label] = part->width - 1;
    TGR_TRY(find_byte_names(&encoding->names, part, error));
    TGR_TRY(find_names(&encoding->names, part, error));
    for (size_t f = 0; f < encoding->count; f++) {
        if (tgr_needs_role(encoding->fields[f].role, purpose) &&
            part->column_of[f] == TGR_NO_COLUMN)
            return tgr_fail(error, TGR_INVALID, "%s has no column '%s'", part->name,
                            tgr_encoding_name(encoding, f).text);
    }
    return TGR_OK;
}

/* New rows may have all the columns, all but the label, or just the features. */
static tgr_status map_by_position(const tgr_encoding *encoding, tgr_data_use purpose,
                                  tgr_part *part, tgr_error *error) {
    size_t features = 0, column = part->row_names && purpose != TGR_TO_TRAIN;
    size_t width = part->width - column;
    for (size_t f = 0; f < encoding->count; f++)
        features += tgr_is_feature(&encoding->fields[f]);
    bool all = width == encoding->count, labelled = purpose != TGR_TO_PREDICT;
    if (!all && (labelled || (width != encoding->count - 1 && width != features)))
        return tgr_fail(error, TGR_INVALID,
                        "%s has %zu columns, but %zu are needed with the label%s", part->name,
                        width, encoding->count, labelled ? "" : ", or one fewer without");
    for (size_t f = 0; f < encoding->count; f++)
        if (all || tgr_is_feature(&encoding->fields[f]) ||
            (width > features && f != encoding->label))
            part->column_of[f] = column++;
    return TGR_OK;
}

tgr_status tgr_map_columns(const tgr_encoding *encoding, tgr_data_use purpose, tgr_part *part,
                           tgr_error *error) {
    free(part->column_of);
    part->column_of = tgr_zeros(encoding->count, sizeof *part->column_of);
    if (!part->column_of)
        return tgr_no_memory(error);
    for (size_t f = 0; f < encoding->count; f++)
        part->column_of[f] = TGR_NO_COLUMN;
    if (!part->is_matrix)
        return encoding->names.count && part->names.count
                   ? map_by_name(encoding, purpose, part, error)
                   : map_by_position(encoding, purpose, part, error);
    if (part->width == 0 && purpose != TGR_TO_PREDICT)
        return tgr_fail(error, TGR_INVALID, "%s has no labels", part->name);
    part->column_of[encoding->label] = part->width ? 0 : TGR_NO_COLUMN;
    return TGR_OK;
}

unsigned char tgr_orders_ruled_out(tgr_date_order_setting order) {
    unsigned kept = order == TGR_DATE_ORDER_DMY   ? 1 << TGR_DMY
                    : order == TGR_DATE_ORDER_MDY ? 1 << TGR_MDY
                    : order == TGR_DATE_ORDER_YMD ? 1 << TGR_YMD
                                                  : TGR_ANY_DATE_ORDER;
    return (unsigned char)(TGR_ANY_DATE_ORDER & ~kept);
}

static bool prepare_by_options(tgr_part *part, const tgr_settings *settings) {
    tgr_choices choices;
    tgr_header header = tgr_part_header(part);
    bool known = tgr_read_choices(header, settings, &choices, NULL) == TGR_OK;
    if (known)
        part->columns[choices.label].room =
            tgr_asks_for_classes(settings) ? TGR_ROOM_FOR_TEXT : TGR_ROOM_FOR_CLASSES;
    for (size_t c = 0; known && c < part->width; c++)
        if (choices.columns[c].categorical || c == choices.site)
            part->columns[c].room = TGR_ROOM_FOR_TEXT;
    free(choices.columns);
    return known;
}

static bool prepare_by_encoding(tgr_part *part, const tgr_encoding *like) {
    if (like->matrix) /* only the label can be text, and a bare one is found by its value */
        return true;
    bool known = tgr_map_columns(like, TGR_TO_PREDICT, part, NULL) == TGR_OK;
    for (size_t f = 0; known && f < like->count; f++) {
        if (part->column_of[f] == TGR_NO_COLUMN)
            continue;
        tgr_part_column *column = &part->columns[part->column_of[f]];
        if (like->fields[f].categories.count > 0 || like->fields[f].role == TGR_SITE)
            column->room = TGR_ROOM_FOR_TEXT;
        /* 24/01/15 would otherwise pass for a day in 2015. */
        if (like->fields[f].date_order == TGR_DATE_ORDER_YMD && !column->style.ruled_out)
            column->style.ruled_out = tgr_orders_ruled_out(TGR_DATE_ORDER_YMD);
    }
    return known;
}

void tgr_prepare_columns(tgr_part *part, const tgr_settings *settings, const tgr_encoding *like) {
    char mark = (char)(settings->decimal == TGR_DECIMAL_COMMA   ? ','
                       : settings->decimal == TGR_DECIMAL_POINT ? '.'
                                                                : 0);
    for (size_t c = 0; c < part->width; c++)
        part->columns[c].style = (tgr_style){mark, tgr_orders_ruled_out(settings->date_order)};
    bool known = like ? prepare_by_encoding(part, like) : prepare_by_options(part, settings);
    /* A file without a header may get its names from another, so any column may hold codes. */
    for (size_t c = 0; !known && c < part->width; c++)
        part->columns[c].room = TGR_ROOM_FOR_CLASSES;
}
