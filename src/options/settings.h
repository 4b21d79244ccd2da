/* The options as typed values. Each is checked and converted once, when it is set. */
#ifndef TGR_OPTIONS_SETTINGS_H
#define TGR_OPTIONS_SETTINGS_H

#include "trackgrad/options.h"

/* A number that may also be a word, such as "auto", or be left out. */
typedef struct {
    bool is_number, automatic;
    double value; /* 0 unless is_number */
    bool cv;      /* the solver is to replace it by the choice of a cross-validation */
} tgr_real_setting;

typedef struct {
    bool is_number, automatic;
    int64_t value; /* 0 unless is_number */
} tgr_integer_setting;

/* Each enumeration is in the order of the option's words in options/table.c. */
typedef enum { TGR_MISSING_MEAN, TGR_MISSING_DROP, TGR_MISSING_REFUSE } tgr_missing_setting;
typedef enum { TGR_HEADER_AUTO, TGR_HEADER_YES, TGR_HEADER_NO } tgr_header_setting;
typedef enum { TGR_DECIMAL_AUTO, TGR_DECIMAL_POINT, TGR_DECIMAL_COMMA } tgr_decimal_setting;
typedef enum { TGR_BASE_AUTO, TGR_BASE_ZERO, TGR_BASE_ONE, TGR_BASE_EACH } tgr_index_base_setting;
typedef enum {
    TGR_GRAPH_AUTO,
    TGR_GRAPH_EDGES,
    TGR_GRAPH_NEIGHBOURS,
    TGR_GRAPH_COLUMNS,
    TGR_GRAPH_MATRIX
} tgr_graph_format_setting;
typedef enum {
    TGR_GRAPH_SEPARATOR_AUTO,
    TGR_GRAPH_COMMA,
    TGR_GRAPH_SEMICOLON,
    TGR_GRAPH_TAB,
    TGR_GRAPH_BAR,
    TGR_GRAPH_SPACE
} tgr_graph_separator_setting;
typedef enum {
    TGR_DATE_ORDER_AUTO,
    TGR_DATE_ORDER_DMY,
    TGR_DATE_ORDER_MDY,
    TGR_DATE_ORDER_YMD
} tgr_date_order_setting;
typedef enum { TGR_TASK_AUTO, TGR_TASK_CLASSIFICATION, TGR_TASK_REGRESSION } tgr_task_setting;
typedef enum { TGR_CLASS_WEIGHT_NONE, TGR_CLASS_WEIGHT_BALANCED } tgr_class_weight_setting;
typedef enum { TGR_WEIGHTING_ROWS, TGR_WEIGHTING_NODES } tgr_weighting_setting;
typedef enum {
    TGR_PRECONDITION_AUTO,
    TGR_PRECONDITION_NONE,
    TGR_PRECONDITION_DIAGONAL,
    TGR_PRECONDITION_FULL
} tgr_precondition_setting;
typedef enum {
    TGR_TEST_NODES_NEVER,
    TGR_TEST_NODES_LAST,
    TGR_TEST_NODES_ALL
} tgr_test_nodes_setting;

/* One field per option, named as the option is. A field that is text has a grammar of its own, and
 * the code that uses it parses it. An option with no value and no default is NULL or 0. */
typedef struct {
    const char *label, *ignore, *features, *categorical, *numeric, *positive, *na, *recode;
    const char *row_weight, *exposure, *time, *reference, *at_site;
    tgr_missing_setting missing;
    tgr_header_setting header;
    tgr_decimal_setting decimal;
    tgr_index_base_setting index_base;
    tgr_date_order_setting date_order;
    int64_t min_count;
    double rows_per_parameter;
    const char *encoding, *split, *problem;

    const char *model;
    tgr_task_setting task;
    tgr_real_setting l2, l1;
    double nonconvex;
    int64_t folds;
    bool no_intercept, site_intercepts, inference, robust;
    tgr_class_weight_setting class_weight;
    tgr_weighting_setting weighting;

    const char *network, *weights;
    tgr_graph_format_setting network_format;
    tgr_graph_separator_setting network_separator;
    bool exact_node_case, directed;
    double drop, absent;
    int64_t seed;

    const char *method, *param, *compress;
    tgr_real_setting step;
    const char *decay;
    int64_t warmup;
    tgr_precondition_setting precondition;
    tgr_integer_setting batch; /* "full" is neither a number nor automatic */
    bool unchecked;

    tgr_integer_setting iterations;
    tgr_real_setting tolerance;
    const char *test;
    tgr_test_nodes_setting test_nodes;
    tgr_real_setting optimum;
    tgr_integer_setting log_every;
    tgr_precision precision;
    tgr_integer_setting threads;
    const char *isa;
    double timeout;

    const char *out;
    int64_t checkpoint_every;
    bool resume, overwrite;
} tgr_settings;

/* The settings that `options` holds, or the defaults for NULL. They follow later changes to
 * `options`, and live as long as it does. */
const tgr_settings *tgr_settings_of(const tgr_options *options);

/* Identifies an option by its field, so that the compiler checks the name. */
#define TGR_FIELD(field) offsetof(tgr_settings, field)
const char *tgr_field_name(size_t field); /* as on the command line, without the dashes */

/* Whether an option was set, even if to its default: TGR_GIVEN(options, method). */
#define TGR_GIVEN(options, field) tgr_options_has((options), tgr_field_name(TGR_FIELD(field)))

/* An option as the user wrote it, or its default, for messages and summaries. */
#define TGR_TEXT_OF(options, field) tgr_options_get((options), tgr_field_name(TGR_FIELD(field)))

static inline double tgr_real_or(tgr_real_setting setting, double otherwise) {
    return setting.is_number ? setting.value : otherwise;
}

static inline int64_t tgr_integer_or(tgr_integer_setting setting, int64_t otherwise) {
    return setting.is_number ? setting.value : otherwise;
}

/* The precision that data is read into. An automatic step centres features before it rounds them to
 * f32, so it needs them in f64. */
static inline tgr_precision tgr_storage_precision(const tgr_settings *settings) {
    return settings->step.automatic ? TGR_F64 : settings->precision;
}

/* The value of --threads, or OpenMP's default. */
int tgr_thread_limit(const tgr_options *options);

#endif
