/* The older rows of a run's history. */
#include "checkpoint/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/output.h"
#include "checkpoint/checkpoint_rows.h"
#include "checkpoint/pending.h"

/* 52 bits, so that a double holds it. */
static double checksum_after(double checksum, const double *rows, size_t count, size_t columns) {
    for (size_t r = 0; r < count; r++)
        checksum = (double)(XXH3_64bits_withSeed(rows + r * columns, columns * sizeof(double),
                                                 (uint64_t)checksum) >>
                            12);
    return checksum;
}

/* Drops all that lies past `offset`. A new file gets the checkpoint's permissions. */
static tgr_status write_at(const tgr_checkpoint *checkpoint, const void *data, size_t bytes,
                           off_t offset, tgr_error *error) {
    tgr_path file = tgr_checkpoint_path(checkpoint, "history");
    const char *path = file.text;
    bool is_new = access(path, F_OK) != 0;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (is_new)
        tgr_copy_permissions(tgr_checkpoint_path(checkpoint, "bin").text, path);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    bool written =
        stream && ftruncate(descriptor, offset) == 0 && fseeko(stream, offset, SEEK_SET) == 0 &&
        fwrite(data, 1, bytes, stream) == bytes && fflush(stream) == 0 && fsync(descriptor) == 0;
    tgr_status status =
        written ? TGR_OK
                : tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    if (stream)
        fclose(stream);
    else if (descriptor >= 0)
        close(descriptor);
    return status;
}

tgr_status tgr_history_file_append(const tgr_checkpoint *checkpoint, tgr_history_file *file,
                                   const double *rows, size_t count, size_t columns,
                                   tgr_error *error) {
    size_t row_bytes = columns * sizeof(double);
    tgr_status status = TGR_OK;
    if (tgr_checkpoint_has_file(checkpoint))
        status = write_at(checkpoint, rows, count * row_bytes,
                          (off_t)((size_t)file->rows * row_bytes), error);
    TGR_TRY(tgr_group_agree(checkpoint->group, status, error));
    file->rows += (double)count;
    file->checksum = checksum_after(file->checksum, rows, count, columns);
    return TGR_OK;
}

static double *read_own(const tgr_checkpoint *checkpoint, const tgr_history_file *file,
                        size_t columns) {
    FILE *stream = fopen(tgr_checkpoint_path(checkpoint, "history").text, "rbe");
    struct stat info;
    size_t row_bytes = columns * sizeof(double);
    bool present = stream && fstat(fileno(stream), &info) == 0 &&
                   file->rows * (double)row_bytes <= (double)info.st_size;
    size_t count = present ? (size_t)file->rows : 0;
    double *rows = present ? tgr_aligned(count, row_bytes) : NULL;
    if (rows && (fread(rows, row_bytes, count, stream) != count ||
                 checksum_after(0, rows, count, columns) != file->checksum)) {
        free(rows);
        rows = NULL;
    }
    if (stream)
        fclose(stream);
    return rows;
}

tgr_status tgr_history_file_read(const tgr_checkpoint *checkpoint, const tgr_history_file *file,
                                 size_t columns, double **rows, tgr_error *error) {
    bool reads = tgr_checkpoint_has_file(checkpoint);
    *rows = reads ? read_own(checkpoint, file, columns) : NULL;
    double lost = reads && !*rows;
    tgr_status status = tgr_group_max(checkpoint->group, &lost, 1, error);
    if (status == TGR_OK && lost == 0 && !checkpoint->per_rank) {
        size_t count = (size_t)file->rows * columns;
        *rows = reads ? *rows : tgr_aligned(count, sizeof(double));
        status = tgr_group_allocated(checkpoint->group, *rows, error);
        if (status == TGR_OK)
            status = tgr_group_broadcast(checkpoint->group, *rows, count * sizeof(double), error);
    }
    if (status != TGR_OK || lost > 0) {
        free(*rows);
        *rows = NULL;
    }
    return status;
}
