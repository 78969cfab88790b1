/* hive_test.c - the parts of the hive driver that need no server: its URLs, and SASL on a socket pair. */
#include "suites.h"

#ifdef WITH_HIVE
#include "../../drivers/hive/sasl.h"

#include <unistd.h>

static const struct {
    const char *url, *http_path, *principal;
    hive_auth auth;
    uint16_t port;
} addresses[] = {
    {"hive://h", NULL, NULL, AUTH_PLAIN, 10000},
    {"hive://me:a;b=c@h/?auth=NoSasl", NULL, NULL, AUTH_NOSASL, 10000},
    {"hive://h/?auth=kerberos", NULL, "hive@h", AUTH_KERBEROS, 10000},
    {"hive://Node.Corp:7/db?principal=hive/_HOST@CORP", NULL, "hive/node.corp@CORP", AUTH_KERBEROS, 7},
    {"hive://me@h/?auth=kerberos&principal=etl@CORP", NULL, "etl@CORP", AUTH_KERBEROS, 10000},
    {"hive://h/?transport=http", "cliservice", NULL, AUTH_PLAIN, 10001},
    {"hive://h/?http-path=/gateway/hive&auth=kerberos", "gateway/hive", "HTTP@h", AUTH_KERBEROS, 10001},
};

START_TEST(a_url_says_how_to_log_in)
{
    g_auto(hive_address) address = {0};
    partread_error err = {0};

    ck_assert_msg(address_parse(addresses[_i].url, &address, &err) == PARTREAD_OK, "%s", err.message);
    ck_assert_pstr_eq(address.http_path, addresses[_i].http_path);
    ck_assert_pstr_eq(address.principal, addresses[_i].principal);
    ck_assert_uint_eq(address.auth, addresses[_i].auth);
    ck_assert_uint_eq(address.server.port, addresses[_i].port);
}
END_TEST

static const struct {
    const char *url, *words;
} refused[] = {
    {"hive://h/?auth=ldap", "use plain"},
    {"hive://h/?transport=https", "ssl-mode for HTTPS"},
    {"hive://h/?transport=binary&http-path=x", "needs transport=http"},
    {"hive://h/?auth=plain&principal=hive", "needs auth=kerberos"},
    {"hive://me:secret@h/?auth=kerberos", "takes no password"},
    {"hive://h/?principal=", "as in hive/_HOST@"},
    {"hive://h/?sasl-qop=auth-conf", "only to Kerberos"},
    {"hive://h/?auth=kerberos&transport=http&sasl-qop=auth-int", "binary transport"},
    {"hive://a%3Ab:secret@h/?transport=http", "colon"},
    {"hive://a,b/", "several hosts"},
    {"hive://h/?ssl-mode=preferred", "does not negotiate"},
    {"hive://h/?ssl-mode=required&ssl-mode=disabled", "different values for ssl-mode"},
    {"hive://h/?sslmode=require", "unknown parameter, sslmode"},
    {"jdbc:hive2://h:10000/shop", "'hive://h:10000/shop'"},
    {"jdbc:hive2://h:1/;principal=hive/_HOST@CORP;user=me;saslQop=auth-conf",
     "'hive://h:1/?auth=kerberos&principal=hive/_HOST@CORP&sasl-qop=auth-conf'"},
    {"jdbc:hive2://h;transportMode=http;httpPath=a/b;ssl=true;sslTrustStore=/t.jks;trustStorePassword=secret",
     "'hive://h/?transport=http&http-path=a/b&ssl-mode=verify_identity&ssl-ca=FILE.pem'"},
    {"jdbc:hive2://h/db;user=me;password=secret;auth=noSasl", "'hive://USER:PASSWORD@h/db?auth=nosasl'"},
    {"jdbc:hive2://a:2181,b:2181/;serviceDiscoveryMode=zooKeeper", "ZooKeeper"},
    {"hive://me:secret@h/db;ssl=true", "'hive://HOST:PORT/DATABASE?ssl-mode=verify_identity'"},
    {"hive://h:1;principal=hive/h@CORP", "auth=kerberos&principal=hive/h@CORP'"},
};

START_TEST(a_url_that_cannot_work_is_refused_with_advice)
{
    g_auto(hive_address) address = {0};
    partread_error err = {0};

    ck_assert_int_eq(address_parse(refused[_i].url, &address, &err), PARTREAD_ERR_INPUT);
    ck_assert_msg(strstr(err.message, refused[_i].words) != NULL, "%s", err.message);
    ck_assert_ptr_null(strstr(err.message, "secret"));
}
END_TEST

static const struct {
    unsigned offered;
    sasl_qop least;
    unsigned chosen;
} offers[] = {{7, QOP_AUTH, 4},      {3, QOP_AUTH, 2},    {1, QOP_AUTH, 1},
              {5, QOP_INTEGRITY, 4}, {3, QOP_PRIVACY, 0}, {0xf8, QOP_AUTH, 0}};

START_TEST(the_strongest_protection_is_chosen)
{
    ck_assert_uint_eq(sasl_choose_qop(offers[_i].offered, offers[_i].least), offers[_i].chosen);
}
END_TEST

#define BYTES(text) text, sizeof(text) - 1
#define WELCOME "\5\0\0\0\0"
#define SENT "\1\0\0\0\5PLAIN\2\0\0\0\6\0me\0pw\0\0\0\2hi"

/* All that the server sends, and what the client has of it when it first fails. */
static const struct {
    const char *bytes;
    size_t size;
    const char *read, *failure;
} talks[] = {
    {BYTES(WELCOME "\0\0\0\2ab\0\0\0\0\0\0\0\1c"), "abc", "lost the connection"},
    {BYTES(WELCOME "\x7f\xff\xff\xffxy"), "xy", "lost the connection"},
    {BYTES("\3\0\0\0\2pw"), NULL, "check the user and the password"},
    {BYTES("\3\0\0\0\x15Unsupported mechanism"), NULL, "auth=kerberos"},
    {BYTES("\2\0\0\0\0"), NULL, "not HiveServer2's"},
    {BYTES("\5\0\1\0\1"), NULL, "not HiveServer2's"},
    {BYTES("HTTP/1.1 400"), NULL, "transport=http"},
};

START_TEST(frames_follow_the_login_as_one_stream)
{
    const driver_base base = {.settings = &(partread_settings){0}};
    const hive_address address = {.server = {.user = "me", .password = "pw"}};
    g_auto(byte_buffer) inbox = {0};
    sasl_layer layer = {0};
    partread_error err = {0};
    char sent[64];
    int ends[2];

    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    wire_stream wire = {.base = &base, .deadline = NO_DEADLINE, .fd = ends[0]};
    ck_assert_int_eq(send(ends[1], talks[_i].bytes, talks[_i].size, 0), (ssize_t)talks[_i].size);
    shutdown(ends[1], SHUT_WR);
    ck_assert((sasl_log_in(&layer, &wire, &address, &err) == PARTREAD_OK) == (talks[_i].read != NULL));
    if (talks[_i].read != NULL) {
        ck_assert_int_eq(sasl_write(&layer, &wire, (const uint8_t *)"hi", 2, &err), PARTREAD_OK);
        ck_assert_int_eq(recv(ends[1], sent, sizeof sent, 0), sizeof SENT - 1);
        ck_assert_mem_eq(sent, SENT, sizeof SENT - 1);
        while (sasl_read(&layer, &wire, &inbox, &err) == PARTREAD_OK)
            ck_assert_uint_lt(inbox.capacity, 1 << 20);
        buffer_append_byte(&inbox, 0);
        ck_assert_str_eq((const char *)inbox.data, talks[_i].read);
    }
    ck_assert_msg(strstr(err.message, talks[_i].failure) != NULL, "%s", err.message);
    wire_close(&wire);
    close(ends[1]);
}
END_TEST
#endif

Suite *hive_suite(void)
{
    Suite *suite = suite_create("hive");

#ifdef WITH_HIVE
    TCase *tcase = suite_add_case(suite, "hive");
    ADD_CASES(tcase, a_url_says_how_to_log_in, addresses);
    ADD_CASES(tcase, a_url_that_cannot_work_is_refused_with_advice, refused);
    ADD_CASES(tcase, the_strongest_protection_is_chosen, offers);
    ADD_CASES(tcase, frames_follow_the_login_as_one_stream, talks);
#endif
    return suite;
}
