/* The option `positive`, which makes two classes of the labels. */
#include "data/positive.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/steps.h"
#include "data/tallies.h"

enum { MOST_POSITIVES = 256 };

static bool read_threshold(const char *positive, double *threshold) {
    return positive && positive[0] == '>' && tgr_parse_real(positive + 1, threshold);
}

bool tgr_is_threshold(const char *positive) {
    double threshold = 0;
    return read_threshold(positive, &threshold);
}

tgr_status tgr_keep_positive(tgr_draft *draft, bool as_classes, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    const char *positive = draft->settings->positive;
    if (!tgr_is_utf8(positive, strlen(positive)))
        return tgr_fail(error, TGR_INVALID, "--positive is not UTF-8");
    encoding->positive = strdup(positive);
    if (!encoding->positive)
        return tgr_no_memory(error);
    if (!as_classes)
        return TGR_OK;
    tgr_words *classes = &encoding->fields[encoding->label].categories;
    json_t *others = tgr_is_threshold(positive) ? json_sprintf("<=%s", positive + 1)
                                                : json_sprintf("not %s", positive);
    bool ok = json_array_append_new(encoding->class_names, others) == 0 &&
              json_array_append_new(encoding->class_names, json_string(positive)) == 0 &&
              tgr_words_add(classes, "0", 1) == 0 && tgr_words_add(classes, "1", 1) == 1;
    return ok ? TGR_OK : tgr_no_memory(error);
}

/* The labels that the option lists; none for a threshold. */
static tgr_status list_labels(const char *positive, tgr_words *labels, tgr_error *error) {
    for (const char *at = tgr_is_threshold(positive) ? "" : positive; *at;) {
        const char *label = at;
        size_t length = strcspn(at, ",");
        at += length + (at[length] == ',');
        tgr_trim(&label, &length);
        if (labels->count == MOST_POSITIVES)
            return tgr_fail(error, TGR_INVALID, "--positive takes at most %d labels",
                            MOST_POSITIVES);
        if (tgr_words_add(labels, label, length) == TGR_NO_WORD)
            return tgr_no_memory(error);
    }
    return TGR_OK;
}

/* What a part tells: whether it has each kind of row, and then each listed label. */
enum { HAS_POSITIVE, HAS_OTHER, HAS_LABEL };

static tgr_status mark_part(const tgr_draft *draft, tgr_part *part, const tgr_words *labels,
                            double *facts, tgr_error *error) {
    size_t field = draft->encoding->label, column = part->column_of[field], positives = 0;
    part->positive = tgr_zeros(part->rows, sizeof *part->positive);
    if (!part->positive)
        return tgr_no_memory(error);
    for (size_t i = 0; i < labels->count; i++) {
        size_t rows = 0;
        TGR_TRY(tgr_find_rows(part, column, tgr_words_at(labels, i),
                              tgr_trained_field(draft, field)->matching, part->positive, &rows,
                              error));
        facts[HAS_LABEL + i] = rows >= draft->min_count;
    }
    double threshold = 0;
    bool by_threshold = read_threshold(draft->data->encoding->positive, &threshold);
    for (size_t r = 0; r < part->rows; r++) {
        if (by_threshold)
            part->positive[r] = tgr_part_value(part, r, column) > threshold;
        positives += part->positive[r];
    }
    facts[HAS_POSITIVE] = positives > 0;
    facts[HAS_OTHER] = positives < part->kept;
    return TGR_OK;
}

tgr_status tgr_mark_positives(tgr_draft *draft, tgr_error *error) {
    const char *positive = draft->data->encoding->positive;
    if (!positive)
        return TGR_OK;
    tgr_words labels = {0};
    tgr_status status = list_labels(positive, &labels, error);
    size_t length = HAS_LABEL + labels.count;
    double *facts = tgr_offer_numbers(draft, length);
    if (!facts)
        status = tgr_no_memory(error);
    for (size_t p = 0; status == TGR_OK && p < draft->count; p++)
        if (draft->parts[p].column_of[draft->encoding->label] != TGR_NO_COLUMN)
            status = mark_part(draft, &draft->parts[p], &labels, facts + p * length, error);
    tgr_words_release(&labels);
    return status;
}

tgr_status tgr_check_positives(tgr_draft *draft, tgr_error *error) {
    const tgr_encoding *encoding = draft->encoding;
    if (!encoding->positive)
        return TGR_OK;
    tgr_words labels = {0};
    tgr_status status = list_labels(encoding->positive, &labels, error);
    for (size_t i = 0; status == TGR_OK && i < labels.count; i++)
        if (tgr_inbox_total(draft, HAS_LABEL + i) == 0)
            status = tgr_fail(error, TGR_INVALID, "--positive: no %s has the label '%s'%s",
                              draft->min_count > 1 ? "site" : "row",
                              tgr_show_string(tgr_words_at(&labels, i)).text,
                              draft->min_count > 1 ? " in --min-count rows" : "");
    tgr_words_release(&labels);
    if (status == TGR_OK && tgr_encoding_classes(encoding) > 0 &&
        (tgr_inbox_total(draft, HAS_POSITIVE) == 0 || tgr_inbox_total(draft, HAS_OTHER) == 0))
        return tgr_fail(error, TGR_INVALID,
                        "%s: '%s' has only one class under --positive, and a classifier needs two",
                        draft->parts[0].name, tgr_field_title(draft, encoding->label).text);
    return status;
}
