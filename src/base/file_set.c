/* Replacing one set of files in a folder by another. */
#include "base/file_set.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/output.h"

static void remove_earlier(const char *folder, const char *drafts, tgr_membership *is_earlier,
                           const void *context, const tgr_listing *present) {
    for (size_t k = 0; k < present->count; k++) {
        const char *name = present->entries[k]->d_name;
        if (is_earlier(context, name) && access(tgr_path_in(drafts, name).text, F_OK) != 0)
            unlink(tgr_path_in(folder, name).text);
    }
}

static tgr_status swap(tgr_output *outputs, const tgr_listing *fresh, const char *main,
                       tgr_error *error) {
    tgr_output *first = outputs;
    for (size_t k = 0; main && k < fresh->count; k++)
        if (strcmp(fresh->entries[k]->d_name, main) == 0)
            first = &outputs[k];
    for (tgr_output *output = outputs; output < outputs + fresh->count; output++)
        if (output != first && *output->draft)
            unlink(output->target);
    TGR_TRY(tgr_output_place(first, error));
    for (size_t k = 0; k < fresh->count; k++)
        TGR_TRY(tgr_output_place(&outputs[k], error));
    for (size_t k = 0; k < fresh->count; k++)
        if (&outputs[k] == first || strcmp(outputs[k].target, outputs[k].path) != 0)
            tgr_sync_folder_of(outputs[k].target);
    return TGR_OK;
}

tgr_status tgr_replace_set(const char *folder, const char *drafts, const char *main,
                           tgr_membership *is_earlier, const void *context, tgr_error *error) {
    tgr_listing fresh = {0}, present = {0};
    tgr_status status = tgr_list_folder(drafts, &fresh, error);
    if (status == TGR_OK)
        status = tgr_list_folder(folder, &present, error);
    tgr_output *outputs = tgr_zeros(fresh.count + 1, sizeof *outputs);
    if (!outputs)
        status = tgr_no_memory(error);
    for (size_t k = 0; k < fresh.count && status == TGR_OK; k++) {
        const char *name = fresh.entries[k]->d_name;
        status = tgr_output_adopt(&outputs[k], tgr_path_in(drafts, name).text,
                                  tgr_path_in(folder, name).text, error);
    }
    if (status == TGR_OK) {
        remove_earlier(folder, drafts, is_earlier, context, &present);
        status = swap(outputs, &fresh, main, error);
    }
    for (size_t k = 0; outputs && k < fresh.count; k++)
        tgr_output_discard(&outputs[k]);
    free(outputs);
    tgr_listing_release(&fresh);
    tgr_listing_release(&present);
    return status;
}

void tgr_remove_drafts(const char *drafts) {
    tgr_listing files = {0};
    if (unlink(drafts) != 0) /* which would remove a link, and not what it leads to */
        tgr_list_folder(drafts, &files, NULL);
    for (size_t k = 0; k < files.count; k++)
        unlink(tgr_path_in(drafts, files.entries[k]->d_name).text);
    tgr_listing_release(&files);
    rmdir(drafts);
}
