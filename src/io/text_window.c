/* A text file as UTF-8, a block of whole lines at a time. */
#include "io/text_window.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/unicode.h"

enum {
    BLOCK = 128 << 10,     /* stays in cache from the read to the parse */
    LONGEST_CHARACTER = 32 /* in bytes, in any encoding and once it is UTF-8 */
};

typedef struct tgr_decoder {
    iconv_t converter;
    size_t waiting; /* bytes that are read but not yet converted */
    char bytes[BLOCK / 4];
} tgr_decoder;

/* Converts bytes into at most `room` bytes of text. Where they are no text, the text ends in a NUL,
 * so that check_text finds the line. */
static tgr_status decode(tgr_text_window *window, char *text, size_t room, size_t *got,
                         tgr_error *error) {
    tgr_decoder *decoder = window->decoder;
    size_t wanted = sizeof decoder->bytes - decoder->waiting, fresh = 0;
    TGR_TRY(
        tgr_source_read(window->source, decoder->bytes + decoder->waiting, wanted, &fresh, error));
    decoder->waiting += fresh;
    char *in = decoder->bytes, *out = text;
    room -= LONGEST_CHARACTER; /* for the end of the text */
    int fault = iconv(decoder->converter, &in, &decoder->waiting, &out, &room) == (size_t)-1;
    fault = fault ? errno : 0;
    memmove(decoder->bytes, in, decoder->waiting);
    window->last = fault == EILSEQ || (fresh < wanted && fault != E2BIG);
    if (window->last && fault)
        *out++ = '\0';
    else if (window->last) /* some converters hold a letter back in case an accent follows */
        iconv(decoder->converter, NULL, NULL, &out, &(size_t){LONGEST_CHARACTER});
    *got = (size_t)(out - text);
    return TGR_OK;
}

/* Refuses a NUL, and bytes that are not UTF-8. A character may still lack its last bytes. */
static tgr_status check_text(tgr_text_window *window, tgr_error *error) {
    const char *fresh = window->buffer + window->checked;
    window->checked += tgr_utf8_prefix(fresh, strnlen(fresh, window->filled - window->checked));
    size_t doubtful = window->filled - window->checked;
    if (doubtful == 0 || (doubtful < LONGEST_CHARACTER && !window->last))
        return TGR_OK;
    size_t line = window->line;
    for (const char *at = window->buffer; at < window->buffer + window->checked; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return tgr_fail(error, TGR_INVALID,
                    "%s, line %zu: this is not %s text. Name the file's encoding with --encoding, "
                    "such as windows-1252, latin1, UTF-16 or UTF-8",
                    window->path, line, window->encoding);
}

/* Appends at most `wanted` bytes. */
static tgr_status read_more(tgr_text_window *window, size_t wanted, tgr_error *error) {
    if (!tgr_reserve(&window->buffer, &window->capacity,
                     window->filled + wanted + 1 + TGR_WINDOW_PADDING, 1))
        return tgr_no_memory(error);
    char *fresh = window->buffer + window->filled;
    size_t got = 0;
    if (window->decoder) {
        TGR_TRY(decode(window, fresh, wanted, &got, error));
    } else {
        TGR_TRY(tgr_source_read(window->source, fresh, wanted, &got, error));
        window->last = got < wanted;
    }
    window->filled += got;
    if (window->last && window->filled > 0 && !tgr_is_line_end(fresh[(ptrdiff_t)got - 1]))
        window->buffer[window->filled++] = '\n';
    memset(window->buffer + window->filled, 0, TGR_WINDOW_PADDING);
    return check_text(window, error);
}

/* Appends until `size` bytes are waiting, or the file ends. */
static tgr_status fill_to(tgr_text_window *window, size_t size, tgr_error *error) {
    while (window->filled < size && !window->last)
        TGR_TRY(read_more(window, BLOCK, error));
    return TGR_OK;
}

/* Drops what was read, so that the buffer starts at `line`. */
static void move_unread_to_front(tgr_text_window *window) {
    size_t done = (size_t)(window->at - window->buffer);
    window->filled -= done;
    window->checked -= done;
    memmove(window->buffer, window->at, window->filled + TGR_WINDOW_PADDING);
}

tgr_status tgr_window_extend(tgr_text_window *window, tgr_error *error) {
    if (window->last)
        return TGR_OK;
    size_t unread = (size_t)(window->end - window->at), whole = 0;
    move_unread_to_front(window);
    while (whole <= unread && !window->last) {
        if (window->filled > TGR_MAX_LINE_BYTES)
            return tgr_fail(error, TGR_INVALID,
                            "%s, line %zu: the line, or a quote that is never closed, runs past "
                            "the limit of %d MB",
                            window->path, window->line, TGR_MAX_LINE_BYTES >> 20);
        /* As much again as is waiting, so that a long line is scanned only a few times. */
        TGR_TRY(fill_to(window, TGR_MIN(2 * window->filled, TGR_MAX_LINE_BYTES) + 1, error));
        whole = window->checked;
        if (!window->last && whole > 0 && window->buffer[whole - 1] == '\r')
            whole--; /* its \n may be in the next block */
        while (whole > unread && !tgr_is_line_end(window->buffer[whole - 1]))
            whole--;
    }
    window->at = window->buffer;
    window->end = window->buffer + whole;
    return TGR_OK;
}

tgr_status tgr_window_show_all(tgr_text_window *window, size_t limit, tgr_error *error) {
    move_unread_to_front(window);
    TGR_TRY(fill_to(window, limit + 1, error));
    if (window->filled > limit)
        return tgr_fail(error, TGR_INVALID, "%s is larger than the limit of %zu MB", window->path,
                        limit >> 20);
    window->at = window->buffer;
    window->end = window->buffer + window->filled;
    return TGR_OK;
}

static tgr_status start_decoder(tgr_text_window *window, tgr_error *error) {
    iconv_t converter = iconv_open("UTF-8", window->encoding);
    if ((intptr_t)converter == -1)
        return tgr_fail(error, TGR_INVALID,
                        "--encoding takes a name that 'iconv --list' prints, such as windows-1252, "
                        "latin1 or UTF-16, not '%.60s'",
                        window->encoding);
    window->decoder = tgr_zeros(1, sizeof *window->decoder);
    if (!window->decoder) {
        iconv_close(converter);
        return tgr_no_memory(error);
    }
    window->decoder->converter = converter;
    return TGR_OK;
}

tgr_status tgr_window_open(tgr_text_window *window, tgr_source *source, const char *path,
                           const char *encoding, tgr_error *error) {
    *window = (tgr_text_window){.line = 1, .source = source, .path = path, .encoding = encoding};
    window->at = window->end = window->buffer = tgr_zeros(TGR_WINDOW_PADDING, 1);
    if (!window->buffer)
        return tgr_no_memory(error);
    if (strcasecmp(encoding, "UTF-8") != 0)
        TGR_TRY(start_decoder(window, error));
    TGR_TRY(tgr_window_extend(window, error));
    if (strncmp(window->at, TGR_BYTE_ORDER_MARK, 3) == 0)
        window->at += 3;
    return TGR_OK;
}

void tgr_window_release(tgr_text_window *window) {
    if (window->decoder)
        iconv_close(window->decoder->converter);
    free(window->decoder);
    free(window->buffer);
    *window = (tgr_text_window){0};
}
