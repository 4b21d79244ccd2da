/* A dry run: the site reads its data as a study of one, and only the log of that is kept. */
#include <stdlib.h>

#include "base/error.h"
#include "comm/lifetime.h"
#include "comm/round.h"
#include "options/settings.h"
#include "solver/site.h"
#include "study/study.h"

static void list_sites(const tgr_study *study, int own, FILE *log) {
    const tgr_roster *roster = &study->roster;
    fputs("The other sites are", log);
    for (int site = 0, listed = 0; site < roster->count; site++)
        if (site != own)
            fprintf(log, "%s %s", listed++ ? "," : "", roster->names[site]);
    fputs(roster->count == 2 ? ". With two sites, a sum tells each the other's share.\n" : ".\n",
          log);
    fputs(
        "First they would learn whether this site has an output folder, and which checkpoints.\n\n",
        log);
}

static tgr_status describe_fit(tgr_group *group, const tgr_options *options, const tgr_data *data,
                               tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    tgr_shape shape;
    TGR_TRY(tgr_shape_parse(settings->model, data->table.columns, data->classes,
                            !settings->no_intercept, &shape, error));
    tgr_study_log(group,
                  "\nThen the processor's instruction set, which is open, and masked sums of "
                  "the features' powers and products.");
    if (settings->site_intercepts)
        tgr_study_log(group, "The intercepts of the sites show this site's sums of each feature "
                             "and of the label to all sites.");
    TGR_TRY(tgr_admit_model(group, options, data, &shape, error));
    tgr_study_log(group, "Other sites may have further categories, and so add parameters.");
    const json_t *notes = json_object_get(data->description, "notes");
    for (size_t k = 0; k < json_array_size(notes); k++)
        tgr_study_log(group, "%s    %s", k == 0 ? "\nThese notes would stay here:\n" : "",
                      json_string_value(json_array_get(notes, k)));
    return TGR_OK;
}

static tgr_status rehearse(const tgr_study *study, const tgr_site *site, const tgr_options *options,
                           FILE *log, tgr_error *error) {
    int number = 0;
    TGR_TRY(tgr_study_find_site(study, site, &number, error));
    tgr_group *group = NULL;
    tgr_data *data = NULL;
    TGR_TRY(tgr_group_on_channel(NULL, NULL, 0, 1, 1, &group, error));
    tgr_study_terms terms = {
        .names = &study->roster.names[number], .linked = &(bool){false}, .log = log};
    tgr_status status = tgr_rounds_start(group, &terms, error);
    list_sites(study, number, log);
    if (status == TGR_OK)
        status = site->path ? tgr_data_read(&site->path, 1, options, group, &data, error)
                            : tgr_data_from_arrays(site->rows, 1, options, group, &data, error);
    if (status == TGR_OK)
        status = describe_fit(group, options, data, error);
    tgr_data_free(data);
    tgr_group_drop(group);
    return status;
}

tgr_status tgr_dry_run(const tgr_study *study, const tgr_site *site, const tgr_options *own,
                       char **text, tgr_error *error) {
    tgr_options *options = NULL;
    size_t length = 0;
    *text = NULL;
    TGR_TRY(tgr_study_options(study, own, &options, error));
    FILE *log = open_memstream(text, &length);
    tgr_status status = log ? rehearse(study, site, options, log, error) : tgr_no_memory(error);
    if (log && fclose(log) != 0 && status == TGR_OK)
        status = tgr_no_memory(error);
    tgr_options_free(options);
    if (status != TGR_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
