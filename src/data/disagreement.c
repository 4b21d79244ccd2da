/* Noticing sites that disagree on what a column means. profiles.c describes what they tell. */
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "data/steps.h"
#include "data/tallies.h"

enum {
    FEWEST_ROWS = 5, /* fewer say too little of a site's numbers */
    MANYFOLD = 4,    /* real differences between populations are seldom as large */
    MOST_SHOWN = 4   /* words or sites in a note */
};

/* Shares of a site's rows. */
static const double frequent = 0.1, nearly_none = 0.1, most = 0.5;

/* One column across the sites. */
typedef struct {
    tgr_draft *draft;
    const json_t *sites;
    size_t count, index;
    tgr_shown name;
} comparison;

static tgr_shown site_name(const comparison *c, size_t site) {
    return tgr_show_string(
        json_string_value(json_object_get(json_array_get(c->sites, site), "name")));
}

static double site_rows(const comparison *c, size_t site) {
    return json_number_value(json_object_get(json_array_get(c->sites, site), "rows"));
}

static const json_t *fact(const comparison *c, size_t site, const char *key) {
    const json_t *columns = json_object_get(json_array_get(c->sites, site), "columns");
    return json_object_get(json_array_get(columns, c->index), key);
}

static double number(const comparison *c, size_t site, const char *key) {
    return json_number_value(fact(c, site, key));
}

/* A list such as "a, b, c, d and 3 more". */
typedef struct {
    char text[MOST_SHOWN * (sizeof(tgr_shown) + 2) + 32];
    size_t count, length;
} listing;

static void list(listing *names, tgr_shown name) {
    char *end = names->text + names->length;
    size_t room = sizeof names->text - names->length;
    if (names->count++ < MOST_SHOWN)
        names->length += (size_t)snprintf(end, room, "%s%s", names->length ? ", " : "", name.text);
    else
        snprintf(end, room, " and %zu more", names->count - MOST_SHOWN);
}

static listing words_at(const comparison *c, size_t site) {
    listing words = {0};
    const json_t *tallies = fact(c, site, "words");
    for (size_t k = 0; k < json_array_size(tallies); k++)
        list(&words, tgr_show_string(tgr_tally_word(json_array_get(tallies, k))));
    return words;
}

static void note_missing(const comparison *c) {
    listing empty = {0};
    bool filled_elsewhere = false;
    for (size_t s = 0; s < c->count; s++) {
        double share = number(c, s, "values") / site_rows(c, s);
        if (fact(c, s, "values") && site_rows(c, s) >= FEWEST_ROWS && share <= nearly_none)
            list(&empty, site_name(c, s));
        filled_elsewhere = filled_elsewhere || share > most;
    }
    if (empty.count > 0 && filled_elsewhere)
        tgr_note(c->draft->notes,
                 "'%s' is missing in nearly all rows of %s, which get the other sites' mean. "
                 "--ignore leaves it out.",
                 c->name.text, empty.text);
}

static bool has_numbers(const comparison *c, size_t site) {
    return fact(c, site, "size") && number(c, site, "values") >= FEWEST_ROWS;
}

/* The one value that a site has, or NaN. Nearly all zeros count as one if zeros are unusual. */
static double constant_at(const comparison *c, size_t site, bool unusual_zeros) {
    if (fact(c, site, "least") && number(c, site, "least") == number(c, site, "most"))
        return number(c, site, "least");
    return unusual_zeros && number(c, site, "zeros") >= 1 - nearly_none ? 0 : NAN;
}

static void note_constant(const comparison *c) {
    bool varies = false, unusual_zeros = false;
    for (size_t s = 0; s < c->count; s++) {
        bool varied = has_numbers(c, s) && isnan(constant_at(c, s, false));
        varies = varies || varied;
        unusual_zeros = unusual_zeros || (varied && number(c, s, "zeros") < nearly_none);
    }
    listing constant = {0};
    double value = NAN;
    bool always = true;
    for (size_t s = 0; varies && s < c->count; s++) {
        double own = has_numbers(c, s) ? constant_at(c, s, unusual_zeros) : NAN;
        if (isnan(value) ? !isnan(own) : own == value) {
            value = own;
            always = always && !isnan(constant_at(c, s, false));
            list(&constant, site_name(c, s));
        }
    }
    if (constant.count > 0)
        tgr_note(c->draft->notes,
                 "'%s' is %salways %s at %s, but varies elsewhere. If that means missing, use --na "
                 "'%s=%s'.",
                 c->name.text, always ? "" : "nearly ", tgr_number(value).text, constant.text,
                 c->name.text, tgr_number(value).text);
}

/* Two values are a code, such as 0 and 1 for sex at one site, and 1 and 2 at another. */
static void note_other_pair(const comparison *c) {
    size_t first = SIZE_MAX;
    for (size_t s = 0; s < c->count; s++) {
        double least = number(c, s, "least"), greatest = number(c, s, "most");
        if (!has_numbers(c, s) || least == greatest)
            continue;
        first = TGR_MIN(first, s);
        if (least == number(c, first, "least") && greatest == number(c, first, "most"))
            continue;
        tgr_note(c->draft->notes,
                 "'%s' is %s or %s at %s, but %s or %s at %s. If they mean the same, use --recode.",
                 c->name.text, tgr_number(number(c, first, "least")).text,
                 tgr_number(number(c, first, "most")).text, site_name(c, first).text,
                 tgr_number(least).text, tgr_number(greatest).text, site_name(c, s).text);
        return;
    }
}

static void note_scale(const comparison *c) {
    size_t smallest = SIZE_MAX, largest = SIZE_MAX;
    for (size_t s = 0; s < c->count; s++) {
        double size = number(c, s, "size");
        if (!has_numbers(c, s) || size == 0)
            continue;
        smallest = smallest == SIZE_MAX || size < number(c, smallest, "size") ? s : smallest;
        largest = largest == SIZE_MAX || size > number(c, largest, "size") ? s : largest;
    }
    double ratio =
        largest == SIZE_MAX ? 1 : number(c, largest, "size") / number(c, smallest, "size");
    if (ratio >= MANYFOLD)
        tgr_note(c->draft->notes,
                 "'%s' is %.3g times as large at %s as at %s. Check that the sites use one unit.",
                 c->name.text, ratio, site_name(c, largest).text, site_name(c, smallest).text);
}

/* How the words of one site relate to those of another. */
typedef struct {
    bool shared; /* the other has one of them */
    bool own;    /* one is frequent here, and the other lacks it */
} overlap;

static overlap overlap_of(const comparison *c, size_t site, size_t other) {
    const json_t *mine = fact(c, site, "words"), *theirs = fact(c, other, "words");
    tgr_words words = {0};
    tgr_lexicon lexicon = {.words = &words, .rule = c->draft->encoding->fields[c->index].matching};
    for (size_t k = 0; k < json_array_size(theirs); k++) {
        const char *word = tgr_tally_word(json_array_get(theirs, k));
        tgr_words_add(&words, word, strlen(word));
    }
    overlap found = {0};
    for (size_t k = 0; k < json_array_size(mine); k++) {
        const json_t *tally = json_array_get(mine, k);
        bool shared = tgr_lexicon_find(&lexicon, tgr_tally_word(tally)) != TGR_NO_WORD;
        found.shared = found.shared || shared;
        found.own = found.own || (!shared && (double)tgr_tally_rows(tally) >=
                                                 frequent * number(c, site, "values"));
    }
    tgr_lexicon_release(&lexicon);
    tgr_words_release(&words);
    return found;
}

static bool has_events(const comparison *c, size_t site) {
    return json_is_true(json_object_get(json_array_get(c->sites, site), "events"));
}

/* Whether a site has a word such as Y, where --positive lists one such as yes; or the reverse. */
static bool has_abbreviation(const comparison *c, size_t site) {
    const json_t *tallies = fact(c, site, "words");
    const char *list = c->draft->encoding->positive;
    for (const char *label = list; *label; label += *label == ',') {
        size_t length = strcspn(label, ",");
        for (size_t k = 0; k < json_array_size(tallies); k++) {
            const char *word = tgr_tally_word(json_array_get(tallies, k));
            size_t shorter = TGR_MIN(length, strlen(word));
            if (shorter == 1 && !strchr("0123456789+-<>", *word) &&
                strncasecmp(word, label, 1) == 0 && length + strlen(word) > 2)
                return true;
        }
        label += length;
    }
    return false;
}

/* Whether a site has several labels, and neither of the two that the reference has. */
static bool has_other_words(const comparison *c, size_t site, size_t reference) {
    return words_at(c, site).count >= 2 && words_at(c, reference).count == 2 &&
           !overlap_of(c, site, reference).shared;
}

/* Under --positive yes, a site that writes Y and N beside one that writes yes and no would add no
 * events, and nothing in the result would show it. */
static tgr_status refuse_other_words(const comparison *c, size_t reference, tgr_error *error) {
    for (size_t s = 0; s < c->count; s++)
        if (!has_events(c, s) && (has_abbreviation(c, s) || has_other_words(c, s, reference)))
            return tgr_fail(error, TGR_INVALID,
                            "--positive finds no row at %s, whose labels are %s, while those of %s "
                            "are %s. Make them agree with --recode, or list each site's label in "
                            "--positive",
                            site_name(c, s).text, words_at(c, s).text, site_name(c, reference).text,
                            words_at(c, reference).text);
    return TGR_OK;
}

/* A site of a study does not see the others' labels, so it judges its own alone. */
static tgr_status refuse_own_words(const comparison *c, tgr_error *error) {
    if (has_events(c, 0) || !(has_abbreviation(c, 0) || words_at(c, 0).count >= 2))
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "--positive finds no row at %s, whose labels are %s. Spell them as the study "
                    "does with --recode, or if none is positive, recode them all to one",
                    site_name(c, 0).text, words_at(c, 0).text);
}

/* Compares each site with one that has events, if there are any, and most words. */
static tgr_status compare_words(const comparison *c, tgr_error *error) {
    const tgr_encoding *encoding = c->draft->encoding;
    bool label = c->index == encoding->label;
    if (label && encoding->positive && c->draft->study_site)
        return refuse_own_words(c, error);
    size_t reference = 0, best = 0;
    for (size_t s = 0; s < c->count; s++) {
        size_t rank = json_array_size(fact(c, s, "words")) *
                      (!label || !encoding->positive || has_events(c, s));
        reference = rank > best ? s : reference;
        best = TGR_MAX(rank, best);
    }
    if (best > 0 && label && encoding->positive)
        TGR_TRY(refuse_other_words(c, reference, error));
    char sentence[4 * sizeof(listing)] = "";
    size_t differing = 0;
    for (size_t s = 0; best > 0 && s < c->count; s++) {
        if (s == reference || json_array_size(fact(c, s, "words")) == 0)
            continue;
        overlap here = overlap_of(c, s, reference), there = overlap_of(c, reference, s);
        if (here.shared && !(label ? here.own || there.own : here.own && there.own))
            continue;
        if (differing++ < MOST_SHOWN - 1)
            tgr_append(sentence, sizeof sentence, "", "; %s has %s", site_name(c, s).text,
                       words_at(c, s).text);
    }
    if (differing >= MOST_SHOWN)
        tgr_append(sentence, sizeof sentence, "", "; %zu more differ",
                   differing - (MOST_SHOWN - 1));
    if (differing > 0)
        tgr_note(c->draft->notes,
                 "The sites have different %s in '%s': %s has %s%s. If some mean the same, use "
                 "--recode.",
                 label ? "labels" : "categories", c->name.text, site_name(c, reference).text,
                 words_at(c, reference).text, sentence);
    return TGR_OK;
}

static tgr_status compare_column(comparison *c, tgr_error *error) {
    const tgr_encoding *encoding = c->draft->encoding;
    bool in_matrix = c->index >= encoding->count;
    if (in_matrix)
        snprintf(c->name.text, sizeof c->name.text, "column %zu", c->index - encoding->count + 1);
    else
        c->name = tgr_encoding_name(encoding, c->index);
    note_missing(c);
    if (in_matrix || !encoding->fields[c->index].dates) {
        note_constant(c);
        note_other_pair(c);
        note_scale(c);
    }
    return in_matrix ? TGR_OK : compare_words(c, error);
}

tgr_status tgr_compare_profiles(tgr_draft *draft, const json_t *sites, tgr_error *error) {
    tgr_status status = TGR_OK;
    size_t width = 0;
    comparison c = {.draft = draft, .sites = sites, .count = json_array_size(sites)};
    for (size_t s = 0; s < c.count; s++)
        width =
            TGR_MAX(width, json_array_size(json_object_get(json_array_get(sites, s), "columns")));
    /* The label comes first, since the number of notes is limited. */
    for (size_t i = 0; status == TGR_OK && i < width; i++) {
        c.index = (draft->encoding->label + i) % width;
        status = compare_column(&c, error);
    }
    return status;
}

tgr_status tgr_compare_sites(tgr_draft *draft, tgr_error *error) {
    if (draft->study_site) /* see study_profiles.c */
        return TGR_OK;
    json_t *sites = json_array();
    tgr_status status = TGR_OK;
    for (size_t i = 0; i < json_array_size(draft->inbox.items); i++)
        if (json_array_extend(sites, json_array_get(draft->inbox.items, i)) != 0)
            status = tgr_no_memory(error);
    if (status == TGR_OK)
        status = tgr_compare_profiles(draft, sites, error);
    json_decref(sites);
    return status;
}
