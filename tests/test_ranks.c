/* Groups, halos and checkpoints on several ranks. Each test starts this program again under mpirun
 * with the name of a scenario, and a failed assertion there ends the job. */
#include "check.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "comm/transport.h"
#include "exchange/halo.h"
#include "toy_state.h"

static tgr_group *group;
static int rank, size;

static void check_collectives(void) {
    enum { COUNT = 200000 }; /* more than one piece */
    double *values = tgr_zeros(COUNT, sizeof *values);
    for (int k = 0; k < COUNT; k++)
        values[k] = k * (rank + 1.0);
    values[0] = 0.1 * pow(-7.3, rank);
    assert_ok(tgr_group_sum(group, values, COUNT, &error));
    for (int k = 1; k < COUNT; k++)
        assert_true(values[k] == 0.5 * k * size * (size + 1));
    double ends[] = {values[0], -values[0], rank, rank == 1 ? NAN : 5};
    assert_ok(tgr_group_max(group, ends, 4, &error));
    assert_true(ends[0] == -ends[1] && ends[2] == size - 1 && isnan(ends[3]));
    free(values);

    char *all = NULL;
    size_t *offsets = NULL;
    assert_ok(tgr_group_allgather(group, "abcdefgh", (size_t)rank, &all, &offsets, &error));
    assert_int_equal(offsets[size], size * (size - 1) / 2);
    assert_memory_equal(all, "aababcabcd", offsets[size]);
    free(all), free(offsets);
    assert_ok(tgr_group_gather(group, 2, "abcdefgh", (size_t)rank, &all, &offsets, &error));
    if (rank == 2)
        assert_memory_equal(all, "aababcabcd", offsets[size]);
    else
        assert_null(all);
    free(all), free(offsets);
    char word[] = {(char)('a' + rank), 'b', (char)('c' + rank)};
    assert_ok(tgr_group_broadcast(group, word, sizeof word, &error));
    assert_memory_equal(word, "abc", sizeof word);

    tgr_status own = rank > 0 ? tgr_fail(&error, TGR_INVALID, "bad file %d", rank) : TGR_OK;
    usleep(rank == 0 ? 400000 : 0); /* a late rank is not out of step */
    assert_refused(tgr_group_agree(group, own, &error), "rank 1 on ");
    tgr_error first = error;
    assert_refused(tgr_group_agree(group, TGR_INVALID, &error), ": bad file 1");
    assert_string_equal(error.message, first.message);
    assert_in_range(tgr_group_cores(group), 1, TGR_MAX(sysconf(_SC_NPROCESSORS_ONLN) / size, 1));
}

enum { SIDE = 12, NODES = SIDE * SIDE, LINKS = 4 * NODES, SHIFT = 2, PARCELS = 3 };

static int ascending(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* A torus whose cell c has the number c × stride, modulo the count. */
static tgr_mixing torus(int stride) {
    static size_t first[NODES + 1];
    static int32_t neighbour[LINKS];
    static double weights[LINKS];
    for (int cell = 0; cell < NODES; cell++) {
        int row = cell / SIDE * SIDE, node = cell * stride % NODES;
        int cells[] = {row + (cell + 1) % SIDE, row + (cell + SIDE - 1) % SIDE, cell + SIDE,
                       cell + NODES - SIDE};
        for (int k = 0; k < 4; k++) {
            neighbour[4 * node + k] = cells[k] * stride % NODES;
            weights[4 * node + k] = 0.2;
        }
        qsort(neighbour + 4 * node, 4, sizeof *neighbour, ascending);
        first[cell + 1] = 4 * (size_t)(cell + 1);
    }
    return (tgr_mixing){NODES, first, neighbour, .weights = {.pull = weights}};
}

/* A node's row on each kind of wire. The compressed one has two coordinates that are not zero. */
static float entry(int32_t node, tgr_wire wire, size_t k) {
    if (wire == TGR_WIRE_COMPRESSED)
        return k == 0 || k == (size_t)node % 4 + 1 ? (float)node + 1 : 0;
    return (float)node + (wire == TGR_WIRE_DENSE ? (float)k / 8 : 0.5F);
}

static bool is_read(const tgr_mixing *mixing, const tgr_halo *halo, const double *weights,
                    int32_t node) {
    for (int k = 0; k < LINKS; k++)
        if (mixing->neighbour[k] == node && halo->owner[k / 4] == rank && weights[k] != 0)
            return true;
    return false;
}

static void check_exchange(const tgr_mixing *mixing, tgr_halo *halo, size_t d,
                           const tgr_link_weights *weights) {
    tgr_compressor compressor;
    assert_ok(tgr_compressor_parse("top-k:2", d, TGR_F32, &compressor, &error));
    assert_ok(
        tgr_halo_prepare(halo, &(tgr_row_format){d, TGR_F32, SHIFT, PARCELS, &compressor}, &error));
    size_t count = (size_t)halo->count, rows = count + (size_t)halo->ghosts;
    float *values = tgr_zeros(PARCELS * rows * d, sizeof *values);
    char *pages[PARCELS][NODES];
    tgr_parcel parcels[PARCELS];
    for (size_t wire = 0; wire < PARCELS; wire++) {
        float *vector = values + wire * rows * d;
        for (size_t k = 0; k < rows * d; k++)
            vector[k] = k / d < count ? entry(halo->node[k / d], wire, k % d) : -1;
        for (size_t page = 0; page << SHIFT < count; page++)
            pages[wire][page] = (char *)(vector + (page << SHIFT) * d);
        parcels[wire] = (tgr_parcel){pages[wire], (char *)(vector + count * d), wire};
    }
    double before[2], after[2], surplus = 0;
    tgr_halo_traffic(halo, &before[0], &before[1]);
    assert_ok(tgr_halo_post(halo, parcels, PARCELS, weights, &error));
    tgr_halo_poll(halo);
    assert_ok(tgr_halo_wait(halo, &error));
    tgr_halo_traffic(halo, &after[0], &after[1]);

    for (size_t row = count; row < rows; row++) {
        bool read = is_read(mixing, halo, weights->pull, halo->node[row]);
        surplus -= read * (double)(4 * d + compressor.wire_bytes + 4);
        for (size_t k = 0; k < PARCELS * d; k++)
            assert_true(values[(k / d * rows + row) * d + k % d] ==
                        (read ? entry(halo->node[row], k / d, k % d) : -1));
    }
    surplus += after[1] - before[1];
    assert_ok(tgr_group_sum(group, &surplus, 1, &error));
    assert_true(surplus == 0); /* each row went once to each rank that reads it */
    assert_true(d > 1000 || after[0] - before[0] < size);
    free(values);
}

static void check_halo(int stride) {
    tgr_mixing mixing = torus(stride);
    tgr_halo *halo = NULL;
    assert_ok(tgr_halo_new(&mixing, group, false, &halo, &error));
    assert_in_range(halo->count, NODES / size, (NODES + size - 1) / size);
    int cut = 0, ghosts = 0;
    for (int32_t node = 0; node < NODES; node++)
        ghosts += halo->owner[node] != rank && is_read(&mixing, halo, mixing.weights.pull, node);
    assert_int_equal(halo->ghosts, ghosts);
    for (int k = 0; k < LINKS; k++)
        cut += halo->owner[k / 4] < halo->owner[mixing.neighbour[k]];
    assert_in_range(cut, 1, SIDE * size * 3 / 2); /* stripes would cut SIDE × size */
    for (int32_t local = 0; local < halo->count; local++) {
        bool inside = true;
        for (int k = 0; k < 4; k++)
            inside &= halo->owner[mixing.neighbour[4 * halo->node[local] + k]] == rank;
        assert_int_equal(inside, local < halo->interior);
    }
    double few[LINKS];
    for (int k = 0; k < LINKS; k++)
        few[k] = k % 3 == 0;
    for (size_t d = 5; d <= 50000; d *= 10000) {
        check_exchange(&mixing, halo, d, &mixing.weights);
        check_exchange(&mixing, halo, d, &(tgr_link_weights){.pull = few});
    }
    tgr_halo_free(halo);

    mixing = (tgr_mixing){.nodes = size - 1, .uniform = 1};
    assert_refused(tgr_halo_new(&mixing, group, false, &halo, &error), "need a node each");
    assert_ok(tgr_halo_new(&mixing, group, true, &halo, &error));
    assert_true(halo->count == (rank < size - 1) && halo->ghosts == 0);
    tgr_halo_free(halo);
}

static void expect_iteration(tgr_checkpoint *toy, int64_t expected) {
    int64_t iteration = 0;
    assert_ok(toy_read(toy, &iteration, &error));
    assert_int_equal(iteration, expected);
}

/* Each rank has a folder of its own here, as on separate hosts. */
static void check_shared_checkpoint(size_t row_bytes) {
    const char *folder = scratch_path("shared");
    tgr_checkpoint *spread = toy_new(folder, group, 11, row_bytes);
    tgr_checkpoint *whole = toy_new(folder, NULL, 11, row_bytes);
    assert_ok(toy_write(spread, 3, &error));
    expect_iteration(whole, rank == 0 ? 3 : -1);
    if (rank == 0)
        assert_ok(toy_write(whole, 4, &error));
    expect_iteration(spread, 4);
    if (rank == 0)
        assert_int_equal(truncate(scratch_path("shared/checkpoint.bin"), 400), 0);
    int64_t iteration = 0;
    assert_refused(toy_read(spread, &iteration, &error), "corrupt");
    toy_free(spread);
    toy_free(whole);
}

/* Lays out by hand what a kill at each stage of a write leaves. */
static void check_own_checkpoints(void) {
    tgr_checkpoint *toy = toy_new(scratch_path("own"), group, 11, 24);
    toy->per_rank = true;
    char now[600], next[600], old[600];
    snprintf(now, sizeof now, "%s/checkpoint-%d.bin", toy->folder, rank);
    snprintf(next, sizeof next, "%s/checkpoint-%d.next", toy->folder, rank);
    snprintf(old, sizeof old, "%s/old", toy->folder);
    expect_iteration(toy, -1);
    for (int stage = 0; stage < 3; stage++) {
        assert_ok(toy_write(toy, 1, &error));
        assert_int_equal(rename(now, old), 0);
        assert_ok(toy_write(toy, 2, &error));
        if (!(stage == 2 && rank == 0)) { /* by then, rank 0 has renamed its file */
            assert_int_equal(rename(now, next), 0);
            assert_int_equal(rename(old, now), 0);
        }
        if (stage == 0 && rank == 1) /* it has not written yet */
            assert_int_equal(unlink(next), 0);
        expect_iteration(toy, stage == 0 ? 1 : 2);
    }
    int64_t iteration = 0;
    assert_int_equal(rename(now, old), 0);
    assert_ok(toy_write(toy, 2, &error));
    if (rank == 1)
        assert_int_equal(rename(old, now), 0);
    assert_refused(toy_read(toy, &iteration, &error), "not written together");
    if (rank == 1)
        assert_int_equal(unlink(now), 0);
    assert_refused(toy_read(toy, &iteration, &error), "checkpoint-1.bin is missing");
    toy_free(toy);
}

/* One rank fails alone, skips the sums, sums a longer vector, hangs or comes late. */
static tgr_status misbehave(const char *how, int culprit) {
    if (rank == culprit && strcmp(how, "fail") == 0)
        return tgr_fail(&error, TGR_CALLBACK, "the gradient failed");
    if (rank == culprit && strcmp(how, "skip") == 0)
        return TGR_OK;
    bool longer = rank == culprit && strcmp(how, "longer") == 0;
    if (rank == culprit && !longer)
        usleep(strcmp(how, "hang") == 0 ? 60000000 : 1300000);
    double values[2] = {1, 1};
    for (int k = 0; k < 3; k++)
        TGR_TRY(tgr_group_sum(group, values, 1 + longer, &error));
    return TGR_OK;
}

static int play(const char *scenario, int culprit) {
    bool stalls = strcmp(scenario, "hang") == 0 || strcmp(scenario, "late") == 0;
    tgr_options *options = options_from(stalls ? "timeout=1" : "timeout=60");
    assert_ok(tgr_group_from_launcher(options, &group, &error));
    tgr_options_free(options);
    rank = tgr_group_rank(group);
    size = tgr_group_size(group);
    tgr_status status = TGR_OK;
    if (strcmp(scenario, "work") == 0) {
        check_collectives();
        check_halo(1);
        check_halo(59);
        check_shared_checkpoint(24);
        check_shared_checkpoint(300004);
        check_own_checkpoints();
    } else {
        status = tgr_group_agree(group, misbehave(scenario, culprit), &error);
    }
    if (tgr_group_speaks(group))
        printf("verdict: %s\n", status == TGR_OK ? "well" : error.message);
    fflush(stdout);
    tgr_group_abort_if_broken(group, 7);
    tgr_group_free(group);
    return 0;
}

/* The job must end with this exit status, and one verdict that contains `words`. */
static void launch(int ranks, const char *scenario, int status, const char *words) {
    const tgr_transport *transport = NULL;
    if (tgr_transport_load(&transport, &error) != TGR_OK)
        skip();
    /* Keeps Open MPI 4 to loopback. Version 5 refuses this as an option, and ignores it here. */
    setenv("OMPI_MCA_oob_tcp_if_include", "lo", true);
    char line[512], *arguments[32] = {NULL}, *rest = line, output[1 << 14] = {0};
    snprintf(line, sizeof line,
             "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl "
             "self,vader --mca odls_base_sigkill_timeout 0 "
             "-x CMOCKA_TEST_ABORT=1 -x ASAN_OPTIONS=detect_leaks=0 -n %d /proc/%d/exe %s",
             ranks, getpid(), scenario);
    for (size_t k = 0; rest; k++)
        arguments[k] = strsep(&rest, " ");
    FILE *log = tmpfile();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", 0, 0);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
    pid_t job = 0;
    int ended = 0;
    assert_int_equal(posix_spawnp(&job, "mpirun", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    waitpid(job, &ended, 0);
    assert_true(pread(fileno(log), output, sizeof output - 1, 0) >= 0);
    fclose(log);
    const char *verdict = strstr(output, "verdict: ");
    if (WEXITSTATUS(ended) != status || !verdict || strstr(verdict + 1, "verdict: ") ||
        !strstr(verdict, words))
        fail_msg("exit status %d:\n%s", WEXITSTATUS(ended), output);
}

static void ranks_work_together(void **state) {
    (void)state;
    launch(5, "work 0", 0, "well");
}

/* Among four ranks, rank 0 never talks to rank 3 itself. */
static void the_silent_rank_is_named(void **state) {
    (void)state;
    launch(4, "hang 3", 7, "verdict: rank 3 on ");
    launch(3, "hang 0", 7, "verdict: rank 0 on ");
    launch(3, "late 1", 7, "verdict: rank 1 on ");
}

static void a_rank_that_fails_alone_stops_all(void **state) {
    (void)state;
    launch(3, "fail 2", 7, ": the gradient failed");
}

static void ranks_out_of_step_stop(void **state) {
    (void)state;
    launch(3, "skip 1", 7, "out of step");
    launch(3, "longer 2", 7, "out of step");
}

static void no_launcher_means_no_group(void **state) {
    (void)state;
    assert_ok(tgr_group_from_launcher(NULL, &group, &error));
    assert_null(group);
    const tgr_transport *transport = NULL;
    if (tgr_transport_load(&transport, &error) == TGR_OK)
        assert_refused(tgr_group_from_handle(0, NULL, &group, &error), "not initialised");
}

int main(int argc, char **argv) {
    if (argc == 3)
        return play(argv[1], argv[2][0] - '0');
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_work_together),
        cmocka_unit_test(the_silent_rank_is_named),
        cmocka_unit_test(a_rank_that_fails_alone_stops_all),
        cmocka_unit_test(ranks_out_of_step_stop),
        cmocka_unit_test(no_launcher_means_no_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
