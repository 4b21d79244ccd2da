/* The output folder through the C API, where a run may be saved anywhere and at any time. */
#include "check.h"

#include <unistd.h>

#include "trackgrad/train.h"

static tgr_status start(const char *folder, const char *more, tgr_run **run) {
    tgr_options *options = options_from(more);
    assert_ok(tgr_options_set(options, "problem", "quadratic:dim=3,zeta=1", &error));
    assert_ok(tgr_options_set(options, "out", folder ? scratch_path(folder) : NULL, &error));
    tgr_status status = tgr_run_new(NULL, options, run, &error);
    tgr_options_free(options);
    return status;
}

static tgr_status save(tgr_run *run, const char *folder) {
    return tgr_run_save(run, scratch_path(folder), NULL, &error);
}

static bool exists(const char *name) {
    return access(scratch_path(name), F_OK) == 0;
}

static void a_run_holds_its_folder_until_it_is_freed(void **state) {
    (void)state;
    tgr_run *holder = NULL, *other = NULL;
    assert_ok(start("held", "checkpoint-every=5", &holder));
    assert_refused(start("held", "overwrite=true", &other), "another run");
    assert_ok(start(NULL, "", &other));
    assert_refused(save(other, "held"), "another run");

    assert_ok(tgr_run_advance(holder, 0, 0, &error));
    assert_ok(save(holder, "held/."));
    assert_ok(save(holder, "copy"));
    assert_true(exists("held/checkpoint.bin") && exists("copy/model.json"));
    tgr_run_free(holder);
    assert_refused(save(other, "held"), "checkpoint.bin");
    tgr_run_free(other);
}

static void a_run_in_progress_replaces_its_own_files_but_no_finished_ones(void **state) {
    (void)state;
    tgr_run *run = NULL, *later = NULL;
    assert_ok(start(NULL, "", &run));
    for (int round = 0; round < 3; round++) {
        assert_ok(tgr_run_advance(run, round < 2 ? 1 : 0, 0, &error));
        assert_ok(save(run, "often"));
    }
    assert_false(exists("often/unfinished"));
    assert_ok(start(NULL, "", &later));
    assert_ok(save(later, "often"));
    assert_true(exists("often/unfinished/model.json"));
    tgr_run_free(run);
    tgr_run_free(later);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_holds_its_folder_until_it_is_freed),
        cmocka_unit_test(a_run_in_progress_replaces_its_own_files_but_no_finished_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
