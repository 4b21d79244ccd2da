/* The table of coefficients that --inference prints. */
#ifndef TGR_CLI_COEFFICIENT_TABLE_H
#define TGR_CLI_COEFFICIENT_TABLE_H

#include "output.h"

/* From a run's summary. It prints nothing if that has no table. */
void cli_print_coefficients(const json_t *summary);

#endif
