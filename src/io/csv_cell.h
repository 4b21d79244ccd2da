/* Splitting the lines of a table into cells. */
#ifndef TGR_IO_CSV_CELL_H
#define TGR_IO_CSV_CELL_H

#include <endian.h>
#include <string.h>

#include "io/text_window.h"

typedef struct {
    char *text; /* inside any quotes, which are still doubled or escaped */
    size_t length;
    bool quoted;
    bool escaped;    /* its inner quotes have a backslash before them, and are not doubled */
    bool last;       /* of its row */
    bool unclosed;   /* its quote is still open at the end of the window */
    bool stray_text; /* follows its closing quote */
    size_t lines;    /* line ends that it passed, its row's included */
} tgr_csv_cell;

static inline bool tgr_csv_ends_cell(char byte, char separator) {
    return byte == separator || tgr_is_line_end(byte) || (byte == '\t' && separator == ' ');
}

/* The end of an unquoted cell. Looks at eight bytes at once, so that short cells of any length cost
 * no mispredicted branch. */
static inline char *tgr_csv_cell_end(char *at, char separator) {
    typedef unsigned char bytes __attribute__((vector_size(8)));
    for (;;) {
        bytes chunk;
        memcpy(&chunk, at, sizeof chunk);
        uint64_t hits = le64toh((uint64_t)((chunk == (unsigned char)separator) | (chunk <= '\r')));
        at += hits ? __builtin_ctzll(hits) / 8 : 8;
        if (hits && tgr_csv_ends_cell(*at, separator))
            return at;
        at += hits != 0;
    }
}

/* Splits off the cell at `*cursor`, and steps past its separator or line end. The separator ' '
 * stands for any run of spaces and tabs. */
tgr_csv_cell tgr_csv_next_cell(char **cursor, const char *end, char separator);

/* Whether the line has nothing but separators and empty cells. */
bool tgr_csv_is_empty(const char *line, char separator);

/* Whether the line is a comment for certain. Others that start with '#' may be rows. */
static inline bool tgr_csv_is_comment(const char *line) {
    return line[0] == '#' && (line[1] == ' ' || line[1] == '#' || tgr_is_line_end(line[1]));
}

#endif
