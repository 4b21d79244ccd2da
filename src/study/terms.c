/* A study as a flat list of named texts. The names are worded for a message about a difference. */
#include "study/terms.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/text.h"
#include "comm/tls/keys.h"
#include "method/method.h"
#include "options/table.h"

/* Takes over `value`. Returns false if memory has run out. */
static bool state(json_t *terms, const char *what, const char *whose, json_t *value) {
    char name[160];
    snprintf(name, sizeof name, "%s%s", what, whose);
    return json_object_set_new(terms, name, value) == 0;
}

static json_t *hash_of(const char *text) {
    return json_sprintf("hash %016" PRIx64, XXH3_64bits(text, strlen(text)));
}

/* The names of a site's neighbours, or of all sites for −1. A long list is given by its hash. */
static json_t *list_sites(const tgr_roster *roster, int site) {
    enum { MOST_LISTED = 240 };
    char *text = NULL;
    size_t length = 0;
    FILE *list = open_memstream(&text, &length);
    for (int other = 0, count = 0; list && other < roster->count; other++)
        if (site < 0 || tgr_are_linked(roster, site, other))
            fprintf(list, "%s%s", count++ ? ", " : "", roster->names[other]);
    bool whole = list && fclose(list) == 0;
    json_t *listed = !whole ? NULL : length > MOST_LISTED ? hash_of(text) : json_string(text);
    free(text);
    return listed;
}

static bool state_sites(const tgr_roster *roster, json_t *terms) {
    bool stated = state(terms, "the sites and their order", "", list_sites(roster, -1));
    for (int site = 0; site < roster->count; site++) {
        const char *name = roster->names[site];
        stated &=
            state(terms, "the key of ", name, json_string(tgr_key_text(roster->keys[site]).text));
        stated &= state(terms, "the address of ", name,
                        json_string(tgr_has_address(roster, site)
                                        ? tgr_address_show(&roster->addresses[site]).text
                                        : "not given"));
    }
    for (int site = 0; site < roster->count; site++)
        stated &= state(terms, "the links of ", roster->names[site], list_sites(roster, site));
    return stated;
}

/* A number in a list or a label is text, where 1 and 1.0 may differ. */
static bool state_options(const tgr_options *options, json_t *terms) {
    bool stated = true;
    for (const tgr_option *option = tgr_option_table; option < tgr_option_table + tgr_option_count;
         option++) {
        const char *value = tgr_options_get(options, option->info.name);
        double number = 0;
        bool numeric = value && option->kind == TGR_NUMBER && tgr_parse_real(value, &number);
        if (value)
            stated &= state(terms, "the option ", option->info.name,
                            json_string(numeric ? tgr_number(number).text : value));
    }
    return stated;
}

/* A file of the same name may hold something else at another site. */
static bool state_weights(const tgr_options *options, json_t *terms) {
    FILE *file =
        TGR_GIVEN(options, weights) ? fopen(tgr_settings_of(options)->weights, "rbe") : NULL;
    char *text = NULL;
    bool stated = !file || getdelim(&text, &(size_t){0}, '\0', file) < 0 ||
                  state(terms, "the file of weights", "", hash_of(text));
    free(text);
    if (file)
        fclose(file);
    return stated;
}

tgr_status tgr_state_terms(tgr_study *study, tgr_error *error) {
    tgr_method *method = NULL;
    TGR_TRY(tgr_method_load(tgr_settings_of(study->options)->method, &method, error));
    json_t *terms = study->roster.terms = json_object();
    const char *order = htole16(1) == 1 ? "little-endian" : "big-endian";
    bool stated =
        state(terms, "the version of trackgrad", "", json_string(TGR_VERSION)) &&
        state(terms, "the machine's byte order", "", json_string(order)) &&
        state_sites(&study->roster, terms) && state_options(study->options, terms) &&
        state(terms, "accept_two_sites", "",
              json_string(study->two_sites_accepted ? "true" : "false")) &&
        state(terms, "the method's equations", "", hash_of(tgr_method_traits_of(method)->text)) &&
        state_weights(study->options, terms);
    tgr_method_free(method);
    char *text = stated ? json_dumps(terms, JSON_COMPACT) : NULL;
    stated = text && SHA256((unsigned char *)text, strlen(text), study->digest);
    free(text);
    return stated ? TGR_OK : tgr_no_memory(error);
}
