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

char *cco_json_number(char *end, uint64_t number) {
    for (uint64_t rest = number; end++, rest >= 10;) rest /= 10;
    char *digit = end;
    do {
        *--digit = (char)('0' + number % 10);
    } while (number /= 10);
    return end;
}

char *cco_json_microseconds(char *end, int64_t nanoseconds) {
    end = cco_json_number(end, (uint64_t)nanoseconds / 1000);
    cco_json_number(end, 1000 + (uint64_t)nanoseconds % 1000);
    *end = '.'; /* over the 1, which kept the zeros after it */
    return end + 4;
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
