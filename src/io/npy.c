/* NumPy's .npy format: a Python dictionary as text, then the raw values. */
#include "io/npy.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum { MAGIC_SIZE = 6, LONGEST_HEADER = 10000, BLOCK = 32 << 10 };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

typedef struct {
    char kind; /* f, i, u or b */
    size_t size, rows, columns;
    bool big_endian, by_column;
} layout;

static uint64_t word_at(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t word = 0;
    for (size_t i = 0; i < size; i++)
        word = word << 8 | bytes[big_endian ? i : size - 1 - i];
    return word;
}

/* What follows `key` and its colon in the dictionary, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *text, layout *form) {
    if (strlen(text) < 5 || !strchr("'\"", text[0]) || text[4] != text[0] ||
        !strchr("<>|=", text[1]) || !strchr("fiub", text[2]) || !strchr("1248", text[3]))
        return false;
    form->big_endian = (text[1] == '=' ? native_order : text[1]) == '>';
    form->kind = text[2];
    form->size = (size_t)(text[3] - '0');
    return form->kind != 'f' || form->size > 1;
}

static bool parse_shape(const char *text, layout *form) {
    size_t *extents[] = {&form->rows, &form->columns};
    if (*text++ != '(')
        return false;
    for (size_t i = 0; i < 2; i++) {
        if (*text < '0' || *text > '9')
            return false;
        char *end = NULL;
        *extents[i] = strtoull(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    return *text == ')';
}

static tgr_status read_header(tgr_source *source, const char *path, layout *form,
                              tgr_error *error) {
    unsigned char start[MAGIC_SIZE + 2], length_bytes[4];
    TGR_TRY(tgr_source_need(source, start, sizeof start, error));
    int version = start[MAGIC_SIZE];
    if (memcmp(start, TGR_NPY_MAGIC, MAGIC_SIZE) != 0 || version < 1 || version > 3)
        return tgr_fail(error, TGR_INVALID, "%s is not a .npy file of version 1 to 3", path);
    size_t length_size = version == 1 ? 2 : 4;
    TGR_TRY(tgr_source_need(source, length_bytes, length_size, error));
    size_t length = word_at(length_bytes, length_size, false);
    if (length > LONGEST_HEADER)
        return tgr_fail(error, TGR_INVALID, "%s: the header is past the limit of %d bytes", path,
                        LONGEST_HEADER);
    char header[LONGEST_HEADER + 1];
    TGR_TRY(tgr_source_need(source, header, length, error));
    header[length] = '\0';
    if (!parse_type(value_of(header, "descr"), form))
        return tgr_fail(error, TGR_INVALID, "%s: the array must hold reals, integers or booleans",
                        path);
    if (!parse_shape(value_of(header, "shape"), form))
        return tgr_fail(error, TGR_INVALID, "%s: the array must have 2 dimensions", path);
    form->by_column = *value_of(header, "fortran_order") == 'T';
    return TGR_OK;
}

/* IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint64_t word) {
    int exponent = (int)(word >> 10 & 31);
    double fraction = (double)(word & 1023);
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction == 0 ? INFINITY : NAN;
    return word >> 15 ? -size : size;
}

static double decode(const unsigned char *bytes, const layout *form) {
    uint64_t word = word_at(bytes, form->size, form->big_endian);
    if (form->kind == 'i') {
        uint64_t sign = (uint64_t)1 << (8 * form->size - 1);
        return (double)(int64_t)((word ^ sign) - sign);
    }
    if (form->kind != 'f')
        return (double)word;
    if (form->size == 2)
        return from_half(word);
    union {
        uint32_t word;
        float real;
    } narrow = {(uint32_t)word};
    union {
        uint64_t word;
        double real;
    } wide = {word};
    return form->size == 4 ? narrow.real : wide.real;
}

/* The table grows with what the file really holds, whatever its header claims. */
static tgr_status read_values(tgr_source *source, const layout *form, tgr_table *table,
                              tgr_error *error) {
    size_t size = tgr_real_size(table->precision), total = form->rows * form->columns;
    bool as_stored =
        form->kind == 'f' && form->size == size && form->big_endian == (native_order == '>');
    unsigned char block[BLOCK];
    for (size_t done = 0, capacity = 0; done < total;) {
        size_t count = TGR_MIN(total - done, BLOCK / form->size);
        if (!tgr_reserve(&table->values, &capacity, done + count, size))
            return tgr_no_memory(error);
        void *into = as_stored ? (char *)table->values + done * size : (void *)block;
        TGR_TRY(tgr_source_need(source, into, count * form->size, error));
        for (size_t i = 0; !as_stored && i < count; i++)
            tgr_table_set(table, done + i, decode(block + i * form->size, form));
        done += count;
    }
    return tgr_source_need_end(source, error);
}

static tgr_status transpose(tgr_table *table, tgr_error *error) {
    tgr_table by_column = *table;
    table->values = tgr_aligned(table->rows * table->columns, tgr_real_size(table->precision));
    for (size_t r = 0; table->values && r < table->rows; r++)
        for (size_t c = 0; c < table->columns; c++)
            tgr_table_set(table, r * table->columns + c,
                          tgr_table_get(&by_column, c * table->rows + r));
    free(by_column.values);
    return table->values ? TGR_OK : tgr_no_memory(error);
}

tgr_status tgr_npy_parse(tgr_source *source, const char *path, tgr_precision precision,
                         tgr_table *table, tgr_error *error) {
    layout form = {0};
    *table = (tgr_table){.precision = precision};
    TGR_TRY(read_header(source, path, &form, error));
    double bytes = (double)form.rows * (double)form.columns * (double)tgr_real_size(precision);
    if (bytes == 0)
        return tgr_fail(error, TGR_INVALID, "%s: the array is empty", path);
    if (bytes > tgr_memory_limit())
        return tgr_fail(error, TGR_INVALID, "%s: %zu x %zu values do not fit in the %s", path,
                        form.rows, form.columns, tgr_describe_memory_limit().text);
    table->rows = form.rows;
    table->columns = form.columns;
    tgr_status status = read_values(source, &form, table, error);
    if (status == TGR_OK && form.by_column)
        status = transpose(table, error);
    if (status != TGR_OK)
        tgr_table_release(table);
    return status;
}

void tgr_npy_write_header(FILE *file, size_t rows, size_t columns, tgr_precision precision) {
    enum { LENGTH = 128 - MAGIC_SIZE - 4 }; /* the values start on a multiple of 64 bytes */
    char header[LENGTH];
    snprintf(header, sizeof header,
             "{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%zu, %zu), }", native_order,
             tgr_real_size(precision), rows, columns);
    fprintf(file, "%s%c%c%c%c%-*s\n", TGR_NPY_MAGIC, 1, 0, LENGTH, 0, LENGTH - 1, header);
}
