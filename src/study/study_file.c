/* Reading and checking a study file. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/unicode.h"
#include "comm/round.h"
#include "comm/route.h"
#include "comm/tls/keys.h"
#include "study/options.h"
#include "study/terms.h"

enum { MOST_STUDY_BYTES = 4 << 20, MOST_NAME_BYTES = 64 };

/* A mistyped key must not pass, since it may be one that limits who talks to whom. */
static const char *unknown_key(json_t *object, const char *const *known) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (!tgr_is_among(key, known))
            return key;
    }
    return NULL;
}

static bool is_name(const char *name) {
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            return false;
    return *name && strlen(name) <= MOST_NAME_BYTES;
}

static tgr_status take_site(tgr_roster *roster, const char *name, json_t *entry, tgr_error *error) {
    if (!is_name(name))
        return tgr_fail(error, TGR_INVALID, "a site's name must have 1 to %d bytes of plain text",
                        MOST_NAME_BYTES);
    int site = roster->count++;
    roster->names[site] = name;
    const char *unknown = unknown_key(entry, (const char *[]){"key", "address", NULL});
    if (unknown)
        return tgr_fail(error, TGR_INVALID,
                        "the site %s has '%s', but a site has only \"key\" and \"address\"", name,
                        unknown);
    const char *key = json_string_value(json_object_get(entry, "key"));
    if (!key || !(roster->keys[site] = tgr_key_parse(key)))
        return tgr_fail(error, TGR_INVALID,
                        "the site %s needs a \"key\": the line that 'trackgrad key' printed there",
                        name);
    for (int other = 0; other < site; other++)
        if (EVP_PKEY_eq(roster->keys[other], roster->keys[site]) == 1)
            return tgr_fail(error, TGR_INVALID, "%s and %s have the same key. Each needs its own",
                            roster->names[other], name);
    const json_t *address = json_object_get(entry, "address");
    if (address && !json_is_null(address) &&
        !(json_is_string(address) &&
          tgr_address_parse(json_string_value(address), &roster->addresses[site])))
        return tgr_fail(error, TGR_INVALID,
                        "the address of %s must be HOST:PORT, such as north.example.org:7447",
                        name);
    return TGR_OK;
}

static tgr_status take_sites(tgr_study *study, json_t *sites, tgr_error *error) {
    size_t count = json_object_size(sites);
    if (count < 2 || count > TGR_MOST_SITES)
        return tgr_fail(error, TGR_INVALID,
                        "\"sites\" must be an object with 2 to %d sites, by their names",
                        TGR_MOST_SITES);
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(sites, name, entry) {
        TGR_TRY(take_site(&study->roster, name, entry, error));
    }
    return tgr_check_site_count((int)count, study->two_sites_accepted, error);
}

/* Returns whether one of the two can dial the other. */
static bool link_sites(tgr_roster *roster, int one, int other) {
    bool possible =
        one != other && (tgr_has_address(roster, one) || tgr_has_address(roster, other));
    roster->linked[one * roster->count + other] = possible;
    roster->linked[other * roster->count + one] = possible;
    return possible;
}

static tgr_status take_link(tgr_roster *roster, json_t *link, tgr_error *error) {
    const char *names[2];
    int ends[2];
    if (json_unpack(link, "[ss!]", &names[0], &names[1]) != 0)
        return tgr_fail(error, TGR_INVALID, "a link must be two names, as [\"north\", \"south\"]");
    for (int end = 0; end < 2; end++)
        if ((ends[end] = tgr_site_number(roster, names[end])) < 0)
            return tgr_fail(error, TGR_INVALID, "a link names '%s', which is not in \"sites\"",
                            names[end]);
    if (link_sites(roster, ends[0], ends[1]))
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID, "%s cannot be linked to %s: %s", names[0], names[1],
                    ends[0] == ends[1] ? "they are one site" : "neither has an address");
}

static tgr_status check_connected(const tgr_roster *roster, tgr_error *error) {
    tgr_route route;
    if (!tgr_route_find(&route, roster->linked, roster->count))
        return tgr_no_memory(error);
    int site = 0;
    while (site < roster->count && route.depth[site] >= 0)
        site++;
    tgr_route_release(&route);
    if (site == roster->count)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "no links lead from %s to %s. Add a link, which needs an address at one of "
                    "its ends",
                    roster->names[0], roster->names[site]);
}

static tgr_status take_links(tgr_roster *roster, const json_t *links, tgr_error *error) {
    size_t count = (size_t)roster->count;
    if (!(roster->linked = tgr_zeros(count * count, sizeof *roster->linked)))
        return tgr_no_memory(error);
    for (int site = 0; !links && site < roster->count; site++)
        for (int other = 0; other < site; other++)
            link_sites(roster, site, other);
    for (size_t k = 0; k < json_array_size(links); k++)
        TGR_TRY(take_link(roster, json_array_get(links, k), error));
    return check_connected(roster, error);
}

static tgr_status take_document(tgr_study *study, tgr_error *error) {
    json_t *document = study->document;
    const char *unknown = unknown_key(
        document, (const char *[]){"options", "sites", "links", "accept_two_sites", NULL});
    if (unknown)
        return tgr_fail(error, TGR_INVALID,
                        "a study has no '%s'. Its keys are \"options\", \"sites\", \"links\" and "
                        "\"accept_two_sites\"",
                        unknown);
    json_t *options = json_object_get(document, "options");
    const json_t *links = json_object_get(document, "links");
    const json_t *two = json_object_get(document, "accept_two_sites");
    if (!json_is_object(options))
        return tgr_fail(error, TGR_INVALID, "a study needs \"options\", as an object");
    if (links && !json_is_array(links))
        return tgr_fail(error, TGR_INVALID, "\"links\" must be a list of pairs of names");
    if (two && !json_is_boolean(two))
        return tgr_fail(error, TGR_INVALID, "\"accept_two_sites\" must be true or false");
    study->two_sites_accepted = json_is_true(two);
    TGR_TRY(take_sites(study, json_object_get(document, "sites"), error));
    TGR_TRY(take_links(&study->roster, links, error));
    TGR_TRY(tgr_take_study_options(study, options, error));
    return tgr_state_terms(study, error);
}

static tgr_status parse(const char *source, const char *text, size_t length, tgr_study **study,
                        tgr_error *error) {
    *study = NULL;
    if (length > MOST_STUDY_BYTES)
        return tgr_fail(error, TGR_INVALID, "%s is past the limit of %d MB for a study", source,
                        MOST_STUDY_BYTES >> 20);
    size_t skipped = length >= 3 && memcmp(text, TGR_BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    tgr_study *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    json_error_t fault;
    tgr_error why;
    tgr_status status = TGR_OK;
    made->document = json_loadb(text + skipped, length - skipped, JSON_REJECT_DUPLICATES, &fault);
    if (!made->document)
        status = tgr_fail(error, TGR_INVALID, "%s, line %d: %s. A study is a JSON file", source,
                          fault.line, fault.text);
    else if ((status = take_document(made, &why)) != TGR_OK)
        tgr_set_error(error, status, "%s: %s", source, why.message);
    if (status == TGR_OK)
        *study = made;
    else
        tgr_study_free(made);
    return status;
}

tgr_status tgr_study_parse(const char *json, tgr_study **study, tgr_error *error) {
    return parse("the study", json, strlen(json), study, error);
}

tgr_status tgr_study_read(const char *path, tgr_study **study, tgr_error *error) {
    *study = NULL;
    char *text = malloc(MOST_STUDY_BYTES + 1);
    FILE *file = text ? fopen(path, "rbe") : NULL;
    size_t length = file ? fread(text, 1, MOST_STUDY_BYTES + 1, file) : 0;
    tgr_status status = file && !ferror(file) ? parse(path, text, length, study, error)
                                              : tgr_fail(error, TGR_INVALID, "cannot read %s: %s",
                                                         path, strerror(errno));
    if (file)
        fclose(file);
    free(text);
    return status;
}

void tgr_study_free(tgr_study *study) {
    if (!study)
        return;
    for (int site = 0; site < study->roster.count; site++)
        EVP_PKEY_free(study->roster.keys[site]);
    free(study->roster.linked);
    json_decref(study->roster.terms);
    json_decref(study->document);
    tgr_options_free(study->options);
    free(study);
}
