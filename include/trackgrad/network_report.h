/* A network's report: the graph, its spectrum, and how gradient tracking contracts on it. */
#ifndef TRACKGRAD_NETWORK_REPORT_H
#define TRACKGRAD_NETWORK_REPORT_H

#include "trackgrad/network.h"

/* Writes weights.mtx, report.html and its figures into `folder`, as a set, for the mixing
 * matrix that tgr_network_analyse describes under the same `options`. A figure that would take too
 * long on a large network is left out, and the report says so. `command` is shown in the report,
 * and may be NULL. */
TGR_API tgr_status tgr_network_save(tgr_network *network, const tgr_options *options,
                                    const char *folder, const char *command, tgr_error *error);

#endif
