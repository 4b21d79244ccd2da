/* trackgrad join: this site's part in a study across organisations. A signal simply ends the
 * process, since the other sites wait for it to be started again. */
#include <string.h>

#include "command.h"
#include "train_summary.h"

static int tell(void *context, const char *news) {
    (void)context;
    if (news)
        cli_print(stderr, "%s\n", news);
    return 0;
}

static tgr_status report(const cli_call *call, const tgr_joint_fit *fit, int *exit_status,
                         tgr_error *error) {
    char *text = NULL;
    json_t *summary = NULL;
    CLI_TRY(tgr_joint_fit_summary(fit, &text, error));
    CLI_TRY(cli_take_json(text, call->json, &summary, error));
    if (!call->json)
        cli_print_train_summary(summary, call->options, true);
    cli_print_train_notes(summary);
    const char *outcome = cli_json_string(summary, "status");
    *exit_status = strcmp(outcome, tgr_outcome_name(TGR_DIVERGED)) == 0        ? CLI_DIVERGED
                   : strcmp(outcome, tgr_outcome_name(TGR_NOT_CONVERGED)) == 0 ? CLI_NOT_CONVERGED
                                                                               : CLI_DONE;
    json_decref(summary);
    fflush(stdout); /* before the fit is freed, which forgets it */
    return TGR_OK;
}

static tgr_status show_dry_run(const cli_call *call, const tgr_study *study, const tgr_site *site,
                               tgr_error *error) {
    char *text = NULL;
    CLI_TRY(tgr_dry_run(study, site, call->options, &text, error));
    json_t *lines = json_array();
    for (char *rest = text; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (call->json)
            json_array_append_new(lines, json_string(line));
        else
            cli_print(stdout, "%s\n", line);
    }
    json_t *all = json_pack("{s:s, s:o}", "site", site->name, "would_leave", lines);
    if (call->json && json_dumpf(all, stdout, JSON_INDENT(2)) == 0)
        putchar('\n');
    json_decref(all);
    tgr_text_free(text);
    return TGR_OK;
}

static int run_join(cli_call *call) {
    tgr_error error;
    tgr_study *study = NULL;
    tgr_joint_fit *fit = NULL;
    tgr_site site = {.name = cli_value(call, "as"),
                     .key = cli_value(call, "key"),
                     .listen = cli_value(call, "listen"),
                     .path = call->operands[1],
                     .command = call->line,
                     .tell = tell};
    tgr_status status = tgr_study_read(call->operands[0], &study, &error);
    const char *timeout = cli_value(call, "timeout");
    if (status == TGR_OK && timeout)
        status = tgr_options_set(call->options, "timeout", timeout, &error);
    if (status == TGR_OK)
        status = cli_value(call, "dry-run") ? show_dry_run(call, study, &site, &error)
                                            : tgr_join(study, &site, call->options, &fit, &error);
    tgr_study_free(study);
    int exit_status = CLI_DONE;
    if (status == TGR_OK && fit)
        status = report(call, fit, &exit_status, &error);
    tgr_joint_fit_free(fit);
    return status == TGR_OK ? exit_status : cli_exit_status(status, &error);
}

const cli_command cli_join = {
    .name = "join",
    .operands = "STUDY DATA",
    .purpose = "train with other organisations, as one site of a study",
    .details = "A site is one of the organisations. STUDY is a JSON file that all sites hold,\n"
               "with the options of 'train' and each site's public key and address. DATA is this\n"
               "site's own file. Each site starts whenever it likes. After a crash, the same\n"
               "command goes on from the checkpoint in --out.\n\n"
               "Examples:\n"
               "  trackgrad join study.json north.csv --as north --dry-run\n"
               "  trackgrad join study.json north.csv --as north --key north.key --out run\n",
    .least_operands = 2,
    .most_operands = 2,
    .with = "na recode header decimal index-base encoding date-order min-count rows-per-parameter "
            "test threads isa out overwrite",
    .own =
        (const cli_option[]){
            {"as", "SITE", "this site's name in the study"},
            {"key", "FILE", "this site's private key, from 'trackgrad key'"},
            {"listen", "HOST:PORT", "where to listen, if not on this site's address in the study"},
            {"dry-run", NULL, "show what would leave this site, and send nothing"},
            {"timeout", "SECONDS", "how long to wait for another site [86400, a day]"},
            {0}},
    .run = run_join,
};
