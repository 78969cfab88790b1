#include "source/parquet/chunk.h"

enum { BLOCK_BYTES = 64 * 1024 };

partread_status input_check_seam(const parquet_input *input, const char *seam, uint64_t data_end,
                                 uint64_t footer, partread_error *err)
{
    const size_t length = strlen(seam);

    /* Indexes may lie there too. A first file that is shorter than the data shows as damage. */
    if (data_end > footer / 2)
        return PARTREAD_OK;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (uint64_t at = data_end; at + length <= footer; at += BLOCK_BYTES - length) {
        const size_t size = MIN(footer - at, BLOCK_BYTES);
        TRY(input->read(input, block, size, at, err));
        if (memmem(block, size, seam, length) != NULL)
            return error_input(
                err, "it is several files joined together; save each one by itself, and name their folder");
    }
    return PARTREAD_OK;
}
