/* The first rows of a table, split at the separator that suits them. */
#include "io/csv_sample.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "data/encoding.h"

enum { SAMPLE_BYTES = 1 << 20, FEWEST_ROWS = 3 };

tgr_csv_cell tgr_csv_next_trimmed(const tgr_csv_sample *s, char **at) {
    tgr_csv_cell cell = tgr_csv_next_cell(at, s->end, s->separator);
    tgr_trim((const char **)&cell.text, &cell.length);
    return cell;
}

tgr_cell_kind tgr_csv_classify(tgr_csv_cell cell, double *value) {
    tgr_reading reading = tgr_cell_read_alone(cell.text, cell.length);
    *value = reading.value;
    if (tgr_is_number(reading.kind))
        return TGR_CELL_NUMBER;
    return reading.kind >= TGR_CELL_WORD ? TGR_CELL_WORD : TGR_CELL_MISSING;
}

tgr_csv_row tgr_csv_measure_row(const tgr_csv_sample *s, char **at, size_t *line) {
    tgr_csv_row row = {.start = *at, .line = *line};
    for (bool last = false; !last;) {
        tgr_csv_cell cell = tgr_csv_next_trimmed(s, at);
        row.cells++;
        row.filled += cell.length > 0;
        row.width = cell.length > 0 ? row.cells : row.width;
        *line += cell.lines;
        last = cell.last;
        if (!last && row.cells > TGR_MAX_COLUMNS) { /* it will be refused, so do not linger */
            *at = tgr_next_line(*at, s->end);
            break;
        }
    }
    return row;
}

static void find_usual_cells(tgr_csv_sample *s) {
    for (size_t i = 0; i < s->count; i++) {
        size_t cells = s->rows[i].cells, agreeing = 0, width = 0;
        for (size_t j = 0; j < s->count; j++) {
            agreeing += s->rows[j].cells == cells;
            width = s->rows[j].cells == cells ? TGR_MAX(width, s->rows[j].width) : width;
        }
        if (cells > 1 &&
            (agreeing > s->agreeing || (agreeing == s->agreeing && cells > s->usual_cells))) {
            s->usual_cells = cells;
            s->agreeing = agreeing;
            s->width = width;
        }
    }
}

static tgr_csv_sample take_sample(const tgr_text_window *window, char separator) {
    tgr_csv_sample s = {.separator = separator, .end = window->end, .usual_cells = 1, .width = 1};
    char *at = window->at, *comment = NULL;
    for (size_t line = window->line; at < s.end && s.count < TGR_SAMPLE_ROWS;) {
        if (tgr_csv_is_comment(at) || tgr_csv_is_empty(at, separator)) {
            comment = *at == '#' ? at + 1 : NULL;
            at = tgr_next_line(at, s.end);
            line++;
            continue;
        }
        s.rows[s.count] = tgr_csv_measure_row(&s, &at, &line);
        s.rows[s.count++].comment = comment;
        comment = NULL;
    }
    find_usual_cells(&s);
    return s;
}

/* Whether the sample's last row is numbers alone, as "1,5 2,5" is between spaces. */
static bool ends_in_numbers(const tgr_csv_sample *s) {
    char *at = s->rows[s->count - 1].start;
    for (tgr_csv_cell cell = {0}; !cell.last;) {
        double value = 0;
        cell = tgr_csv_next_trimmed(s, &at);
        if (tgr_csv_classify(cell, &value) != TGR_CELL_NUMBER ||
            cell.text[cell.length - 1] == ',' || cell.text[0] == ',')
            return false;
    }
    return s->rows[s->count - 1].cells > 1;
}

/* Whether most rows have a cell that is several numbers, as where both spaces and tabs part them.
 */
static bool has_joined_numbers(const tgr_csv_sample *s) {
    size_t rows = 0;
    for (size_t i = 0; i < s->count; i++) {
        char *at = s->rows[i].start;
        bool joined = false;
        for (tgr_csv_cell cell = {0}; !cell.last && !joined;) {
            double value = 0;
            cell = tgr_csv_next_trimmed(s, &at);
            joined = !cell.quoted && tgr_csv_classify(cell, &value) == TGR_CELL_WORD;
            for (char *end = cell.text + cell.length, *piece = cell.text; joined && piece < end;) {
                size_t length = TGR_MIN(strcspn(piece, " \r\n"), (size_t)(end - piece));
                joined = tgr_cell_read_alone(piece, length).kind == TGR_CELL_NUMBER;
                piece = tgr_skip_blanks(piece + length);
            }
        }
        rows += joined;
    }
    return 2 * rows > s->count;
}

/* The separator that gives most rows one number of cells. A comma loses ties, because it may be a
 * decimal mark. Spaces count only if they part numbers, or nothing else parts most of the rows. */
static tgr_csv_sample choose_separator(const tgr_text_window *window) {
    tgr_csv_sample best = take_sample(window, ',');
    for (const char *separator = "|;\t"; *separator; separator++) {
        tgr_csv_sample other = take_sample(window, *separator);
        if (other.agreeing > 0 && other.agreeing >= best.agreeing)
            best = other;
    }
    bool settled = 2 * best.agreeing > best.count;
    if (best.separator == '\t' && has_joined_numbers(&best))
        settled = false;
    if (settled && best.separator != ',')
        return best;
    tgr_csv_sample spaced = take_sample(window, ' ');
    bool short_header = spaced.count == 2 && spaced.agreeing > best.agreeing && *window->at == '"';
    bool better =
        short_header || (spaced.agreeing >= best.agreeing && 2 * spaced.agreeing > spaced.count);
    return better && (!settled || ends_in_numbers(&spaced)) ? spaced : best;
}

tgr_status tgr_csv_take_sample(tgr_text_window *window, tgr_csv_sample *s, tgr_error *error) {
    while (!window->last) {
        for (; window->at < window->end && tgr_is_line_end(*window->at); window->line++)
            window->at = tgr_next_line(window->at, window->end);
        size_t rows = take_sample(window, ',').count, bytes = (size_t)(window->end - window->at);
        if (rows == TGR_SAMPLE_ROWS || (rows >= FEWEST_ROWS && bytes > SAMPLE_BYTES) ||
            (rows > 0 && bytes > TGR_MAX_LINE_BYTES / 4))
            break;
        TGR_TRY(tgr_window_extend(window, error));
    }
    *s = choose_separator(window);
    return TGR_OK;
}
