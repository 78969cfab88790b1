/* login.c - from a URL to a connection, with either client library. */
#include "base/installed.h"
#include "mysql_driver.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>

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

int my_socket_of(MYSQL *mysql)
{
#ifdef MARIADB_PACKAGE_VERSION_ID
    return mysql_get_socket(mysql);
#else
    return mysql->net.fd;
#endif
}

/* A target allows LOCAL INFILE, but only for its own rows. */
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

static void set_file_options(MYSQL *mysql, GHashTable *options)
{
    static const struct {
        const char *name;
        enum mysql_option option;
    } passed[] = {
        {"init-command", MYSQL_INIT_COMMAND},           {"plugin-dir", MYSQL_PLUGIN_DIR},
        {"default-auth", MYSQL_DEFAULT_AUTH},           {"bind-address", MYSQL_OPT_BIND},
        {"server-public-key", MYSQL_SERVER_PUBLIC_KEY}, {"server-public-key-path", MYSQL_SERVER_PUBLIC_KEY},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        const char *value = g_hash_table_lookup(options, passed[i].name);
        if (value != NULL)
            mysql_options(mysql, passed[i].option, value);
    }
    if (my_option_is_on(options, "compress"))
        mysql_options(mysql, MYSQL_OPT_COMPRESS, NULL);
#ifndef MARIADB_PACKAGE_VERSION_ID
    /* This leaves the library only .mylogin.cnf, which it alone can read, and which says nothing of TLS. */
    mysql_options(mysql, MYSQL_READ_DEFAULT_FILE, "/dev/null");
    mysql_options(mysql, MYSQL_READ_DEFAULT_GROUP, "partread");
#endif
}

static void set_options(MYSQL *mysql, double connect_seconds, double timeout, bool is_target)
{
    const unsigned int sends_rows = is_target;
    const unsigned long largest_packet = 1UL << 30;
    /* The libraries multiply these by 1,000 in an int. */
    const unsigned int connect_limit = (unsigned int)MIN(ceil(connect_seconds), G_MAXINT / 1000);
    const unsigned int silence_limit = (unsigned int)MIN(ceil(timeout), G_MAXINT / 1000);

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

typedef struct {
    const char *host, *socket;
    uint16_t port;
    bool is_tcp;
} place;

static const char *or_option(const char *given, GHashTable *options, const char *name)
{
    return given != NULL ? given : g_hash_table_lookup(options, name);
}

/* To the libraries "localhost" means the local socket, even beside a port. */
static place find_place(const url *source, GHashTable *options)
{
    const char *socket = url_parameter(source, "socket"), *port = g_hash_table_lookup(options, "port");
    const char *protocol = g_hash_table_lookup(options, "protocol");
    place found = {.host = socket != NULL ? "localhost" : or_option(source->host, options, "host"),
                   .socket = or_option(socket, options, "socket"),
                   .port =
                       source->port != 0 || port == NULL ? source->port : (uint16_t)strtoul(port, NULL, 10)};

    found.is_tcp = socket == NULL &&
                   (source->port != 0 || (protocol != NULL && g_ascii_strcasecmp(protocol, "tcp") == 0) ||
                    (found.host != NULL && found.host[0] != '\0' && strcmp(found.host, "localhost") != 0));
    return found;
}

static partread_status log_in(MYSQL *mysql, const url *source, partread_error *err)
{
    g_autoptr(GHashTable) options = my_read_option_files();
    g_autoptr(GHashTable) of_clients = my_read_tls_of_clients();
    const place where = find_place(source, options);
    const char *user = source->user != NULL ? source->user : url_parameter(source, "user");
    const char *password = source->password != NULL ? source->password : url_parameter(source, "password");
    my_tls tls;

    if (where.is_tcp)
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &(unsigned int){MYSQL_PROTOCOL_TCP});
    set_file_options(mysql, options);
    TRY(my_set_tls(mysql, source, options, of_clients,
                   !where.is_tcp        ? NULL
                   : where.host != NULL ? where.host
                                        : "",
                   &tls, err));
    if (mysql_real_connect(mysql, where.host, or_option(user, options, "user"),
                           or_option(password, options, "password"),
                           or_option(source->database, options, "database"), where.port, where.socket,
                           CLIENT_MULTI_STATEMENTS | CLIENT_MULTI_RESULTS) == NULL)
        return my_tls_has_refused(mysql, &tls, err) ? err->status : login_error(mysql, err);
    socket_keep_alive(my_socket_of(mysql));
    return PARTREAD_OK;
}

partread_status my_login(const char *source, double connect_seconds, double timeout, bool is_target,
                         MYSQL **out, partread_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    g_autoptr(url) parsed = NULL;

    TRY(url_parse(source, &parsed, err));
    TRY(check_parameters(parsed, err));
    TRY(url_refuse_repeats(parsed, err));
    pthread_once(&once, start_library);
    MYSQL *mysql = *out = mysql_init(NULL);
    if (mysql == NULL)
        return error_system(err, PARTREAD_CAUSE_OTHER, "out of memory");
    /* A bundle has the library's ways to log in beside it. */
    if (bundled_or("", NULL) != NULL)
        mysql_options(mysql, MYSQL_PLUGIN_DIR, bundled_or("", NULL));
    set_options(mysql, connect_seconds, timeout, is_target);
    return log_in(mysql, parsed, err);
}
