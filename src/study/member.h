/* This process as one site of a study: what it holds from its start to its end. */
#ifndef TGR_STUDY_MEMBER_H
#define TGR_STUDY_MEMBER_H

#include <stdio.h>

#include "comm/tls/links.h"
#include "study/joint_fit.h"

typedef struct {
    const tgr_study *study;
    const tgr_site *site;
    int number; /* of the site in the study */
    tgr_options *options;
    const char *folder; /* the option `out`, or NULL */
    EVP_PKEY *key;
    FILE *log; /* of what leaves the site; NULL without a folder */
    struct tgr_network *network;
    tgr_links *links;

    bool has_met;       /* all sites, in some session */
    bool has_read;      /* its data, in some session */
    tgr_joint_fit *fit; /* once it has the result */
} tgr_member;

/* Checks all that needs no other site, and opens the links. The member is for tgr_member_close
 * whatever the result. */
tgr_status tgr_member_open(tgr_member *member, const tgr_study *study, const tgr_site *site,
                           const tgr_options *own, tgr_error *error);
void tgr_member_close(tgr_member *member);

/* Tells the user something. */
void tgr_member_tell(const tgr_member *member, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
