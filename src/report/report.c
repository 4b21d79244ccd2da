/* A self-contained report.html. The page and its figures grow in memory and are written last. */
#include "report/report.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "report/markup.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv='Content-Security-Policy' "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name='generator' content='trackgrad " TGR_VERSION "'>\n<style>\n"
    "body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #222; background: #fff;\n"
    "  max-width: 1000px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }\n"
    "h1 { font-size: 1.6em; line-height: 1.25 }\n"
    "h2 { font-size: 1.2em; margin-top: 1.8em; border-bottom: 1px solid #ddd }\n"
    "pre { background: #f5f6f7; padding: .7em 1em; font-size: 13px; white-space: pre-wrap }\n"
    ".notice { border-left: 4px solid #E69F00; background: #fdf7e8; padding: .5em 1em }\n"
    ".table { overflow-x: auto; margin: 1em 0 }\n"
    "table { border-collapse: collapse; border-block: 1.5px solid #222; font-size: 13px }\n"
    "th { border-bottom: 1px solid #222; vertical-align: bottom }\n"
    "th, td { padding: .25em .6em; text-align: left }\n"
    "td { vertical-align: top; max-width: 42em }\n"
    ".right { text-align: right; font-variant-numeric: tabular-nums }\n"
    "td.right, .short, figcaption a { white-space: nowrap }\n"
    "dl { display: grid; grid-template-columns: 10em 1fr 10em 1fr; gap: .15em 1em }\n"
    "@media (max-width: 700px) { dl { grid-template-columns: 10em 1fr } }\n"
    "dt { color: #555 }\ndd { margin: 0; min-width: 0 }\n"
    ".figures { display: flex; flex-wrap: wrap; gap: 1.5em 30px; margin: 1.5em 0 }\n"
    "figure { margin: 0; width: 480px; max-width: 100%; break-inside: avoid }\n"
    "svg { max-width: 100%; height: auto; display: block }\n"
    "figcaption, footer { font-size: 13px; color: #555 }\n"
    "footer { margin-top: 3em }\na { color: #0072B2 }\n</style>\n";

enum { MOST_COLUMNS = 64, SHORT_CELL = 36 };

typedef enum { IN_TEXT, IN_TABLE, IN_FACTS, IN_FIGURES } block;

/* Where a figure's SVG lies in the page. */
typedef struct {
    char name[96];
    size_t start, end;
} figure;

struct tgr_report {
    FILE *page;
    char *text;
    size_t size;
    bool out_of_memory;
    block open;
    size_t columns, cells;
    bool right[MOST_COLUMNS];
    figure *figures;
    size_t figure_count, figure_capacity;
};

static void enter(tgr_report *report, block next) {
    if (report->open == IN_TABLE)
        fputs("</table></div>\n", report->page);
    if (report->open == IN_FACTS)
        fputs("</dl>\n", report->page);
    if (report->open == IN_FIGURES && next != IN_FIGURES)
        fputs("</div>\n", report->page);
    if (report->open != IN_FIGURES && next == IN_FIGURES)
        fputs("<div class='figures'>\n", report->page);
    report->open = next;
}

static void write_element(tgr_report *report, const char *tag, const char *class_name,
                          const char *text) {
    if (class_name)
        fprintf(report->page, "<%s class='%s'>", tag, class_name);
    else
        fprintf(report->page, "<%s>", tag);
    tgr_write_escaped(report->page, text);
    fprintf(report->page, "</%s>\n", tag);
}

static void write_formatted(tgr_report *report, const char *tag, const char *class_name,
                            const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)tgr_vformat(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = tgr_zeros(size, 1);
    report->out_of_memory |= !text;
    if (!text)
        return;
    tgr_vformat(text, size, format, arguments);
    bool unbroken = report->open == IN_TABLE && !class_name && size <= SHORT_CELL;
    write_element(report, tag, unbroken ? "short" : class_name, text);
    free(text);
}

static void add_block(tgr_report *report, const char *tag, const char *class_name,
                      const char *format, va_list arguments) {
    if (!report)
        return;
    enter(report, IN_TEXT);
    write_formatted(report, tag, class_name, format, arguments);
}

tgr_report *tgr_report_new(const char *title, const char *command) {
    tgr_report *report = tgr_zeros(1, sizeof *report);
    if (report)
        report->page = open_memstream(&report->text, &report->size);
    if (!report || !report->page) {
        free(report);
        return NULL;
    }
    fputs(head, report->page);
    write_element(report, "title", NULL, title);
    fputs("</head>\n<body>\n", report->page);
    write_element(report, "h1", NULL, title);
    if (command)
        write_element(report, "pre", NULL, command);
    return report;
}

void tgr_report_heading(tgr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_block(report, "h2", NULL, format, arguments);
    va_end(arguments);
}

void tgr_report_paragraph(tgr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_block(report, "p", NULL, format, arguments);
    va_end(arguments);
}

void tgr_report_notice(tgr_report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_block(report, "p", "notice", format, arguments);
    va_end(arguments);
}

void tgr_report_table(tgr_report *report, const char *const *headers, size_t columns) {
    if (!report)
        return;
    enter(report, IN_TABLE);
    report->columns = columns;
    report->cells = 0;
    memset(report->right, 0, sizeof report->right);
    fputs(headers ? "<div class='table'><table>\n<tr>" : "<div class='table'><table>\n",
          report->page);
    for (size_t c = 0; headers && c < columns; c++) {
        bool right = report->right[c % MOST_COLUMNS] = headers[c][0] == '>';
        write_element(report, "th", right ? "right" : NULL, headers[c] + right);
    }
}

void tgr_report_facts(tgr_report *report) {
    if (!report)
        return;
    enter(report, IN_FACTS);
    report->columns = 2;
    report->cells = 0;
    fputs("<dl>\n", report->page);
}

void tgr_report_cell(tgr_report *report, const char *format, ...) {
    if (!report)
        return;
    size_t column = report->cells++ % report->columns;
    va_list arguments;
    va_start(arguments, format);
    if (report->open == IN_FACTS) {
        write_formatted(report, column == 0 ? "dt" : "dd", NULL, format, arguments);
    } else {
        fputs(column == 0 ? "<tr>" : "", report->page);
        write_formatted(report, "td", report->right[column % MOST_COLUMNS] ? "right" : NULL, format,
                        arguments);
    }
    va_end(arguments);
}

void tgr_report_number(tgr_report *report, double value, int digits) {
    if (isnan(value))
        tgr_report_cell(report, "–");
    else if (value == floor(value) && fabs(value) < 1e13)
        tgr_report_cell(report, "%.0f", value);
    else
        tgr_report_cell(report, "%.*g", digits, value);
}

void tgr_report_fact(tgr_report *report, const char *name, const char *text) {
    if (!text || !*text)
        return;
    tgr_report_cell(report, "%s", name);
    tgr_report_cell(report, "%s", text);
}

void tgr_report_numeric_fact(tgr_report *report, const char *name, double value, int digits) {
    if (isnan(value))
        return;
    tgr_report_cell(report, "%s", name);
    tgr_report_number(report, value, digits);
}

/* Returns whether the figure's SVG should follow. */
static bool open_figure(tgr_report *report, const char *name) {
    if (!report)
        return false;
    if (!tgr_reserve(&report->figures, &report->figure_capacity, report->figure_count + 1,
                     sizeof(figure))) {
        report->out_of_memory = true;
        return false;
    }
    enter(report, IN_FIGURES);
    fputs("<figure>\n", report->page);
    figure *added = &report->figures[report->figure_count];
    snprintf(added->name, sizeof added->name, "%s.svg", name);
    added->start = (size_t)ftell(report->page);
    return true;
}

static void close_figure(tgr_report *report, const char *caption) {
    figure *added = &report->figures[report->figure_count++];
    added->end = (size_t)ftell(report->page);
    fprintf(report->page, "<figcaption><b>Figure %zu.</b> ", report->figure_count);
    tgr_write_escaped(report->page, caption ? caption : "");
    fprintf(report->page, " <a href='%s'>%s</a></figcaption>\n</figure>\n", added->name,
            added->name);
}

void tgr_report_plot(tgr_report *report, const char *name, const char *caption,
                     const tgr_plot *plot) {
    if (!open_figure(report, name))
        return;
    tgr_write_plot(report->page, name, plot);
    close_figure(report, caption);
}

void tgr_report_forest(tgr_report *report, const char *name, const char *caption,
                       const tgr_forest *forest) {
    if (!open_figure(report, name))
        return;
    tgr_write_forest(report->page, forest);
    close_figure(report, caption);
}

void tgr_report_drawing(tgr_report *report, const char *name, const char *caption,
                        const tgr_drawing *drawing) {
    if (!open_figure(report, name))
        return;
    tgr_write_drawing(report->page, drawing);
    close_figure(report, caption);
}

/* A figure appears whole, but is not synced: the page holds a copy, and syncs cost far more than
 * all the drawing. */
static tgr_status write_figure(const tgr_report *report, const figure *svg, const char *folder,
                               tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, svg->name, error));
    fwrite(report->text + svg->start, 1, svg->end - svg->start, output.file);
    tgr_status status =
        fflush(output.file) == 0 && !ferror(output.file)
            ? tgr_output_place(&output, error)
            : tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", output.path, strerror(errno));
    tgr_output_discard(&output);
    return status;
}

static tgr_status write_files(tgr_report *report, const char *folder, tgr_error *error) {
    enter(report, IN_TEXT);
    fputs("<footer>Made by trackgrad " TGR_VERSION ".</footer>\n</body>\n</html>\n", report->page);
    if (fflush(report->page) != 0 || ferror(report->page) || report->out_of_memory)
        return tgr_no_memory(error);
    for (size_t f = 0; f < report->figure_count; f++)
        TGR_TRY(write_figure(report, &report->figures[f], folder, error));
    tgr_output output;
    TGR_TRY(tgr_output_open(&output, folder, "report.html", error));
    fwrite(report->text, 1, report->size, output.file);
    return tgr_output_commit(&output, error);
}

tgr_status tgr_report_finish(tgr_report *report, const char *folder, tgr_error *error) {
    tgr_status status = report ? write_files(report, folder, error) : tgr_no_memory(error);
    tgr_report_discard(report);
    return status;
}

void tgr_report_discard(tgr_report *report) {
    if (!report)
        return;
    fclose(report->page);
    free(report->text);
    free(report->figures);
    free(report);
}
