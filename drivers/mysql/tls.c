/* tls.c - meet the demands for TLS before the login, and keep the password from going out in clear. */
#include "mysql_driver.h"

#include <arpa/inet.h>
#include <netdb.h>
#ifdef MARIADB_PACKAGE_VERSION_ID
#include <mysql/plugin_auth.h>
#endif

static const char no_tls[] =
    "TLS is required by ssl-mode or an option file, but the server does not offer it; "
    "turn it on there";
static const char clear_password[] =
    "the server offers no TLS, and could be sent the password in clear; turn "
    "TLS on there, or add ?ssl-mode=disabled to the URL to allow that";

typedef struct {
    const url *source;
    GHashTable *options;
    const char *host;
    GHashTable *of_clients; /* fills the gaps in options, and can raise the mode; or NULL */
} demands;

/* The URL's, or else the files'. NULL if it is empty. */
static const char *setting(const demands *asked, const char *name)
{
    const char *value = url_parameter(asked->source, name);

    value = value != NULL ? value : g_hash_table_lookup(asked->options, name);
    if (value == NULL && asked->of_clients != NULL)
        value = g_hash_table_lookup(asked->of_clients, name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool has_authority(const demands *asked)
{
    return setting(asked, "ssl-ca") != NULL || setting(asked, "ssl-capath") != NULL;
}

static bool has_fingerprint(const demands *asked)
{
    static const char *const names[] = {"ssl-fp", "ssl-fplist", "ssl-fp-list", "tls-fp", "tls-fplist"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (setting(asked, names[i]) != NULL)
            return true;
    return false;
}

static partread_status parse_mode(const char *text, const char *where, my_tls_mode *mode, partread_error *err)
{
    static const char *const names[] = {"disabled", "preferred", "required", "verify_ca", "verify_identity"};
    g_autofree char *given = g_strdelimit(g_strdup(text), "-", '_');

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(given, names[i]) == 0) {
            *mode = (my_tls_mode)i;
            return PARTREAD_OK;
        }
    }
    return error_input(
        err, "%s has an unknown ssl-mode; use disabled, preferred, required, verify_ca or verify_identity",
        where);
}

/* The strongest that the files demand, in the words of either client. */
static partread_status mode_of_files(const demands *asked, my_tls_mode *mode, partread_error *err)
{
    GHashTable *options = asked->options;
    const char *named = g_hash_table_lookup(options, "ssl-mode");

    *mode = MY_TLS_PREFERRED;
    if (named != NULL)
        TRY(parse_mode(named, "an option file", mode, err));
    else if (g_hash_table_contains(options, "ssl") && !my_option_is_on(options, "ssl"))
        *mode = MY_TLS_DISABLED;
    else if (asked->host != NULL && has_authority(asked) && url_parameter(asked->source, "ssl-ca") == NULL)
        *mode = MY_TLS_VERIFY_CA;
    else if (asked->host != NULL && my_option_is_on(options, "ssl"))
        *mode = MY_TLS_REQUIRED;
    if (my_option_is_on(options, "ssl-enforce") || has_fingerprint(asked))
        *mode = MAX(*mode, MY_TLS_REQUIRED);
    if (my_option_is_on(options, "ssl-verify-server-cert"))
        *mode = MY_TLS_VERIFY_IDENTITY;
    return PARTREAD_OK;
}

static partread_status choose_mode(const demands *asked, my_tls *out, partread_error *err)
{
    const char *named = url_parameter(asked->source, "ssl-mode");
    my_tls_mode own = url_parameter(asked->source, "ssl-ca") != NULL ? MY_TLS_VERIFY_CA : MY_TLS_DISABLED;
    my_tls_mode of_clients = MY_TLS_DISABLED;

    if (named != NULL)
        TRY(parse_mode(named, "the source URL", &own, err));
    *out = (my_tls){.mode = own, .allows_clear_password = named != NULL && own == MY_TLS_DISABLED};
    if (out->allows_clear_password)
        return PARTREAD_OK;
    TRY(mode_of_files(&(demands){asked->source, asked->options, asked->host, NULL}, &out->mode, err));
    TRY(mode_of_files(&(demands){asked->source, asked->of_clients, asked->host, NULL}, &of_clients, err));
    out->mode = MAX(out->mode, own);
    if (of_clients > MY_TLS_PREFERRED)
        out->mode = MAX(out->mode, of_clients);
    return PARTREAD_OK;
}

static void set_files(MYSQL *mysql, const demands *asked)
{
    static const struct {
        const char *name;
        enum mysql_option option;
    } passed[] = {
        {"ssl-ca", MYSQL_OPT_SSL_CA},
        {"ssl-capath", MYSQL_OPT_SSL_CAPATH},
        {"ssl-cert", MYSQL_OPT_SSL_CERT},
        {"ssl-key", MYSQL_OPT_SSL_KEY},
        {"ssl-cipher", MYSQL_OPT_SSL_CIPHER},
        {"ssl-crl", MYSQL_OPT_SSL_CRL},
        {"ssl-crlpath", MYSQL_OPT_SSL_CRLPATH},
#ifdef MARIADB_PACKAGE_VERSION_ID
        {"tls-version", MARIADB_OPT_TLS_VERSION},
        {"ssl-passphrase", MARIADB_OPT_TLS_PASSPHRASE},
        {"ssl-fp", MARIADB_OPT_TLS_PEER_FP},
        {"tls-fp", MARIADB_OPT_TLS_PEER_FP},
        {"ssl-fplist", MARIADB_OPT_TLS_PEER_FP_LIST},
        {"ssl-fp-list", MARIADB_OPT_TLS_PEER_FP_LIST},
        {"tls-fplist", MARIADB_OPT_TLS_PEER_FP_LIST},
#else
        {"tls-version", MYSQL_OPT_TLS_VERSION}, {"tls-ciphersuites", MYSQL_OPT_TLS_CIPHERSUITES},
#endif
    };

    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        /* Authorities that a file adds would weaken the URL's. */
        const bool is_overruled =
            passed[i].option == MYSQL_OPT_SSL_CAPATH && url_parameter(asked->source, "ssl-ca") != NULL;
        if (setting(asked, passed[i].name) != NULL && !is_overruled)
            mysql_options(mysql, passed[i].option, setting(asked, passed[i].name));
    }
}

static bool is_this_machine(const struct sockaddr_storage *address)
{
    return address->ss_family == AF_UNIX || peer_is_loopback(address);
}

#ifdef MARIADB_PACKAGE_VERSION_ID
/* Where the server offers no TLS, this library goes on without, and its plug-ins still take the line for
 * encrypted. So the login starts with a plug-in of partread's, which has the server's greeting before
 * anything is sent. It gives no proof, and the server answers with the user's real method. */
#define GUARD "partread_guard"

static _Thread_local struct {
    demands asked;
    my_tls *tls;
} login;

/* These send a hash, or encrypt with the server's key. */
static bool allow_only_safe_methods(MYSQL *mysql)
{
#if MARIADB_PACKAGE_VERSION_ID >= 30300
    return mysql_options(mysql, MARIADB_OPT_RESTRICTED_AUTH,
                         "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec,"
                         "auth_gssapi_client,mysql_old_password") == 0;
#else
    (void)mysql;
    return false;
#endif
}

static bool guard_password(MYSQL *mysql)
{
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;

    return (getpeername(my_socket_of(mysql), (struct sockaddr *)&peer, &size) == 0 &&
            is_this_machine(&peer)) ||
           allow_only_safe_methods(mysql);
}

/* Only the OpenSSL build before 3.4 checks a given authority without being asked for the host's name too. */
static bool checks_authority_alone(void)
{
    const char *library = NULL;

    mariadb_get_infov(NULL, MARIADB_TLS_LIBRARY, &library);
    return library != NULL && g_str_has_prefix(library, "OpenSSL") &&
           g_str_has_prefix(mysql_get_client_info(), "3.3.");
}

static void start_tls(MYSQL *mysql)
{
    const my_tls_mode mode = login.tls->mode;
    const bool checks_name =
        mode == MY_TLS_VERIFY_IDENTITY ||
        (mode == MY_TLS_VERIFY_CA && !(has_authority(&login.asked) && checks_authority_alone()));

    set_files(mysql, &login.asked);
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_flag){1});
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_flag){(my_flag)checks_name});
}

static int start_login(MYSQL_PLUGIN_VIO *line, MYSQL *mysql)
{
    my_tls *tls = login.tls;

    /* A server may name this plug-in as the user's method. */
    if (tls == NULL)
        return CR_ERROR;
    if (tls->mode != MY_TLS_DISABLED && (mysql->server_capabilities & CLIENT_SSL) != 0)
        start_tls(mysql);
    else if (tls->mode >= MY_TLS_REQUIRED || !guard_password(mysql))
        tls->refusal = tls->mode >= MY_TLS_REQUIRED ? no_tls : clear_password;
    login.tls = NULL;
    return tls->refusal == NULL && line->write_packet(line, (const unsigned char *)"", 0) == 0 ? CR_OK
                                                                                               : CR_ERROR;
}

/* The library's own header for this includes one that is not installed. */
enum { PLUGIN_AUTHENTICATION = 2, PLUGIN_INTERFACE = 0x0101 };
typedef struct {
    struct st_mysql_client_plugin header;
    int (*authenticate)(MYSQL_PLUGIN_VIO *line, MYSQL *mysql);
    void (*hash_password)(void); /* optional, from version 3.4 */
} login_plugin;

static bool has_guard;

static void register_guard(void)
{
    static login_plugin guard = {.header = {.type = PLUGIN_AUTHENTICATION,
                                            .interface_version = PLUGIN_INTERFACE,
                                            .name = GUARD,
                                            .author = "partread",
                                            .desc = "Decides on TLS before the login",
                                            .license = "MIT"},
                                 .authenticate = start_login};
    MYSQL *mysql = mysql_init(NULL);

    has_guard = mysql != NULL && mysql_client_register_plugin(mysql, &guard.header) != NULL;
    mysql_close(mysql);
}

static partread_status apply(MYSQL *mysql, const demands *asked, my_tls *tls, partread_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(my_flag){0});
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &(my_flag){0});
    login.tls = NULL;
    if (tls->allows_clear_password || (asked->host == NULL && tls->mode < MY_TLS_REQUIRED))
        return PARTREAD_OK;
    pthread_once(&once, register_guard);
    if (!has_guard || mysql_options(mysql, MYSQL_DEFAULT_AUTH, GUARD) != 0)
        return error_system(
            err, PARTREAD_CAUSE_OTHER,
            "the client library does not let partread keep the password from being sent in clear");
    login.asked = *asked;
    login.tls = tls;
    return PARTREAD_OK;
}

static const char *refusal_of_library(MYSQL *mysql, G_GNUC_UNUSED const my_tls *tls)
{
#if MARIADB_PACKAGE_VERSION_ID >= 30300
    if (mysql_errno(mysql) == CR_PLUGIN_NOT_ALLOWED)
        return clear_password;
#endif
    (void)mysql;
    return NULL;
}
#else
static bool names_this_machine(const char *host)
{
    struct addrinfo *found = NULL;
    struct sockaddr_storage address = {0};

    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return strcmp(host, "localhost") == 0;
    memcpy(&address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return is_this_machine(&address);
}

/* This library keeps to its mode by itself. It sends a password as it is only where a user has enabled that.
 */
static partread_status apply(MYSQL *mysql, const demands *asked, my_tls *tls, partread_error *err)
{
    static const unsigned int modes[] = {SSL_MODE_DISABLED, SSL_MODE_PREFERRED, SSL_MODE_REQUIRED,
                                         SSL_MODE_VERIFY_CA, SSL_MODE_VERIFY_IDENTITY};
    const my_flag sends_clear = my_option_is_on(asked->options, "cleartext-plugin");
    const char *variable = g_getenv("LIBMYSQL_ENABLE_CLEARTEXT_PLUGIN");
    const bool is_exposed =
        (sends_clear || (variable != NULL && variable[0] != '0')) && !tls->allows_clear_password;

    if (has_fingerprint(asked) && !tls->allows_clear_password)
        return error_input(err, "an option file gives the server's fingerprint, which libmysqlclient cannot "
                                "check; give ssl-ca in its place");
    /* Otherwise .mylogin.cnf could name another machine. */
    if (is_exposed && asked->host == NULL)
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &(unsigned int){MYSQL_PROTOCOL_SOCKET});
    tls->guards_password =
        is_exposed && tls->mode < MY_TLS_REQUIRED && asked->host != NULL && !names_this_machine(asked->host);
    if (tls->guards_password)
        tls->mode = MY_TLS_REQUIRED;
    if (tls->mode != MY_TLS_DISABLED)
        set_files(mysql, asked);
    mysql_options(mysql, MYSQL_OPT_SSL_MODE, &modes[tls->mode]);
    mysql_options(mysql, MYSQL_ENABLE_CLEARTEXT_PLUGIN, &sends_clear);
    /* A first login without TLS needs the server's key, as in the other library. */
    mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(my_flag){true});
    return PARTREAD_OK;
}

static const char *refusal_of_library(MYSQL *mysql, const my_tls *tls)
{
    if (mysql_errno(mysql) != CR_SSL_CONNECTION_ERROR ||
        strstr(mysql_error(mysql), "doesn't support") == NULL)
        return NULL;
    return tls->guards_password ? clear_password : no_tls;
}
#endif

partread_status my_set_tls(MYSQL *mysql, const url *source, GHashTable *options, GHashTable *of_clients,
                           const char *host, my_tls *out, partread_error *err)
{
    const demands asked = {source, options, host, of_clients};

    TRY(choose_mode(&asked, out, err));
    return apply(mysql, &asked, out, err);
}

bool my_tls_is_slow(G_GNUC_UNUSED MYSQL *mysql)
{
#ifdef MARIADB_PACKAGE_VERSION_ID
    return mysql_get_ssl_cipher(mysql) != NULL && mysql->options.ssl_ca == NULL &&
           mysql->options.ssl_capath == NULL;
#else
    return false;
#endif
}

bool my_tls_has_refused(MYSQL *mysql, const my_tls *tls, partread_error *err)
{
    const char *why = tls->refusal != NULL ? tls->refusal : refusal_of_library(mysql, tls);

    if (why != NULL)
        error_input(err, "could not connect: %s", why);
    return why != NULL;
}
