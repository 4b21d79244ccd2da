/* Finding a site by its name. */
#include "study/study.h"

#include <string.h>

#include "base/error.h"

int tgr_site_number(const tgr_roster *roster, const char *name) {
    int site = roster->count - 1;
    while (site >= 0 && strcmp(roster->names[site], name) != 0)
        site--;
    return site;
}

tgr_status tgr_study_find_site(const tgr_study *study, const tgr_site *site, int *number,
                               tgr_error *error) {
    const char *const *names = study->roster.names;
    if (!site->name)
        return tgr_fail(error, TGR_INVALID, "say which site this is, such as with --as %s",
                        names[0]);
    if ((*number = tgr_site_number(&study->roster, site->name)) < 0)
        return tgr_fail(error, TGR_INVALID, "the study has no site '%s'. Its sites are %s, %s%s",
                        site->name, names[0], names[1],
                        study->roster.count > 2 ? " and others" : "");
    if (!site->path == !site->rows)
        return tgr_fail(error, TGR_INVALID, "give a site's data as either a file or rows");
    return TGR_OK;
}
