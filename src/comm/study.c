/* What the other layers need to know of a study. */
#include "comm/study.h"

#include <stdarg.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"
#include "comm/round_state.h"

bool tgr_group_is_study(const tgr_group *group) {
    return group && group->rounds;
}

const char *tgr_study_site(const tgr_group *group, int rank) {
    return group->rounds->names[rank];
}

void tgr_study_subject(tgr_group *group, const char *subject) {
    if (tgr_group_is_study(group))
        group->rounds->subject = subject;
}

void tgr_study_log(tgr_group *group, const char *format, ...) {
    if (!tgr_group_is_study(group) || !group->rounds->log)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(group->rounds->log, format, arguments);
    va_end(arguments);
    fputc('\n', group->rounds->log);
}

void tgr_study_expect(tgr_group *group, const char *text) {
    if (tgr_group_is_study(group))
        group->rounds->digest = XXH3_64bits_withSeed(text, strlen(text), group->rounds->digest);
}

unsigned tgr_study_signal(tgr_group *group, unsigned bits) {
    if (!tgr_group_is_study(group))
        return bits;
    group->rounds->own_signals = bits;
    return group->rounds->signals;
}

tgr_status tgr_study_damaged(tgr_error *error) {
    return tgr_fail(error, TGR_SYSTEM,
                    "a site sent a message that is damaged. Check that all sites run the same "
                    "version of trackgrad");
}

tgr_study_cost tgr_study_cost_of(const tgr_group *group) {
    return tgr_group_is_study(group) ? group->rounds->cost : (tgr_study_cost){0};
}
