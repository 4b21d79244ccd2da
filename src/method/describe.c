/* Describing methods: their costs and parameters, and the public JSON. */
#include "trackgrad/method.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "method/builtin.h"
#include "method/syntax.h"

/* Costs and parameters are given for ring:16 with Metropolis weights. */
static const tgr_setting example = {.nodes = 16,
                                    .gap = 0.0507469783,
                                    .lambda_n = -1.0 / 3,
                                    .p = 0.0989187008,
                                    .c = 8.0 / 9,
                                    .symmetric = true,
                                    .doubly_stochastic = true,
                                    .epoch = 16,
                                    .kept = 0.9,
                                    .unchecked = true};

const char *tgr_method_name_at(size_t index) {
    const tgr_builtin *builtin = tgr_builtins;
    for (; builtin->name && index > 0; index--)
        builtin++;
    return builtin->name;
}

tgr_status tgr_method_cost_of(const tgr_method *method, tgr_method_cost *cost, tgr_error *error) {
    tgr_plan *plan = NULL;
    TGR_TRY(tgr_method_plan(method, &example, &plan, error));
    *cost = (tgr_method_cost){.gradients = plan->gradients,
                              .exchanges = plan->exchanges,
                              .state = plan->state_count,
                              .idle_compression = plan->idle_compression};
    for (int n = 0; n < plan->steady.phase_count; n++)
        for (int k = 0; k < plan->steady.phases[n].send_count; k++)
            cost->sent[plan->steady.phases[n].sends[k].wire]++;
    tgr_plan_free(plan);
    return TGR_OK;
}

bool tgr_method_has_parameter(const tgr_method *method, const char *name, size_t length) {
    int index = tgr_find_name(method, name, length);
    return index >= 0 && method->names[index].param;
}

static json_t *describe_needs(const tgr_method *method) {
    json_t *needs = json_array();
    for (tgr_need need = 0; need < TGR_NEED_COUNT; need++)
        if (method->needs[need])
            json_array_append_new(needs, json_string(tgr_need_name(need)));
    char bound[64];
    tgr_format(bound, sizeof bound, "lambda_n > %.4g", method->traits.least_eigenvalue);
    if (method->traits.least_eigenvalue > -1)
        json_array_append_new(needs, json_string(bound));
    return needs;
}

static json_t *describe_parameters(const tgr_method *method) {
    json_t *list = json_array();
    for (const tgr_statement *line = method->statements; line; line = line->next)
        if (line->kind == TGR_PARAM)
            json_array_append_new(list,
                                  json_pack("{ss ss ss}", "name", method->names[line->name].text,
                                            "default", line->text, "help", line->help));
    return list;
}

static json_t *describe_cost(const tgr_method_cost *cost) {
    return json_pack("{si si si si si si}", "gradients", cost->gradients, "exchanges",
                     cost->exchanges, "vectors", cost->sent[TGR_WIRE_DENSE], "compressed_vectors",
                     cost->sent[TGR_WIRE_COMPRESSED], "numbers", cost->sent[TGR_WIRE_SCALAR],
                     "state", cost->state);
}

static tgr_status describe(const char *spec, json_t **description, tgr_error *error) {
    tgr_method *method = NULL;
    tgr_method_cost cost;
    TGR_TRY(tgr_method_load(spec, &method, error));
    tgr_status status = tgr_method_cost_of(method, &cost, error);
    if (status == TGR_OK) {
        const tgr_method_traits *traits = &method->traits;
        *description =
            json_pack("{ss ss ss ss so sb sb sb sb so so ss}", "name", traits->name, "summary",
                      method->summary, "citation", method->citation, "advice", method->advice,
                      "needs", describe_needs(method), "exact", traits->exact, "variance_reduced",
                      traits->reduces_variance, "proximal", traits->proximal, "compresses",
                      traits->compresses, "parameters", describe_parameters(method), "cost",
                      describe_cost(&cost), "equations", traits->text);
        if (cost.idle_compression)
            json_object_set_new(*description, "note",
                                json_sprintf(TGR_IDLE_COMPRESSION_NOTE, cost.idle_compression));
        status = *description ? TGR_OK : tgr_no_memory(error);
    }
    tgr_method_free(method);
    return status;
}

tgr_status tgr_method_describe(const char *method, char **json, tgr_error *error) {
    json_t *description = NULL;
    TGR_TRY(describe(method, &description, error));
    return tgr_json_text(description, json, error);
}

tgr_status tgr_method_list(char **json, tgr_error *error) {
    json_t *list = json_array();
    tgr_status status = TGR_OK;
    for (const tgr_builtin *builtin = tgr_builtins; builtin->name && status == TGR_OK; builtin++) {
        json_t *description = NULL;
        status = describe(builtin->name, &description, error);
        if (status == TGR_OK && json_array_append_new(list, description) != 0)
            status = tgr_no_memory(error);
    }
    if (status == TGR_OK)
        return tgr_json_text(json_pack("{so}", "methods", list), json, error);
    json_decref(list);
    return status;
}
