/* Methods, networks and any other options side by side, over several seeds.
 *
 * Make a comparison, add the values to try, run it once, and read or save its results. A setting is
 * one combination of values, and a run is one setting with one seed. */
#ifndef TRACKGRAD_COMPARE_H
#define TRACKGRAD_COMPARE_H

#include "trackgrad/train.h"

typedef struct tgr_comparison tgr_comparison;

enum { TGR_MOST_RUNS = 100000 };

/* Told now and then, on the thread that runs the comparison, how many runs are done. Returning
 * non-zero stops the comparison. */
typedef int (*tgr_comparison_progress)(void *context, size_t done, size_t total);

/* `problem` (NULL with the option `problem`) and `options` are those of tgr_run_new. The options
 * are copied, and what the problem points to must stay alive until tgr_comparison_run returns. The
 * `seeds` seeds count up from the option `seed`. */
TGR_API tgr_status tgr_comparison_new(const tgr_problem *problem, const tgr_options *options,
                                      size_t seeds, tgr_comparison **comparison, tgr_error *error);
TGR_API void tgr_comparison_free(tgr_comparison *comparison);

/* Whether an option may have several values: all but those of reading files and of the folder. */
TGR_API bool tgr_comparison_can_vary(const char *name);

/* Adds a value of the option `name`. `label` is what the results call it; NULL means the value
 * itself, or for a method its name. A value that is added twice counts once. "step" also takes
 * "tune". Each parameter in a value of "param" varies by itself, and a "seed" adds to the seeds of
 * every setting.
 *
 * Where none is added, the option's own value is used. If that is not set either, the methods are
 * gt, dsgd, d2 and central, and the step is "tune". */
TGR_API tgr_status tgr_comparison_add(tgr_comparison *comparison, const char *name,
                                      const char *value, const char *label, tgr_error *error);

/* Adds a network object, which the comparison keeps alive. A NULL `label` means its name. */
TGR_API tgr_status tgr_comparison_add_network(tgr_comparison *comparison,
                                              struct tgr_network *network, const char *label,
                                              tgr_error *error);

/* Does all the runs, on as many threads as the option `threads` allows; with an oracle or a group,
 * one after another. A run that diverges or is refused is a result. It is an error if a value other
 * than a method, a parameter, a network or a step works in no setting, or if no setting works at
 * all.
 *
 * `progress` may be NULL. If it stops the comparison the status is TGR_CALLBACK, and the results so
 * far can still be read and saved. Collective. */
TGR_API tgr_status tgr_comparison_run(tgr_comparison *comparison, tgr_comparison_progress progress,
                                      void *context, tgr_error *error);

/* The results as one JSON object, for tgr_text_free. docs/compare.md lists the keys. */
TGR_API tgr_status tgr_comparison_summary(const tgr_comparison *comparison, char **json,
                                          tgr_error *error);

/* The metrics of entry `run` of the summary's `runs`, `*rows` × TGR_METRIC_COUNT, valid until the
 * comparison is freed. A run that was refused, never began or does not exist has no rows. */
TGR_API const double *tgr_comparison_history(const tgr_comparison *comparison, size_t run,
                                             size_t *rows);

/* Writes runs.csv, table.tex, report.html and its figures into `folder`, as a set. `command` is
 * shown in the report, and may be NULL. In a group, only rank 0 writes. Collective. */
TGR_API tgr_status tgr_comparison_save(const tgr_comparison *comparison, const char *folder,
                                       const char *command, tgr_error *error);

#endif
