/* Rows that only add up other rows. A word alone is not enough, as "Total" may be a kind of
 * operation and "Average" a grade, so the row's numbers must bear it out. */
#include "data/totals.h"

#include "base/memory.h"

enum {
    FEWEST_NAMED = 2,   /* rows that a row which says "Total" must add up */
    FEWEST_UNNAMED = 4, /* and one that says nothing of the kind */
    USUAL_ROWS = 2,     /* words recur if they have more rows each than this, on average */
    GLANCE_ROWS = 50
};

/* How far a sum or a mean may be off, relative to the sum or the mean of the magnitudes. Sheets
 * show rounded numbers. */
static const double sum_slack = 1e-3, mean_slack = 1e-2;

/* The `place` of a word while totals are sought. An ODD word may name a statistic. It occurs
 * once, and is either one of `statistic_words` or among cells that are numbers or recur. */
enum { PLAIN, ODD, SAYS_MEAN, SAYS_SUM };

static const char *const sum_words[] = {"sum", NULL};
static const char *const mean_words[] = {"mean", "average", "avg", NULL};
static const char *const statistic_words[] = {
    "median",  "sd",  "std",     "stdev", "std dev", "standard deviation", "variance", "min",
    "minimum", "max", "maximum", "count", NULL};

/* A colon or a full stop may follow the word. */
static bool is_listed(const char *const *list, const char *word) {
    for (; *list; list++)
        if ((*word | 0x20) == **list && strncasecmp(word, *list, strlen(*list)) == 0 &&
            word[strlen(*list) + strspn(word + strlen(*list), ":.")] == '\0')
            return true;
    return false;
}

static int meaning_of(const char *word, size_t rows, bool others_recur) {
    if (strcasestr(word, "total") || is_listed(sum_words, word))
        return SAYS_SUM;
    if (rows > 1)
        return PLAIN;
    if (is_listed(mean_words, word))
        return SAYS_MEAN;
    return others_recur || is_listed(statistic_words, word) ? ODD : PLAIN;
}

/* Returns whether any word speaks of a sum, or once of a mean. */
static bool mark_words(tgr_part *part) {
    bool any = false;
    for (tgr_part_column *column = part->columns; column < part->columns + part->width; column++) {
        size_t words = 0;
        for (size_t w = 0; w < column->words.count; w++)
            words += column->entries[w].reading.kind == TGR_CELL_WORD;
        bool recur = !column->overflowed && USUAL_ROWS * words < part->rows - column->empty_cells;
        for (size_t w = 0; w < column->words.count; w++) {
            tgr_entry *entry = &column->entries[w];
            entry->place = entry->reading.kind == TGR_CELL_WORD
                               ? meaning_of(tgr_words_at(&column->words, w), entry->rows, recur)
                               : PLAIN;
            any = any || entry->place > ODD;
        }
    }
    return any;
}

/* The row's first word whose `place` is at least `least`, or NULL. */
static const tgr_entry *find_word(const tgr_part *part, size_t row, int least) {
    for (size_t c = 0; c < part->width; c++) {
        const tgr_entry *entry = tgr_part_entry(part, row, c);
        if (entry && entry->place >= least)
            return entry;
    }
    return NULL;
}

static const tgr_entry *telling_word(const tgr_part *part, size_t row) {
    return find_word(part, row, SAYS_MEAN);
}

static bool has_empty_cell(const tgr_part *part, size_t row) {
    for (size_t c = 0; c < part->width; c++) {
        double cell = *tgr_part_cell(part, row, c);
        if (isnan(cell) && !tgr_cell_entry(&part->columns[c], cell))
            return true;
    }
    return false;
}

/* What some rows come to in one column. */
typedef struct {
    double sum, magnitudes, least, most, count;
} aggregate;

static void add_row(const tgr_part *part, size_t row, aggregate *columns) {
    for (size_t c = 0; c < part->width; c++) {
        double value = tgr_part_value(part, row, c);
        if (isnan(value) || part->columns[c].bare == TGR_CELL_DATE)
            continue;
        columns[c].sum += value;
        columns[c].magnitudes += fabs(value);
        columns[c].least = columns[c].count ? TGR_MIN(columns[c].least, value) : value;
        columns[c].most = columns[c].count ? TGR_MAX(columns[c].most, value) : value;
        columns[c].count++;
    }
}

static bool is_beyond(double value, const aggregate *a) {
    return fabs(value) > TGR_MAX(-a->least, a->most);
}

/* In how many of its numeric columns a row is the sum or the mean of others, or beyond them all. */
typedef struct {
    size_t columns, sums, means, beyond;
    size_t close_means; /* that are near also for the width of the column's range */
} evidence;

static evidence weigh(const tgr_part *part, size_t row, const aggregate *columns, double fewest) {
    evidence found = {0};
    for (size_t c = 0; c < part->width; c++) {
        const aggregate *a = &columns[c];
        double value = tgr_part_value(part, row, c);
        if (isnan(value) || a->count < fewest || a->magnitudes == 0)
            continue;
        bool beyond = is_beyond(value, a);
        found.columns++;
        found.beyond += beyond;
        found.sums +=
            (beyond || a->count == 1) && fabs(value - a->sum) <= sum_slack * a->magnitudes;
        double off = fabs(value - a->sum / a->count);
        bool mean = off <= mean_slack * a->magnitudes / a->count;
        found.means += mean;
        found.close_means += mean && off < mean_slack * (a->most - a->least);
    }
    return found;
}

static bool adds_up(evidence found) {
    return found.sums > 0 && 2 * found.sums >= found.columns;
}

/* Without a word such as "Total", two sums are proof. One sum, or a mean in every column, is enough
 * in a row that also looks unlike the others. */
static bool is_unnamed_total(const tgr_part *part, size_t row, const aggregate *all) {
    evidence found = weigh(part, row, all, FEWEST_UNNAMED);
    bool odd = find_word(part, row, ODD) != NULL;
    return (found.sums >= 2 && adds_up(found)) ||
           (found.sums == 1 && found.columns == 1 && (odd || has_empty_cell(part, row))) ||
           (odd && found.columns >= 2 && found.close_means == found.columns);
}

static bool is_total(const tgr_part *part, size_t row, const aggregate *all, const aggregate *group,
                     bool at_edge) {
    const tgr_entry *word = telling_word(part, row);
    if (!word)
        return at_edge && is_unnamed_total(part, row, all);
    evidence found = weigh(part, row, all, FEWEST_NAMED);
    if (word->place == SAYS_MEAN)
        return at_edge && 2 * found.means > found.columns;
    /* A sheet's total may hold averages too, or be stale after rows were deleted. */
    return adds_up(found) || adds_up(weigh(part, row, group, 1)) ||
           (at_edge && word->rows == 1 && (found.sums > 0 || 2 * found.beyond > found.columns));
}

/* Whether the first or the last row is as large as those next to it are together, so that it may be
 * a total. `scratch` is all zeros before and after. */
static bool is_large(const tgr_part *part, size_t row, aggregate *scratch) {
    size_t columns = 0, large = 0;
    for (size_t k = 1; k <= TGR_MIN(part->rows - 1, GLANCE_ROWS); k++)
        add_row(part, row == 0 ? k : row - k, scratch);
    for (size_t c = 0; c < part->width; c++) {
        double size = fabs(tgr_part_value(part, row, c));
        columns += !isnan(size) && scratch[c].magnitudes > 0;
        large += is_beyond(size, &scratch[c]) &&
                 size >= fabs(scratch[c].sum) - sum_slack * scratch[c].magnitudes;
    }
    memset(scratch, 0, part->width * sizeof *scratch);
    return large >= 2 ? 2 * large >= columns : large == 1 && columns == 1;
}

static bool starts_with_unnamed_total(const tgr_part *part, aggregate *scratch) {
    if (!is_large(part, 0, scratch))
        return false;
    for (size_t r = 1; r < part->rows; r++)
        add_row(part, r, scratch);
    bool total = is_unnamed_total(part, 0, scratch);
    memset(scratch, 0, part->width * sizeof *scratch);
    return total;
}

/* `all` gathers the rows so far, and `group` those since the last subtotal. */
static void mark_totals(const tgr_part *part, aggregate *all, aggregate *group, bool *removed) {
    size_t edge = part->rows - 1; /* the last row, and those above it that have such words */
    while (edge > 0 && find_word(part, edge - 1, ODD))
        edge--;
    bool on_top = telling_word(part, 0) || starts_with_unnamed_total(part, all);
    size_t claims = 0, proofs = 0;
    for (size_t r = on_top; r < part->rows; r++) {
        removed[r] = is_total(part, r, all, group, r >= edge);
        claims += telling_word(part, r) != NULL;
        proofs += removed[r];
        if (removed[r]) {
            memset(group, 0, part->width * sizeof *group);
        } else {
            add_row(part, r, all);
            add_row(part, r, group);
        }
    }
    removed[0] = on_top && (!telling_word(part, 0) || adds_up(weigh(part, 0, all, FEWEST_NAMED)));
    /* Where most rows with such words add up nothing, one that does may do so by chance. */
    for (size_t r = 0; 2 * proofs <= claims && r < part->rows; r++) {
        const tgr_entry *word = removed[r] ? telling_word(part, r) : NULL;
        if (word && (word->rows > 1 || (r > 0 && r < edge)))
            removed[r] = false;
    }
    /* Below a total or a mean, an odd word names a further statistic. */
    for (size_t r = edge + 1; r < part->rows; r++) {
        const tgr_entry *word = find_word(part, r, ODD);
        removed[r] = removed[r] || (removed[r - 1] && word && word->rows == 1);
    }
}

static void note_totals(const tgr_part *part, size_t first, size_t count) {
    if (count == 1)
        tgr_note(part->notes, "%s: line %zu was left out as a total of other rows.", part->name,
                 tgr_part_line(part, first));
    else
        tgr_note(part->notes,
                 "%s: %zu rows were left out as totals of others, the first on line %zu.",
                 part->name, count, tgr_part_line(part, first));
}

tgr_status tgr_remove_totals(tgr_part *part, bool only_last, tgr_error *error) {
    if (part->rows <= FEWEST_NAMED)
        return TGR_OK;
    aggregate *aggregates = tgr_zeros(part->width, 2 * sizeof *aggregates);
    bool *removed = tgr_zeros(part->rows, sizeof *removed);
    tgr_status status = aggregates && removed ? TGR_OK : tgr_no_memory(error);
    size_t last = part->rows - 1;
    if (status == TGR_OK && (mark_words(part) || find_word(part, last, ODD) ||
                             is_large(part, 0, aggregates) || is_large(part, last, aggregates))) {
        mark_totals(part, aggregates, aggregates + part->width, removed);
        size_t count = 0, first = 0;
        for (size_t r = part->rows; r-- > 0;) {
            removed[r] = removed[r] &&
                         (!only_last || (r + count + 1 == part->rows && telling_word(part, r)));
            count += removed[r];
            first = removed[r] ? r : first;
        }
        if (count > 0) {
            note_totals(part, first, count);
            status = tgr_part_remove_rows(part, removed, error);
        }
    }
    free(aggregates);
    free(removed);
    return status;
}
