#include "base/system.h"
#include "base/text.h"

#include <sys/param.h>
#include <unistd.h>

/* The file's number at `position`, or 0. "max" and -1, which mean no quota, come out as 0 or less. */
static long read_number(const char *folder, const char *name, int position) {
    char text[64];
    char *rest = text;
    long number = 0;
    cco_read_file(text, sizeof text, "%s/%s", folder, name);
    for (int i = 0; i <= position; i++) number = strtol(rest, &rest, 10);
    return number;
}

static size_t quota_of(const char *folder, bool is_version_2) {
    long quota = read_number(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    long period = is_version_2 ? read_number(folder, "cpu.max", 1) : read_number(folder, "cpu.cfs_period_us", 0);
    return quota > 0 && period > 0 ? (size_t)((quota + period - 1) / period) : SIZE_MAX;
}

static bool lists_cpu(char *controllers) {
    for (char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0) return true;
    }
    return false;
}

/* Each line is ID:CONTROLLERS:PATH, with no controllers in version 2. A quota on any ancestor applies too. */
size_t cco_cgroup_quota(const char *membership, const char *mount) {
    size_t tightest = SIZE_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return tightest;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group) continue;
        bool is_version_2 = !*controllers;
        if (!is_version_2 && !lists_cpu(controllers)) continue;
        for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
            char folder[PATH_MAX];
            *end = 0;
            snprintf(folder, sizeof folder, "%s%s%s", mount, is_version_2 ? "" : "/cpu", group);
            size_t quota = quota_of(folder, is_version_2);
            tightest = MIN(tightest, quota);
        }
    }
    fclose(file);
    return tightest;
}

size_t cco_cpu_count(void) {
    static _Atomic size_t known;
    size_t count = CCO_LOAD(known, relaxed);
    if (count) return count;
    cpu_set_t allowed; /* the main thread's: the caller's own may have been narrowed */
    bool has_affinity = sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0;
    count = (size_t)(has_affinity ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    size_t quota = cco_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    count = MIN(count, quota);
    CCO_STORE(known, count, relaxed);
    return count;
}
