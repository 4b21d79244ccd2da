/* Joins a phase's neighbouring operations by coordinate into chains, and sums to the mix that they
 * follow. */
#ifndef TGR_METHOD_FUSE_H
#define TGR_METHOD_FUSE_H

#include "method/job.h"
#include "method/plan.h"

/* Sets the `fusion` or the `sums_after` of some operations. The result of operation k is last read
 * by last_reader[k], unless it is stored. That is k itself if nothing reads it. */
void tgr_fuse(tgr_job *job, tgr_phase *phase, const int *last_reader);

#endif
