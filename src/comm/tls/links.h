/* A site's TLS links to its neighbours in a study, as a transport. They outlast the sessions, each
 * of which gets a group of its own. One thread makes all these calls. */
#ifndef TGR_COMM_TLS_LINKS_H
#define TGR_COMM_TLS_LINKS_H

#include "comm/tls/protocol.h"
#include "trackgrad/group.h"
#include "trackgrad/study.h"

typedef struct tgr_channel tgr_links;

/* The roster and the key must outlive the links. */
typedef struct {
    const tgr_roster *roster;
    int own;
    EVP_PKEY *own_key;
    const tgr_address *listen; /* NULL at a site without a port */
    double timeout;
    tgr_listener *tell; /* may be NULL */
    void *context;
} tgr_links_spec;

/* Why the last session's group broke, if a wait broke it. */
typedef enum {
    TGR_NOT_BROKEN,
    TGR_SITE_RESTARTED, /* a new session has begun */
    TGR_STUDY_FINISHED, /* a neighbour knows that every site has its result */
    TGR_STUDY_REFUSED,
    TGR_STUDY_FAILED,
    TGR_TIMED_OUT,
    TGR_TOLD_TO_STOP
} tgr_break;

/* Starts to listen and to dial, and waits for nobody. */
tgr_status tgr_links_open(const tgr_links_spec *spec, tgr_links **links, tgr_error *error);
void tgr_links_close(tgr_links *links);

/* A group for the newest session, for tgr_group_drop. The one before must have been dropped. */
tgr_status tgr_links_group(tgr_links *links, tgr_group **group, tgr_error *error);

tgr_break tgr_links_break(const tgr_links *links);

/* All sites have met under this study. From now on, one that comes with another study is turned
 * away, and does not end the run. */
void tgr_links_met(tgr_links *links);

/* Whether this site holds a result, so that word of the study's end also ends its waits. */
void tgr_links_hold_result(tgr_links *links, bool holds, double timeout);

/* Tells the neighbours why this site leaves, after all its messages. Waits until they have
 * answered, or for `seconds`. */
void tgr_links_leave(tgr_links *links, tgr_parting parting, const char *reason, double seconds);

#endif
