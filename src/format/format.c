#include "format/format.h"

#include "base/error.h"
#include "request/parse.h"

#include <string.h>

static const char *const codec_endings[] = {[CODEC_NONE] = "", [CODEC_GZIP] = ".gz", [CODEC_ZSTD] = ".zst"};

/* CSV under one of these names would mislead whatever reads the file next. */
static const char *const unsupported[] = {"parquet", "arrow", "feather", "orc", "avro",   "json",    "jsonl",
                                          "ndjson",  "xls",   "xlsx",    "db",  "sqlite", "sqlite3", "bz2",
                                          "gzip",    "lz4",   "xz",      "zip", "zstd",   NULL};

/* Cuts the codec's ending off name. */
static codec_kind take_codec(char *name)
{
    for (codec_kind codec = CODEC_GZIP; codec <= CODEC_ZSTD; codec++) {
        if (g_str_has_suffix(name, codec_endings[codec])) {
            name[strlen(name) - strlen(codec_endings[codec])] = '\0';
            return codec;
        }
    }
    return CODEC_NONE;
}

static partread_status check_null_text(const output_format *format, partread_error *err)
{
    if (strpbrk(format->null_text, "\"\r\n") != NULL || strchr(format->null_text, format->delimiter) != NULL)
        return error_input(err, "--null holds the delimiter, a double quote or a line break; choose other "
                                "text, such as NULL");
    return PARTREAD_OK;
}

partread_status format_choose(const partread_request *request, const char *path, output_format *out,
                              partread_error *err)
{
    g_autofree char *name = g_ascii_strdown(path != NULL ? path : "", -1);
    g_autofree char *named = request->format != NULL ? g_ascii_strdown(request->format, -1) : NULL;
    codec_kind codec = take_codec(name);
    const char *dot = strrchr(name, '.');
    const char *type = dot != NULL ? dot + 1 : "";

    if (named != NULL) {
        const codec_kind named_codec = take_codec(named);
        if (strcmp(named, "csv") != 0 && strcmp(named, "tsv") != 0)
            return error_input(err, "--format cannot be %s; give csv or tsv, also with .gz or .zst",
                               parse_shown(request->format));
        if (named_codec != CODEC_NONE && codec != CODEC_NONE && named_codec != codec)
            return error_input(err, "--format %s contradicts the ending of %s; change one of them",
                               request->format, path);
        if (named_codec != CODEC_NONE)
            codec = named_codec;
        type = named;
    } else if (g_strv_contains(unsupported, type)) {
        return error_input(err, ".%s output is not supported; use .csv or .tsv, also with .gz or .zst", type);
    }

    const bool is_tsv = strcmp(type, "tsv") == 0;
    *out = (output_format){
        .codec = codec,
        .delimiter = request->delimiter,
        .null_text = request->null_text != NULL ? request->null_text : "",
        .has_header = !request->no_header,
        .for_spreadsheet = request->for_spreadsheet,
    };
    if (out->delimiter == '\0')
        out->delimiter = is_tsv ? '\t' : ',';
    g_snprintf(out->ending, sizeof out->ending, "%s%s", is_tsv ? "tsv" : "csv", codec_endings[codec]);
    return check_null_text(out, err);
}
