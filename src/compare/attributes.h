/* What describes a setting in the results: the values that it was given, and those that its runs
 * chose for themselves. Whatever differs between settings must be shown wherever they are. */
#ifndef TGR_COMPARE_ATTRIBUTES_H
#define TGR_COMPARE_ATTRIBUTES_H

#include "compare/grid.h"

typedef struct {
    const char *key, *header; /* for files, and for people */
    const tgr_factor *factor; /* that sets it; may be NULL */
    tgr_fact fact;            /* the value that a run chose for it, or TGR_FACT_COUNT */
    bool shown;               /* it differs between settings, so tables have a column for it */
} tgr_attribute;

/* They start with the standing factors, in their order. The caller frees the list, which is NULL if
 * memory is short. */
tgr_attribute *tgr_list_attributes(const tgr_comparison *comparison, size_t *count);

/* "" where it does not apply. */
const char *tgr_attribute_text(const tgr_comparison *comparison, const tgr_attribute *attribute,
                               size_t run);

/* The run that represents a setting: the first that began. */
size_t tgr_sample_run_of(const tgr_comparison *comparison, size_t setting);

/* The text of an attribute that is not shown, or NULL if it is not worth a mention. */
const char *tgr_shared_text(const tgr_comparison *comparison, const tgr_attribute *attribute);

/* A setting's name in two forms, to free; NULL if memory is short. The label has the values that
 * were given and vary, as in "gt, ring:8". The legend has all that differs, with the tuned `step`.
 */
char *tgr_label_of(const tgr_comparison *comparison, size_t setting);
char *tgr_legend_of(const tgr_comparison *comparison, const tgr_attribute *attributes, size_t count,
                    size_t setting, double step);

#endif
