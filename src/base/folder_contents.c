/* Telling which files of a folder are a result or a checkpoint. */
#include "base/folder_contents.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"

/* Every result also has report.html and its figures. */
static const struct {
    const char *command, *files[5];
} kinds[] = {
    [TGR_BY_TRAIN] = {"train", {"model.json", "nodes.npy", "metrics.csv", "coefficients.csv"}},
    [TGR_BY_COMPARE] = {"compare", {"runs.csv", "table.tex"}},
    [TGR_BY_NETWORK] = {"network", {"weights.mtx"}},
    [TGR_BY_REPRODUCE] = {"reproduce", {NULL}}};

static bool is_like(const char *name, const char *pattern) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool holds(const char *folder, const char *name) {
    struct stat info;
    return stat(tgr_path_in(folder, name).text, &info) == 0 && S_ISREG(info.st_mode);
}

const char *tgr_command_of(tgr_result_kind kind) {
    return kinds[kind].command;
}

const char *tgr_first_file(const char *folder, tgr_result_kind kind) {
    const char *const *file = kinds[kind].files;
    while (*file && !holds(folder, *file))
        file++;
    return *file;
}

bool tgr_may_write(tgr_result_kind kind, const char *name) {
    return tgr_is_among(name, kinds[kind].files) || is_like(name, "@(report.html|*.svg)") ||
           tgr_checkpoint_part_of(name) != TGR_NO_CHECKPOINT;
}

/* NULL unless this program made it. */
static char *read_report(const char *folder) {
    char *text = NULL;
    FILE *file =
        holds(folder, "report.html") ? fopen(tgr_path_in(folder, "report.html").text, "re") : NULL;
    if (!file)
        return NULL;
    if (getdelim(&text, &(size_t){0}, '\0', file) <= 0 ||
        !strstr(text, "<footer>Made by trackgrad ")) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

tgr_stored_result tgr_find_result(const char *folder, tgr_result_kind expected) {
    tgr_stored_result result = {expected, read_report(folder)};
    for (tgr_result_kind kind = 0; kind < TGR_LENGTH(kinds); kind++)
        if (!tgr_first_file(folder, result.kind) && tgr_first_file(folder, kind))
            result.kind = kind;
    return result;
}

bool tgr_result_includes(const tgr_stored_result *result, const char *name) {
    char link[NAME_MAX + 16]; /* as in a figure's caption */
    snprintf(link, sizeof link, "<a href='%s'>", name);
    return result->report && (tgr_is_among(name, kinds[result->kind].files) ||
                              (is_like(name, "*.svg") && strstr(result->report, link)));
}

tgr_checkpoint_part tgr_checkpoint_part_of(const char *name) {
    if (is_like(name, "checkpoint?(-+([0-9])).history"))
        return TGR_CHECKPOINT_HISTORY;
    if (is_like(name, "checkpoint-+([0-9]).@(bin|next)"))
        return TGR_RANK_STATE;
    return strcmp(name, "checkpoint.bin") == 0 ? TGR_SHARED_STATE : TGR_NO_CHECKPOINT;
}

bool tgr_holds_checkpoint(const char *folder, bool per_rank, int rank) {
    char settled[48], pending[48];
    snprintf(settled, sizeof settled, "checkpoint-%d.bin", rank);
    snprintf(pending, sizeof pending, "checkpoint-%d.next", rank);
    return per_rank ? holds(folder, settled) || holds(folder, pending)
                    : holds(folder, "checkpoint.bin");
}
