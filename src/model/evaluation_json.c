/* An evaluation as JSON. docs/evaluation.md lists the keys. */
#include <math.h>

#include "base/json.h"
#include "base/score_fields.h"
#include "model/evaluation.h"

static json_t *calibration_json(const tgr_scores *scores) {
    json_t *bins = json_array();
    for (const tgr_calibration_bin *bin = scores->calibration;
         bin < scores->calibration + scores->calibration_count; bin++)
        json_array_append_new(bins, json_pack("{s:I, s:o, s:o}", "rows", (json_int_t)bin->rows,
                                              "predicted", tgr_json_number(bin->predicted),
                                              "observed", tgr_json_number(bin->observed)));
    return bins;
}

/* All rows and each site have the same keys, with null for a score that they lack. */
static json_t *scores_json(const tgr_scores *scores, const tgr_known_scores *known,
                           bool calibrated) {
    json_t *json = json_pack("{s:s*, s:I}", "name", scores->site, "rows", (json_int_t)scores->rows);
    for (size_t k = 0; k < known->count; k++) {
        const tgr_score_field *field = known->fields[k];
        double value = tgr_score_at(scores, field);
        bool whole = field->role == TGR_SCORE_IS_COUNT && value == floor(value) && value < 0x1p53;
        json_object_set_new(json, field->key,
                            whole ? json_integer((json_int_t)value) : tgr_json_number(value));
    }
    if (calibrated)
        json_object_set_new(json, "calibration", calibration_json(scores));
    return json;
}

json_t *tgr_evaluation_json(const tgr_evaluation *evaluation) {
    tgr_known_scores known = tgr_scores_known_in(evaluation);
    bool calibrated = evaluation->overall.calibration_count > 0;
    json_t *json = scores_json(&evaluation->overall, &known, calibrated);
    json_t *sites = json_array(), *notes = json_array();
    for (size_t s = 0; s < evaluation->site_count; s++)
        json_array_append_new(sites, scores_json(&evaluation->sites[s], &known, calibrated));
    for (size_t k = 0; k < evaluation->note_count; k++)
        json_array_append_new(notes, json_string(evaluation->notes[k]));
    json_object_set_new(json, "sites", sites);
    json_object_set_new(json, "notes", notes);
    return json;
}

tgr_status tgr_evaluation_to_json(const tgr_evaluation *evaluation, char **json, tgr_error *error) {
    return tgr_json_text(tgr_evaluation_json(evaluation), json, error);
}
