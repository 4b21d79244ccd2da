/* Whether the labels are classes or quantities. */
#include "data/labels.h"

#include "data/positive.h"
#include "data/steps.h"
#include "data/tallies.h"
#include "loss/loss.h"

/* Whole numbers can be codes of classes only from −1 to this. */
enum { LARGEST_CODE = 1000, FEW_CLASSES = 20 };

/* What a part tells of its labels: yes or no only, because a regression's must stay on their host.
 */
enum { MANY, FRACTIONS, WIDE, LOW, LABEL_FACTS };

static void describe_labels(const tgr_part *part, size_t column, double *facts) {
    double seen[2] = {NAN, NAN};
    bool many = false, fractions = false, wide = false, low = false;
    for (size_t r = 0; r < part->rows; r++) {
        double label = tgr_part_value(part, r, column);
        if (isnan(label) || label == seen[0] || label == seen[1])
            continue;
        many = !isnan(seen[1]);
        seen[!isnan(seen[0])] = label;
        fractions = fractions || label != floor(label);
        wide = wide || label < -1 || label > LARGEST_CODE;
        low = low || label <= 1;
    }
    facts[MANY] = many;
    facts[FRACTIONS] = fractions;
    facts[WIDE] = wide;
    facts[LOW] = low;
}

tgr_status tgr_offer_labels(tgr_draft *draft, tgr_error *error) {
    double *facts = tgr_offer_numbers(draft, LABEL_FACTS);
    if (!facts)
        return tgr_no_memory(error);
    for (size_t p = 0; !draft->settings->positive && p < draft->count; p++)
        describe_labels(&draft->parts[p], draft->parts[p].column_of[draft->encoding->label],
                        facts + p * LABEL_FACTS);
    return TGR_OK;
}

static void note_regression(tgr_draft *draft) {
    tgr_note(draft->notes, "The labels are whole numbers, and were taken as quantities. If they "
                           "are classes, use --task classification.");
}

tgr_status tgr_choose_task(tgr_draft *draft, tgr_error *error) {
    const tgr_settings *settings = draft->settings;
    const tgr_encoding *encoding = draft->encoding;
    bool classes = tgr_asks_for_classes(settings), quantities = tgr_asks_for_quantities(settings);
    bool many = tgr_inbox_total(draft, MANY) > 0, whole = tgr_inbox_total(draft, FRACTIONS) == 0;
    tgr_shown name = tgr_field_title(draft, encoding->label);
    if (classes && quantities)
        return tgr_fail(error, TGR_INVALID,
                        "--model %s cannot do --task %s. Leave out one of the two options",
                        settings->model, TGR_TEXT_OF(draft->options, task));
    if (settings->positive)
        return tgr_keep_positive(draft, !quantities, error);
    if (draft->text_labels && tgr_names_stratified_loss(settings->model))
        return tgr_fail(error, TGR_INVALID,
                        "%s: '%s' holds words; name those that mean an event with --positive",
                        draft->parts[0].name, name.text);
    if (quantities && draft->text_labels)
        return tgr_fail(error, TGR_INVALID,
                        "%s: a regression needs numbers, but '%s' holds classes. Choose another "
                        "column with --label, or a classifier with --model",
                        draft->parts[0].name, name.text);
    bool dates = encoding->fields[encoding->label].dates;
    if (classes && !draft->text_labels && (dates || (many && !whole)))
        return tgr_fail(error, TGR_INVALID,
                        "%s: '%s' holds continuous values, not classes. Use --model least-squares, "
                        "--positive '>N' to make two classes, or --categorical",
                        draft->parts[0].name, name.text);
    if (classes || quantities || dates || draft->text_labels || encoding->pixels) {
        draft->counting_labels = !quantities && !dates;
        return TGR_OK;
    }
    bool codes = tgr_inbox_total(draft, WIDE) == 0 && tgr_inbox_total(draft, LOW) > 0;
    draft->counting_labels = draft->guessing_task = whole && (codes || !many);
    draft->many_labels = many;
    if (whole && !draft->counting_labels)
        note_regression(draft);
    return TGR_OK;
}

/* Codes of classes count up from −1, 0 or 1 with few gaps, and recur. Counts and ages may do that
 * too, but then they are many, and some are rare. */
static bool look_like_codes(const json_t *tallies) {
    size_t count = json_array_size(tallies);
    double rows = 0, rarest = INFINITY, least = INFINITY, most = -INFINITY;
    for (size_t k = 0; k < count; k++) {
        const json_t *tally = json_array_get(tallies, k);
        double label =
            tgr_cell_read_alone(tgr_tally_word(tally), strlen(tgr_tally_word(tally))).value;
        rows += (double)tgr_tally_rows(tally);
        rarest = fmin(rarest, (double)tgr_tally_rows(tally));
        least = fmin(least, label);
        most = fmax(most, label);
    }
    double mean = rows / (double)count;
    return fabs(least) <= 1 && 4 * (double)count >= 3 * (most - least + 1) &&
           (count <= FEW_CLASSES ? count <= 4 || mean >= 2 : rarest >= fmax(5, mean / 4));
}

tgr_status tgr_choose_classes(tgr_draft *draft, const json_t *tallies, tgr_error *error) {
    tgr_encoding *encoding = draft->encoding;
    size_t count = json_array_size(tallies);
    tgr_shown name = tgr_field_title(draft, encoding->label);
    /* Private labels that are many may have few tallies, since the rare ones stay on their host. */
    if (draft->guessing_task && (count > 2 || draft->many_labels)) {
        if (count < 2 || !look_like_codes(tallies)) {
            tgr_words_release(&encoding->fields[encoding->label].categories);
            note_regression(draft);
            return TGR_OK;
        }
        tgr_note(draft->notes,
                 "The labels are %zu whole numbers, and were taken as classes. If they are "
                 "quantities, use --task regression.",
                 count);
    }
    if (count < 2)
        return tgr_fail(error, TGR_INVALID,
                        "%s: '%s' has only one class%s, and a classifier needs at least two",
                        draft->parts[0].name, name.text,
                        draft->min_count > 1 ? " with --min-count rows at a site" : "");
    const tgr_loss *loss = tgr_loss_named(draft->settings->model);
    if (count > 2 && loss && loss->task == TGR_BINARY)
        return tgr_fail(error, TGR_INVALID,
                        "%s: --model %s needs 2 classes, but '%s' has %zu, such as '%s', '%s' "
                        "and '%s'. Use --model softmax, or make two with --positive or --recode",
                        draft->parts[0].name, draft->settings->model, name.text, count,
                        tgr_show_string(tgr_tally_word(json_array_get(tallies, 0))).text,
                        tgr_show_string(tgr_tally_word(json_array_get(tallies, 1))).text,
                        tgr_show_string(tgr_tally_word(json_array_get(tallies, 2))).text);
    for (size_t k = 0; k < count; k++)
        if (json_array_append_new(encoding->class_names,
                                  json_string(tgr_tally_word(json_array_get(tallies, k)))) != 0)
            return tgr_no_memory(error);
    return TGR_OK;
}
