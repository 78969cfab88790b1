/* login.c - from a URL to a connection, with either client library. */
#include "mysql_driver.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>

typedef enum {
    TLS_UNSAID,
    TLS_DISABLED,
    TLS_PREFERRED,
    TLS_REQUIRED,
    TLS_VERIFY_CA,
    TLS_VERIFY_IDENTITY
} tls_mode;

static partread_status check_parameters(const url *source, partread_error *err)
{
    static const char *const known[] = {"socket",  "ssl-mode", "ssl-ca",   "ssl-cert",
                                        "ssl-key", "user",     "password", NULL};

    if (source->host_count > 1)
        return error_input(err, "the source URL has several hosts; give one");
    for (guint i = 0; i < source->parameters->len; i += 2) {
        const char *name = source->parameters->pdata[i];
        if (!g_strv_contains(known, name))
            return error_input(err,
                               "the source URL has an unknown parameter%s%s; use socket, ssl-mode, ssl-ca, "
                               "ssl-cert or ssl-key",
                               source->can_quote_parameters ? ", " : "",
                               source->can_quote_parameters ? name : "");
    }
    return PARTREAD_OK;
}

static partread_status parse_tls_mode(const url *source, tls_mode *mode, partread_error *err)
{
    static const char *const names[] = {"disabled", "preferred", "required", "verify_ca", "verify_identity"};
    g_autofree char *given = g_strdup(url_parameter(source, "ssl-mode"));

    *mode = url_parameter(source, "ssl-ca") != NULL ? TLS_VERIFY_CA : TLS_UNSAID;
    if (given == NULL)
        return PARTREAD_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(g_strdelimit(given, "-", '_'), names[i]) == 0) {
            *mode = (tls_mode)(TLS_DISABLED + i);
            return PARTREAD_OK;
        }
    }
    return error_input(err, "the source URL has an unknown ssl-mode; use disabled, preferred, required, "
                            "verify_ca or verify_identity");
}

#ifdef MARIADB_PACKAGE_VERSION_ID
/* This library has no way to check the authority without the host name. */
static void set_tls_mode(MYSQL *mysql, tls_mode mode, bool is_tcp)
{
    const my_flag offers = (my_flag)(mode >= TLS_REQUIRED || (mode != TLS_DISABLED && is_tcp));
    const my_flag verifies = (my_flag)(mode >= TLS_VERIFY_CA);

    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &offers);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
}

/* Option files are read last, and win over the URL. */
static bool has_kept_tls_mode(MYSQL *mysql, tls_mode mode, const char *authority)
{
    my_flag verifies = 0;
    const char *used = NULL;

    mysql_get_option(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies);
    mysql_get_option(mysql, MYSQL_OPT_SSL_CA, &used);
    return mode < TLS_VERIFY_CA || (verifies && (authority == NULL || g_strcmp0(used, authority) == 0));
}

int my_socket_of(MYSQL *mysql)
{
    return mysql_get_socket(mysql);
}
#else
static void set_tls_mode(MYSQL *mysql, tls_mode mode, bool is_tcp)
{
    static const unsigned int modes[] = {SSL_MODE_DISABLED, SSL_MODE_PREFERRED, SSL_MODE_REQUIRED,
                                         SSL_MODE_VERIFY_CA, SSL_MODE_VERIFY_IDENTITY};
    const my_flag yes = true;

    (void)is_tcp;
    if (mode != TLS_UNSAID)
        mysql_options(mysql, MYSQL_OPT_SSL_MODE, &modes[mode - TLS_DISABLED]);
    /* A first login without TLS needs the server's key, as in the other library. */
    if (mode == TLS_DISABLED)
        mysql_options(mysql, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &yes);
}

/* Option files are read last, and win over the URL. */
static bool has_kept_tls_mode(MYSQL *mysql, tls_mode mode, const char *authority)
{
    const unsigned int least = mode == TLS_VERIFY_CA ? SSL_MODE_VERIFY_CA : SSL_MODE_VERIFY_IDENTITY;
    unsigned int used_mode = 0;
    const char *used = NULL;

    mysql_get_option(mysql, MYSQL_OPT_SSL_MODE, &used_mode);
    mysql_get_option(mysql, MYSQL_OPT_SSL_CA, &used);
    return mode < TLS_VERIFY_CA ||
           (used_mode >= least && (authority == NULL || g_strcmp0(used, authority) == 0));
}

int my_socket_of(MYSQL *mysql)
{
    return mysql->net.fd;
}
#endif

/* An option file can turn LOCAL INFILE back on, so the handler refuses as well. */
static int refuse_file(void **context, const char *name, void *data)
{
    (void)context;
    (void)name;
    (void)data;
    return 1;
}

static int read_nothing(void *context, char *buffer, unsigned int size)
{
    (void)context;
    memset(buffer, 0, size);
    return -1;
}

static void close_nothing(void *context)
{
    (void)context;
}

static int explain_refusal(void *context, char *message, unsigned int size)
{
    (void)context;
    g_strlcpy(message, "partread sends no local file to a server", size);
    return ER_NOT_ALLOWED_COMMAND;
}

void my_serve_file(MYSQL *mysql, int (*start)(void **, const char *, void *),
                   int (*fill)(void *, char *, unsigned int), void *data)
{
    mysql_set_local_infile_handler(mysql, start != NULL ? start : refuse_file,
                                   fill != NULL ? fill : read_nothing, close_nothing, explain_refusal, data);
}

static void set_text_option(MYSQL *mysql, enum mysql_option option, const char *value)
{
    if (value != NULL)
        mysql_options(mysql, option, value);
}

static void set_options(MYSQL *mysql, double connect_seconds, double timeout, bool is_target)
{
    const unsigned int sends_rows = is_target;
    const unsigned long largest_packet = 1UL << 30;
    /* The libraries multiply these by 1,000 in an int. */
    const unsigned int connect_limit = (unsigned int)MIN(ceil(connect_seconds), G_MAXINT / 1000);
    const unsigned int silence_limit = (unsigned int)MIN(ceil(timeout), G_MAXINT / 1000);

    mysql_options(mysql, MYSQL_READ_DEFAULT_GROUP, "partread");
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &sends_rows);
    mysql_options(mysql, MYSQL_OPT_MAX_ALLOWED_PACKET, &largest_packet);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_limit);
    if (timeout > 0) {
        mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &silence_limit);
        mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &silence_limit);
    }
    mysql_options4(mysql, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "partread");
    my_serve_file(mysql, NULL, NULL, NULL);
}

/* These fail, harmlessly, on a local socket. */
static void keep_alive(int fd)
{
    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){3}, sizeof(int));
}

/* The client library starts to ignore SIGPIPE for the whole process, which is the host's to decide. */
static void start_library(void)
{
    struct sigaction hosts;

    sigaction(SIGPIPE, NULL, &hosts);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &hosts, NULL);
}

static partread_status login_error(MYSQL *mysql, partread_error *err)
{
    static const char wrapping[] = "cannot be verified: ";
    const char *inner = strstr(mysql_error(mysql), wrapping);
    char *rest = NULL;
    const guint64 code = inner != NULL ? g_ascii_strtoull(inner + strlen(wrapping), &rest, 10) : 0;

    /* MariaDB's library wraps a refusal that comes before TLS, such as "too many connections". */
    if (code != 0)
        my_report((unsigned int)code, "", rest + strspn(rest, " -"), err);
    else
        my_report(mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql), err);
    if (err->cause == PARTREAD_CAUSE_CONNECTION_LOST) {
        err->cause = PARTREAD_CAUSE_OTHER;
        error_hint(err, "check the host and port, and that the server is running");
    }
    return error_prefix(err, "could not connect");
}

partread_status my_login(const char *source, double connect_seconds, double timeout, bool is_target,
                         MYSQL **out, partread_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    g_autoptr(url) parsed = NULL;
    tls_mode mode = TLS_UNSAID;

    TRY(url_parse(source, &parsed, err));
    TRY(check_parameters(parsed, err));
    TRY(parse_tls_mode(parsed, &mode, err));
    pthread_once(&once, start_library);
    MYSQL *mysql = *out = mysql_init(NULL);
    if (mysql == NULL)
        return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");

    /* To the libraries "localhost" means the local socket, even beside a port. */
    const char *socket = url_parameter(parsed, "socket");
    const char *host = socket != NULL ? "localhost" : parsed->host;
    const bool is_tcp =
        socket == NULL && (parsed->port != 0 || (host != NULL && strcmp(host, "localhost") != 0));
    if (is_tcp)
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &(unsigned int){MYSQL_PROTOCOL_TCP});
    set_options(mysql, connect_seconds, timeout, is_target);
    set_tls_mode(mysql, mode, is_tcp);
    if (mode != TLS_DISABLED) {
        set_text_option(mysql, MYSQL_OPT_SSL_CA, url_parameter(parsed, "ssl-ca"));
        set_text_option(mysql, MYSQL_OPT_SSL_CERT, url_parameter(parsed, "ssl-cert"));
        set_text_option(mysql, MYSQL_OPT_SSL_KEY, url_parameter(parsed, "ssl-key"));
    }

    const char *user = parsed->user != NULL ? parsed->user : url_parameter(parsed, "user");
    const char *password = parsed->password != NULL ? parsed->password : url_parameter(parsed, "password");
    if (mysql_real_connect(mysql, host, user, password, parsed->database, parsed->port, socket,
                           CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS) == NULL)
        return login_error(mysql, err);
    /* MariaDB's library goes on in clear text unless it is asked to verify. */
    if (mode >= TLS_REQUIRED && mysql_get_ssl_cipher(mysql) == NULL)
        return error_input(err, "ssl-mode requires TLS, which the server does not offer; turn it on there");
    if (!has_kept_tls_mode(mysql, mode, url_parameter(parsed, "ssl-ca")))
        return error_input(err, "an option file changes how the server's certificate is checked; remove its "
                                "ssl- lines, or make them agree with the URL");
    keep_alive(my_socket_of(mysql));
    return PARTREAD_OK;
}
