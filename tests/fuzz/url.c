/* url.c - libFuzzer target for source URLs.
 *
 * sources: drivers/kit/url.c src/base/error.c
 *
 * Each input is parsed as a whole URL, and again as the unescaped password of a sound one. */
#include "../../drivers/kit/url.h"

#include <stdlib.h>
#include <string.h>

#define MARK "sEcReT"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Escaping must not change what a URL means. */
static void parse_whole(const char *text)
{
    g_autoptr(url) parsed = NULL;
    g_autoptr(url) again = NULL;
    partread_error err;

    if (url_parse(text, &parsed, &err) != PARTREAD_OK) {
        require(err.status == PARTREAD_ERR_INPUT);
        return;
    }
    require(url_parse(parsed->escaped, &again, &err) == PARTREAD_OK);
    require(g_strcmp0(parsed->user, again->user) == 0);
    require(g_strcmp0(parsed->password, again->password) == 0);
    require(g_strcmp0(parsed->host, again->host) == 0);
    require(g_strcmp0(parsed->database, again->database) == 0);
    require(parsed->port == again->port);
}

/* No piece of the password may end up where a message would show it. */
static void parse_as_password(const char *password)
{
    g_autofree char *text = g_strconcat("mysql://me:" MARK, password, MARK "@server/shop", NULL);
    g_autoptr(url) parsed = NULL;
    partread_error err;

    if (url_parse(text, &parsed, &err) != PARTREAD_OK) {
        require(strstr(err.message, MARK) == NULL);
        return;
    }
    require(g_strcmp0(parsed->user, "me") == 0);
    /* A password such as a@b/c?user=d spells a sound URL of its own. */
    if (parsed->parameters->len > 0) {
        require(!parsed->can_quote_parameters);
        return;
    }
    require(g_strcmp0(parsed->host, "server") == 0);
    require(g_strcmp0(parsed->database, "shop") == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size > 0 ? (const char *)data : "", size);
    g_autofree char *with_scheme = g_strconcat("postgresql://", text, NULL);

    parse_whole(text);
    parse_whole(with_scheme);
    parse_as_password(text);
    return 0;
}
