/* The rows of one file or array as they were read, before any column has a meaning. */
#ifndef TGR_DATA_PART_H
#define TGR_DATA_PART_H

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/notes.h"
#include "data/encoding.h"
#include "data/table.h"

/* A cell is a double. A NaN's payload is 0 if the cell is empty, or else 1 plus the number of a
 * word of its column. A word is any text as it was spelled, also that of a number or a date. */
static inline double tgr_word_cell(size_t word) {
    uint64_t bits = 0x7ff8000000000000U | (uint32_t)(word + 1);
    double cell = 0;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* The word in a cell that is NaN; TGR_NO_WORD if it is empty. */
static inline size_t tgr_cell_word(double cell) {
    uint64_t bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    return (size_t)(uint32_t)bits - 1;
}

/* What a column knows of one of its words. */
typedef struct {
    tgr_reading reading;
    size_t rows;   /* that hold it */
    int32_t place; /* set while the data is built: its index in a list of categories, or −1 */
    bool derived;  /* trackgrad spelled it, not the file */
} tgr_entry;

/* Numbers and dates are kept as words while the column has `room`, so that a column that proves to
 * hold codes still has their spelling. After that they are bare: the cell is just their value. */
typedef struct {
    tgr_words words;
    tgr_entry *entries; /* one per word */
    tgr_words order;    /* of the categories, if the caller gave one */
    size_t capacity, room, empty_cells;
    tgr_style style;
    tgr_cell_kind bare; /* TGR_CELL_NUMBER or TGR_CELL_DATE, whichever its text had first */
    bool by_word;       /* the next cell is more likely a known word than a bare number */
    bool overflowed;    /* words past TGR_MAX_CATEGORIES were all stored as the word "" */
} tgr_part_column;

typedef struct {
    size_t row, line;
} tgr_line_mark;

typedef struct {
    char *name;         /* valid UTF-8 */
    const char *format; /* as in the description */
    tgr_notes *notes;

    size_t rows, width, capacity;
    double *cells; /* rows × width */
    tgr_part_column *columns;
    tgr_words names;      /* one per column, or none */
    bool row_names;       /* the header leaves the first column unnamed, as pandas and R do */
    bool labels_apart;    /* the last column holds the labels, whatever its name */
    tgr_line_mark *lines; /* the rows that are not on the line after the row before */
    size_t line_count, line_capacity;
    const char *charset; /* the option `encoding`, for new rows from a file that is not UTF-8 */
    char separator;      /* between the cells of a file */
    bool finite_only;    /* a NaN is a fault, unless the option `missing` or `na` is set */

    const double *extras[TGR_EXTRAS]; /* the caller's arrays, if those are given apart */

    /* Where features come as a matrix, the cells are just the labels, or there are none. */
    bool is_matrix;
    tgr_table matrix;
    int least_index; /* of a LIBSVM file, whose columns are still its indices: 0 or 1; else −1 */
    bool pixels;

    /* Set while the data is built. */
    size_t *column_of;               /* per field of the encoding, or TGR_NO_COLUMN */
    size_t extra_column[TGR_EXTRAS]; /* or TGR_NO_COLUMN */
    bool *dropped;                   /* per row; the cells of a dropped row are empty */
    int32_t *site;                   /* per row, if a column names the sites */
    bool *positive;                  /* per row, under the option `positive` */
    size_t kept, filled_cells;
    size_t weightless; /* rows that were dropped for a weight of 0 */
} tgr_part;

/* The `room` of a column that may hold classes, and of one that is known to hold text. */
enum { TGR_ROOM_FOR_CLASSES = 1024, TGR_ROOM_FOR_TEXT = TGR_MAX_CATEGORIES };

tgr_status tgr_part_start(tgr_part *part, const char *name, const char *format, tgr_error *error);
void tgr_part_release(tgr_part *part);

/* Call once, before the first row. `decimal` is the decimal mark, or 0 to infer it. */
tgr_status tgr_part_set_width(tgr_part *part, size_t width, char decimal, tgr_error *error);

/* Names the next column. An empty or repeated name is made unique. */
tgr_status tgr_part_add_name(tgr_part *part, const char *name, size_t length, tgr_error *error);

/* Makes room for one more row, from that line of a file; or for `rows` rows of an array. */
tgr_status tgr_part_add_row(tgr_part *part, size_t line, tgr_error *error);
tgr_status tgr_part_set_rows(tgr_part *part, size_t rows, tgr_error *error);

/* Takes the marked rows of a file, or the columns from `width` on, out of the part. */
tgr_status tgr_part_remove_rows(tgr_part *part, const bool *removed, tgr_error *error);
void tgr_part_narrow(tgr_part *part, size_t width);

static inline double *tgr_part_cell(const tgr_part *part, size_t row, size_t column) {
    return &part->cells[row * part->width + column];
}

/* The entry of a cell's word; NULL if the cell is bare or empty. */
static inline tgr_entry *tgr_cell_entry(const tgr_part_column *column, double cell) {
    return isnan(cell) && tgr_cell_word(cell) != TGR_NO_WORD ? &column->entries[tgr_cell_word(cell)]
                                                             : NULL;
}

static inline tgr_entry *tgr_part_entry(const tgr_part *part, size_t row, size_t column) {
    return tgr_cell_entry(&part->columns[column], *tgr_part_cell(part, row, column));
}

/* Whether a word of a text column is a name, and no mark for a missing cell. */
static inline bool tgr_is_present(const tgr_entry *entry) {
    return entry->reading.kind > TGR_CELL_MARKER;
}

/* The number that a cell stands for, or NaN. */
static inline double tgr_cell_value(const tgr_part_column *column, double cell) {
    const tgr_entry *entry = tgr_cell_entry(column, cell);
    return entry ? entry->reading.value : cell;
}

static inline double tgr_part_value(const tgr_part *part, size_t row, size_t column) {
    return tgr_cell_value(&part->columns[column], *tgr_part_cell(part, row, column));
}

/* Stores a bare number, or an empty cell for NaN. */
static inline void tgr_part_put_number(tgr_part *part, size_t row, size_t column, double value) {
    part->columns[column].empty_cells += isnan(value) != 0;
    *tgr_part_cell(part, row, column) = isnan(value) ? tgr_word_cell(TGR_NO_WORD) : value;
}

/* Stores a cell of valid UTF-8. */
tgr_status tgr_part_put_text(tgr_part *part, size_t row, size_t column, const char *text,
                             size_t length, tgr_error *error);

/* The quick way, for a word that its column has seen. If it is none, use the call above. */
static inline bool tgr_put_known_word(tgr_part_column *column, const char *text, size_t length,
                                      double *cell) {
    size_t word = tgr_words_find(&column->words, text, length);
    if (word == TGR_NO_WORD || length == 0)
        return false;
    *cell = tgr_word_cell(word);
    column->entries[word].rows++;
    return true;
}

/* The cell for a word that comes from no file, which is added to the column if it is new. */
tgr_status tgr_part_derive(tgr_part *part, size_t column, const char *text, double *cell,
                           tgr_error *error);

/* Changes a cell that was stored before, and keeps the column's counts. */
void tgr_part_replace(tgr_part *part, size_t row, size_t column, double cell);

/* After the last row: reads cells such as 1,234 and 01/02/2024 in the style that the rest of their
 * column shows, or else the other columns. What is still ambiguous stays `doubtful`. */
void tgr_part_settle(tgr_part *part);

/* Reads a column's doubtful cells again, after its `style` has changed. */
void tgr_part_read_again(tgr_part *part, size_t column);

/* How many of a column's cells are bare, and how many are of each kind. */
size_t tgr_part_bare_cells(const tgr_part *part, size_t column);
void tgr_part_count_kinds(const tgr_part *part, size_t column, size_t cells[TGR_CELL_KINDS]);

/* The first row whose cell is that word. */
size_t tgr_part_first_row(const tgr_part *part, size_t column, size_t word);

/* The line of a row of a file. */
size_t tgr_part_line(const tgr_part *part, size_t row);

/* A cell as text, for a message. */
tgr_shown tgr_part_show(const tgr_part *part, size_t row, size_t column);

/* Refuses the input, with a message that starts with the part's name and that row's line. Put what
 * it quotes of the row between single quotes, from which on it is kept from the other ranks. */
void tgr_part_set_error(const tgr_part *part, size_t row, tgr_error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
#define tgr_part_fail(...) (tgr_part_set_error(__VA_ARGS__), TGR_INVALID)

#endif
