/* The table of losses. */
#include "loss/loss.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

static const tgr_loss *const losses[] = {
#define TGR_LOSS(name) &tgr_##name##_loss,
#include "loss/losses.def"
#undef TGR_LOSS
};

const tgr_loss *tgr_loss_named(const char *model) {
    for (size_t k = 0; k < TGR_LENGTH(losses); k++)
        if (tgr_after_name(model, losses[k]->name))
            return losses[k];
    return NULL;
}

const tgr_loss *tgr_default_loss(size_t classes) {
    if (classes == 0)
        return &tgr_squared_loss;
    return classes == 2 ? &tgr_logistic_loss : &tgr_softmax_loss;
}

void tgr_loss_names(char *names, size_t size) {
    size_t used = 0;
    for (size_t k = 0; k < TGR_LENGTH(losses) && used < size; k++)
        used += snprintf(names + used, size - used, "%s%s", k ? ", " : "", losses[k]->name);
}
