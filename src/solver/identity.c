/* What makes a run the same run: on every rank, and across a resume. */
#include "solver/identity.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

/* So that 1e-3 and 0.001 are the same setting. */
static json_t *plain_value(const char *text) {
    double number = 0;
    return json_string(tgr_parse_real(text, &number) ? tgr_number(number).text : text);
}

json_t *tgr_option_identity(const tgr_options *options, bool all) {
    /* Files are known by their contents, not their paths. */
    static const char *const local[] = {"network",
                                        "weights",
                                        "method",
                                        "test",
                                        "out",
                                        "threads",
                                        "isa",
                                        "timeout",
                                        "encoding",
                                        "index-base",
                                        "date-order",
                                        "network-format",
                                        "network-separator",
                                        "exact-node-case",
                                        "overwrite",
                                        "rows-per-parameter",
                                        NULL};
    /* The last three act only through the data, whose hash is compared. */
    static const char *const adjustable[] = {
        "iterations",       "log-every", "robust",  "test-nodes",
        "checkpoint-every", "resume",    "optimum", "categorical",
        "numeric",          "min-count", NULL};
    json_t *identity = json_object();
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)); k++) {
        const char *value = tgr_options_get(options, option->name);
        char name[64];
        tgr_format(name, sizeof name, "--%s", option->name);
        bool is_default = !value || (option->fallback && strcmp(value, option->fallback) == 0);
        if (all && value && (strcmp(option->name, "out") == 0 || strcmp(option->name, "test") == 0))
            json_object_set_new(identity, name, json_string("given"));
        if (!is_default && !is_among(option->name, local) &&
            (all || !is_among(option->name, adjustable)))
            json_object_set_new(identity, name, plain_value(value));
    }
    return identity;
}

void tgr_identify(json_t *identity, const char *name, uint64_t hash) {
    json_object_set_new(identity, name, json_sprintf("hash %016" PRIx64, hash));
}

static const char *shown(const json_t *identity, const char *name) {
    const char *value = json_string_value(json_object_get(identity, name));
    return value ? value : "the default";
}

tgr_status tgr_ranks_match(tgr_group *group, const json_t *identity, tgr_error *error) {
    if (!group || tgr_group_is_study(group)) /* its sites have compared the study file */
        return TGR_OK;
    char *mine = json_dumps(identity, JSON_COMPACT), *all = NULL;
    size_t *offsets = NULL;
    tgr_status status =
        tgr_group_allgather(group, mine, mine ? strlen(mine) : 0, &all, &offsets, error);
    json_t *first = status == TGR_OK ? json_loadb(all, offsets[1], 0, NULL) : NULL;
    for (int rank = 1; status == TGR_OK && rank < tgr_group_size(group); rank++) {
        json_t *other = json_loadb(all + offsets[rank], offsets[rank + 1] - offsets[rank], 0, NULL);
        const char *name = tgr_json_difference(first, other);
        if (name)
            status = tgr_fail(error, TGR_INVALID,
                              "the ranks disagree on %s: rank 0 has %s, and rank %d has %s. Give "
                              "every rank the same command and the same files",
                              name, shown(first, name), rank, shown(other, name));
        json_decref(other);
    }
    json_decref(first);
    free(mine);
    free(all);
    free(offsets);
    return status;
}

/* A built-in method is known by its name and state, so that its text may be edited in a later
 * release. One that changes what its state means must rename that state. */
static uint64_t hash_method(const tgr_assignment *job) {
    const tgr_method_traits *traits = tgr_method_traits_of(job->method);
    const char *text = traits->built_in ? traits->name : traits->text;
    uint64_t hash = XXH3_64bits(text, strlen(text));
    for (int k = 0; k < job->released_state_count; k++) {
        const char *name = job->plan->state_names[k];
        hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    }
    return hash;
}

/* Hashing the data takes a pass over it, so it is done only where a hash will be compared. */
tgr_status tgr_identify_run(const tgr_assignment *job, const tgr_data *given, json_t **made,
                            tgr_error *error) {
    const tgr_data *data = job->host.group || job->settings->out ? given : NULL;
    uint64_t rows = data ? tgr_data_fingerprint(data, job->settings->precision) : 0;
    json_t *identity = *made = tgr_option_identity(job->options, false);
    tgr_identify(identity, "the method's equations", hash_method(job));
    tgr_identify(identity, "the network and its weights", tgr_mixing_fingerprint(job->mixing));
    json_object_set_new(identity, "the number of parameters",
                        json_sprintf("%zu", job->objective->user_dimension));
    if (data && !data->per_rank)
        tgr_identify(identity, "the data", rows);
    TGR_TRY(tgr_ranks_match(job->host.group, identity, error));
    tgr_study_expect(job->host.group, tgr_number((double)job->objective->user_dimension).text);
    if (data && data->per_rank)
        tgr_identify(identity, "the data", rows);
    return TGR_OK;
}
