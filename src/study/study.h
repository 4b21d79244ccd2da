/* What a study file holds, once it has been checked. */
#ifndef TGR_STUDY_STUDY_H
#define TGR_STUDY_STUDY_H

#include <openssl/sha.h>

#include "comm/tls/roster.h"
#include "trackgrad/study.h"

struct tgr_study {
    json_t *document; /* holds the sites' names */
    tgr_roster roster;
    tgr_options *options;
    bool two_sites_accepted;
    unsigned char digest[SHA256_DIGEST_LENGTH]; /* of the roster's terms */
};

/* A site's number, or −1. */
int tgr_site_number(const tgr_roster *roster, const char *name);

/* Checks that a process names a site of the study and gives its data, and finds the site's number.
 */
tgr_status tgr_study_find_site(const tgr_study *study, const tgr_site *site, int *number,
                               tgr_error *error);

#endif
