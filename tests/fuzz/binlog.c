/* binlog.c - libFuzzer target for the binary log of MariaDB and MySQL.
 *
 * sources: drivers/mysql/binlog/decoder.c drivers/mysql/binlog/effects.c drivers/mysql/binlog/events.c
 * sources: drivers/mysql/binlog/json.c drivers/mysql/binlog/numbers.c drivers/mysql/binlog/place.c
 * sources: drivers/mysql/binlog/prepared.c drivers/mysql/binlog/query.c drivers/mysql/binlog/rows.c
 * sources: drivers/mysql/binlog/strings.c drivers/mysql/binlog/table_map.c drivers/mysql/binlog/times.c
 * sources: drivers/kit/memo.c drivers/kit/rowset.c drivers/kit/base.c drivers/kit/sqltext.c
 * sources: drivers/kit/zone.c src/base/buffer.c src/base/error.c src/base/value/moment.c
 * sources: src/base/value/number_text.c src/plan/sql/dialect.c src/plan/sql/dialect_file.c -lz -lzstd
 * sources: drivers/mysql/binlog/tables.c
 *
 * The first byte chooses how the columns are spelled. Each event then has a type, a size and a body. */
#include "../unit/support/binlog_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_field(const partread_field *field)
{
    g_autofree char *text = g_memdup2(field->data, field->size);

    for (size_t n = 0; field->form == PARTREAD_FIELD_NUMBER && n < field->size; n++)
        require(g_ascii_isalnum(text[n]) || text[n] == '-' || text[n] == '.');
}

static void decode(const binlog_feed *feed, memory_log *log)
{
    const binlog_place from = log_place(LOG_FORMAT_END);
    g_autoptr(binlog_decoder) decoder =
        binlog_decoder_new(feed, &(binlog_source){log_open, log_fetch, log}, &from, NULL, NULL);
    partread_change change;
    partread_error err;
    binlog_place place;

    while (binlog_decoder_next(decoder, &change, &err) == PARTREAD_OK) {
        for (size_t i = 0; change.row != NULL && i < feed->tables->width; i++)
            check_field(&change.row[i]);
        if (change.old_row != NULL)
            check_field(change.old_row);
        require(change.kind != PARTREAD_CHANGE_COMMIT || binlog_place_read(change.text, &place));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const binlog_character map[BINLOG_MAP_SIZE] = {['a'] = {"a", 1}, [0x8140] = {"\xE2\x82\xAC", 3}};
    static const zone_period periods[] = {{0, -3600}, {1000000, 3723}};
    cursor input = {data, size, false};
    const uint8_t choice = (uint8_t)take_le(&input, 1);
    const bool is_odd = (choice & 0x10) != 0;
    const binlog_column columns[] = {{.name = "k"},
                                     {"v", (binlog_encoding)((choice & 15) % (BINLOG_INET6 + 1)), map, is_odd,
                                      is_odd, is_odd, is_odd, 3, is_odd ? 12 : 0}};
    const binlog_table table = {"d", "t", columns, 2, (size_t[]){0}, 1, "PRIMARY"};
    const binlog_feed feed = {&table,
                              1,
                              {.periods = periods, .count = is_odd ? 2 : 0},
                              (choice & 0x20) != 0,
                              (choice & 0x40) != 0,
                              false,
                              (choice & 0x80) != 0 ? 0 : 1000};
    g_auto(memory_log) log = log_new(is_odd);

    while (input.left > 0) {
        const uint8_t type = (uint8_t)take_le(&input, 1);
        const size_t wanted = take_packed(&input);
        const cursor body = take(&input, MIN(wanted, input.left));
        log_add(&log, type, body.at, body.left);
    }
    decode(&feed, &log);
    return 0;
}
