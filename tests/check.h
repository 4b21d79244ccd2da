/* What every C test needs: cmocka, scratch files and a few more assertions. */
#ifndef TGR_TESTS_CHECK_H
#define TGR_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trackgrad/options.h"

/* The error that tests pass to every call. */
static tgr_error error;

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != TGR_OK)                                                                      \
            fail_msg("%s", error.message);                                                         \
    } while (0)

/* The call is refused as bad input, with a message that contains `words`. */
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        assert_int_equal((call), TGR_INVALID);                                                     \
        if (!strstr(error.message, (words)))                                                       \
            fail_msg("expected '%s' in: %s", (words), error.message);                              \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double actual_ = (actual), expected_ = (expected);                                         \
        if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
            fail_msg("%s is %.17g, expected %.17g", #actual, actual_, expected_);                  \
    } while (0)

/* Options from words such as "network=ring:8 step=0.1". */
static inline tgr_options *options_from(const char *words) {
    tgr_options *options = NULL;
    assert_ok(tgr_options_new(&options, &error));
    char *copy = strdup(words), *rest = NULL;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *value = word;
        const char *name = strsep(&value, "=");
        assert_ok(tgr_options_set(options, name, value ? value : "true", &error));
    }
    free(copy);
    return options;
}

static char scratch_folder[] = "/tmp/trackgrad-test-XXXXXX";

static inline int remove_entry(const char *path, const struct stat *info, int kind,
                               struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static inline void remove_scratch_folder(void) {
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* A path in a folder that is removed at exit. It stays valid for the next 15 calls. */
static inline const char *scratch_path(const char *name) {
    static char paths[16][512];
    static unsigned calls;
    if (calls == 0) {
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch_folder);
    }
    char *path = paths[calls++ % 16];
    snprintf(path, sizeof paths[0], "%s/%s", scratch_folder, name);
    return path;
}

static inline const char *scratch_file(const char *name, const char *text) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

/* A path under TRACKGRAD_TEST_DATA, valid until the next call. Skips the test if that is unset. */
static inline const char *reference_path(const char *name) {
    static char path[1024];
    const char *folder = getenv("TRACKGRAD_TEST_DATA");
    if (!folder && getenv("TRACKGRAD_REQUIRE_DATA"))
        fail_msg("TRACKGRAD_TEST_DATA is not set, and the data is required");
    if (!folder)
        skip();
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

#endif
