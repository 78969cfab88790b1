/* info.c - the answers to GetInfo and GetTableTypes. */
#include "adbc/adbc.h"

static const canned_field info_fields[] = {
    {"", "+s", 2, true},
    {"info_name", "I", 0, true},
    {"info_value", "+ud:0,1,2,3,4,5", 6, false},
    {"string_value", "u", 0, false},
    {"bool_value", "b", 0, false},
    {"int64_value", "l", 0, false},
    {"int32_bitmask", "i", 0, false},
    {"string_list", "+l", 1, false},
    {"item", "u", 0, false},
    {"int32_to_int32_list_map", "+m", 1, false},
    {"entries", "+s", 2, true},
    {"key", "i", 0, true},
    {"value", "+l", 1, false},
    {"item", "i", 0, false},
};

static json_t *info_of(uint32_t code)
{
    if (code == ADBC_INFO_VENDOR_NAME || code == ADBC_INFO_DRIVER_NAME)
        return json_pack("{ss}", "string_value", "partread");
    if (code == ADBC_INFO_DRIVER_VERSION)
        return json_pack("{ss}", "string_value", partread_version());
    return code == ADBC_INFO_DRIVER_ADBC_VERSION ? json_pack("{si}", "int64_value", ADBC_VERSION_1_1_0)
                                                 : NULL;
}

AdbcStatusCode info_get(G_GNUC_UNUSED AdbcHandle *handle, const uint32_t *codes, size_t count,
                        struct ArrowArrayStream *out, G_GNUC_UNUSED AdbcError *error)
{
    static const uint32_t all[] = {ADBC_INFO_VENDOR_NAME, ADBC_INFO_DRIVER_NAME, ADBC_INFO_DRIVER_VERSION,
                                   ADBC_INFO_DRIVER_ADBC_VERSION};
    json_auto_t *rows = json_array();

    for (size_t n = 0; n < (codes != NULL ? count : G_N_ELEMENTS(all)); n++) {
        const uint32_t code = codes != NULL ? codes[n] : all[n];
        json_t *value = info_of(code);
        if (value != NULL)
            json_array_append_new(rows,
                                  json_pack("{sI so}", "info_name", (json_int_t)code, "info_value", value));
    }
    canned_rows(info_fields, rows, out);
    return ADBC_STATUS_OK;
}

AdbcStatusCode info_table_types(G_GNUC_UNUSED AdbcHandle *handle, struct ArrowArrayStream *out,
                                G_GNUC_UNUSED AdbcError *error)
{
    static const canned_field fields[] = {{"", "+s", 1, true}, {"table_type", "u", 0, true}};
    json_auto_t *rows = json_pack("[{ss}]", "table_type", TABLE_TYPE);

    canned_rows(fields, rows, out);
    return ADBC_STATUS_OK;
}
