/* A set of option values: checked against the table, and kept as text and as typed settings. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "options/table.h"

struct tgr_options {
    tgr_settings settings;
    char *values[]; /* one per entry of the table; NULL where unset */
};

static const tgr_option *find(const char *name) {
    for (size_t i = 0; i < tgr_option_count; i++)
        if (strcmp(tgr_option_table[i].info.name, name) == 0)
            return &tgr_option_table[i];
    return NULL;
}

const tgr_option_info *tgr_option_at(size_t index) {
    return index < tgr_option_count ? &tgr_option_table[index].info : NULL;
}

/* The position of `value` among words separated by '|', or -1. */
static int word_index(const char *words, const char *value) {
    for (int index = 0; words && *words; index++) {
        size_t length = strcspn(words, "|");
        if (length == strlen(value) && strncmp(words, value, length) == 0)
            return index;
        words += length + (words[length] == '|');
    }
    return -1;
}

/* Writes the option's field from a checked value, or from its default if `value` is NULL. */
static void resolve(const tgr_option *option, const char *value, tgr_settings *settings) {
    const char *text = value ? value : option->info.fallback;
    double number = 0;
    bool is_number = text && option->kind == TGR_NUMBER && tgr_parse_real(text, &number);
    bool automatic = text && strcmp(text, "auto") == 0;
    void *field = (char *)settings + option->offset;
    switch (option->type) {
    case TGR_FIELD_TEXT:
        *(const char **)field = text;
        break;
    case TGR_FIELD_BOOL:
        *(bool *)field = text && strcmp(text, "true") == 0;
        break;
    case TGR_FIELD_ENUM:
        *(unsigned *)field = text ? (unsigned)word_index(option->words, text) : 0;
        break;
    case TGR_FIELD_DOUBLE:
        *(double *)field = number;
        break;
    case TGR_FIELD_INT64:
        *(int64_t *)field = (int64_t)number;
        break;
    case TGR_FIELD_REAL_SETTING:
        *(tgr_real_setting *)field =
            (tgr_real_setting){is_number, automatic, number, text && strcmp(text, "cv") == 0};
        break;
    case TGR_FIELD_INTEGER_SETTING:
        *(tgr_integer_setting *)field =
            (tgr_integer_setting){is_number, automatic, (int64_t)number};
        break;
    }
}

static tgr_settings defaults; /* written once, on first use */

static void resolve_defaults(void) {
    for (size_t i = 0; i < tgr_option_count; i++)
        resolve(&tgr_option_table[i], NULL, &defaults);
}

const tgr_settings *tgr_settings_of(const tgr_options *options) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (options)
        return &options->settings;
    pthread_once(&once, resolve_defaults);
    return &defaults;
}

tgr_status tgr_options_new(tgr_options **options, tgr_error *error) {
    *options = tgr_zeros(1, sizeof **options + tgr_option_count * sizeof(char *));
    if (!*options)
        return tgr_no_memory(error);
    (*options)->settings = *tgr_settings_of(NULL);
    return TGR_OK;
}

tgr_status tgr_options_copy(const tgr_options *options, tgr_options **copy, tgr_error *error) {
    TGR_TRY(tgr_options_new(copy, error));
    for (size_t i = 0; options && i < tgr_option_count; i++) {
        if (!options->values[i])
            continue;
        if (!((*copy)->values[i] = strdup(options->values[i]))) {
            tgr_options_free(*copy);
            *copy = NULL;
            return tgr_no_memory(error);
        }
        resolve(&tgr_option_table[i], (*copy)->values[i], &(*copy)->settings);
    }
    return TGR_OK;
}

void tgr_options_free(tgr_options *options) {
    for (size_t i = 0; options && i < tgr_option_count; i++)
        free(options->values[i]);
    free(options);
}

static tgr_status check(const tgr_option *option, const char *value, tgr_error *error) {
    const char *name = option->info.name;
    if (!*value)
        return tgr_fail(error, TGR_INVALID, "--%s needs a value", name);
    if (option->kind == TGR_TEXT || option->kind == TGR_LIST ||
        word_index(option->words, value) >= 0)
        return TGR_OK;
    if (option->kind == TGR_WORD)
        return tgr_fail(error, TGR_INVALID, "--%s takes %s, not '%s'", name, option->words, value);
    bool integral = option->type == TGR_FIELD_INT64 || option->type == TGR_FIELD_INTEGER_SETTING;
    double number = 0;
    int64_t whole = 0;
    if (tgr_parse_real(value, &number) && number >= option->least && number <= option->most &&
        (!integral || tgr_parse_integer(value, &whole)))
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID, "--%s takes %s%sa %snumber from %g to %g, not '%s'", name,
                    option->words ? option->words : "", option->words ? " or " : "",
                    integral ? "whole " : "", option->least, option->most, value);
}

tgr_status tgr_options_set(tgr_options *options, const char *name, const char *value,
                           tgr_error *error) {
    const tgr_option *option = find(name);
    if (!option)
        return tgr_fail(error, TGR_INVALID, "there is no option '%s'", name);
    char **stored = &options->values[option - tgr_option_table];
    char *text = NULL;
    if (value) {
        TGR_TRY(check(option, value, error));
        bool extends = option->kind == TGR_LIST && *stored;
        if (asprintf(&text, "%s%s%s", extends ? *stored : "", extends ? "," : "", value) < 0)
            return tgr_no_memory(error);
    }
    free(*stored);
    *stored = text;
    resolve(option, text, &options->settings);
    return TGR_OK;
}

bool tgr_options_has(const tgr_options *options, const char *name) {
    const tgr_option *option = find(name);
    return options && option && options->values[option - tgr_option_table];
}

const char *tgr_options_get(const tgr_options *options, const char *name) {
    const tgr_option *option = find(name);
    if (!option)
        return NULL;
    const char *value = options ? options->values[option - tgr_option_table] : NULL;
    return value ? value : option->info.fallback;
}

const char *tgr_field_name(size_t field) {
    for (size_t i = 0; i < tgr_option_count; i++)
        if (tgr_option_table[i].offset == field)
            return tgr_option_table[i].info.name;
    return "";
}

int tgr_thread_limit(const tgr_options *options) {
    return (int)tgr_integer_or(tgr_settings_of(options)->threads,
                               tgr_within_quota(omp_get_max_threads()));
}
