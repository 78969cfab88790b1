#include "address.h"

#include <string.h>

enum { DEFAULT_PORT = 10000 };

/* This looks at the bare text, since such a URL is often JDBC's, with semicolons and a principal's '@'. */
static partread_status refuse_other_transports(const char *source, partread_error *err)
{
    const char *rest =
        strchr(source + strcspn(source, "/") + strspn(source + strcspn(source, "/"), "/"), '/');
    const char *settings = rest != NULL ? rest : source + strcspn(source, "?");

    if (g_regex_match_simple("[?&;](principal=|auth=(kerberos|gssapi))", settings,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return error_input(err, "the hive driver has no Kerberos; " HIVE_THROUGH_ODBC);
    if (g_regex_match_simple("[?&;](http[-_]?path=|transport([-_]?mode)?=http)", settings,
                             G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return error_input(err, "the hive driver has no HTTP transport; use the server's binary port, "
                                "or " HIVE_THROUGH_ODBC);
    return PARTREAD_OK;
}

static partread_status check_parameters(const url *source, partread_error *err)
{
    static const char *const known[] = {"auth",    "ssl-mode", "ssl-ca",   "ssl-cert",
                                        "ssl-key", "user",     "password", NULL};

    if (source->host_count > 1)
        return error_input(err, "the source URL has several hosts; give one HiveServer2, and not ZooKeeper");
    if (source->database != NULL && strchr(source->database, ';') != NULL)
        return error_input(err, "the source URL has JDBC's ;name=value; write ?name=value&name=value, with "
                                "auth, ssl-mode or ssl-ca");
    for (guint i = 0; i < source->parameters->len; i += 2) {
        const char *name = source->parameters->pdata[i];
        if (!g_strv_contains(known, name))
            return error_input(err,
                               "the source URL has an unknown parameter%s%s; use auth, ssl-mode, ssl-ca, "
                               "ssl-cert or ssl-key",
                               source->can_quote_parameters ? ", " : "",
                               source->can_quote_parameters ? name : "");
    }
    return PARTREAD_OK;
}

static partread_status parse_auth(const url *source, bool *uses_sasl, partread_error *err)
{
    const char *given = url_parameter(source, "auth");

    *uses_sasl = given == NULL || g_ascii_strcasecmp(given, "plain") == 0;
    if (*uses_sasl || g_ascii_strcasecmp(given, "nosasl") == 0)
        return PARTREAD_OK;
    return error_input(err, "the source URL has an unknown auth; use plain, which serves the server's NONE, "
                            "LDAP, PAM and CUSTOM, or nosasl");
}

static partread_status parse_tls_mode(const url *source, tls_mode *mode, partread_error *err)
{
    static const char *const names[] = {"disabled", "required", "verify_ca", "verify_identity"};
    g_autofree char *given = g_strdup(url_parameter(source, "ssl-mode"));
    const bool has_authority = url_parameter(source, "ssl-ca") != NULL;
    const bool has_own_files =
        url_parameter(source, "ssl-cert") != NULL || url_parameter(source, "ssl-key") != NULL;

    *mode = has_authority || has_own_files ? TLS_VERIFY_IDENTITY : TLS_DISABLED;
    if (given == NULL)
        return PARTREAD_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(g_strdelimit(given, "-", '_'), names[i]) == 0) {
            *mode = i == TLS_REQUIRED && has_authority ? TLS_VERIFY_CA : (tls_mode)i;
            return PARTREAD_OK;
        }
    }
    return error_input(err, "%s; use disabled, required, verify_ca or verify_identity",
                       g_ascii_strcasecmp(given, "preferred") == 0
                           ? "HiveServer2 does not negotiate TLS, so ssl-mode cannot be preferred"
                           : "the source URL has an unknown ssl-mode");
}

partread_status address_parse(const char *source, hive_address *out, partread_error *err)
{
    TRY(refuse_other_transports(source, err));
    TRY(url_parse(source, &out->parsed, err));

    const url *parsed = out->parsed;
    TRY(check_parameters(parsed, err));
    TRY(url_refuse_repeats(parsed, err));
    TRY(parse_auth(parsed, &out->uses_sasl, err));
    TRY(parse_tls_mode(parsed, &out->tls, err));
    out->host = parsed->host != NULL ? parsed->host : "localhost";
    out->port = parsed->port != 0 ? parsed->port : DEFAULT_PORT;
    out->user = parsed->user != NULL ? parsed->user : url_parameter(parsed, "user");
    if (out->user == NULL)
        out->user = g_get_user_name();
    out->password = parsed->password != NULL ? parsed->password : url_parameter(parsed, "password");
    out->needs_loopback = out->password != NULL && out->password[0] != '\0' && out->tls == TLS_DISABLED &&
                          url_parameter(parsed, "ssl-mode") == NULL;
    return PARTREAD_OK;
}
