/* The summary of a run, for people to read. */
#ifndef TGR_CLI_TRAIN_SUMMARY_H
#define TGR_CLI_TRAIN_SUMMARY_H

#include "command.h"

/* Prints what tgr_run_summary gave, or in a study tgr_joint_fit_summary. */
void cli_print_train_summary(const json_t *summary, const tgr_options *options, bool in_study);

/* Prints its notes and advice on standard error. */
void cli_print_train_notes(const json_t *summary);

#endif
