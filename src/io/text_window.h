/* A text file as UTF-8, a block of whole lines at a time, so that memory does not grow with it. */
#ifndef TGR_IO_TEXT_WINDOW_H
#define TGR_IO_TEXT_WINDOW_H

#include "io/source.h"

enum {
    TGR_MAX_LINE_BYTES = 64 << 20,
    TGR_WINDOW_PADDING = 8 /* bytes that may be read past the end */
};

/* The unread lines run from `at` to `end`. They hold no NUL, and the last one ends in \n or \r. */
typedef struct {
    char *at, *end;
    size_t line; /* the number of the line at `at`, which the reader keeps */
    bool last;   /* the file has nothing after `end` */

    tgr_source *source;
    struct tgr_decoder *decoder; /* NULL for UTF-8 */
    const char *path, *encoding;
    char *buffer;
    size_t checked, filled, capacity; /* the first `checked` bytes are known to be text */
} tgr_text_window;

/* Shows the first lines, without a byte-order mark. `encoding` is a name that iconv knows. Release
 * the window even on failure. */
tgr_status tgr_window_open(tgr_text_window *window, tgr_source *source, const char *path,
                           const char *encoding, tgr_error *error);
void tgr_window_release(tgr_text_window *window);

/* Shows more lines after the unread ones, which move; or finds that there are none. */
tgr_status tgr_window_extend(tgr_text_window *window, tgr_error *error);

/* Shows the rest of the file, followed by a NUL. More than `limit` bytes are refused. */
tgr_status tgr_window_show_all(tgr_text_window *window, size_t limit, tgr_error *error);

static inline bool tgr_is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

static inline bool tgr_is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline char *tgr_skip_blanks(char *at) {
    while (tgr_is_blank(*at))
        at++;
    return at;
}

/* The start of the line after the one that holds `at`. Lines end in \n, \r\n or \r. */
static inline char *tgr_next_line(char *at, const char *end) {
    while (!tgr_is_line_end(*at))
        at++;
    return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

#endif
