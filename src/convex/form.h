/* Which form of preconditioner a linear model gets, and what renewing it costs. */
#ifndef TGR_CONVEX_FORM_H
#define TGR_CONVEX_FORM_H

#include "risk/risk.h"

/* `wanted` is not TGR_PRECONDITION_NONE. `proximal` says that there is an l1 penalty. */
tgr_status tgr_choose_form(const tgr_risk *risk, tgr_precondition_setting wanted, bool proximal,
                           tgr_form *form, tgr_error *error);

/* The same for Newton's method, which applies P once for all nodes, but renews it at every step. */
tgr_form tgr_choose_newton_form(const tgr_risk *risk, tgr_precondition_setting wanted,
                                bool proximal);

/* Multiply-adds in forming and inverting the Hessian, over all nodes. */
double tgr_hessian_work(const tgr_risk *risk, tgr_form form);

/* Under an l1 penalty, the most parameters for which a whole matrix is chosen unasked. */
size_t tgr_most_proximal_block(const tgr_risk *risk, tgr_precondition_setting wanted);

#endif
