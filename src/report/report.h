/* A self-contained report.html, whose figures are also saved as SVG files.
 *
 *     tgr_report *report = tgr_report_new("Noise floor", command);
 *     tgr_report_heading(report, "On %s", network_name);
 *     tgr_series curves[] = {
 *         {.label = "measured", .count = n, .x = gaps, .y = floors, .mark = TGR_MARK_POINTS},
 *         {.label = "exact", .count = n, .x = gaps, .y = exact, .mark = TGR_MARK_PREDICTION}};
 *     tgr_plot plot = {.x = {.label = "1/p", .log = true}, .y = {.label = "error", .log = true},
 *                      .series = curves, .series_count = 2};
 *     tgr_report_plot(report, "floor", "The floor grows as 1/p.", &plot);
 *     return tgr_report_finish(report, folder, error);
 *
 * All text is plain text: it is escaped, and never read as markup. Nothing that is passed in is
 * kept after a call. Only tgr_report_finish can fail, so the calls before it need no checks. */
#ifndef TGR_REPORT_REPORT_H
#define TGR_REPORT_REPORT_H

#include "report/drawing.h"
#include "report/forest.h"
#include "report/plot.h"
#include "trackgrad/status.h"

typedef struct tgr_report tgr_report;

#define TGR_REPORT_FORMAT __attribute__((format(printf, 2, 3)))

/* `command` is shown under the title, and may be NULL. The result is NULL if memory ran out, which
 * every call below accepts. */
tgr_report *tgr_report_new(const char *title, const char *command);

/* Writes the figures and report.html into `folder`, each atomically, and frees the report. */
tgr_status tgr_report_finish(tgr_report *report, const char *folder, tgr_error *error);

/* Frees a report without writing it. */
void tgr_report_discard(tgr_report *report);

void tgr_report_heading(tgr_report *report, const char *format, ...) TGR_REPORT_FORMAT;
void tgr_report_paragraph(tgr_report *report, const char *format, ...) TGR_REPORT_FORMAT;

/* A paragraph that stands out, for a warning or advice. */
void tgr_report_notice(tgr_report *report, const char *format, ...) TGR_REPORT_FORMAT;

/* Starts a table, which the cells that follow fill row by row, and which any other call ends.
 * `headers` may be NULL. A header that starts with '>' aligns its column right, for numbers. */
void tgr_report_table(tgr_report *report, const char *const *headers, size_t columns);

/* Starts a compact list of facts instead, whose cells are a name, its value, a name, and so on. */
void tgr_report_facts(tgr_report *report);

void tgr_report_cell(tgr_report *report, const char *format, ...) TGR_REPORT_FORMAT;

/* A cell with a whole number in full, another to `digits` significant digits, or a dash for NaN. */
void tgr_report_number(tgr_report *report, double value, int digits);

/* A name and its value in a list of facts. Text that is NULL or empty, or NaN, adds nothing. */
void tgr_report_fact(tgr_report *report, const char *name, const char *text);
void tgr_report_numeric_fact(tgr_report *report, const char *name, double value, int digits);

/* Add a numbered figure, which is also saved as `name`.svg. The name is the program's own, of
 * letters, digits and dashes, and unique in the report. Consecutive figures stand side by side. */
void tgr_report_plot(tgr_report *report, const char *name, const char *caption,
                     const tgr_plot *plot);
void tgr_report_forest(tgr_report *report, const char *name, const char *caption,
                       const tgr_forest *forest);
void tgr_report_drawing(tgr_report *report, const char *name, const char *caption,
                        const tgr_drawing *drawing);

#endif
