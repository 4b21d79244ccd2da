/* Checkpoints in one process: the round trip, and every kind of damage. */
#include "check.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "toy_state.h"

static int64_t iteration;

static void expect_iteration(tgr_checkpoint *toy, int64_t expected) {
    assert_ok(toy_read(toy, &iteration, &error));
    assert_int_equal(iteration, expected);
}

static size_t load(const char *path, char *bytes, size_t room) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

static void store(const char *path, const char *bytes, size_t size) {
    unlink(path); /* truncating instead would wait for the disk */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void round_trip(void **state) {
    (void)state;
    const size_t widths[] = {4, 1000, (1 << 20) + 12};
    for (size_t k = 0; k < 2 * TGR_LENGTH(widths); k++) {
        tgr_checkpoint *toy = toy_new(scratch_path("trip/deep"), NULL, 3, widths[k / 2]);
        toy->per_rank = k % 2;
        if (k < 2)
            expect_iteration(toy, -1);
        assert_ok(toy_write(toy, (int64_t)k, &error));
        expect_iteration(toy, (int64_t)k);
        toy_free(toy);
    }
}

static void changes_are_named(void **state) {
    (void)state;
    tgr_checkpoint *toy = toy_new(scratch_path("changes"), NULL, 3, 8);
    assert_ok(toy_write(toy, 1, &error));
    tgr_section unknown = {.name = "momentum"};
    assert_ok(tgr_checkpoint_read(toy, &iteration, &unknown, 1, &error));
    assert_int_equal(unknown.count, 0);
    toy->row_bytes = 4;
    assert_refused(toy_read(toy, &iteration, &error), "row_bytes was 8, and is now 4");
    json_object_set_new(toy->identity, "step", json_string("0.2"));
    assert_refused(toy_read(toy, &iteration, &error), "step was \"0.1\", and is now \"0.2\"");
    json_object_del(toy->identity, "step");
    assert_refused(toy_read(toy, &iteration, &error), "step was \"0.1\", and is now not set");
    toy_free(toy);
}

static void any_damage_is_found(void **state) {
    (void)state;
    tgr_checkpoint *toy = toy_new(scratch_path("damage"), NULL, 3, 8);
    const char *path = scratch_path("damage/checkpoint.bin");
    assert_ok(toy_write(toy, 1, &error));
    char bytes[1024] = {0};
    size_t size = load(path, bytes, sizeof bytes);
    for (size_t k = 0; k < size; k++) {
        bytes[k] ^= (char)(1 << k % 8);
        store(path, bytes, size);
        assert_refused(toy_read(toy, &iteration, &error), "checkpoint.bin is corrupt");
        bytes[k] ^= (char)(1 << k % 8);
        store(path, bytes, k);
        assert_refused(toy_read(toy, &iteration, &error), "cut short");
    }
    store(path, bytes, size + 1);
    assert_refused(toy_read(toy, &iteration, &error), "too long");

    uint32_t header_bytes = 0;
    memcpy(&header_bytes, bytes + 12, sizeof header_bytes);
    bytes[8] = 3;
    uint64_t checksum = XXH3_64bits(bytes, 16 + header_bytes);
    memcpy(bytes + 16 + header_bytes, &checksum, sizeof checksum);
    store(path, bytes, size);
    assert_refused(toy_read(toy, &iteration, &error), "format version 3");
    toy_free(toy);
}

static void a_failed_write_keeps_the_earlier_one(void **state) {
    (void)state;
    tgr_checkpoint *toy = toy_new(scratch_path("full"), NULL, 3, 10000);
    assert_ok(toy_write(toy, 1, &error));
    const char *stale = scratch_file("full/checkpoint.bin.123.draft", "left by a kill");
    const char *other = scratch_file("full/checkpoint.bin.old", "the user's");

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, before.rlim_max});
    tgr_status status = toy_write(toy, 2, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(status, TGR_SYSTEM);
    assert_non_null(strstr(error.message, "checkpoint.bin: File too large"));

    expect_iteration(toy, 1);
    assert_int_not_equal(access(stale, F_OK), 0);
    assert_int_equal(unlink(other), 0);
    assert_int_equal(unlink(scratch_path("full/checkpoint.bin")), 0);
    assert_int_equal(rmdir(toy->folder), 0); /* so nothing else was left */
    toy_free(toy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_trip),
        cmocka_unit_test(changes_are_named),
        cmocka_unit_test(any_damage_is_found),
        cmocka_unit_test(a_failed_write_keeps_the_earlier_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
