/* sasl.c - Thrift's SASL handshake, with PLAIN (RFC 4616) or GSSAPI (RFC 4752). */
#include "sasl.h"

#include "reply.h"

enum { SASL_START = 1, SASL_OK = 2, SASL_BAD = 3, SASL_ERROR = 4, SASL_COMPLETE = 5 };
enum { LENGTH_BYTES = 4, READ_BYTES = 256 * 1024, MOST_LOGIN_BYTES = 64 * 1024, MOST_OFFER = 0xffffff };

/* Appends room for a length, and returns its place. */
static size_t open_frame(byte_buffer *out)
{
    return buffer_fill(out, 0, LENGTH_BYTES);
}

static void close_frame(byte_buffer *out, size_t start)
{
    buffer_patch(out, start, GUINT32_SWAP_LE_BE((uint32_t)(out->size - start - LENGTH_BYTES)), LENGTH_BYTES);
}

static void append_message(byte_buffer *out, uint8_t status, const void *payload, size_t size)
{
    buffer_append_byte(out, status);
    const size_t start = open_frame(out);
    buffer_append(out, payload, size);
    close_frame(out, start);
}

static partread_status write_buffer(wire_stream *wire, const byte_buffer *out, partread_error *err)
{
    return out->has_failed ? buffer_error(err) : wire_write(wire, out->data, out->size, err);
}

/* Takes *left down by what it appends. Memory grows only with the bytes that arrive. */
static partread_status read_part(wire_stream *wire, size_t *left, byte_buffer *to, partread_error *err)
{
    size_t size = MIN(*left, (size_t)READ_BYTES);
    uint8_t *room = buffer_room(to, size);

    TRY(room != NULL ? wire_read_some(wire, room, &size, err) : buffer_error(err));
    to->size += size;
    *left -= size;
    return PARTREAD_OK;
}

static partread_status read_whole(wire_stream *wire, size_t size, byte_buffer *to, partread_error *err)
{
    for (to->size = 0; size > 0;)
        TRY(read_part(wire, &size, to, err));
    return PARTREAD_OK;
}

/* The reason is not shown, since an authenticator may put anything in it. */
static partread_status explain_refusal(const hive_address *address, const byte_buffer *reason,
                                       partread_error *err)
{
    static const char unsupported[] = "Unsupported mechanism";
    const bool is_kerberos = address->auth == AUTH_KERBEROS;

    if (reason->size > 0 && memmem(reason->data, reason->size, unsupported, strlen(unsupported)) != NULL)
        return error_input(err, is_kerberos ? "the server does not accept Kerberos; use auth=plain"
                                            : "the server takes no password, so it wants Kerberos; add "
                                              "auth=kerberos&principal=hive/_HOST@REALM to the URL");
    return is_kerberos ? kerberos_refused(address, err)
                       : error_input(err, "the server refuses the login; check the user and the password");
}

/* Sends the token, after the mechanism's name if there is one, and replaces it by the server's. */
static partread_status exchange(wire_stream *wire, const hive_address *address, const char *mechanism,
                                uint8_t expected, byte_buffer *token, partread_error *err)
{
    g_auto(byte_buffer) out = {.has_failed = token->has_failed};
    uint8_t head[1 + LENGTH_BYTES] = {0};

    if (mechanism != NULL)
        append_message(&out, SASL_START, mechanism, strlen(mechanism));
    append_message(&out, SASL_OK, token->data, token->size);
    TRY(write_buffer(wire, &out, err));
    TRY(wire_read(wire, head, sizeof head, err));
    if (memcmp(head, "HTTP/", sizeof head) == 0)
        return error_input(err, "the server speaks HTTP; add transport=http to the URL");

    const bool is_refusal = head[0] == SASL_BAD || head[0] == SASL_ERROR;
    if ((!is_refusal && head[0] != expected) || thrift_u32(head + 1) > MOST_LOGIN_BYTES)
        return reply_malformed(err);
    TRY(read_whole(wire, thrift_u32(head + 1), token, err));
    return is_refusal ? explain_refusal(address, token, err) : PARTREAD_OK;
}

static partread_status log_in_plainly(wire_stream *wire, const hive_address *address, partread_error *err)
{
    const char *const parts[] = {address->server.user, address_password(address)};
    g_auto(byte_buffer) token = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        buffer_append_byte(&token, 0);
        buffer_append(&token, parts[i], strlen(parts[i]));
    }
    return exchange(wire, address, "PLAIN", SASL_COMPLETE, &token, err);
}

unsigned sasl_choose_qop(unsigned offered, sasl_qop least)
{
    for (unsigned qop = QOP_PRIVACY; qop >= least; qop /= 2)
        if ((offered & qop) != 0)
            return qop;
    return 0;
}

/* Each side names qualities in one byte, and the longest frame that it takes in three. */
static partread_status answer_offer(sasl_layer *layer, sasl_qop least, byte_buffer *token,
                                    partread_error *err)
{
    g_auto(byte_buffer) offer = {0};

    TRY(kerberos_unwrap(layer->guard, QOP_INTEGRITY, token, &offer, err));
    if (offer.size != sizeof(uint32_t))
        return reply_malformed(err);
    const unsigned qop = sasl_choose_qop(offer.data[0], least);
    if (qop == 0)
        return error_input(err, "the server offers less protection than sasl-qop asks for");
    layer->qop = (sasl_qop)qop;
    layer->most_unwrapped =
        kerberos_wrap_limit(layer->guard, layer->qop, thrift_u32(offer.data) & MOST_OFFER);
    if (qop != QOP_AUTH && layer->most_unwrapped == 0)
        return reply_malformed(err);

    const uint32_t choice = GUINT32_TO_BE(qop << 24 | (qop != QOP_AUTH ? MOST_OFFER : 0));
    token->size = 0;
    return kerberos_wrap(layer->guard, QOP_INTEGRITY, &choice, sizeof choice, token, err);
}

static partread_status log_in_by_ticket(sasl_layer *layer, wire_stream *wire, const hive_address *address,
                                        partread_error *err)
{
    g_auto(byte_buffer) token = {0};

    layer->guard = kerberos_new(address);
    TRY(kerberos_step(layer->guard, wire, &token, err));
    TRY(exchange(wire, address, "GSSAPI", SASL_OK, &token, err));
    TRY(kerberos_step(layer->guard, wire, &token, err));
    if (!kerberos_is_established(layer->guard))
        return reply_malformed(err);
    TRY(exchange(wire, address, NULL, SASL_OK, &token, err));
    TRY(answer_offer(layer, address->least_qop, &token, err));
    if (layer->qop == QOP_AUTH)
        g_clear_pointer(&layer->guard, kerberos_free);
    return exchange(wire, address, NULL, SASL_COMPLETE, &token, err);
}

partread_status sasl_log_in(sasl_layer *layer, wire_stream *wire, const hive_address *address,
                            partread_error *err)
{
    layer->is_framed = address->auth != AUTH_NOSASL;
    return address->auth == AUTH_KERBEROS ? log_in_by_ticket(layer, wire, address, err)
           : address->auth == AUTH_PLAIN  ? log_in_plainly(wire, address, err)
                                          : PARTREAD_OK;
}

void sasl_clear(sasl_layer *layer)
{
    g_clear_pointer(&layer->guard, kerberos_free);
    *layer = (sasl_layer){0};
}

partread_status sasl_write(sasl_layer *layer, wire_stream *wire, const uint8_t *data, size_t size,
                           partread_error *err)
{
    g_auto(byte_buffer) out = {0};

    if (!layer->is_framed)
        return wire_write(wire, data, size, err);
    for (size_t done = 0, part = 0; done < size; done += part) {
        const size_t start = open_frame(&out);
        part = layer->guard != NULL ? MIN(size - done, layer->most_unwrapped) : size;
        if (layer->guard != NULL)
            TRY(kerberos_wrap(layer->guard, layer->qop, data + done, part, &out, err));
        else
            buffer_append(&out, data, part);
        close_frame(&out, start);
    }
    return write_buffer(wire, &out, err);
}

/* Java wraps a whole reply as one frame, whatever limit it was told. */
static partread_status read_wrapped(sasl_layer *layer, wire_stream *wire, byte_buffer *inbox,
                                    partread_error *err)
{
    g_auto(byte_buffer) frame = {0};

    if (layer->frame_left > THRIFT_MOST_BYTES)
        return reply_too_long(err);
    TRY(read_whole(wire, layer->frame_left, &frame, err));
    layer->frame_left = 0;
    return kerberos_unwrap(layer->guard, layer->qop, &frame, inbox, err);
}

partread_status sasl_read(sasl_layer *layer, wire_stream *wire, byte_buffer *inbox, partread_error *err)
{
    if (!layer->is_framed)
        return read_part(wire, &(size_t){READ_BYTES}, inbox, err);
    for (const size_t before = inbox->size; inbox->size == before;) {
        uint8_t length[LENGTH_BYTES] = {0};
        if (layer->frame_left == 0) {
            TRY(wire_read(wire, length, sizeof length, err));
            layer->frame_left = thrift_u32(length);
        } else {
            TRY(layer->guard != NULL ? read_wrapped(layer, wire, inbox, err)
                                     : read_part(wire, &layer->frame_left, inbox, err));
        }
    }
    return PARTREAD_OK;
}
