/* The readable log of what leaves a site. An entry is written before its round is sent. */
#ifndef TGR_COMM_DISCLOSURE_H
#define TGR_COMM_DISCLOSURE_H

#include "comm/round.h"

/* The log's heading: who takes part, and what its words mean. */
void tgr_disclose_start(tgr_group *group);

/* Returns whether all entries so far have been written. */
bool tgr_disclose_round(tgr_group *group, const tgr_round_offer *offer);

#endif
