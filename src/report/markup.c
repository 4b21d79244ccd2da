/* Writing HTML and SVG: markup of our own, and users' text that must stay text. */
#include "report/markup.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"

void tgr_markup(FILE *file, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    tgr_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    fputs(text, file);
}

static bool is_allowed(const char *text, size_t length) {
    if (length == 1)
        return (text[0] >= ' ' && text[0] <= '~') || strchr("\t\n\r", text[0]);
    return tgr_is_utf8(text, length) && strcmp(text, "\xEF\xBF\xBE") != 0 &&
           strcmp(text, "\xEF\xBF\xBF") != 0;
}

tgr_character tgr_next_character(const char **text) {
    unsigned char lead = (unsigned char)**text;
    size_t length = strnlen(*text, 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0));
    tgr_character character = {{0}};
    memcpy(character.text, *text, length);
    bool allowed = is_allowed(character.text, length);
    *text += allowed ? length : 1;
    return allowed ? character : (tgr_character){"\uFFFD"};
}

char *tgr_clean_text(const char *text, size_t room) {
    char *clean = tgr_zeros(strlen(text) * strlen("\uFFFD") + room + 1, 1), *end = clean;
    while (clean && *text)
        end = stpcpy(end, tgr_next_character(&text).text);
    return clean;
}

static const char *escaped(const tgr_character *character) {
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const char *found = strchr(special, character->text[0]);
    return found ? entities[found - special] : character->text;
}

void tgr_write_escaped(FILE *file, const char *text) {
    while (*text) {
        tgr_character character = tgr_next_character(&text);
        fputs(escaped(&character), file);
    }
}

/* Helvetica's widths by class, rounded up. */
static double width_of(tgr_character character) {
    char first = character.text[0];
    double ems = 0.58;
    if (strlen(character.text) > 2 || strchr("mwMW@%", first))
        ems = 1;
    else if (strchr(" !'(),-./:;I[]fijlrt|", first))
        ems = 0.34;
    else if (first >= 'A' && first <= 'Z')
        ems = 0.76;
    return ems * TGR_FONT_SIZE;
}

double tgr_text_width(const char *text) {
    double width = 0;
    while (*text)
        width += width_of(tgr_next_character(&text));
    return width;
}

void tgr_write_fitted(FILE *file, const char *text, double width) {
    double total = tgr_text_width(text), kept = (width - TGR_FONT_SIZE) / 2, done = 0;
    bool cut = false;
    while (*text) {
        tgr_character character = tgr_next_character(&text);
        double before = done;
        done += width_of(character);
        if (total <= width || done <= kept || total - before <= kept) {
            fputs(escaped(&character), file);
        } else if (!cut) {
            fputs("…", file);
            cut = true;
        }
    }
}

/* Styles are attributes, not CSS, so that editors and converters to PDF read them too. */
void tgr_open_svg(FILE *file, double height) {
    tgr_markup(file,
               "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%.0f' "
               "viewBox='0 0 %d %.0f' font-family='Helvetica, Arial, sans-serif' font-size='%d' "
               "fill='#222' stroke-linejoin='round'>\n"
               "<rect width='100%%' height='100%%' fill='#fff'/>\n",
               TGR_FIGURE_WIDTH, height, TGR_FIGURE_WIDTH, height, TGR_FONT_SIZE);
}
