/* Finds a method's text, among the built-in ones or in a file, and has it parsed. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/unicode.h"
#include "method/builtin.h"
#include "method/syntax.h"

typedef struct {
    const char *spec;
    tgr_method *method;
} loading;

static _Noreturn void refuse_missing(tgr_job *job) {
    char list[512] = "";
    for (const tgr_builtin *builtin = tgr_builtins; builtin->name; builtin++)
        tgr_append(list, sizeof list, ", ", "%s", builtin->name);
    tgr_job_refuse(job, 0, "there is no such method or file. The methods are %s", list);
}

static const char *read_file(tgr_job *job, const char *path, size_t *length) {
    char *text = tgr_job_scratch(job, TGR_MAX_TEXT + 2, 1), reason[128];
    FILE *file = fopen(path, "rb");
    if (!file && errno == ENOENT)
        refuse_missing(job);
    int failure = file ? 0 : errno;
    if (file) {
        *length = fread(text, 1, TGR_MAX_TEXT + 1, file);
        failure = ferror(file) ? errno : 0;
        fclose(file);
    }
    if (failure)
        tgr_job_refuse(job, 0, "cannot read it: %s", strerror_r(failure, reason, sizeof reason));
    return text;
}

/* A copy without a byte order mark, in which every line ends in LF. */
static const char *plain_text(tgr_job *job, const char *text, size_t length) {
    char *plain = tgr_job_keep(job, length + 1, 1), *end = plain;
    for (text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0; *text; text++)
        if (*text != '\r')
            *end++ = *text;
        else if (text[1] != '\n')
            *end++ = '\n';
    return plain;
}

/* A file's method is called by the file's name, without folders and ending. */
static const char *name_of_file(tgr_job *job, const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    name = tgr_job_keep_text(job, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
    return tgr_is_utf8(name, strlen(name)) ? name : "custom";
}

/* The table's last entry, which has no name, if there is no such method. */
static const tgr_builtin *find_builtin(const char *name) {
    const tgr_builtin *builtin = tgr_builtins;
    while (builtin->name && strcasecmp(builtin->name, name) != 0)
        builtin++;
    return builtin;
}

bool tgr_method_is_built_in(const char *name) {
    return find_builtin(name)->name != NULL;
}

static void load(tgr_job *job, void *context) {
    loading *request = context;
    tgr_method *method = request->method = tgr_job_keep(job, 1, sizeof *method);
    const tgr_builtin *builtin = find_builtin(request->spec);

    const char *text = builtin->name ? (const char *)builtin->text : request->spec;
    size_t length = strlen(text);
    if (builtin->name) {
        job->source = method->traits.name = builtin->name;
        method->traits.built_in = true;
    } else if (strchr(text, '\n')) {
        job->source = "the method";
        method->traits.name = "custom";
    } else {
        job->source = tgr_job_keep_text(job, text, length);
        method->traits.name = name_of_file(job, job->source);
        text = read_file(job, job->source, &length);
    }
    if (length > TGR_MAX_TEXT)
        tgr_job_refuse(job, 0, "a method can have at most %d bytes", TGR_MAX_TEXT);
    if (strlen(text) != length || !tgr_is_utf8(text, length))
        tgr_job_refuse(job, 0, "this is not UTF-8 text; save it as UTF-8");
    method->traits.text = plain_text(job, text, length);
    method->source = job->source;
    tgr_parse_method(job, method);
    method->memory = job->kept;
}

tgr_status tgr_method_load(const char *spec, tgr_method **method, tgr_error *error) {
    loading request = {.spec = spec};
    tgr_job job = {.source = "the method", .error = error};
    tgr_status status = tgr_job_run(&job, load, &request);
    *method = status == TGR_OK ? request.method : NULL;
    return status;
}

void tgr_method_free(tgr_method *method) {
    if (method)
        tgr_blocks_free(method->memory);
}

const tgr_method_traits *tgr_method_traits_of(const tgr_method *method) {
    return &method->traits;
}
