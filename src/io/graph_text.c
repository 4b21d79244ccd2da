/* The text of a graph or matrix file, and what its fields mean. */
#include "io/graph_text.h"

#include <string.h>

#include "base/text.h"
#include "io/text_window.h"

tgr_status tgr_graph_text_read(tgr_source *source, const char *path, const char *encoding,
                               tgr_graph_text *text, tgr_error *error) {
    tgr_text_window window;
    tgr_status status = tgr_window_open(&window, source, path, encoding, error);
    if (status == TGR_OK)
        status = tgr_window_show_all(&window, TGR_MOST_GRAPH_BYTES, error);
    *text = (tgr_graph_text){.path = path, .bytes = window.buffer, .rest = window.at};
    window.buffer = NULL;
    tgr_window_release(&window);
    return status;
}

tgr_status tgr_check_node_count(const tgr_graph_text *text, int64_t nodes, int64_t edges,
                                tgr_error *error) {
    enum { MOST_ISOLATED = 100000 };
    if (nodes > TGR_MOST_NODES || edges > TGR_MOST_EDGES)
        return tgr_refuse_line(text, error, "past the limit of %d nodes or %d edges",
                               TGR_MOST_NODES, TGR_MOST_EDGES);
    if (nodes > 2 * edges + MOST_ISOLATED)
        return tgr_refuse_line(text, error, "past the limit of %d nodes that have no edge",
                               MOST_ISOLATED);
    return TGR_OK;
}

bool tgr_is_error_value(const char *text) {
    if (*text != '#')
        return false;
    size_t capitals = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return (capitals > 2 && (text[capitals + 1] == '!' || text[capitals + 1] == '?')) ||
           strncmp(text, "#N/A", 4) == 0;
}

bool tgr_is_digits(const char *field) {
    const char *at = field;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > field && !*at;
}

static bool may_be_number(const char *field) {
    return (*field >= '0' && *field <= '9') || (*field >= '+' && *field <= '.');
}

bool tgr_field_number(const char *field, double *value) {
    if (!may_be_number(field))
        return false;
    if (tgr_parse_real(field, value))
        return true;
    char copy[64];
    size_t length = strlen(field), mark = strcspn(field, ",/");
    if (length >= sizeof copy || mark == length)
        return false;
    memcpy(copy, field, length + 1);
    copy[mark] = field[mark] == ',' ? '.' : '\0';
    double divisor = 1;
    if (!tgr_parse_real(copy, value) ||
        (field[mark] == '/' && !tgr_parse_real(copy + mark + 1, &divisor)))
        return false;
    *value /= divisor;
    return isfinite(*value);
}

bool tgr_field_integer(const char *field, int64_t *value) {
    size_t digits = 0; /* the usual case, without the cost of strtod */
    for (*value = 0; digits < 18 && field[digits] >= '0' && field[digits] <= '9'; digits++)
        *value = 10 * *value + (field[digits] - '0');
    return (digits > 0 && !field[digits]) ||
           (may_be_number(field) && tgr_parse_integer(field, value));
}
