/* A site's life: sessions until one succeeds, and then leaving so that nobody is left waiting. */
#include <math.h>

#include "base/error.h"
#include "checkpoint/checkpoint.h"
#include "options/settings.h"
#include "study/session.h"

/* The most seconds for which a site stays connected, to tell its neighbours why it leaves. */
static const double STAY_FINISHED = 15; /* long enough for one that is being restarted */
static const double STAY_RECALLED = 3;  /* after its own restart, when they have probably left */
static const double STAY_FAILED = 3;

/* The most seconds for which a restarted site that has the result waits for the others. */
static const double WAIT_WITH_RESULT = 600;

static tgr_status finish(tgr_member *member, tgr_error *error) {
    double stay = member->fit->all_have_it ? STAY_RECALLED : STAY_FINISHED;
    member->fit->all_have_it = true;
    if (member->folder)
        TGR_TRY(tgr_joint_fit_record(member->fit, member->study, member->folder, error));
    tgr_links_leave(member->links, TGR_ALL_FINISHED, "", stay);
    if (member->folder && !tgr_settings_of(member->options)->checkpoint_every)
        return tgr_checkpoints_keep(member->folder, -1, error);
    return TGR_OK;
}

static tgr_status give_up(const tgr_member *member, const tgr_error *why, tgr_error *error) {
    tgr_held_checkpoints held = tgr_checkpoints_held(member->folder);
    if (held.settled < 0 && held.pending < 0)
        return tgr_fail(error, why->status, "%.900s. Start again with the same command",
                        why->message);
    return tgr_fail(error, why->status,
                    "%.700s. There is a checkpoint in %.200s, and the same command goes on from it",
                    why->message, member->folder);
}

/* The reason for a failure may quote this site's data, so only another site's word is passed on. */
static tgr_status fail(tgr_member *member, const tgr_error *why, tgr_error *error) {
    tgr_joint_fit_free(member->fit);
    member->fit = NULL;
    tgr_break broken = tgr_links_break(member->links);
    tgr_error word = *why;
    if (broken != TGR_STUDY_REFUSED && broken != TGR_STUDY_FAILED)
        tgr_set_error(&word, why->status,
                      "the site %s has stopped the study. Only that site shows the reason",
                      member->site->name);
    tgr_links_leave(member->links, broken == TGR_STUDY_REFUSED ? TGR_TERMS_DIFFER : TGR_ONE_FAILED,
                    word.message, STAY_FAILED);
    if (broken == TGR_STUDY_REFUSED)
        return tgr_fail(error, why->status,
                        "%.900s. All sites need the same study file and version", why->message);
    return tgr_fail(error, why->status, "%s", why->message);
}

static tgr_status take_part(tgr_member *member, tgr_error *error) {
    if (member->fit) {
        tgr_member_tell(member, "This site had the result when it was stopped. It is in %s.",
                        member->folder);
        if (member->fit->all_have_it)
            return finish(member, error);
        tgr_links_hold_result(member->links, true,
                              fmin(tgr_settings_of(member->options)->timeout, WAIT_WITH_RESULT));
    }
    tgr_error why;
    tgr_status status = TGR_OK;
    while ((status = tgr_hold_session(member, &why)) != TGR_OK &&
           tgr_links_break(member->links) == TGR_SITE_RESTARTED)
        continue;
    tgr_break broken = tgr_links_break(member->links);
    if (member->fit && (status == TGR_OK || broken == TGR_STUDY_FINISHED))
        return finish(member, error);
    if (member->fit && broken == TGR_TIMED_OUT) {
        tgr_member_tell(member,
                        "The result is complete, but not every site has said that it has it "
                        "too: this site %s.",
                        why.message);
        return TGR_OK;
    }
    if (broken == TGR_TOLD_TO_STOP)
        return tgr_fail(error, why.status, "%s", why.message);
    return broken == TGR_TIMED_OUT ? give_up(member, &why, error) : fail(member, &why, error);
}

tgr_status tgr_join(const tgr_study *study, const tgr_site *site, const tgr_options *own,
                    tgr_joint_fit **fit, tgr_error *error) {
    tgr_member member;
    *fit = NULL;
    tgr_status status = tgr_member_open(&member, study, site, own, error);
    if (status == TGR_OK)
        status = take_part(&member, error);
    if (status == TGR_OK) {
        *fit = member.fit;
        member.fit = NULL;
    }
    tgr_member_close(&member);
    return status;
}
