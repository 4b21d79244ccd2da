/* An evaluation, for people to read. */
#ifndef TGR_CLI_SCORES_TABLE_H
#define TGR_CLI_SCORES_TABLE_H

#include <jansson.h>

/* A line for each site, if there are several, and one for all rows. `title` heads the first column.
 */
void cli_print_scores(const json_t *evaluation, const char *title);

void cli_print_calibration(const json_t *evaluation);

#endif
