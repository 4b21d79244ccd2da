/* Releasing an assignment, and converting points between its variables and the user's. */
#include "solver/assignment.h"

#include <string.h>

#include "base/memory.h"
#include "data/encoding.h"

void tgr_assignment_release(tgr_assignment *job) {
    tgr_objective_free(job->objective);
    tgr_data_free(job->test);
    tgr_data_free(job->training_rows);
    tgr_encoding_free(job->encoding);
    json_decref(job->data_description);
    tgr_halo_free(job->halo);
    tgr_mixing_free(job->mixing);
    free(job->network_name);
    tgr_plan_free(job->plan);
    tgr_method_free(job->method);
    tgr_notes_free(job->notes);
    tgr_options_free(job->options);
}

void tgr_export_point(const tgr_assignment *job, double *x, double *user) {
    const tgr_risk *risk = job->risk;
    if (risk)
        tgr_basis_export(&risk->basis, &risk->spec.shape, &risk->user_shape, x, user);
    else
        memcpy(user, x, job->objective->dimension * sizeof(double));
}

void tgr_import_point(const tgr_assignment *job, const double *user, double *x) {
    const tgr_risk *risk = job->risk;
    if (risk)
        tgr_basis_import(&risk->basis, &risk->spec.shape, &risk->user_shape, user, x);
    else
        memcpy(x, user, job->objective->dimension * sizeof(double));
}
