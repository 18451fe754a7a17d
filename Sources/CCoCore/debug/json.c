#include "debug/json.h"

/* The length of the character that starts at `text`, by RFC 3629's table, or 0 if there is none. */
static size_t character_length(const uint8_t *text, size_t available) {
    uint8_t first = text[0];
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc2 || first > 0xf4 || length > available) return 0;
    uint8_t lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, lowest = 0x80, highest = 0xbf) {
        if (text[i] < lowest || text[i] > highest) return 0;
    }
    return length;
}

static char *three_digits(char *end, uint32_t number) {
    end[0] = (char)('0' + number / 100);
    end[1] = (char)('0' + number / 10 % 10);
    end[2] = (char)('0' + number % 10);
    return end + 3;
}

char *cco_json_number(char *end, uint64_t number) {
    if (number >= 1000) return three_digits(cco_json_number(end, number / 1000), number % 1000);
    if (number >= 100) return three_digits(end, (uint32_t)number);
    if (number >= 10) *end++ = (char)('0' + number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

char *cco_json_microseconds(char *end, int64_t nanoseconds) {
    end = cco_json_number(end, (uint64_t)nanoseconds / 1000);
    *end = '.';
    return three_digits(end + 1, (uint64_t)nanoseconds % 1000);
}

char *cco_json_text(char *end, const char *text, size_t length) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t i = 0, taken; i < length; i += taken) {
        taken = 1;
        if (bytes[i] >= 0x80) {
            size_t whole = character_length(bytes + i, length - i);
            end = whole ? mempcpy(end, text + i, taken = whole) : CCO_JSON_LITERAL(end, "\\ufffd");
        } else if (bytes[i] < ' ' || text[i] == '\\') {
            /* Even a backslash: Perfetto 52 rejects a file in which a string ends with its short escape. */
            end = CCO_JSON_LITERAL(end, "\\u00");
            *end++ = (char)('0' + bytes[i] / 16);
            *end++ = "0123456789abcdef"[bytes[i] % 16];
        } else {
            if (text[i] == '"') *end++ = '\\';
            *end++ = text[i];
        }
    }
    return end;
}
