#include "address.h"

#include <string.h>

enum { BINARY_PORT = 10000, HTTP_PORT = 10001 };

/* *choice becomes the value's place among the names, and stays as it is without the parameter. */
static partread_status choose(const url *source, const char *parameter, const char *const *names,
                              const char *advice, unsigned *choice, partread_error *err)
{
    const char *given = url_parameter(source, parameter);

    for (unsigned i = 0; given != NULL && names[i] != NULL; i++) {
        if (g_ascii_strcasecmp(given, names[i]) == 0) {
            *choice = i;
            return PARTREAD_OK;
        }
    }
    return given == NULL ? PARTREAD_OK
                         : error_input(err, "the source URL has an unknown %s; use %s", parameter, advice);
}

static partread_status parse_transport(hive_address *out, partread_error *err)
{
    const char *path = url_parameter(out->parsed, "http-path");
    unsigned is_http = path != NULL;

    TRY(choose(out->parsed, "transport", (const char *const[]){"binary", "http", NULL},
               "binary or http, and ssl-mode for HTTPS", &is_http, err));
    if (!is_http && path != NULL)
        return error_input(err, "http-path needs transport=http");
    if (is_http)
        out->http_path = path != NULL ? path + strspn(path, "/") : "cliservice";
    return PARTREAD_OK;
}

static char *with_host(const char *principal, const char *host)
{
    g_autofree char *lower = g_ascii_strdown(host, -1);
    g_auto(GStrv) parts = g_strsplit(principal, "_HOST", 2);

    return g_strjoinv(lower, parts);
}

static partread_status parse_auth(hive_address *out, partread_error *err)
{
    const char *principal = url_parameter(out->parsed, "principal");
    unsigned auth = principal != NULL ? AUTH_KERBEROS : AUTH_PLAIN, qop = 0;

    TRY(choose(out->parsed, "auth", (const char *const[]){"plain", "nosasl", "kerberos", NULL},
               "plain, which serves the server's NONE, LDAP, PAM and CUSTOM, or nosasl or kerberos", &auth,
               err));
    TRY(choose(out->parsed, "sasl-qop", (const char *const[]){"auth", "auth-int", "auth-conf", NULL},
               "auth, auth-int or auth-conf", &qop, err));
    out->auth = (hive_auth)auth;
    out->least_qop = (sasl_qop)(1U << qop);
    if (out->least_qop != QOP_AUTH && (auth != AUTH_KERBEROS || out->http_path != NULL))
        return error_input(err,
                           "sasl-qop applies only to Kerberos on the binary transport; use ssl-mode instead");
    if (auth != AUTH_KERBEROS)
        return principal == NULL ? PARTREAD_OK : error_input(err, "principal needs auth=kerberos");
    if (out->server.password != NULL)
        return error_input(err, "auth=kerberos takes no password; leave it out, and get a ticket with kinit");
    if (principal != NULL &&
        !g_regex_match_simple("^[\\w.-]+(/[\\w.:-]+)?(@[\\w.-]+)?\\z", principal, G_REGEX_RAW, 0))
        return error_input(err, "principal must be the server's, as in hive/_HOST@EXAMPLE.COM");
    out->has_own_principal = principal != NULL;
    out->principal = principal != NULL
                         ? with_host(principal, out->server.host)
                         : g_strconcat(out->http_path != NULL ? "HTTP@" : "hive@", out->server.host, NULL);
    return PARTREAD_OK;
}

partread_status address_parse(const char *source, hive_address *out, partread_error *err)
{
    static const char *const own[] = {"auth", "principal", "sasl-qop", "transport", "http-path", NULL};

    TRY(jdbc_refuse(source, err));
    TRY(url_parse(source, &out->parsed, err));
    if (out->parsed->host_count > 1)
        return error_input(err, "the source URL has several hosts; give one HiveServer2, and not ZooKeeper");
    TRY(parse_transport(out, err));
    TRY(endpoint_parse(out->parsed, out->http_path != NULL ? HTTP_PORT : BINARY_PORT, own, &out->server,
                       err));
    if (out->server.user == NULL)
        out->server.user = g_get_user_name();
    if (out->http_path != NULL && strchr(out->server.user, ':') != NULL)
        return error_input(err, "HTTP cannot carry a user's name that has a colon");
    return parse_auth(out, err);
}

void address_clear(hive_address *address)
{
    g_clear_pointer(&address->parsed, url_free);
    g_clear_pointer(&address->principal, g_free);
}
