/* What each site tells of its columns, so that sites which disagree can be noticed.
 *
 * A site's profile is the JSON object {name, rows, columns}. A column is null, or has `values` (its
 * cells that are not missing) and either `words` (tallies) or `size` (the mean magnitude of those
 * that are not 0) and `zeros` (the share of the others, to the tenth below). If it has at most two
 * values, it also has `least` and `most`. */
#include "base/memory.h"
#include "data/positive.h"
#include "data/steps.h"
#include "data/tallies.h"

/* Beyond these the sites are not compared, as that would cost more than reading them. */
enum { MOST_WORDS = 256, MOST_MATRIX_COLUMNS = 256, MOST_PROFILE_COLUMNS = 100000 };

/* One column at one site. */
typedef struct {
    size_t values, nonzero, at_least, at_most;
    double magnitudes, least, most;
    size_t *word_rows;
} summary;

typedef enum { SKIPPED, NUMBERS, WORDS, EVENTS } treatment;

static treatment treatment_of(const tgr_draft *draft, const tgr_part *part, size_t field) {
    const tgr_encoding *encoding = draft->encoding;
    tgr_role role = encoding->fields[field].role;
    if (role == TGR_IGNORED || role == TGR_TIME || field == draft->choices.site)
        return SKIPPED;
    bool classes = role == TGR_LABEL && tgr_encoding_classes(encoding) > 0;
    if (role == TGR_LABEL && encoding->positive &&
        (tgr_is_threshold(encoding->positive) || !classes))
        return classes ? EVENTS : SKIPPED;
    if (role != TGR_ONE_HOT && !classes)
        return NUMBERS;
    return tgr_column_of(part, field)->words.count <= MOST_WORDS &&
                   tgr_part_bare_cells(part, part->column_of[field]) == 0
               ? WORDS
               : SKIPPED;
}

static void add_number(summary *sum, double value) {
    if (isnan(value))
        return;
    if (sum->values == 0 || value < sum->least) {
        sum->least = value;
        sum->at_least = 0;
    }
    if (sum->values == 0 || value > sum->most) {
        sum->most = value;
        sum->at_most = 0;
    }
    sum->at_least += value == sum->least;
    sum->at_most += value == sum->most;
    sum->values++;
    sum->nonzero += value != 0;
    sum->magnitudes += fabs(value);
}

/* The summaries of one part: for each of its sites, the fields and then a matrix's columns. */
typedef struct {
    const tgr_draft *draft;
    const tgr_part *part;
    size_t sites, fields, width;
    treatment *treatments;
    summary *summaries;
    size_t *rows; /* per site */
} survey;

static void add_row(survey *s, size_t row) {
    const tgr_part *part = s->part;
    size_t site = part->site ? (size_t)part->site[row] : 0;
    summary *sum = &s->summaries[site * s->width];
    s->rows[site]++;
    for (size_t f = 0; f < s->fields; f++) {
        if (s->treatments[f] == SKIPPED)
            continue;
        double cell = *tgr_part_cell(part, row, part->column_of[f]);
        const tgr_entry *entry = tgr_cell_entry(tgr_column_of(part, f), cell);
        if (s->treatments[f] == NUMBERS) {
            add_number(&sum[f], entry ? entry->reading.value : cell);
        } else if (s->treatments[f] == EVENTS || (entry && tgr_is_present(entry))) {
            sum[f].word_rows[s->treatments[f] == EVENTS ? part->positive[row]
                                                        : tgr_cell_word(cell)]++;
            sum[f].values++;
        }
    }
    for (size_t c = 0, start = row * part->matrix.columns; s->fields + c < s->width; c++)
        add_number(&sum[s->fields + c], tgr_table_get(&part->matrix, start + c));
}

static size_t word_count(const survey *s, size_t field) {
    return s->treatments[field] == WORDS    ? tgr_column_of(s->part, field)->words.count
           : s->treatments[field] == EVENTS ? 2
                                            : 0;
}

static json_t *numbers_json(const summary *sum, size_t min_count) {
    size_t zeros = sum->values - sum->nonzero, tenths = 10 * zeros / sum->values;
    bool sized = sum->nonzero >= min_count && isfinite(sum->magnitudes);
    bool few = sum->at_least + sum->at_most >= sum->values &&
               TGR_MIN(sum->at_least, sum->at_most) >= min_count;
    return json_pack("{s:I, s:f, s:f, s:o*, s:o*}", "values", (json_int_t)sum->values, "size",
                     sized ? sum->magnitudes / (double)sum->nonzero : 0, "zeros",
                     zeros >= min_count ? (double)tenths / 10 : 0, "least",
                     few ? json_real(sum->least) : NULL, "most", few ? json_real(sum->most) : NULL);
}

static json_t *column_json(const survey *s, size_t index, const summary *sum) {
    const tgr_draft *draft = s->draft;
    treatment how = index < s->fields ? s->treatments[index] : NUMBERS;
    if (how == SKIPPED)
        return json_null();
    if (sum->values < draft->min_count)
        return json_pack("{s:i}", "values", 0);
    if (how == NUMBERS)
        return numbers_json(sum, draft->min_count);
    json_t *words = json_array();
    for (size_t w = 0; w < word_count(s, index); w++) {
        if (sum->word_rows[w] < draft->min_count)
            continue;
        const char *word = how == EVENTS ? tgr_encoding_class(draft->encoding, w)
                                         : tgr_words_at(&tgr_column_of(s->part, index)->words, w);
        tgr_push(&words, json_pack("[s, I]", word, (json_int_t)sum->word_rows[w]));
    }
    return json_pack("{s:I, s:o}", "values", (json_int_t)sum->values, "words",
                     tgr_sorted_tallies(words));
}

static void push_profiles(const survey *s, json_t **profiles) {
    const tgr_part *part = s->part;
    size_t *positives = tgr_zeros(s->sites, sizeof *positives);
    for (size_t r = 0; positives && part->positive && r < part->rows; r++)
        if (!part->dropped[r])
            positives[part->site ? part->site[r] : 0] += part->positive[r];
    for (size_t site = 0; site < s->sites; site++) {
        if (s->rows[site] < s->draft->min_count)
            continue;
        json_t *columns = positives ? json_array() : NULL;
        for (size_t i = 0; columns && i < s->width; i++)
            tgr_push(&columns, column_json(s, i, &s->summaries[site * s->width + i]));
        tgr_push(
            profiles,
            json_pack("{s:s, s:I, s:b, s:o}", "name",
                      tgr_site_name(s->draft, part->site ? site : (size_t)(part - s->draft->parts)),
                      "rows", (json_int_t)s->rows[site], "events", positives && positives[site] > 0,
                      "columns", columns));
    }
    free(positives);
}

static bool start_survey(survey *s) {
    s->treatments = tgr_zeros(s->fields, sizeof *s->treatments);
    s->summaries = tgr_zeros(s->sites * s->width, sizeof *s->summaries);
    s->rows = tgr_zeros(s->sites, sizeof *s->rows);
    bool ok = s->treatments && s->summaries && s->rows;
    for (size_t f = 0; ok && f < s->fields; f++) {
        s->treatments[f] = treatment_of(s->draft, s->part, f);
        for (size_t site = 0; ok && word_count(s, f) > 0 && site < s->sites; site++)
            ok = (s->summaries[site * s->width + f].word_rows =
                      tgr_zeros(word_count(s, f), sizeof(size_t))) != NULL;
    }
    return ok;
}

static tgr_status profile_part(const tgr_draft *draft, const tgr_part *part, json_t **profiles,
                               tgr_error *error) {
    const tgr_table *matrix = &part->matrix;
    survey s = {.draft = draft,
                .part = part,
                .sites = TGR_MAX(draft->sites.count, 1),
                .fields = draft->encoding->count};
    s.width =
        s.fields + (matrix->first || matrix->columns > MOST_MATRIX_COLUMNS ? 0 : matrix->columns);
    size_t all_sites = s.sites * draft->all_parts;
    if ((all_sites < 2 && !draft->dry_run) || all_sites * s.width > MOST_PROFILE_COLUMNS)
        return TGR_OK;
    bool ok = start_survey(&s);
    for (size_t r = 0; ok && r < part->rows; r++)
        if (!part->dropped[r])
            add_row(&s, r);
    if (ok)
        push_profiles(&s, profiles);
    for (size_t i = 0; s.summaries && i < s.sites * s.width; i++)
        free(s.summaries[i].word_rows);
    free(s.treatments);
    free(s.summaries);
    free(s.rows);
    return ok ? TGR_OK : tgr_no_memory(error);
}

/* Offers a list of profiles per part. */
tgr_status tgr_offer_profiles(tgr_draft *draft, tgr_error *error) {
    for (size_t p = 0; p < draft->count; p++) {
        json_t *profiles = json_array();
        tgr_status status = profile_part(draft, &draft->parts[p], &profiles, error);
        TGR_TRY(tgr_offer_statistics(draft, profiles, error));
        TGR_TRY(status);
    }
    return TGR_OK;
}
