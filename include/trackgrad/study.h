/* Training across organisations: each site runs one process, and all hold the same study file.
 * docs/studies.md describes that file. */
#ifndef TRACKGRAD_STUDY_H
#define TRACKGRAD_STUDY_H

#include "trackgrad/data.h"

struct tgr_model;

/* A site's public key, as it stands in a study. */
typedef struct {
    char text[80];
} tgr_public_key;

/* Writes a new private key to a file that only its owner can read. Never replaces a file. */
TGR_API tgr_status tgr_key_new(const char *path, tgr_public_key *shown, tgr_error *error);

/* The public key of the private key in a file. */
TGR_API tgr_status tgr_key_show(const char *path, tgr_public_key *shown, tgr_error *error);

/* It never changes once it is made. */
typedef struct tgr_study tgr_study;

/* Reads a study from its file, or from JSON text. */
TGR_API tgr_status tgr_study_read(const char *path, tgr_study **study, tgr_error *error);
TGR_API tgr_status tgr_study_parse(const char *json, tgr_study **study, tgr_error *error);
TGR_API void tgr_study_free(tgr_study *study);

/* The options of a site's run, for tgr_options_free: the study's, and then those of `own`. */
TGR_API tgr_status tgr_study_options(const tgr_study *study, const tgr_options *own,
                                     tgr_options **options, tgr_error *error);

/* Gets sentences for the user, such as whom the site is waiting for. During a wait it is also
 * called about ten times a second with NULL. It runs on the thread that called tgr_join, and stops
 * this site with TGR_CALLBACK by returning non-zero. The other sites then wait for its return. */
typedef int tgr_listener(void *context, const char *news);

/* One site's part in a study. Unused fields are NULL. */
typedef struct {
    const char *name;   /* in the study */
    const char *key;    /* the path of its private key */
    const char *listen; /* HOST:PORT; NULL for its address in the study */

    const char *path;       /* its data: a file, which is read again after a restart of any site */
    const tgr_arrays *rows; /* or rows in memory */
    const tgr_arrays *test; /* rows in place of the option `test` */

    const char *command; /* shown in the report */
    tgr_listener *tell;
    void *context;
} tgr_site;

typedef struct tgr_joint_fit tgr_joint_fit;

/* Takes part in a study until every site has the result, and saves that if the option `out` is set.
 * It waits through outages, and goes on from a checkpoint in `out` if all sites have it. `own` has
 * the site's own options, and may be NULL. A run that diverges or misses its tolerance still
 * returns TGR_OK. */
TGR_API tgr_status tgr_join(const tgr_study *study, const tgr_site *site, const tgr_options *own,
                            tgr_joint_fit **fit, tgr_error *error);

/* Reads the site's data as tgr_join would, and checks the site's limits. Returns what would leave
 * the site, as lines of text for tgr_text_free. It uses no network and no key, and writes nothing.
 */
TGR_API tgr_status tgr_dry_run(const tgr_study *study, const tgr_site *site, const tgr_options *own,
                               char **text, tgr_error *error);

/* As tgr_run_summary, tgr_run_history and tgr_run_model. The model can be taken once. */
TGR_API tgr_status tgr_joint_fit_summary(const tgr_joint_fit *fit, char **json, tgr_error *error);
TGR_API const double *tgr_joint_fit_history(const tgr_joint_fit *fit, size_t *rows);
TGR_API tgr_status tgr_joint_fit_take_model(tgr_joint_fit *fit, struct tgr_model **model,
                                            tgr_error *error);

/* Call this once the result has been used. If the process is killed before, the same tgr_join gives
 * the result again, from the folder `out`. */
TGR_API void tgr_joint_fit_free(tgr_joint_fit *fit);

#endif
