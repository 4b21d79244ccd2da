/* The bytes of one checkpoint file: a preamble, a JSON header, a checksum, numbers, a checksum. */
#include "checkpoint/checkpoint_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they are held");

typedef struct {
    char magic[8];
    uint32_t version, header_bytes;
} preamble;

static const preamble current = {.magic = {'T', 'G', 'R', 'C', 'K', 'P', 'T', '\n'},
                                 .version = TGR_CHECKPOINT_VERSION};

static void start(tgr_checkpoint_file *file) {
    *file = (tgr_checkpoint_file){.hash = XXH3_createState()};
    if (file->hash)
        XXH3_64bits_reset(file->hash);
    else
        (void)tgr_no_memory(&file->failure);
}

static void fail_with_errno(tgr_checkpoint_file *file, const char *action) {
    tgr_set_error(&file->failure, TGR_SYSTEM, "cannot %s %s: %s", action, file->output.path,
                  strerror(errno));
}

/* A checkpoint's drafts are large, and would fill the disk of a job that is often killed. */
static void remove_drafts(const char *folder, const char *name) {
    char pattern[NAME_MAX];
    snprintf(pattern, sizeof pattern, "%s.[0-9]*.draft", name);
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    closedir(entries);
}

void tgr_checkpoint_put(tgr_checkpoint_file *file, const void *data, size_t bytes) {
    if (tgr_checkpoint_failed(file) || bytes == 0)
        return;
    XXH3_64bits_update(file->hash, data, bytes);
    if (fwrite(data, 1, bytes, file->output.file) != bytes)
        fail_with_errno(file, "write");
}

/* A checksum covers every byte before it. */
static void put_checksum(tgr_checkpoint_file *file) {
    uint64_t checksum = file->hash ? XXH3_64bits_digest(file->hash) : 0;
    tgr_checkpoint_put(file, &checksum, sizeof checksum);
}

void tgr_checkpoint_create(tgr_checkpoint_file *file, const char *folder, const char *name,
                           const json_t *header) {
    start(file);
    char *text = json_dumps(header, JSON_COMPACT);
    if (!text) {
        (void)tgr_no_memory(&file->failure);
        return;
    }
    remove_drafts(folder, name);
    tgr_output_open(&file->output, folder, name, &file->failure);
    preamble first = current;
    first.header_bytes = (uint32_t)strlen(text);
    tgr_checkpoint_put(file, &first, sizeof first);
    tgr_checkpoint_put(file, text, first.header_bytes);
    put_checksum(file);
    free(text);
}

static tgr_status finish(tgr_checkpoint_file *file, tgr_error *error) {
    XXH3_freeState(file->hash);
    if (tgr_checkpoint_failed(file) && error)
        *error = file->failure;
    return file->failure.status;
}

tgr_status tgr_checkpoint_commit(tgr_checkpoint_file *file, tgr_error *error) {
    put_checksum(file);
    if (!tgr_checkpoint_failed(file))
        tgr_output_commit(&file->output, &file->failure);
    tgr_output_discard(&file->output);
    return finish(file, error);
}

void tgr_checkpoint_damaged(tgr_checkpoint_file *file, const char *how) {
    if (!tgr_checkpoint_failed(file))
        tgr_set_error(&file->failure, TGR_INVALID,
                      "the checkpoint %s is corrupt: %s. Restore it from a copy, or start again "
                      "with --overwrite and no --resume",
                      file->output.path, how);
}

void tgr_checkpoint_get(tgr_checkpoint_file *file, void *data, size_t bytes) {
    if (bytes > file->unread)
        tgr_checkpoint_damaged(file, "it is cut short");
    if (tgr_checkpoint_failed(file) || bytes == 0)
        return;
    file->unread -= bytes;
    if (fread(data, 1, bytes, file->output.file) == bytes)
        XXH3_64bits_update(file->hash, data, bytes);
    else
        fail_with_errno(file, "read");
}

static void get_checksum(tgr_checkpoint_file *file) {
    if (tgr_checkpoint_failed(file))
        return;
    uint64_t expected = XXH3_64bits_digest(file->hash), stored = 0;
    tgr_checkpoint_get(file, &stored, sizeof stored);
    if (stored != expected)
        tgr_checkpoint_damaged(file, "its checksum is wrong");
}

/* The header has its own checksum, so that damage is never mistaken for changed settings. */
static json_t *get_header(tgr_checkpoint_file *file) {
    preamble first = {0};
    tgr_checkpoint_get(file, &first, sizeof first);
    if (memcmp(first.magic, current.magic, sizeof first.magic) != 0)
        tgr_checkpoint_damaged(file, "it does not begin as a checkpoint does");
    if (first.header_bytes > file->unread)
        tgr_checkpoint_damaged(file, "it is cut short");
    if (tgr_checkpoint_failed(file))
        return NULL;
    char *text = tgr_zeros(first.header_bytes, 1);
    if (!text) {
        (void)tgr_no_memory(&file->failure);
        return NULL;
    }
    tgr_checkpoint_get(file, text, first.header_bytes);
    get_checksum(file);
    if (!tgr_checkpoint_failed(file) && (first.version < 1 || first.version > current.version))
        tgr_set_error(&file->failure, TGR_INVALID,
                      "the checkpoint %s has format version %u, and this trackgrad reads versions "
                      "1 to %u: resume with the trackgrad that wrote it",
                      file->output.path, first.version, current.version);
    file->version = (int)first.version;
    json_t *header =
        tgr_checkpoint_failed(file) ? NULL : json_loadb(text, first.header_bytes, 0, NULL);
    if (!header)
        tgr_checkpoint_damaged(file, "its header is not JSON");
    free(text);
    return header;
}

json_t *tgr_checkpoint_open(tgr_checkpoint_file *file, const char *folder, const char *name) {
    start(file);
    snprintf(file->output.path, PATH_MAX, "%s/%s", folder, name);
    struct stat info;
    file->output.file = fopen(file->output.path, "rbe");
    if (!file->output.file || fstat(fileno(file->output.file), &info) != 0) {
        if (errno != ENOENT)
            fail_with_errno(file, "read");
        return NULL;
    }
    file->unread = (uint64_t)info.st_size;
    return get_header(file);
}

void tgr_checkpoint_verify(tgr_checkpoint_file *file) {
    get_checksum(file);
    if (file->unread > 0)
        tgr_checkpoint_damaged(file, "it is too long");
}

tgr_status tgr_checkpoint_close(tgr_checkpoint_file *file, tgr_error *error) {
    if (file->output.file)
        fclose(file->output.file);
    return finish(file, error);
}
