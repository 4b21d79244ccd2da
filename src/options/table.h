/* The table of options, with what each accepts and where its value goes. */
#ifndef TGR_OPTIONS_TABLE_H
#define TGR_OPTIONS_TABLE_H

#include "options/settings.h"

/* The type of a field of tgr_settings. */
typedef enum {
    TGR_FIELD_TEXT,
    TGR_FIELD_BOOL,
    TGR_FIELD_ENUM,
    TGR_FIELD_DOUBLE,
    TGR_FIELD_INT64,
    TGR_FIELD_REAL_SETTING,
    TGR_FIELD_INTEGER_SETTING
} tgr_field_type;

typedef enum {
    TGR_TEXT, /* checked by the code that uses it */
    TGR_LIST, /* comma-separated text that grows each time it is set */
    TGR_WORD,
    TGR_NUMBER
} tgr_option_kind;

typedef struct {
    tgr_option_info info;
    size_t offset; /* of its field in tgr_settings */
    tgr_field_type type;
    tgr_option_kind kind;
    const char *words;  /* words that are accepted too, separated by '|' */
    double least, most; /* of a number */
} tgr_option;

extern const tgr_option tgr_option_table[];
extern const size_t tgr_option_count;

#endif
