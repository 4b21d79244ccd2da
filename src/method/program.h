/* From a graph with levels to a program for the engine. */
#ifndef TGR_METHOD_PROGRAM_H
#define TGR_METHOD_PROGRAM_H

#include "method/dataflow.h"

/* Writes `program`, which is part of `plan`, and raises the plan's counts to what it uses. Inputs
 * and outputs take the slots 0, 1, ... */
void tgr_program_write(const tgr_scalars *scalars, const tgr_dataflow *graph, tgr_plan *plan,
                       tgr_program *program);

/* Completes a program's `rename`, once the plan's number of slots is known. */
void tgr_program_finish(tgr_job *job, const tgr_plan *plan, tgr_program *program);

#endif
