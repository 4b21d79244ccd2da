/* The lines of a table that are not rows: comments, empty lines and a footer. */
#include "io/csv_lines.h"
#include "base/text.h"

/* How a line fits the table. */
typedef struct {
    bool sized;     /* it has as many cells as a row */
    size_t filled;  /* cells */
    size_t numbers; /* in the columns of numbers */
    size_t strays;  /* words in those columns */
    bool worded;    /* its first cell is text */
    bool phrase;    /* its first cell is several words */
    bool captioned; /* its first cell is such as "Source: ..." */
    char *next;     /* the line after it */
} shape;

static shape shape_of(const tgr_csv_dialect *dialect, char *line, const char *end) {
    shape found = {.next = line};
    size_t cells = 0, width = 0;
    bool broken = false;
    for (tgr_csv_cell cell = {0}; !cell.last; cells++) {
        cell = tgr_csv_next_cell(&found.next, end, dialect->separator);
        tgr_trim((const char **)&cell.text, &cell.length);
        tgr_cell_kind kind = tgr_cell_read_alone(cell.text, cell.length).kind;
        bool numeric = cells < dialect->width && dialect->numeric[cells];
        broken = broken || cell.unclosed || cell.stray_text;
        found.filled += cell.length > 0;
        found.numbers += numeric && tgr_is_number(kind);
        found.strays += numeric && kind == TGR_CELL_WORD;
        width = cell.length > 0 ? cells + 1 : width;
        if (cells == 0 && kind == TGR_CELL_WORD) {
            found.worded = true;
            found.phrase = memchr(cell.text, ' ', cell.length) != NULL;
            found.captioned = memmem(cell.text, cell.length, ": ", 2) ||
                              cell.text[cell.length - 1] == ':' || strchr("*(", *cell.text);
        }
    }
    found.sized = !broken && cells >= dialect->needed && width <= dialect->width;
    return found;
}

bool tgr_csv_is_remark(const tgr_csv_dialect *dialect, char *line, const char *end) {
    shape found = shape_of(dialect, line, end);
    if (!tgr_csv_is_comment(line)) /* such as #N/A or #12 */
        return !found.sized && found.numbers == 0;
    return !found.sized || dialect->numeric[0] || (found.strays > 0 && found.numbers == 0) ||
           (found.filled == 1 && dialect->width > 1);
}

/* A row that is cut short or has a bad cell must be refused, so a footer has to read as prose: a
 * caption, a phrase on its own, or words below an empty line. */
static bool starts_footer(shape line, bool set_apart, size_t width) {
    bool alone = line.filled == 1 && width > 1;
    if (line.sized && line.strays == 0)
        return alone && (line.captioned || (set_apart && line.phrase));
    if (line.captioned)
        return !line.sized || line.numbers == 0;
    return (line.phrase && (alone || (!line.sized && line.strays > 0 && line.numbers == 0))) ||
           (set_apart && line.numbers == 0 && (line.strays > 0 || alone));
}

const char *tgr_csv_find_footer(const tgr_csv_dialect *dialect, char *at, const char *end) {
    const char *footer = end, *heading = NULL; /* a word or a rule on its own, just above `at` */
    for (bool set_apart = false; at < end;) {
        bool empty = tgr_csv_is_empty(at, dialect->separator);
        if (empty || (*at == '#' && tgr_csv_is_remark(dialect, at, end))) {
            set_apart = set_apart || empty;
            at = tgr_next_line(at, end);
            continue;
        }
        shape line = shape_of(dialect, at, end);
        bool is_row = line.sized && line.filled > 1 && (line.strays == 0 || line.numbers > 0);
        if (footer == end && starts_footer(line, set_apart, dialect->width))
            footer = heading ? heading : at;
        else if (is_row || (line.sized && dialect->width == 1 && line.strays == 0))
            footer = end;
        heading = line.filled == 1 && !line.sized && line.worded ? at : NULL;
        set_apart = false;
        at = line.next;
    }
    return footer;
}
