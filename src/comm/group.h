/* Facts about a group, which need no communication. A NULL group is one process. */
#ifndef TGR_COMM_GROUP_H
#define TGR_COMM_GROUP_H

#include "trackgrad/group.h" /* also tgr_group_rank and tgr_group_size */

/* The threads that this rank can run without crowding the other ranks of its host. */
int tgr_group_cores(const tgr_group *group);

#endif
