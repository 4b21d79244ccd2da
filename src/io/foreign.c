/* Formats that are not read, known by their first bytes. */
#include "io/foreign.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "io/unpack.h"

typedef struct {
    const char *bytes;
    size_t size;
} signature;

typedef struct {
    signature start;
    const char *name, *way;
    signature within; /* must also occur early in the file, if the start alone could be text */
    size_t offset;    /* of the start */
} format;

// clang-format off
#define BYTES(text) {text, sizeof(text) - 1}
#define PANDAS(call) "Convert it to CSV, as with pandas." call ".to_csv('table.csv', index=False)"
#define IN_R(call) "Convert it to CSV, as with " call " in R"
#define SHEET "Save the sheet as CSV"

/* The first that fits is taken. */
static const format binary_formats[] = {
    {.start = BYTES("PK\3\4"), "an OpenDocument spreadsheet", SHEET, BYTES("opendocument.spread")},
    {.start = BYTES("PK\3\4"), "an Excel workbook (xlsx)", SHEET, BYTES("xl/work")},
    {.start = BYTES("PK\3\4"), "a NumPy zip archive (npz)",
     "Save one array with numpy.save, or a sparse one as LIBSVM or MatrixMarket", BYTES(".npy")},
    {.start = BYTES("PK\3\4"), "a zip archive", "Unpack it with unzip"},
    {.start = BYTES("\xd0\xcf\x11\xe0"), "an Excel workbook (xls)", SHEET},
    {.start = BYTES("ustar"), "a tar archive", "Unpack it with tar -xf", BYTES("\0"), 257},
    {.start = BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", "Unpack it with zstd -d"},
    {.start = BYTES("\x04\x22\x4d\x18"), "compressed with lz4", "Unpack it with lz4 -d"},
    {.start = BYTES("\x1f\x9d"), "compressed with compress (.Z)", "Unpack it with gzip -d"},
    {.start = BYTES("\x5d\0\0"), "compressed with lzma", "Unpack it with xz -d"},
    {.start = BYTES("7z\xbc\xaf"), "a 7z archive", "Unpack it with 7z x"},
    {.start = BYTES("Rar!\x1a"), "a RAR archive", "Unpack it with unrar x"},
    {.start = BYTES("PAR1"), "a Parquet file", PANDAS("read_parquet(FILE)"), BYTES("\0")},
    {.start = BYTES("ARROW1\0"), "a Feather (Arrow) file", PANDAS("read_feather(FILE)")},
    {.start = BYTES("FEA1\0"), "a Feather file", PANDAS("read_feather(FILE)")},
    {.start = BYTES("ORC"), "an ORC file", PANDAS("read_orc(FILE)"), BYTES("\0")},
    {.start = BYTES("Obj\1"), "an Avro file", "Convert it to CSV, as with fastavro and pandas"},
    {.start = BYTES("<stata_dta>"), "a Stata file", PANDAS("read_stata(FILE)")},
    /* Before Stata 13: a version, the byte order, 1 and 0. */
    {.start = BYTES("\2\1\0"), "a Stata file", PANDAS("read_stata(FILE)"), .offset = 1},
    {.start = BYTES("\1\1\0"), "a Stata file", PANDAS("read_stata(FILE)"), .offset = 1},
    {.start = BYTES("$FL"), "an SPSS file", PANDAS("read_spss(FILE)"), BYTES("\0")},
    {.start = BYTES("\xc2\xea\x81\x60"), "a SAS file", PANDAS("read_sas(FILE)"), .offset = 12},
    {.start = BYTES("HEADER RECORD*******LIB"), "a SAS transport file", PANDAS("read_sas(FILE)")},
    {.start = BYTES("X\n\0\0\0"), "an RDS file of R",
     IN_R("write.csv(readRDS(FILE), 'table.csv', row.names = FALSE)")},
    {.start = BYTES("RDX"), "an RData file of R",
     IN_R("write.csv(get(load(FILE)), 'table.csv', row.names = FALSE)"), BYTES("\0")},
    {.start = BYTES("\x89HDF\r\n"), "an HDF5 file",
     PANDAS("read_hdf(FILE)") ", or save an array from h5py with numpy.save"},
    {.start = BYTES("CDF"), "a NetCDF file", "Save one array with numpy.save", BYTES("\0\0\0")},
    {.start = BYTES("MATLAB "), "a MATLAB file",
     "Write one array as CSV with writematrix, or save it with numpy.save", BYTES("MAT-file")},
    {.start = BYTES("SQLite format 3\0"), "an SQLite database",
     "Export one table, as with sqlite3 -header -csv FILE 'select * from NAME'"},
    {.start = BYTES("\x80\2"), "a Python pickle", PANDAS("read_pickle(FILE)")},
    {.start = BYTES("\x80\3"), "a Python pickle", PANDAS("read_pickle(FILE)")},
    {.start = BYTES("\x80\4"), "a Python pickle", PANDAS("read_pickle(FILE)")},
    {.start = BYTES("\x80\5"), "a Python pickle", PANDAS("read_pickle(FILE)")},
    {.start = BYTES("\0\0\x08"), "one IDX file", "Name the folder that holds images and labels"},
    {.start = BYTES("%PDF-"), "a PDF document", "Export the table as CSV from where it was made"},
    {.start = BYTES("version https://git-lfs"), "a Git LFS pointer", "Fetch it with git lfs pull"},
};

/* These are held against the text without blanks and leading comments, in any case. */
static const format text_formats[] = {
    {.start = BYTES("@relation"), "an ARFF file",
     "Convert it to CSV, as with java weka.core.converters.CSVSaver -i FILE -o table.csv, or put "
     "a line of the attributes' names in place of all up to @data"},
    {.start = BYTES("{\""), "JSON", PANDAS("read_json(FILE)") ", and lines=True for JSON Lines"},
    {.start = BYTES("[{"), "JSON", PANDAS("read_json(FILE)")},
    {.start = BYTES("[["), "JSON", PANDAS("read_json(FILE)")},
    {.start = BYTES("<!doctypehtml"), "an HTML page", PANDAS("read_html(FILE)[0]")},
    {.start = BYTES("<html"), "an HTML page", PANDAS("read_html(FILE)[0]")},
    {.start = BYTES("<table"), "an HTML page", PANDAS("read_html(FILE)[0]")},
    {.start = BYTES("<?xml"), "XML", PANDAS("read_xml(FILE)")},
};

static const format matrix_market = {
    .name = "a MatrixMarket file, which holds no labels",
    .way = "Write it as LIBSVM, as with sklearn.datasets.dump_svmlight_file"};
// clang-format on

static tgr_status refuse(const format *found, const char *path, tgr_error *error) {
    return tgr_fail(error, TGR_INVALID, "%s is %s, a format that trackgrad does not read. %s", path,
                    found->name, found->way);
}

static bool fits(const format *candidate, const char *head, size_t size) {
    const signature *start = &candidate->start, *within = &candidate->within;
    return size >= candidate->offset + start->size &&
           memcmp(head + candidate->offset, start->bytes, start->size) == 0 &&
           (!within->size || memmem(head, size, within->bytes, within->size));
}

tgr_status tgr_refuse_foreign_file(const tgr_source *source, const char *path, tgr_error *error) {
    size_t size = 0;
    const char *head = tgr_source_head(source, &size);
    for (size_t k = 0; k < TGR_LENGTH(binary_formats); k++)
        if (fits(&binary_formats[k], head, size))
            return refuse(&binary_formats[k], path, error);
    if (tgr_is_packed(head, size))
        return tgr_fail(error, TGR_INVALID, "%s is compressed twice. Unpack it once", path);
    return TGR_OK;
}

tgr_status tgr_refuse_foreign_data(const tgr_source *source, const char *path, tgr_error *error) {
    TGR_TRY(tgr_refuse_foreign_file(source, path, error));
    if (tgr_source_starts_with(source, "%%MatrixMarket"))
        return refuse(&matrix_market, path, error);
    tgr_opening opening = tgr_source_opening(source);
    for (size_t k = 0; k < TGR_LENGTH(text_formats); k++)
        if (fits(&text_formats[k], opening.text, strlen(opening.text)))
            return refuse(&text_formats[k], path, error);
    return TGR_OK;
}
