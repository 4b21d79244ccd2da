/* table.tex: the table of a comparison, for a paper. */
#include "compare/latex.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/output.h"
#include "base/text.h"
#include "compare/columns.h"

/* Labels are valid UTF-8 already. Brackets and stars would be read as arguments of the row's \\,
 * and dashes would join. */
static void write_text(FILE *file, const char *text) {
    static const char worded[] = "\\~^<>|";
    static const char *const words[] = {"textbackslash", "textasciitilde", "textasciicircum",
                                        "textless",      "textgreater",    "textbar"};
    for (; *text; text++) {
        if (strchr(worded, *text))
            fprintf(file, "\\%s{}", words[strchr(worded, *text) - worded]);
        else if (strchr("#$%&_{}", *text))
            fprintf(file, "\\%c", *text);
        else if (strchr("[]*(", *text) || (*text == '-' && text[1] == '-'))
            fprintf(file, "{%c}", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

/* The spread has the decimals and the power of ten of its value. */
static void write_number(FILE *file, double value, double spread, int digits) {
    if (isnan(value)) {
        fputs("--", file);
        return;
    }
    char text[64];
    tgr_format(text, sizeof text, "%.*e", digits - 1, value);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    int power = exponent < -2 || exponent >= (digits > 5 ? digits : 5) ? exponent : 0;
    int decimals = digits - 1 - exponent + power;
    if (decimals < 0 || (power == 0 && value == floor(value) && !(spread > 0)))
        decimals = 0;
    double unit = pow(10, power);
    tgr_format(text, sizeof text, "%.*f", decimals, value / unit);
    fprintf(file, "$%s%s", spread > 0 && power ? "(" : "", text);
    if (spread > 0) {
        tgr_format(text, sizeof text, "%.*f", decimals, fmin(spread / unit, 1e30));
        fprintf(file, " \\pm %s%s", text, power ? ")" : "");
    }
    if (power)
        fprintf(file, " \\times 10^{%d}", power);
    fputc('$', file);
}

/* A page is narrow, so of the measures of error only the aggregate's `measure` is shown. */
static bool is_shown(const tgr_aggregate *aggregate, const tgr_result_column *column) {
    bool measures = column->metric >= TGR_METRIC_OBJECTIVE && column->metric <= TGR_METRIC_GAP;
    return column->use >= TGR_COLUMN_COST && aggregate->known[column->metric] &&
           (!measures || column->metric == aggregate->measure);
}

static bool has_trouble(const tgr_aggregate *aggregate) {
    for (size_t s = 0; s < aggregate->count; s++)
        if (aggregate->settings[s].status != aggregate->settings[0].status ||
            aggregate->settings[s].status < TGR_RECORD_NOT_CONVERGED)
            return true;
    return false;
}

/* Without a setting, the header. */
static void write_row(FILE *file, const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                      const tgr_setting_result *setting, bool with_status) {
    for (size_t a = 0; a < aggregate->attribute_count; a++) {
        const tgr_attribute *attribute = &aggregate->attributes[a];
        if (!attribute->shown)
            continue;
        fputs(a ? " & " : "", file);
        write_text(file, setting ? tgr_attribute_text(comparison, attribute, setting->run)
                                 : attribute->header);
    }
    if (with_status)
        fprintf(file, " & %s",
                setting ? tgr_setting_status(setting, comparison->seeds).text : "status");
    for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++) {
        const tgr_result_column *column = &tgr_result_columns[c];
        if (!is_shown(aggregate, column))
            continue;
        fputs(" & ", file);
        if (!setting)
            fputs(column->header, file);
        else
            write_number(file, setting->median[column->metric],
                         column->use == TGR_COLUMN_SCORE ? setting->spread[column->metric] : 0,
                         column->metric == TGR_METRIC_OBJECTIVE ? 5 : column->digits);
    }
    fputs(" \\\\\n", file);
}

static void write_preamble(FILE *file, const tgr_comparison *comparison,
                           const tgr_aggregate *aggregate, bool with_status) {
    fputs("% Made by trackgrad compare. It needs \\usepackage{booktabs}.\n", file);
    if (comparison->seeds > 1)
        fprintf(file, "%% Medians over %zu seeds, \\pm their standard deviation.\n",
                comparison->seeds);
    for (size_t a = 0; a < aggregate->attribute_count; a++) {
        const char *shared = tgr_shared_text(comparison, &aggregate->attributes[a]);
        if (!shared)
            continue;
        fprintf(file, "%% %s: ", aggregate->attributes[a].header);
        write_text(file, shared);
        fputc('\n', file);
    }
    fputs("\\begin{tabular}{", file);
    for (size_t a = 0; a < aggregate->attribute_count; a++)
        fputs(aggregate->attributes[a].shown ? "l" : "", file);
    fputs(with_status ? "l" : "", file);
    for (size_t c = 0; c < TGR_RESULT_COLUMNS; c++)
        fputs(is_shown(aggregate, &tgr_result_columns[c]) ? "r" : "", file);
    fputs("}\n\\toprule\n", file);
}

tgr_status tgr_write_latex_table(const tgr_comparison *comparison, const tgr_aggregate *aggregate,
                                 const char *folder, tgr_error *error) {
    tgr_output output;
    bool with_status = has_trouble(aggregate);
    TGR_TRY(tgr_output_open(&output, folder, "table.tex", error));
    write_preamble(output.file, comparison, aggregate, with_status);
    write_row(output.file, comparison, aggregate, NULL, with_status);
    fputs("\\midrule\n", output.file);
    for (size_t s = 0; s < aggregate->count; s++)
        write_row(output.file, comparison, aggregate, &aggregate->settings[s], with_status);
    fputs("\\bottomrule\n\\end{tabular}\n", output.file);
    return tgr_output_commit(&output, error);
}
