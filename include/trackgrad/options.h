/* Options by name. One table serves the command line, this API and Python. */
#ifndef TRACKGRAD_OPTIONS_H
#define TRACKGRAD_OPTIONS_H

#include "trackgrad/status.h"

typedef struct tgr_options tgr_options;

/* What an option is about. A command takes the options of the topics that it uses. */
typedef enum {
    TGR_TOPIC_DATA = 1 << 0,
    TGR_TOPIC_MODEL = 1 << 1,
    TGR_TOPIC_NETWORK = 1 << 2,
    TGR_TOPIC_METHOD = 1 << 3,
    TGR_TOPIC_RUN = 1 << 4,
    TGR_TOPIC_CHECKPOINT = 1 << 5
} tgr_topic;

typedef struct {
    const char *name;     /* as on the command line, without the dashes */
    const char *argument; /* a placeholder for help texts; NULL for a switch */
    const char *fallback; /* the value when it is not set; may be NULL */
    const char *help;
    tgr_topic topic;
} tgr_option_info;

/* The table's entry number `index`, or NULL past its end. */
TGR_API const tgr_option_info *tgr_option_at(size_t index);

/* A set with every option at its default, or a copy of `options`, for tgr_options_free. Calls that
 * only read options take NULL for the defaults. */
TGR_API tgr_status tgr_options_new(tgr_options **options, tgr_error *error);
TGR_API tgr_status tgr_options_copy(const tgr_options *options, tgr_options **copy,
                                    tgr_error *error);
TGR_API void tgr_options_free(tgr_options *options);

/* Sets an option from text, as the command line would. A switch takes "true" or "false", and a
 * NULL value restores the default. Setting a list adds to it. The lists are `ignore`, `features`,
 * `categorical`, `numeric`, `reference`, `na`, `recode` and `param`. */
TGR_API tgr_status tgr_options_set(tgr_options *options, const char *name, const char *value,
                                   tgr_error *error);

/* The option's value, or its default. NULL if it has neither. */
TGR_API const char *tgr_options_get(const tgr_options *options, const char *name);

/* Whether the option was set. */
TGR_API bool tgr_options_has(const tgr_options *options, const char *name);

#endif
