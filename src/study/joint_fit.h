/* A study's result at one site, and its record in the site's folder.
 *
 * A site can be killed between saving the result and reporting it, when the others may already have
 * left. So it records the result in OUT/ending.json, and removes that file as its very last act. */
#ifndef TGR_STUDY_JOINT_FIT_H
#define TGR_STUDY_JOINT_FIT_H

#include "base/paths.h"
#include "study/study.h"
#include "trackgrad/train.h"

struct tgr_joint_fit {
    json_t *summary;
    double *history;
    size_t rows;
    struct tgr_model *model;
    bool all_have_it;
    tgr_path record; /* empty while there is none */
};

/* Takes a finished run's result. Collective. */
tgr_status tgr_joint_fit_of(tgr_run *run, tgr_joint_fit **fit, tgr_error *error);

tgr_status tgr_joint_fit_record(tgr_joint_fit *fit, const tgr_study *study, const char *folder,
                                tgr_error *error);

/* The result of this study that the folder has a record of, or NULL. */
tgr_joint_fit *tgr_joint_fit_recall(const tgr_study *study, const char *folder);

/* Frees it, and leaves its record. */
void tgr_joint_fit_drop(tgr_joint_fit *fit);

#endif
