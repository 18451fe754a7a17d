/* Control groups' quotas, read from made-up files. */
#include "base/system.h"
#include "harness.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    char *copy = strdup(path);
    CHECK(copy);
    for (char *slash = copy; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        mkdir(copy, 0700);
    }
    free(copy);
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* `files` holds a path and its text in turn, and ends with NULL. */
static size_t quota(const char *membership, const char *const *files) {
    char folder[] = "/tmp/cokit-cgroup-XXXXXX";
    CHECK(mkdtemp(folder) && chdir(folder) == 0);
    write_file("membership", membership);
    for (; *files; files += 2) write_file(files[0], files[1]);
    size_t result = cco_cgroup_quota("membership", ".");
    CHECK(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    return result;
}

#define QUOTA(membership, ...) quota(membership, (const char *const[]){__VA_ARGS__, NULL})

TEST(quota_is_rounded_up_to_whole_cpus) {
    CHECK_EQUAL(QUOTA("0::/\n", "cpu.max", "200000 100000\n"), 2);
    CHECK_EQUAL(QUOTA("0::/job\n", "job/cpu.max", "250000 100000\n"), 3);
    CHECK_EQUAL(QUOTA("0::/job", "job/cpu.max", "1000 100000"), 1);
}

TEST(tightest_quota_among_the_ancestors_applies) {
    CHECK_EQUAL(QUOTA("0::/a/b/c:d\n", "a/b/c:d/cpu.max", "max 100000\n", "a/b/cpu.max", "800000 100000\n", "a/cpu.max",
                      "300000 100000\n", "other/cpu.max", "100000 100000\n"),
                3);
}

TEST(version_1_quota_comes_from_the_cpu_controller_alone) {
    CHECK_EQUAL(QUOTA("5:cpuset:/set\n4:cpuacct,cpu:/job\n", "cpu/job/cpu.cfs_quota_us", "400000\n",
                      "cpu/job/cpu.cfs_period_us", "100000\n", "cpu/set/cpu.cfs_quota_us", "100000\n",
                      "cpu/set/cpu.cfs_period_us", "100000\n"),
                4);
}

TEST(unlimited_missing_or_garbled_files_set_no_quota) {
    CHECK(cco_cgroup_quota("/nonexistent", "/nonexistent") == SIZE_MAX);
    CHECK(QUOTA("0::/\n", "cpu.max", "max 100000\n") == SIZE_MAX);
    CHECK(QUOTA("1:cpu:/\n", "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n") == SIZE_MAX);
    CHECK(QUOTA("0::/\n", "cpu.max", "100000 0\n") == SIZE_MAX);
    CHECK(QUOTA("0::/\n", "cpu.max", "") == SIZE_MAX);
    CHECK(QUOTA("nonsense\n\n0:\n", "cpu.max", "100000 100000\n") == SIZE_MAX);
}
