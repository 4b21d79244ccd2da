/* Folders in the MNIST layout: images and labels as IDX files of bytes, for training and test. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "io/data_readers.h"

enum { UNSIGNED_BYTES = 8, MOST_DIMENSIONS = 4, BLOCK = 32 << 10 };

typedef struct {
    char path[PATH_MAX];
    tgr_source *source;
    size_t items, item_size;
} idx_file;

/* Finds a name such as train-images-idx3-ubyte.gz or t10k-labels.idx1-ubyte. */
static bool find_file(const char *folder, bool test, bool images, char *path) {
    static const char *const sets[2][2] = {{"train", "train"}, {"t10k", "test"}};
    static const char *const endings[] = {"", ".gz", ".bz2", ".xz"};
    for (size_t form = 0; form < 4 * TGR_LENGTH(endings); form++) {
        struct stat info;
        int length = snprintf(path, PATH_MAX, "%s/%s-%s%cidx%d-ubyte%s", folder,
                              sets[test][form % 2], images ? "images" : "labels",
                              "-."[form / 2 % 2], images ? 3 : 1, endings[form / 4]);
        if (length < PATH_MAX && stat(path, &info) == 0 && !S_ISDIR(info.st_mode))
            return true;
    }
    return false;
}

bool tgr_mnist_has_test(const char *folder) {
    char path[PATH_MAX];
    return find_file(folder, true, true, path);
}

/* The header is 0, 0, the type, the number of dimensions, and then each as 4 big-endian bytes. */
static tgr_status open_idx(const char *folder, bool test, bool images, idx_file *file,
                           tgr_error *error) {
    if (!find_file(folder, test, images, file->path))
        return tgr_fail(error, TGR_INVALID,
                        "%s is a folder, but not in the MNIST layout: it has no %s-%s-ubyte",
                        folder, test ? "t10k" : "train", images ? "images-idx3" : "labels-idx1");
    TGR_TRY(tgr_source_open(file->path, &file->source, error));
    unsigned char word[4];
    TGR_TRY(tgr_source_need(file->source, word, sizeof word, error));
    int dimensions = word[3];
    if (word[0] || word[1] || word[2] != UNSIGNED_BYTES || dimensions < 1 ||
        dimensions > (images ? MOST_DIMENSIONS : 1))
        return tgr_fail(error, TGR_INVALID, "%s is not an IDX file of %s in unsigned bytes",
                        file->path, images ? "images" : "labels");
    file->item_size = 1;
    for (int d = 0; d < dimensions; d++) {
        TGR_TRY(tgr_source_need(file->source, word, sizeof word, error));
        size_t extent = (size_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
        if (d == 0)
            file->items = extent;
        else
            file->item_size *= extent;
        if (extent == 0 || file->item_size > TGR_MAX_FEATURES)
            return tgr_fail(error, TGR_INVALID,
                            "%s is empty, or its images are past the limit of %d pixels",
                            file->path, TGR_MAX_FEATURES);
    }
    return TGR_OK;
}

/* Reads every byte, divided by `divisor`. The table grows with what the file really holds. */
static tgr_status read_bytes(const idx_file *file, double divisor, tgr_table *table,
                             tgr_error *error) {
    size_t total = file->items * file->item_size, size = tgr_real_size(table->precision);
    if ((double)total * (double)size > tgr_memory_limit())
        return tgr_fail(error, TGR_INVALID, "%s: %zu values do not fit in the %s", file->path,
                        total, tgr_describe_memory_limit().text);
    double values[UCHAR_MAX + 1];
    for (int byte = 0; byte <= UCHAR_MAX; byte++)
        values[byte] = byte / divisor;
    unsigned char block[BLOCK];
    for (size_t done = 0, capacity = 0; done < total; done += BLOCK) {
        size_t count = TGR_MIN(total - done, BLOCK);
        TGR_TRY(tgr_source_need(file->source, block, count, error));
        if (!tgr_reserve(&table->values, &capacity, done + count, size))
            return tgr_no_memory(error);
        for (size_t i = 0; i < count; i++)
            tgr_table_set(table, done + i, values[block[i]]);
    }
    table->rows = file->items;
    table->columns = file->item_size;
    return tgr_source_need_end(file->source, error);
}

static tgr_status read_set(const idx_file *images, const idx_file *labels, tgr_part *part,
                           tgr_error *error) {
    if (images->items != labels->items)
        return tgr_fail(error, TGR_INVALID, "%s has %zu images, but %s has %zu labels",
                        images->path, images->items, labels->path, labels->items);
    TGR_TRY(tgr_part_set_width(part, 1, '.', error));
    tgr_table column = {.precision = TGR_F64};
    tgr_status status = read_bytes(labels, 1, &column, error);
    part->cells = column.values;
    part->rows = column.rows;
    return status == TGR_OK ? read_bytes(images, UCHAR_MAX, &part->matrix, error) : status;
}

tgr_status tgr_mnist_read(const char *folder, bool test, tgr_precision precision, tgr_part *part,
                          tgr_error *error) {
    idx_file images = {0}, labels = {0};
    part->format = "mnist";
    part->is_matrix = part->pixels = true;
    part->matrix.precision = precision;
    tgr_status status = open_idx(folder, test, true, &images, error);
    if (status == TGR_OK)
        status = open_idx(folder, test, false, &labels, error);
    if (status == TGR_OK)
        status = read_set(&images, &labels, part, error);
    tgr_source_close(images.source);
    tgr_source_close(labels.source);
    return status;
}
