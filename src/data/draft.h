/* A data set while it is being built, and the facts that its steps hand on.
 *
 * A step never communicates. It may offer facts about each of its parts, and the next step finds
 * the facts of all parts of all ranks, in order. So every rank decides alike, and several files in
 * one process give the same bits as one file on each rank. Nothing else of a part leaves its rank.
 * In a study, the next step finds only the sum of all parts' numbers: see study.h.
 */
#ifndef TGR_DATA_DRAFT_H
#define TGR_DATA_DRAFT_H

#include "comm/collectives.h"
#include "data/columns.h"
#include "data/data.h"

/* A column with at most this many different words is not taken for ids, however short it is. */
enum { TGR_FEW_CATEGORIES = 20 };

/* Facts come as one JSON value per part, or as one row of numbers per part. */
typedef struct {
    json_t *items;
    double *numbers;
    size_t rows, length;
    bool later; /* these numbers are for `earlier`, which is read only after the next numbers.
                 * All other numbers are counts */
    bool stay;  /* in a study, these reach only the site's own inbox */
} tgr_facts;

typedef struct {
    tgr_part *parts;
    size_t count;
    const tgr_options *options;
    const tgr_settings *settings;
    tgr_data_use purpose;
    size_t min_count; /* the fewest rows that a fact may describe; 1 unless the data is private */
    size_t largest_min_count; /* of all ranks, for what they must decide alike */
    tgr_facts outbox, inbox, earlier;
    tgr_notes *notes; /* those that every rank makes alike */

    tgr_data *data;
    tgr_encoding *encoding; /* the data's; with a matrix encoding and a table, a stand-in */
    tgr_choices choices;    /* per field, while training */
    size_t all_parts;       /* on all ranks, while training */
    bool row_names;         /* the first column only names the rows */
    bool text_labels;
    bool counting_labels; /* they are, or may be, classes that are listed */
    bool guessing_task; /* they are few or small whole numbers, and no option says what they are */
    bool many_labels;   /* and some part has more than two different ones */
    bool dense;         /* a sparse matrix is to become dense */
    tgr_words sites;    /* the values of the sites' column in this process */
    size_t *site_rows;  /* the kept rows of each */
    size_t *site_fills; /* and the cells that were filled in them */

    /* For site intercepts. */
    size_t rank, ranks;
    size_t first_site;    /* the number of this process's first part among those of all ranks */
    size_t *intercept_of; /* per kept row: its site among the encoding's, or TGR_NO_WORD */

    /* For a study. The tallies are per field, and list the categories of all sites. */
    const char *study_site; /* this site's name; NULL outside a study */
    bool dry_run;
    json_t *own_tallies, *all_tallies, *own_profile;
} tgr_draft;

/* Puts `facts` into the outbox, which takes them over. NULL stands for no memory. */
tgr_status tgr_offer(tgr_draft *draft, json_t *facts, tgr_error *error);

/* The same for facts that describe a part's rows, and so must not leave a site of a study. */
tgr_status tgr_offer_statistics(tgr_draft *draft, json_t *facts, tgr_error *error);

/* Puts `length` zeros per part into the outbox, to be filled. NULL without memory. */
double *tgr_offer_numbers(tgr_draft *draft, size_t length);

/* Moves the outboxes of all ranks into the inbox, where they replace the facts of their kind.
 * `subject` is for a study's log. Collective, but the ranks have yet to agree on its status. */
tgr_status tgr_deliver(tgr_draft *draft, tgr_group *group, const char *subject, tgr_error *error);

void tgr_facts_release(tgr_facts *facts);

/* The sum over all parts of the number that each offered at `index`. */
double tgr_inbox_total(const tgr_draft *draft, size_t index);
double tgr_earlier_total(const tgr_draft *draft, size_t index);

/* The sum over the inbox's JSON objects of their number `key`. True counts as 1. */
double tgr_inbox_sum(const tgr_draft *draft, const char *key);

/* Appends an item to a JSON array. Without memory it frees the array and leaves NULL. */
void tgr_push(json_t **array, json_t *item);

/* Refuses a part or a site, named `name`, that has too few rows for anything to be said of it. */
tgr_status tgr_require_rows(const tgr_draft *draft, const char *name, size_t rows,
                            tgr_error *error);

/* Of all of this process's parts. */
size_t tgr_kept_rows(const tgr_draft *draft);

/* The name of one of this process's sites: a value of the sites' column, or else a part's. */
static inline const char *tgr_site_name(const tgr_draft *draft, size_t site) {
    return draft->sites.count  ? tgr_words_at(&draft->sites, site)
           : draft->study_site ? draft->study_site
                               : draft->parts[site].name;
}

/* The columns that all parts have agreed on. */
static inline tgr_header tgr_draft_header(const tgr_draft *draft) {
    return (tgr_header){draft->parts[0].name, &draft->encoding->names, draft->encoding->count};
}

/* A part's column for a field, which it must have. */
static inline tgr_part_column *tgr_column_of(const tgr_part *part, size_t field) {
    return &part->columns[part->column_of[field]];
}

static inline tgr_shown tgr_field_title(const tgr_draft *draft, size_t field) {
    return tgr_encoding_name(draft->encoding, field);
}

/* A field as the data's encoding has it. A stand-in knows nothing of the label's classes. */
static inline tgr_field *tgr_trained_field(const tgr_draft *draft, size_t field) {
    const tgr_encoding *own = draft->data->encoding;
    return field == draft->encoding->label ? &own->fields[own->label]
                                           : &draft->encoding->fields[field];
}

/* Whether a field's cells are names of categories, classes or sites, and not numbers. */
static inline bool tgr_is_textual(const tgr_draft *draft, size_t field) {
    tgr_role role = draft->encoding->fields[field].role;
    return role == TGR_LABEL ? draft->text_labels : role == TGR_ONE_HOT || role == TGR_SITE;
}

/* For messages: the cells that no mean can stand in for. */
static inline const char *tgr_vital_cells(const tgr_encoding *encoding) {
    const bool *has = encoding->extras;
    return has[TGR_EXTRA_TIME]       ? "label, site, weight or time"
           : has[TGR_EXTRA_EXPOSURE] ? "label, site, weight or exposure"
           : has[TGR_EXTRA_WEIGHT]   ? "label, site or weight"
                                     : "label or site";
}

/* Whether a sparse matrix of that size is better stored dense. */
static inline bool tgr_mostly_filled(double entries, double rows, double columns) {
    return 2 * entries >= rows * columns;
}

#endif
