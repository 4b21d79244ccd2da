/* Collecting the facts that a run's report shows. */
#include "solver/reporting.h"

#include <string.h>

#include "base/text.h"
#include "data/encoding.h"
#include "report/run_report.h"
#include "solver/decay.h"

/* Items with commas between them. A long list is cut short. */
typedef struct {
    char text[2048];
    bool cut;
} list;

static void add_item(list *items, const char *name, const char *value) {
    size_t used = strlen(items->text), needed = strlen(name) + (value ? strlen(value) : 0) + 16;
    if (items->cut)
        return;
    items->cut = used + needed > sizeof items->text;
    tgr_append(items->text, sizeof items->text, ", ", "%s", items->cut ? "…" : name);
    if (value && !items->cut)
        tgr_append(items->text, sizeof items->text, "=", "%s", value);
}

/* Takes over an object of texts or numbers. */
static list list_members(json_t *object) {
    list items = {0};
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(object, name, value) {
        char number[32];
        tgr_format(number, sizeof number, "%.6g", json_number_value(value));
        add_item(&items, name, json_is_string(value) ? json_string_value(value) : number);
    }
    json_decref(object);
    return items;
}

static list list_ignored(const tgr_encoding *encoding) {
    list items = {0};
    for (size_t f = 0; encoding && f < encoding->count; f++)
        if (encoding->fields[f].role == TGR_IGNORED)
            add_item(&items, tgr_encoding_name(encoding, f).text, NULL);
    return items;
}

static const char *text_of(const list *items) {
    return *items->text ? items->text : NULL;
}

tgr_status tgr_report_run(const tgr_run *run, const tgr_evaluation *training, const char *folder,
                          const char *command, tgr_error *error) {
    const tgr_assignment *job = &run->job;
    const tgr_encoding *encoding = job->encoding;
    tgr_notes *data_notes = tgr_notes_from_json(json_object_get(job->data_description, "notes"));
    if (!data_notes)
        return tgr_no_memory(error);
    list parameters = list_members(tgr_method_parameters(job->method, &job->setting));
    list references = list_members(encoding ? tgr_encoding_references(encoding) : NULL);
    list ignored = list_ignored(encoding);
    bool named = encoding && !encoding->matrix;
    tgr_shown label = named ? tgr_encoding_name(encoding, encoding->label) : (tgr_shown){""};
    tgr_decay_text decay = tgr_decay_name(&run->course.schedule);
    tgr_run_facts facts = {.command = command,
                           .result = tgr_run_result(run),
                           .history = run->history.rows,
                           .history_rows = run->history.count,
                           .parameters = text_of(&parameters),
                           .decay = decay.text,
                           .precision = TGR_TEXT_OF(job->options, precision),
                           .isa = job->host.kernels->isa,
                           .threads = tgr_engine_threads(run->course.engine),
                           .ranks = tgr_group_size(job->host.group),
                           .label = named ? label.text : NULL,
                           .event = encoding && tgr_encoding_classes(encoding) == 2
                                        ? tgr_encoding_class(encoding, 1)
                                        : NULL,
                           .ignored = text_of(&ignored),
                           .references = text_of(&references),
                           .data_notes = (const char *const *)data_notes->items,
                           .data_note_count = data_notes->count,
                           .inference = tgr_run_inference(run),
                           .terms = run->assessment.terms.at,
                           .term_count = run->assessment.terms.count,
                           .cross_validation = tgr_run_cross_validation(run),
                           .training = training,
                           .test = run->assessment.test};
    tgr_status status = tgr_write_run_report(folder, &facts, error);
    tgr_notes_free(data_notes);
    return status;
}
