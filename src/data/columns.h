/* Finding columns: those that the options name, and those that an encoding needs. */
#ifndef TGR_DATA_COLUMNS_H
#define TGR_DATA_COLUMNS_H

#include "data/part.h"

/* The columns of a table. `names` may be empty. */
typedef struct {
    const char *source; /* the file, for messages */
    const tgr_words *names;
    size_t width;
} tgr_header;

static inline tgr_header tgr_part_header(const tgr_part *part) {
    return (tgr_header){part->name, &part->names, part->width};
}

/* The column that `word` names, by its header or its number from 1, or TGR_NO_COLUMN. A name in
 * another case counts only if it fits one column. */
size_t tgr_find_column(tgr_header header, const char *word, size_t length);

/* The same, but refuses a word that names none, in the name of an option. */
tgr_status tgr_require_column(tgr_header header, const char *option, const char *word,
                              size_t length, size_t *column, tgr_error *error);

/* What the options say of the columns. */
typedef struct {
    size_t label, site, extras[TGR_EXTRAS]; /* all but `label` may be TGR_NO_COLUMN */
    struct tgr_column_choice {
        bool ignored, listed, categorical, numeric; /* `listed` by the option `features` */
    } * columns;
} tgr_choices;

/* The caller frees `choices->columns`, also after a failure. */
tgr_status tgr_read_choices(tgr_header header, const tgr_settings *settings, tgr_choices *choices,
                            tgr_error *error);

/* The NAME in --split column:NAME, or NULL. */
const char *tgr_site_option(const tgr_settings *settings);

/* The option that names an extra's column, without its dashes. */
const char *tgr_extra_option(tgr_extra extra);

/* Whether the options say that the labels are classes, or that they are quantities. */
bool tgr_asks_for_classes(const tgr_settings *settings);
bool tgr_asks_for_quantities(const tgr_settings *settings);

typedef enum { TGR_TO_TRAIN, TGR_TO_TEST, TGR_TO_PREDICT } tgr_data_use;

/* Whether a column with that role counts if it is there, and whether it must be there. */
static inline bool tgr_reads_role(tgr_role role, tgr_data_use purpose) {
    if (role == TGR_LABEL || role == TGR_ROW_WEIGHT || role == TGR_TIME)
        return purpose != TGR_TO_PREDICT;
    return role == TGR_SITE ? purpose == TGR_TO_TRAIN : role != TGR_IGNORED;
}

static inline bool tgr_needs_role(tgr_role role, tgr_data_use purpose) {
    return role == TGR_ROW_WEIGHT ? purpose == TGR_TO_TRAIN
           : role == TGR_EXPOSURE ? purpose != TGR_TO_PREDICT
                                  : tgr_reads_role(role, purpose);
}

/* Sets the part's `column_of`: by name if both have names, and otherwise by position. */
tgr_status tgr_map_columns(const tgr_encoding *encoding, tgr_data_use purpose, tgr_part *part,
                           tgr_error *error);

/* Before a table's first row: tells its columns what the options, or the encoding `like` if there
 * is one, already say of them, so that those with text keep every spelling. */
void tgr_prepare_columns(tgr_part *part, const tgr_settings *settings, const tgr_encoding *like);

/* The tgr_style's `ruled_out` for a value of the option `date-order`. */
unsigned char tgr_orders_ruled_out(tgr_date_order_setting order);

#endif
