/* What the other layers need to know of a study: a group of sites that hide their shares from each
 * other. None of these calls communicates, and for any other group they do nothing. */
#ifndef TGR_COMM_STUDY_H
#define TGR_COMM_STUDY_H

#include "comm/group.h"

bool tgr_group_is_study(const tgr_group *group);

/* A study of one site, which only writes its log. */
static inline bool tgr_group_is_dry_run(const tgr_group *group) {
    return tgr_group_is_study(group) && tgr_group_size(group) == 1;
}

/* A site's name in the study file. Only for a study. */
const char *tgr_study_site(const tgr_group *group, int rank);

/* Says what the next collective call carries, for the log of what left. `subject` must last. */
void tgr_study_subject(tgr_group *group, const char *subject);

/* Adds a line to that log. */
void tgr_study_log(tgr_group *group, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes the next round fail unless all sites have given the same text. */
void tgr_study_expect(tgr_group *group, const char *text);

/* Sets the bits that this site sends with its rounds from now on. Returns the union of the bits
 * that came with the last round, which is the same at all sites. */
unsigned tgr_study_signal(tgr_group *group, unsigned bits);

/* The failure for what no site that runs this program would have sent. */
tgr_status tgr_study_damaged(tgr_error *error);

/* What all rounds so far have cost: hops one after another, and bytes on all links together. */
typedef struct {
    double hops, bytes;
} tgr_study_cost;
tgr_study_cost tgr_study_cost_of(const tgr_group *group);

#endif
