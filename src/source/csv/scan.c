#include "source/csv/scan.h"

#include "base/bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BLOCK = 64 };

static inline quote_state next_state(csv_form form, quote_state state, char c)
{
    const bool is_escape = c == '\\' && form.has_escapes;

    if (state == ESCAPED_IN_BARE || state == ESCAPED_IN_QUOTES)
        return state == ESCAPED_IN_BARE ? IN_BARE : IN_QUOTES;
    if (state == IN_QUOTES)
        return c == form.quote ? AFTER_QUOTE : is_escape ? ESCAPED_IN_QUOTES : IN_QUOTES;
    if (c == form.delimiter || c == form.newline)
        return AT_START;
    if (c == form.quote && c != '\0')
        return state == IN_BARE ? IN_BARE : IN_QUOTES;
    return state == AFTER_QUOTE && c != '\r' ? BROKEN : is_escape ? ESCAPED_IN_BARE : IN_BARE;
}

static void scan_bytes(csv_form form, const char *text, size_t from, size_t to, size_t size, csv_scan *out)
{
    csv_scan own = *out;

    for (size_t at = from; at < to && own.state != BROKEN; at++) {
        const bool is_stray_return = own.state == AFTER_QUOTE && text[at] == '\r' && form.newline == '\n' &&
                                     at + 1 < size && text[at + 1] != '\n';
        own.state = is_stray_return ? BROKEN : next_state(form, own.state, text[at]);
        if (own.state != AT_START)
            continue;
        own.ends[own.fields++] = (uint32_t)at;
        if (text[at] == form.newline)
            own.row_ends[own.rows++] = (uint32_t)own.fields;
    }
    *out = own;
}

#ifdef __x86_64__
/* Gives a bit for each byte of a block that is that character. */
typedef uint64_t (*finder)(const char *block, char wanted);

INLINE uint64_t find_sse2(const char *block, char wanted)
{
    uint64_t bits = 0;

    for (int n = 0; n < BLOCK; n += 16)
        bits |= (uint64_t)_mm_movemask_epi8(
                    _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(block + n)), _mm_set1_epi8(wanted)))
                << n;
    return bits;
}

__attribute__((target("avx2"))) INLINE uint64_t find_avx2(const char *block, char wanted)
{
    const __m256i all = _mm256_set1_epi8(wanted);

    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), all)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(
               _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + 32)), all))
               << 32;
}

/* Takes every quote for one that opens or closes, and so clears the *ends inside quotes. False if that
 * is not so, because some quote stands where neither can. */
INLINE bool follow_quotes(uint64_t quotes, uint64_t line_returns, uint64_t *ends, quote_state *state)
{
    uint64_t inside = quotes;

    for (int shift = 1; shift < BLOCK; shift *= 2)
        inside ^= inside << shift;
    inside = *state == IN_QUOTES ? ~inside : inside;
    const uint64_t openers = quotes & inside, closers = quotes & ~inside, outside = *ends & ~inside;
    const uint64_t after_closers = closers << 1 | (*state == AFTER_QUOTE);
    if ((openers & ~(outside << 1 | (*state == AT_START) | after_closers)) != 0 ||
        (after_closers & ~(*ends | quotes | line_returns)) != 0)
        return false;
    *ends = outside;
    *state = inside >> 63 != 0    ? IN_QUOTES
             : closers >> 63 != 0 ? AFTER_QUOTE
             : outside >> 63 != 0 ? AT_START
                                  : IN_BARE;
    return true;
}

/* The bytes that follow an escape. Turns a state after one into that which it interrupts. */
INLINE uint64_t follow_escapes(uint64_t backslashes, quote_state *state)
{
    uint64_t escaped = *state == ESCAPED_IN_BARE || *state == ESCAPED_IN_QUOTES;

    if (escaped != 0)
        *state = *state == ESCAPED_IN_BARE ? IN_BARE : IN_QUOTES;
    for (backslashes &= ~escaped; backslashes != 0; backslashes &= (backslashes - 1) & ~escaped)
        escaped |= (backslashes & -backslashes) << 1;
    return escaped;
}

/* Eight at a time, whether there are that many or not, since the number of them is hard to predict. */
INLINE void put_ends(uint32_t *to, uint32_t base, uint64_t bits)
{
    for (; bits != 0; to += 8) {
#pragma GCC unroll 8
        for (int n = 0; n < 8; n++, bits &= bits - 1)
            to[n] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    }
}

INLINE size_t scan_blocks(finder find, csv_form form, bool has_escapes, const char *text, size_t size,
                          csv_scan *out)
{
    const uint64_t quoting = form.quote != '\0' ? UINT64_MAX : 0;
    csv_scan own = *out;
    size_t at = 0;

    for (; at + BLOCK <= size && own.state != BROKEN; at += BLOCK) {
        quote_state state = own.state;
        const uint64_t backslashes = has_escapes ? find(text + at, '\\') : 0;
        const uint64_t unescaped = has_escapes ? ~follow_escapes(backslashes, &state) : UINT64_MAX;
        const uint64_t quotes = find(text + at, form.quote) & quoting & unescaped,
                       lines = find(text + at, form.newline);
        uint64_t ends = (find(text + at, form.delimiter) | lines) & unescaped;
        if (quotes == 0 && state <= IN_BARE) {
            state = ends >> 63 != 0 ? AT_START : IN_BARE;
        } else if (!follow_quotes(quotes, find(text + at, '\r') & lines >> 1, &ends, &state)) {
            *out = own;
            scan_bytes(form, text, at, at + BLOCK, size, out);
            own = *out;
            continue;
        }
        own.state = (backslashes & unescaped) >> 63 != 0 ? next_state(form, state, '\\') : state;
        for (uint64_t left = lines & ends; left != 0; left &= left - 1)
            own.row_ends[own.rows++] =
                (uint32_t)own.fields + (uint32_t)__builtin_popcountll(ends & (left ^ (left - 1)));
        put_ends(own.ends + own.fields, (uint32_t)at, ends);
        own.fields += (size_t)__builtin_popcountll(ends);
    }
    *out = own;
    return at;
}

static size_t scan_sse2(csv_form form, const char *text, size_t size, csv_scan *out)
{
    return form.has_escapes ? scan_blocks(find_sse2, form, true, text, size, out)
                            : scan_blocks(find_sse2, form, false, text, size, out);
}

__attribute__((target("avx2,bmi,popcnt"))) static size_t scan_avx2(csv_form form, const char *text,
                                                                   size_t size, csv_scan *out)
{
    return form.has_escapes ? scan_blocks(find_avx2, form, true, text, size, out)
                            : scan_blocks(find_avx2, form, false, text, size, out);
}
#endif

scan_method scan_best_method(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") ? SCAN_AVX2 : SCAN_SSE2;
#else
    return SCAN_PORTABLE;
#endif
}

void scan_rows(__attribute__((unused)) scan_method method, csv_form form, const char *text, size_t size,
               csv_scan *out)
{
    size_t done = 0;

    *out = (csv_scan){out->ends, out->row_ends, 0, 0, AT_START};
#ifdef __x86_64__
    if (method != SCAN_PORTABLE)
        done = (method == SCAN_AVX2 ? scan_avx2 : scan_sse2)(form, text, size, out);
#endif
    scan_bytes(form, text, done, size, size, out);
}

quote_state scan_quotes(csv_form form, quote_state state, const char *text, size_t size)
{
    const char *const end = text + size;

    while ((form.has_escapes || form.quote == '\0') && text < end && state != BROKEN)
        state = next_state(form, state, *text++);
    while (text < end && state != BROKEN) {
        const char *quote = state == AFTER_QUOTE ? text : memchr(text, form.quote, (size_t)(end - text));
        const char *stop = quote != NULL ? quote : end;
        if (stop > text)
            state = next_state(form, state, stop[-1]);
        if (quote == NULL)
            break;
        state = next_state(form, state, *quote);
        text = quote + 1;
    }
    return state;
}

uint64_t count_bytes(const char *text, size_t size, char wanted)
{
    uint64_t count = 0;

    for (const char *const end = text + size;
         text < end && (text = memchr(text, wanted, (size_t)(end - text))) != NULL; text++)
        count++;
    return count;
}

char *scan_unquote(char *field, size_t *size)
{
    const char quote = *field;
    char *const start = field + 1, *const end = field + *size - 1,
                *to = memchr(start, quote, (size_t)(end - start));

    for (const char *from = to; to != NULL && from < end; from += 1 + (*from == quote))
        *to++ = *from;
    *size = (size_t)((to != NULL ? to : end) - start);
    return start;
}
