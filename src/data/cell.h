/* What the text of a cell means: a number as people write it, a date, a missing value, or a word.
 */
#ifndef TGR_DATA_CELL_H
#define TGR_DATA_CELL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    TGR_CELL_MISSING,
    TGR_CELL_MARKER, /* such as NA: missing, unless the column's other cells make it a name */
    TGR_CELL_BLANK,  /* such as "-" or "None": missing among numbers, a category among words */
    TGR_CELL_WORD,
    TGR_CELL_TRUTH, /* true or false */
    TGR_CELL_NUMBER,
    TGR_CELL_PADDED, /* a number with a leading zero, which may be a code */
    TGR_CELL_DATE,
    TGR_CELL_KINDS
} tgr_cell_kind;

typedef struct {
    double value; /* of a truth value, a number or a date; otherwise NaN */
    tgr_cell_kind kind;
    bool doubtful; /* it reads in two ways, as 1,234 and 01/02/2024 do */
} tgr_reading;

/* What a column has shown of how it writes numbers and dates. All zeros is nothing yet. */
typedef struct {
    char mark;               /* the decimal mark */
    unsigned char ruled_out; /* a bit per tgr_date_order */
} tgr_style;

/* Reads a trimmed cell of a file with that separator, and adds what it shows to `style`. */
tgr_reading tgr_cell_read(const char *text, size_t length, char separator, tgr_style *style);

/* The same for a text that has no column around it. */
tgr_reading tgr_cell_read_alone(const char *text, size_t length);

static inline bool tgr_is_number(tgr_cell_kind kind) {
    return kind == TGR_CELL_NUMBER || kind == TGR_CELL_PADDED;
}

/* Whether a number of at least two bytes has a leading zero. */
static inline bool tgr_is_padded(const char *text) {
    return (text[0] == '0') & ((unsigned char)(text[1] - '0') <= 9);
}

#endif
