/* The table of losses. */
#include "loss/loss.h"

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

bool tgr_names_stratified_loss(const char *model) {
    const tgr_loss *loss = tgr_loss_named(model);
    return loss && loss->stratified;
}

bool tgr_loss_has_inference(const tgr_loss *loss) {
    return loss->ratio || loss->quadratic;
}

tgr_loss_list tgr_loss_names(bool (*wanted)(const tgr_loss *loss), const char *last_joint) {
    const char *names[TGR_LENGTH(losses)];
    size_t count = 0;
    for (size_t k = 0; k < TGR_LENGTH(losses); k++)
        if (!wanted || wanted(losses[k]))
            names[count++] = losses[k]->name;
    tgr_loss_list list = {""};
    for (size_t k = 0; k < count; k++)
        tgr_append(list.text, sizeof list.text, k + 1 < count ? ", " : last_joint, "%s", names[k]);
    return list;
}
