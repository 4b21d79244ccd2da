/* From the text of the options `network` and `weights` to a network. */
#include "io/network_file.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "io/graph_file.h"
#include "io/matrix_file.h"
#include "network/generate.h"
#include "network/sequence.h"
#include "network/weight_rules.h"
#include "options/settings.h"

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

/* The paths of "sequence:FILE1,FILE2", which point into `text`. The caller frees that. */
typedef struct {
    char *text;
    const char *paths[TGR_MOST_SEQUENCE_FILES];
    int32_t count;
} file_list;

static tgr_status list_files(const char *spec, file_list *files, tgr_error *error) {
    char *rest = files->text = strdup(tgr_after_name(spec, "sequence"));
    if (!rest)
        return tgr_no_memory(error);
    for (files->count = 0; rest && *rest && files->count < TGR_MOST_SEQUENCE_FILES;)
        files->paths[files->count++] = strsep(&rest, ",");
    return rest ? tgr_fail(error, TGR_INVALID,
                           "a sequence of networks is written sequence:FILE1,FILE2,... with 1 to "
                           "%d files",
                           TGR_MOST_SEQUENCE_FILES)
                : TGR_OK;
}

static bool is_sequence(const char *spec) {
    return strchr(spec, ':') && tgr_after_name(spec, "sequence");
}

static tgr_status open_sequence(const char *spec, const tgr_options *options, tgr_network **network,
                                tgr_error *error) {
    file_list files;
    tgr_status status = list_files(spec, &files, error);
    if (status == TGR_OK)
        status = tgr_read_network(spec, files.paths, files.count, options, network, error);
    free(files.text);
    return status;
}

/* Anything but matchings. */
static tgr_status open_base(const char *spec, const tgr_options *options, tgr_network **network,
                            tgr_error *error) {
    uint64_t seed = (uint64_t)tgr_settings_of(options)->seed;
    bool has_arguments = strchr(spec, ':'); /* a file may well be called "ring" */
    if (tgr_is_generator(spec) && (has_arguments || !exists(spec)))
        return tgr_generate(spec, seed, network, error);
    if (is_sequence(spec))
        return open_sequence(spec, options, network, error);
    if (exists(spec))
        return tgr_read_network(spec, &spec, 1, options, network, error);
    char generators[400];
    tgr_list_generators(generators, sizeof generators);
    return tgr_fail(error, TGR_INVALID,
                    "the network '%.400s' is neither a file nor one of %s, matching:N, "
                    "matching:NETWORK, sequence:FILE1,FILE2",
                    spec, generators);
}

tgr_status tgr_network_open(const char *spec, const tgr_options *options, tgr_network **network,
                            tgr_error *error) {
    const char *inner = tgr_after_name(spec, "matching");
    if (!inner || !*inner)
        return open_base(spec, options, network, error);
    char complete[48];
    double nodes = 0;
    if (tgr_parse_real(inner, &nodes)) {
        tgr_format(complete, sizeof complete, "complete:%s", tgr_number(nodes).text);
        inner = complete;
    }
    tgr_network *base = NULL;
    TGR_TRY(open_base(inner, options, &base, error));
    tgr_status status = tgr_network_matchings(spec, base, network, error);
    tgr_network_free(base);
    return status;
}

static tgr_status attach_matrix(const char *path, const tgr_options *options, tgr_network *base,
                                tgr_network **network, tgr_error *error) {
    if (!exists(path))
        return tgr_fail(error, TGR_INVALID,
                        "the weights '%.400s' are neither a file nor one of auto, metropolis, "
                        "lazy, max-degree, self:RHO, fastest, best, sequence:FILE1,FILE2",
                        path);
    tgr_entries entries = {0};
    tgr_status status = tgr_read_matrix(path, tgr_settings_of(options)->encoding, &entries, error);
    if (status == TGR_OK)
        status = tgr_network_from_entries(path, &entries, base, network, error);
    if (status == TGR_OK)
        tgr_paths_add(&(*network)->files, path);
    tgr_entries_free(&entries);
    return status;
}

static tgr_status attach_matrices(const char *spec, const tgr_options *options, tgr_network *base,
                                  tgr_network **network, tgr_error *error) {
    file_list files;
    tgr_network *members[TGR_MOST_SEQUENCE_FILES];
    int32_t read = 0;
    tgr_status status = list_files(spec, &files, error);
    while (status == TGR_OK && read < files.count) {
        status = attach_matrix(files.paths[read], options, base, &members[read], error);
        read += status == TGR_OK;
    }
    if (status == TGR_OK)
        status = tgr_join_networks(base ? base->name : spec, (size_t)read, members, network, error);
    while (read > 0)
        tgr_network_free(members[--read]);
    free(files.text);
    return status;
}

tgr_status tgr_network_resolve(tgr_network *given, const char *default_spec,
                               const tgr_options *options, tgr_notes *notes, tgr_network **network,
                               tgr_error *error) {
    const char *spec = tgr_settings_of(options)->network;
    const char *weights = tgr_settings_of(options)->weights;
    bool by_rule = tgr_is_weight_rule(weights);
    tgr_network *base = given ? tgr_network_retain(given) : NULL;
    if (!given && (spec || by_rule))
        TGR_TRY(tgr_network_open(spec ? spec : default_spec, options, &base, error));
    if (base && !base->directed && tgr_settings_of(options)->directed)
        tgr_note(notes, "--directed changes nothing: all links of %s go both ways", base->name);
    if (by_rule) {
        *network = base;
        return TGR_OK;
    }
    tgr_status status = (is_sequence(weights) ? attach_matrices : attach_matrix)(
        weights, options, base, network, error);
    tgr_network_free(base);
    return status;
}
