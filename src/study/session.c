/* A session: the sites agree on where to start, read their data, train, and save. */
#include "study/session.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "checkpoint/checkpoint.h"
#include "comm/lifetime.h"
#include "comm/round.h"
#include "options/changes.h"
#include "options/settings.h"
#include "solver/run_files.h"

/* What the sites tell each other first. They take the maximum of each. */
enum {
    MINUS_NEWEST, /* the iteration of its newest checkpoint, which is −1 without one */
    HAS_SETTLED,  /* it has a checkpoint that the other sites once had too */
    LACKING_SITE, /* its number plus 1, if it has none */
    HAS_FOLDER,
    LACKS_FOLDER,
    OVERWRITES,
    HAS_MET,
    FACTS
};

/* For the site's log, which shows the numbers as they are sent. */
static const char FACTS_IN_WORDS[] =
    "Whether this site has an output folder, and which checkpoints. The numbers are, in order:\n"
    "    - minus the iteration of its newest checkpoint, or 1 if it has none\n"
    "    - 1 if it has a checkpoint that all sites once had\n"
    "    - its place among the sites if it has no checkpoint, and otherwise 0\n"
    "    - 1 if it has an output folder\n"
    "    - 1 if it has no output folder\n"
    "    - 1 if it was given --overwrite\n"
    "    - 1 if it has met the other sites since it was started";

static void state_facts(const tgr_member *member, double facts[FACTS]) {
    tgr_held_checkpoints held = tgr_checkpoints_held(member->folder);
    int64_t newest = TGR_MAX(held.settled, held.pending);
    facts[MINUS_NEWEST] = -(double)newest;
    facts[HAS_SETTLED] = held.settled >= 0;
    facts[LACKING_SITE] = newest < 0 ? member->number + 1 : 0;
    facts[HAS_FOLDER] = member->folder != NULL;
    facts[LACKS_FOLDER] = !member->folder;
    facts[OVERWRITES] = tgr_settings_of(member->options)->overwrite;
    facts[HAS_MET] = member->has_met;
}

/* Sets the iteration to go on from, or −1. A site that is restarted with --overwrite, as it was
 * first started, must not cost a running study its work. */
static tgr_status choose_start(const tgr_member *member, const double facts[FACTS], int64_t *start,
                               tgr_error *error) {
    bool unprotected = facts[LACKS_FOLDER] && facts[HAS_MET];
    if (facts[HAS_SETTLED] && facts[LACKING_SITE] && !facts[OVERWRITES] && !unprotected)
        return tgr_fail(error, TGR_INVALID,
                        "other sites have a checkpoint, but %s has none. Give it the --out that it "
                        "had, or give any site --overwrite to start from the beginning",
                        member->study->roster.names[(int)facts[LACKING_SITE] - 1]);
    *start = facts[OVERWRITES] && !facts[HAS_MET] ? -1 : (int64_t)-facts[MINUS_NEWEST];
    return TGR_OK;
}

/* Another site could make these numbers anything. */
static bool are_possible(const tgr_member *member, const double facts[FACTS]) {
    return (facts[LACKING_SITE] == 0 || facts[LACKING_SITE] >= 1) &&
           facts[LACKING_SITE] <= member->study->roster.count && facts[MINUS_NEWEST] <= 1;
}

static tgr_status meet(tgr_member *member, tgr_group *group, double facts[FACTS],
                       tgr_error *error) {
    const tgr_study *study = member->study;
    tgr_study_terms terms = {.names = study->roster.names,
                             .linked = study->roster.linked,
                             .own_key = member->key,
                             .keys = study->roster.keys,
                             .digest = study->digest,
                             .two_sites_accepted = study->two_sites_accepted,
                             .log = member->log};
    TGR_TRY(tgr_rounds_start(group, &terms, error));
    state_facts(member, facts);
    tgr_study_subject(group, FACTS_IN_WORDS);
    TGR_TRY(tgr_group_max(group, facts, FACTS, error));
    if (!are_possible(member, facts))
        return tgr_study_damaged(error);
    tgr_links_met(member->links);
    int64_t start = -1;
    TGR_TRY(choose_start(member, facts, &start, error));

    /* All sites are here, so none has left with a result, and all will make it again. */
    tgr_joint_fit_free(member->fit);
    member->fit = NULL;
    tgr_links_hold_result(member->links, false, tgr_settings_of(member->options)->timeout);
    if (start >= 0)
        tgr_member_tell(member, "All sites are here, and go on from iteration %lld.",
                        (long long)start);
    else if (facts[HAS_MET])
        tgr_member_tell(member, "All sites are here, and start again from the beginning.");
    member->has_met = true;
    if (member->folder)
        TGR_TRY(tgr_checkpoints_keep(member->folder, start, error));
    return tgr_options_set(member->options, "resume", start >= 0 ? "true" : NULL, error);
}

/* The rows stay here, and get this site's intercept. */
static tgr_status take_test_rows(const tgr_member *member, tgr_problem *problem, tgr_error *error) {
    const tgr_site *site = member->site;
    bool own_intercept = tgr_settings_of(member->options)->site_intercepts;
    const char *changes[] = {"at-site", own_intercept ? site->name : NULL, NULL};
    tgr_options *options = NULL;
    tgr_status status = tgr_options_with(member->options, changes, &options, error);
    if (status == TGR_OK)
        status = tgr_data_from_arrays_like(site->test, tgr_data_encoding(problem->data), options,
                                           true, NULL, &problem->test, error);
    tgr_options_free(options);
    return status;
}

/* A pipe would be empty the second time, or keep all sites waiting for a writer. */
static tgr_status check_can_read_again(const char *path, tgr_error *error) {
    struct stat info;
    if (!path || stat(path, &info) != 0 || !S_ISFIFO(info.st_mode))
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "%s is a pipe, and cannot be read again after another site's restart. Save the "
                    "data as a file, and start all sites again",
                    path);
}

static tgr_status start_run(tgr_member *member, tgr_group *group, tgr_run **run, tgr_error *error) {
    const tgr_site *site = member->site;
    const tgr_options *options = member->options;
    if (member->has_read) {
        TGR_TRY(check_can_read_again(site->path, error));
        TGR_TRY(check_can_read_again(tgr_settings_of(options)->test, error));
    }
    member->has_read = true;
    tgr_problem problem = {.network = member->network, .group = group};
    tgr_status status =
        site->path ? tgr_data_read(&site->path, 1, options, group, &problem.data, error)
                   : tgr_data_from_arrays(site->rows, 1, options, group, &problem.data, error);
    if (status == TGR_OK && site->test)
        status = take_test_rows(member, &problem, error);
    if (status == TGR_OK)
        status = tgr_run_new(&problem, options, run, error);
    tgr_data_free(problem.data);
    tgr_data_free(problem.test);
    return status;
}

/* The files may need sums of their own, in which a site without a folder takes part too. */
static tgr_status finish_run(tgr_member *member, tgr_run *run, bool any_saves, tgr_error *error) {
    TGR_TRY(tgr_run_advance(run, 0, 0, error));
    if (member->folder)
        TGR_TRY(tgr_run_save(run, member->folder, member->site->command, error));
    else if (any_saves)
        TGR_TRY(tgr_write_run_files(run, NULL, NULL, error));
    TGR_TRY(tgr_joint_fit_of(run, &member->fit, error));
    if (member->folder)
        TGR_TRY(tgr_joint_fit_record(member->fit, member->study, member->folder, error));
    tgr_links_hold_result(member->links, true, tgr_settings_of(member->options)->timeout);
    return TGR_OK;
}

tgr_status tgr_hold_session(tgr_member *member, tgr_error *error) {
    tgr_group *group = NULL;
    tgr_run *run = NULL;
    double facts[FACTS];
    TGR_TRY(tgr_links_group(member->links, &group, error));
    tgr_status status = meet(member, group, facts, error);
    if (status == TGR_OK)
        status = start_run(member, group, &run, error);
    if (status == TGR_OK)
        status = finish_run(member, run, facts[HAS_FOLDER] > 0, error);
    tgr_run_free(run);
    if (tgr_group_is_study(group))
        status = tgr_group_confirm(group, status, error);
    tgr_group_drop(group);
    return status;
}
