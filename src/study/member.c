/* Getting a site ready: its key, its folder, its network and its links. */
#include "study/member.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "comm/tls/keys.h"
#include "network/network.h"
#include "options/settings.h"

/* A process that has just been killed holds its lock for a moment longer. */
enum { LOCK_TRIES = 40, LOCK_PAUSE_MICROSECONDS = 50000 };

void tgr_member_tell(const tgr_member *member, const char *format, ...) {
    char news[1024];
    va_list arguments;
    va_start(arguments, format);
    tgr_vformat(news, sizeof news, format, arguments);
    va_end(arguments);
    if (member->site->tell)
        member->site->tell(member->site->context, news);
}

static tgr_status take_key(tgr_member *member, tgr_error *error) {
    const tgr_site *site = member->site;
    if (!site->key)
        return tgr_fail(error, TGR_INVALID, "give this site's private key with --key");
    TGR_TRY(tgr_key_read(site->key, &member->key, error));
    if (EVP_PKEY_eq(member->key, member->study->roster.keys[member->number]) != 1)
        return tgr_fail(error, TGR_INVALID,
                        "%s is not the key that the study has for %s. Its public key is %s",
                        site->key, site->name, tgr_key_text(member->key).text);
    struct stat info;
    if (stat(site->key, &info) == 0 && S_ISREG(info.st_mode) && (info.st_mode & S_IROTH))
        tgr_member_tell(member, "Others on this machine can read %s. Use chmod 600.", site->key);
    return TGR_OK;
}

/* A mistyped path should be reported now, and not once all sites have connected. */
static tgr_status check_readable(const char *path, tgr_error *error) {
    return !path || access(path, R_OK) == 0
               ? TGR_OK
               : tgr_fail(error, TGR_INVALID, "cannot read %s: %s", path, strerror(errno));
}

/* The lock on the log keeps the folder for this site also between its sessions. */
static tgr_status open_log(tgr_member *member, tgr_error *error) {
    TGR_TRY(tgr_make_folder(member->folder, error));
    tgr_path path = tgr_path_in(member->folder, "disclosure.log");
    if (!(member->log = fopen(path.text, "ae")))
        return tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", path.text, strerror(errno));
    for (int tries = 0; flock(fileno(member->log), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         usleep(LOCK_PAUSE_MICROSECONDS))
        if (++tries == LOCK_TRIES)
            return tgr_fail(error, TGR_INVALID,
                            "another run is using the folder %s. Each site needs its own --out",
                            member->folder);
    return TGR_OK;
}

static tgr_status make_network(tgr_member *member, tgr_error *error) {
    const tgr_roster *roster = &member->study->roster;
    int32_t *ends = tgr_zeros((size_t)roster->count * (size_t)roster->count, sizeof *ends);
    if (!ends)
        return tgr_no_memory(error);
    size_t used = 0;
    for (int site = 0; site < roster->count; site++)
        for (int other = 0; other < site; other++)
            if (tgr_are_linked(roster, site, other)) {
                ends[used++] = other;
                ends[used++] = site;
            }
    tgr_status status = tgr_network_from_edges(roster->count, used / 2, ends, false, roster->names,
                                               &member->network, error);
    free(ends);
    TGR_TRY(status);
    free(member->network->name);
    return (member->network->name = strdup("the study's links")) ? TGR_OK : tgr_no_memory(error);
}

static tgr_status choose_port(const tgr_member *member, tgr_address *port, tgr_error *error) {
    const tgr_site *site = member->site;
    *port = member->study->roster.addresses[member->number];
    if (site->listen && !*port->host)
        return tgr_fail(
            error, TGR_INVALID,
            "%s has no address in the study, so no site will connect to it. Leave out --listen",
            site->name);
    if (site->listen && !tgr_address_parse(site->listen, port))
        return tgr_fail(error, TGR_INVALID,
                        "--listen takes HOST:PORT, such as 0.0.0.0:7447, not '%s'", site->listen);
    return TGR_OK;
}

tgr_status tgr_member_open(tgr_member *member, const tgr_study *study, const tgr_site *site,
                           const tgr_options *own, tgr_error *error) {
    *member = (tgr_member){.study = study, .site = site};
    TGR_TRY(tgr_study_find_site(study, site, &member->number, error));
    TGR_TRY(tgr_study_options(study, own, &member->options, error));
    const tgr_settings *settings = tgr_settings_of(member->options);
    tgr_address port;
    TGR_TRY(choose_port(member, &port, error));
    TGR_TRY(take_key(member, error));
    TGR_TRY(check_readable(site->path, error));
    TGR_TRY(check_readable(settings->test, error));
    TGR_TRY(make_network(member, error));
    if ((member->folder = settings->out)) {
        TGR_TRY(open_log(member, error));
        member->fit = tgr_joint_fit_recall(study, member->folder);
    }
    tgr_links_spec spec = {.roster = &study->roster,
                           .own = member->number,
                           .own_key = member->key,
                           .listen = *port.host ? &port : NULL,
                           .timeout = settings->timeout,
                           .tell = site->tell,
                           .context = site->context};
    return tgr_links_open(&spec, &member->links, error);
}

void tgr_member_close(tgr_member *member) {
    tgr_links_close(member->links);
    tgr_joint_fit_drop(member->fit);
    tgr_network_free(member->network);
    if (member->log)
        fclose(member->log);
    EVP_PKEY_free(member->key);
    tgr_options_free(member->options);
}
