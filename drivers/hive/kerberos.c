#include "kerberos.h"

#include "../kit/task.h"

#include <gssapi/gssapi_krb5.h>

/* A step that is given up goes on in its thread, which holds a reference. */
struct kerberos {
    char *principal;
    bool has_own_principal, is_for_http;
    gss_ctx_id_t context;
    byte_buffer token;
    OM_uint32 major, minor, flags;
    char *reason; /* of a failure; the library keeps it only in the thread that failed */
};

kerberos *kerberos_new(const hive_address *address)
{
    kerberos *self = g_atomic_rc_box_new0(kerberos);

    self->principal = g_strdup(address->principal);
    self->has_own_principal = address->has_own_principal;
    self->is_for_http = address->http_path != NULL;
    self->major = GSS_S_CONTINUE_NEEDED;
    return self;
}

static void clear(void *data)
{
    kerberos *self = data;

    gss_delete_sec_context(&self->minor, &self->context, GSS_C_NO_BUFFER);
    buffer_clear(&self->token);
    g_free(self->principal);
    g_free(self->reason);
}

static void release(void *data)
{
    g_atomic_rc_box_release_full(data, clear);
}

void kerberos_free(kerberos *self)
{
    release(self);
}

static void move_buffer(gss_buffer_desc *from, byte_buffer *to)
{
    buffer_append(to, from->value, from->length);
    gss_release_buffer(&(OM_uint32){0}, from);
}

static char *status_text(OM_uint32 major, OM_uint32 minor)
{
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    OM_uint32 ignored = 0, more = 0;

    gss_display_status(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &text);
    char *copy = g_utf8_make_valid(text.value != NULL ? text.value : "", (gssize)text.length);
    gss_release_buffer(&ignored, &text);
    return copy;
}

static void initiate(kerberos *self, gss_name_t server, gss_OID mechanism, OM_uint32 wanted)
{
    gss_buffer_desc given = {self->token.size, self->token.data}, answer = GSS_C_EMPTY_BUFFER;

    self->major =
        gss_init_sec_context(&self->minor, GSS_C_NO_CREDENTIAL, &self->context, server, mechanism, wanted, 0,
                             GSS_C_NO_CHANNEL_BINDINGS, &given, NULL, &answer, &self->flags, NULL);
    self->token.size = 0;
    move_buffer(&answer, &self->token);
}

static void run_step(void *data)
{
    static gss_OID_desc spnego = {6, (void *)"\x2b\x06\x01\x05\x05\x02"};
    kerberos *self = data;
    gss_buffer_desc text = {strlen(self->principal), self->principal};
    gss_name_t server = GSS_C_NO_NAME;

    self->major = gss_import_name(
        &self->minor, &text,
        self->has_own_principal ? (gss_OID)GSS_KRB5_NT_PRINCIPAL_NAME : GSS_C_NT_HOSTBASED_SERVICE, &server);
    if (!GSS_ERROR(self->major))
        initiate(self, server, (gss_OID)gss_mech_krb5,
                 GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG);
    /* By now the ticket is in the cache. SPNEGO would have hidden why there is none. */
    if (!GSS_ERROR(self->major) && self->is_for_http) {
        gss_delete_sec_context(&self->minor, &self->context, GSS_C_NO_BUFFER);
        self->token.size = 0;
        initiate(self, server, &spnego, 0);
    }
    if (GSS_ERROR(self->major))
        self->reason = status_text(self->major, self->minor);
    gss_release_name(&(OM_uint32){0}, &server);
}

static partread_status explain(const kerberos *self, partread_error *err)
{
    const krb5_error_code code = (krb5_error_code)self->minor;

    if (GSS_ROUTINE_ERROR(self->major) == GSS_S_CREDENTIALS_EXPIRED || code == KRB5KRB_AP_ERR_TKT_EXPIRED)
        return error_input(err, "the Kerberos ticket has expired; get a new one with kinit");
    if (GSS_ROUTINE_ERROR(self->major) == GSS_S_NO_CRED || code == KRB5_FCC_NOFILE)
        return error_input(err, "there is no Kerberos ticket: %s; get one with kinit", self->reason);
    if (code == KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN)
        return error_input(
            err, "the KDC knows no principal %s; add the server's principal to the URL, as principal=NAME",
            self->principal);
    if (code == KRB5_KDC_UNREACH)
        return error_system(err, PARTREAD_CAUSE_OTHER, "cannot get a Kerberos ticket for %s: %s",
                            self->principal, self->reason);
    return error_input(err, "the Kerberos login to %s failed: %s; check principal and krb5.conf",
                       self->principal, self->reason);
}

partread_status kerberos_step(kerberos *self, const wire_stream *wire, byte_buffer *token,
                              partread_error *err)
{
    const double deadline = MIN(wire->deadline, clock_now() + base_connect_seconds(wire->base));

    self->token = *token;
    *token = (byte_buffer){0};
    g_autoptr(task) work = task_start(run_step, release, g_atomic_rc_box_acquire(self));
    const wait_result result = task_wait(work, wire->base, deadline);
    if (result != WAIT_READY)
        return result == WAIT_CANCELLED
                   ? error_cancelled(err)
                   : error_system(
                         err, PARTREAD_CAUSE_OTHER,
                         "timed out waiting for the Kerberos KDC; check krb5.conf, or raise --timeout");
    *token = self->token;
    self->token = (byte_buffer){0};
    return GSS_ERROR(self->major) ? explain(self, err) : token->has_failed ? buffer_error(err) : PARTREAD_OK;
}

bool kerberos_is_established(const kerberos *self)
{
    return self->major == GSS_S_COMPLETE && (self->flags & GSS_C_MUTUAL_FLAG) != 0;
}

partread_status kerberos_refused(const hive_address *address, partread_error *err)
{
    return error_input(err,
                       "the server refuses the Kerberos ticket for %s; check that this is its principal, and "
                       "that the clocks agree",
                       address->principal);
}

size_t kerberos_wrap_limit(const kerberos *self, sasl_qop qop, uint32_t size)
{
    OM_uint32 minor = 0, limit = 0;

    gss_wrap_size_limit(&minor, self->context, qop == QOP_PRIVACY, GSS_C_QOP_DEFAULT, size, &limit);
    return limit;
}

/* A status that is no error still tells of a message that was repeated, or of one that was dropped. */
static partread_status check_protection(OM_uint32 major, OM_uint32 minor, bool is_too_weak,
                                        const byte_buffer *out, partread_error *err)
{
    if (major == GSS_S_COMPLETE && !is_too_weak)
        return out->has_failed ? buffer_error(err) : PARTREAD_OK;
    g_autofree char *reason = major == GSS_S_COMPLETE ? g_strdup("no encryption") : status_text(major, minor);
    return error_system(err, PARTREAD_CAUSE_OTHER, "a message has failed Kerberos's protection: %s", reason);
}

partread_status kerberos_wrap(kerberos *self, sasl_qop qop, const void *data, size_t size, byte_buffer *out,
                              partread_error *err)
{
    gss_buffer_desc plain = {size, (void *)data}, wrapped = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor = 0;
    int is_encrypted = 0;
    const OM_uint32 major = gss_wrap(&minor, self->context, qop == QOP_PRIVACY, GSS_C_QOP_DEFAULT, &plain,
                                     &is_encrypted, &wrapped);

    move_buffer(&wrapped, out);
    return check_protection(major, minor, qop == QOP_PRIVACY && !is_encrypted, out, err);
}

partread_status kerberos_unwrap(kerberos *self, sasl_qop qop, const byte_buffer *wrapped, byte_buffer *out,
                                partread_error *err)
{
    gss_buffer_desc given = {wrapped->size, wrapped->data}, plain = GSS_C_EMPTY_BUFFER;
    OM_uint32 minor = 0;
    int is_encrypted = 0;
    const OM_uint32 major = gss_unwrap(&minor, self->context, &given, &plain, &is_encrypted, NULL);

    move_buffer(&plain, out);
    return check_protection(major, minor, qop == QOP_PRIVACY && !is_encrypted, out, err);
}
