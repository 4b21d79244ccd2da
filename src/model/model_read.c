/* Reading the model's file, which may come from anyone. */
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/paths.h"
#include "io/source.h"
#include "model/model.h"

static const double MOST_BYTES = 4e9;

static bool is_numbers(const json_t *array, size_t count) {
    bool fits = json_array_size(array) == count;
    for (size_t i = 0; fits && i < count; i++)
        fits = json_is_number(json_array_get(array, i));
    return fits;
}

/* Checked before anything is allocated, so a small file cannot ask for much memory. */
static tgr_status check_layers(const json_t *layers, const tgr_shape *shape, tgr_error *error) {
    if (json_array_size(layers) != (size_t)shape->layers)
        return tgr_fail(error, TGR_INVALID, "\"layers\" should list %d for this model",
                        shape->layers);
    for (int index = 0; index < shape->layers; index++) {
        size_t inputs = shape->width[index], outputs = shape->width[index + 1];
        const json_t *weights = json_object_get(json_array_get(layers, index), "weights");
        const json_t *intercepts = json_object_get(json_array_get(layers, index), "intercepts");
        bool fits = json_array_size(weights) == outputs;
        for (size_t output = 0; fits && output < outputs; output++)
            fits = is_numbers(json_array_get(weights, output), inputs);
        if (!fits)
            return tgr_fail(error, TGR_INVALID, "layer %d should have %zu by %zu weights",
                            index + 1, outputs, inputs);
        if (shape->intercept ? !is_numbers(intercepts, outputs) : intercepts != NULL)
            return tgr_fail(error, TGR_INVALID, "layer %d should have %zu intercepts", index + 1,
                            shape->intercept ? outputs : 0);
    }
    return TGR_OK;
}

/* Copies checked layers into the users' layout. */
static void copy_layers(const json_t *layers, double *shown) {
    for (size_t index = 0; index < json_array_size(layers); index++) {
        const json_t *weights = json_object_get(json_array_get(layers, index), "weights");
        const json_t *intercepts = json_object_get(json_array_get(layers, index), "intercepts");
        for (size_t output = 0; output < json_array_size(weights); output++) {
            const json_t *row = json_array_get(weights, output);
            for (size_t input = 0; input < json_array_size(row); input++)
                *shown++ = json_number_value(json_array_get(row, input));
            if (intercepts)
                *shown++ = json_number_value(json_array_get(intercepts, output));
        }
    }
}

static tgr_status build(const json_t *json, tgr_encoding *encoding, tgr_model **model,
                        tgr_error *error) {
    const char *name = json_string_value(json_object_get(json, "model"));
    const json_t *intercept = json_object_get(json, "intercept");
    const json_t *layers = json_object_get(json, "layers");
    json_t *training = json_object_get(json, "training");
    if (!name || !json_is_boolean(intercept))
        return tgr_fail(error, TGR_INVALID, "\"model\" or \"intercept\" is missing");
    tgr_shape shape;
    TGR_TRY(tgr_shape_parse(name, tgr_encoding_features(encoding), tgr_encoding_classes(encoding),
                            json_is_true(intercept), &shape, error));
    TGR_TRY(check_layers(layers, &shape, error));

    size_t dimension = tgr_shape_offset(&shape, shape.layers);
    double *shown = tgr_zeros(dimension, 2 * sizeof *shown);
    if (!shown)
        return tgr_no_memory(error);
    double *stored = shown + dimension;
    copy_layers(layers, shown);
    tgr_shape_import(&shape, shown, stored);
    encoding->counts = shape.loss->counts_events;
    tgr_status status = tgr_model_new(&shape, stored, encoding,
                                      json_is_object(training) ? training : NULL, model, error);
    free(shown);
    return status;
}

/* Some members repeat the encoding for people to read. An edit there must not pass unnoticed. */
static tgr_status check_description(const json_t *json, const tgr_model *model, tgr_error *error) {
    static const char *const keys[] = {"model", "widths", "classes", "feature_names"};
    json_t *description = tgr_model_description(model);
    tgr_status status = description ? TGR_OK : tgr_no_memory(error);
    for (size_t i = 0; status == TGR_OK && i < TGR_LENGTH(keys); i++)
        if (!json_equal(json_object_get(json, keys[i]), json_object_get(description, keys[i])))
            status = tgr_fail(
                error, TGR_INVALID,
                "\"%s\" does not fit the rest of the file, which was edited or damaged", keys[i]);
    json_decref(description);
    return status;
}

static tgr_status check_version(const json_t *json, const char *name, tgr_error *error) {
    const char *format = json_string_value(json_object_get(json, "format"));
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    if (format && strcmp(format, TGR_POINT_FORMAT) == 0)
        return tgr_fail(error, TGR_INVALID,
                        "%s comes from a run without data, so it cannot predict", name);
    if (!format || strcmp(format, TGR_MODEL_FORMAT) != 0 || version < 1)
        return tgr_fail(error, TGR_INVALID, "%s is not a trackgrad model", name);
    if (version > TGR_MODEL_VERSION)
        return tgr_fail(error, TGR_INVALID,
                        "%s has format version %lld, which needs a newer trackgrad", name, version);
    return TGR_OK;
}

/* Takes what Jansson's parser gave, and releases it. `name` is for messages. */
static tgr_status from_parsed(json_t *json, const json_error_t *fault, const char *name,
                              tgr_model **model, tgr_error *error) {
    if (!json)
        return tgr_fail(error, TGR_INVALID, "%s:%d: not a trackgrad model: %s", name, fault->line,
                        tgr_show_string(fault->text).text);
    tgr_status status = check_version(json, name, error);
    if (status == TGR_OK) {
        tgr_error cause;
        tgr_encoding *encoding = NULL;
        status = tgr_encoding_from_json(json_object_get(json, "encoding"), &encoding, &cause);
        if (status == TGR_OK)
            status = build(json, encoding, model, &cause);
        if (status == TGR_OK)
            status = check_description(json, *model, &cause);
        if (status != TGR_OK) {
            tgr_set_error(error, status, "%s: %s", name, cause.message);
            tgr_model_free(*model);
            *model = NULL;
        }
        tgr_encoding_free(encoding);
    }
    json_decref(json);
    return status;
}

tgr_status tgr_model_from_json(const char *json, tgr_model **model, tgr_error *error) {
    *model = NULL;
    json_error_t fault;
    return from_parsed(json_loads(json, JSON_REJECT_DUPLICATES, &fault), &fault, "the text", model,
                       error);
}

/* The file is parsed as it is read, so one that is no model is refused at its first bytes. */
typedef struct {
    const char *path;
    tgr_source *source;
    double bytes_left, memory_left;
    tgr_status status;
    tgr_error *error;
} reader;

static tgr_status check_limits(const reader *file) {
    if (file->bytes_left < 0)
        return tgr_fail(file->error, TGR_INVALID, "%s is over the limit of %.0f GB for a model",
                        file->path, MOST_BYTES / 1e9);
    if (file->memory_left < 0)
        return tgr_fail(file->error, TGR_INVALID,
                        "%s is too large for the memory here: load it on a machine with more",
                        file->path);
    return TGR_OK;
}

/* A bound on the memory that a byte of JSON makes Jansson and this file take. Running out must be
 * foreseen, because Jansson's lexer then goes on reading, and retries at every byte. */
static int memory_for(char byte) {
    return byte == '{' || byte == '[' ? 256 : byte == ',' || byte == '"' ? 80 : 4;
}

static size_t read_more(void *buffer, size_t size, void *context) {
    reader *file = context;
    size_t got = 0;
    if (file->status == TGR_OK)
        file->status = tgr_source_read(file->source, buffer, size, &got, file->error);
    file->bytes_left -= (double)got;
    for (size_t i = 0; i < got; i++)
        file->memory_left -= memory_for(((const char *)buffer)[i]);
    if (file->status == TGR_OK)
        file->status = check_limits(file);
    return file->status == TGR_OK ? got : (size_t)-1;
}

tgr_status tgr_model_load(const char *path, tgr_model **model, tgr_error *error) {
    *model = NULL;
    struct stat info;
    tgr_path inside = tgr_path_in(path, "model.json");
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        path = inside.text;
    reader file = {path, NULL, MOST_BYTES, tgr_memory_limit() / 2, TGR_OK, error};
    TGR_TRY(tgr_source_open(path, &file.source, error));
    json_error_t fault;
    json_t *json = json_load_callback(read_more, &file, JSON_REJECT_DUPLICATES, &fault);
    tgr_source_close(file.source);
    if (file.status == TGR_OK)
        return from_parsed(json, &fault, path, model, error);
    json_decref(json);
    return file.status;
}
