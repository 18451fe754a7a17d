#include "debug/report.h"

#include <inttypes.h>
#include <signal.h>

void cco_write_count(size_t count, FILE *out) {
    if (count < 1000) {
        fprintf(out, "%zu", count);
        return;
    }
    cco_write_count(count / 1000, out);
    fprintf(out, ",%03zu", count % 1000);
}

cco_duration_text cco_duration_in_words(int64_t nanoseconds) {
    static const struct {
        int64_t length;
        const char *name;
    } units[] = {{3600 * CCO_SECOND, "h"}, {60 * CCO_SECOND, "min"}, {CCO_SECOND, "s"}, {CCO_MILLISECOND, "ms"}};
    size_t unit = 0;
    while (units[unit].length > CCO_MILLISECOND && nanoseconds < 2 * units[unit].length) unit++;
    cco_duration_text words;
    snprintf(words.text, sizeof words.text, "%" PRId64 " %s", nanoseconds / units[unit].length, units[unit].name);
    return words;
}

cco_status cco_spawn_quiet_thread(const char *name, void *(*main)(void *)) {
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    cco_status status = cco_spawn_thread(name, main, NULL);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return status;
}
