/* The steps that build a data set, by the file that holds them. build.c runs them in order. */
#ifndef TGR_DATA_STEPS_H
#define TGR_DATA_STEPS_H

#include "data/draft.h"

typedef tgr_status tgr_step(tgr_draft *draft, tgr_error *error);

tgr_step tgr_offer_layout, tgr_choose_columns;                      /* layout.c */
tgr_step tgr_choose_roles;                                          /* roles.c */
tgr_step tgr_match_columns, tgr_match_cells;                        /* match.c */
tgr_step tgr_edit_cells, tgr_check_edits;                           /* edits.c */
tgr_step tgr_offer_census, tgr_choose_kinds;                        /* kinds.c */
tgr_step tgr_offer_twins, tgr_choose_matching;                      /* categories.c */
tgr_step tgr_offer_categories, tgr_choose_categories;               /* categories.c */
tgr_step tgr_list_sites, tgr_check_sites;                           /* sites.c */
tgr_step tgr_screen_rows, tgr_offer_sums, tgr_choose_means;         /* missing.c */
tgr_step tgr_offer_labels, tgr_choose_task;                         /* labels.c */
tgr_step tgr_mark_positives, tgr_check_positives;                   /* positive.c */
tgr_step tgr_protect_matrices;                                      /* privacy_matrix.c */
tgr_step tgr_protect_cells, tgr_protect_weights;                    /* privacy.c */
tgr_step tgr_protect_gaps, tgr_protect_classes, tgr_protect_labels; /* privacy.c */
tgr_step tgr_offer_profiles;                                        /* profiles.c */
tgr_step tgr_compare_sites;                                         /* disagreement.c */
tgr_step tgr_drop_weightless_rows, tgr_find_extras;                 /* extras.c */
tgr_step tgr_encode_extras;                                         /* extras.c */
tgr_step tgr_offer_events, tgr_check_events;                        /* events.c */
tgr_step tgr_offer_site_names, tgr_choose_site_intercepts;          /* site_intercepts.c */
tgr_step tgr_place_rows_at_sites, tgr_add_site_intercepts;          /* site_intercepts.c */
tgr_step tgr_choose_references;                                     /* references.c */
tgr_step tgr_encode_rows;                                           /* encode.c */
tgr_step tgr_offer_report, tgr_offer_report_counts, tgr_describe;   /* describe.c */

/* These do nothing outside a study. */
tgr_step tgr_check_site_data, tgr_check_named_columns;      /* study.c */
tgr_step tgr_offer_category_names, tgr_offer_category_rows; /* study_categories.c */
tgr_step tgr_take_category_rows;                            /* study_categories.c */
tgr_step tgr_offer_pooled_profile, tgr_compare_with_rest;   /* study_profiles.c */

/* What tgr_compare_sites does, for any JSON array of profiles. In disagreement.c. */
tgr_status tgr_compare_profiles(tgr_draft *draft, const json_t *sites, tgr_error *error);

#endif
