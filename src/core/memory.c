#include "core/memory.h"

#include "core/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void *out_of_memory(double bytes, struct error *error) {
    error_set(error, TAKT_MACHINE,
              "out of memory while asking for %s; use more hosts or a smaller network",
              format_bytes(bytes).text);
    return NULL;
}

void *allocate(size_t count, size_t size, struct error *error) {
    void *block = calloc(MAX(count, 1), size);
    return block ? block : out_of_memory((double)count * (double)size, error);
}

void *allocate_pages(size_t bytes, struct error *error) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t kept = ceil_div(MAX(bytes, 1), page) * page;
    char *mapped =
        mmap(NULL, kept + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return out_of_memory((double)bytes, error);
    const size_t lead = -(uintptr_t)mapped % HUGE_PAGE;
    if (lead > 0)
        munmap(mapped, lead);
    munmap(mapped + lead + kept, HUGE_PAGE - lead);
    madvise(mapped + lead, kept, MADV_HUGEPAGE);
    return mapped + lead;
}

void release_pages(void *pages, size_t bytes) {
    if (pages)
        munmap(pages, MAX(bytes, 1));
}

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t size,
               struct error *error) {
    size_t grown = MAX(needed, *capacity + *capacity / 2 + 8);
    void *items = NULL;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, size);
    if (!items)
        return out_of_memory((double)grown * (double)size, error) != NULL;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

/* The rest of the first line of a kernel file that contains `label`, or false. */
static bool kernel_text(const char *path, const char *label, char *rest, size_t size) {
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, label);
    fclose(file);
    if (found) {
        found += strlen(label);
        snprintf(rest, size, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found != NULL;
}

static uint64_t kernel_number(const char *path, const char *label, uint64_t unit, uint64_t absent) {
    char text[64];
    char *end = text;
    uint64_t number = kernel_text(path, label, text, sizeof text) ? strtoull(text, &end, 10) : 0;
    return end == text ? absent : number * unit;
}

/* Batch systems cap a job through any ancestor of its control group. */
static uint64_t control_group_limit(const char *label, const char *root, const char *name) {
    char group[PATH_MAX];
    uint64_t limit = UINT64_MAX;
    if (!kernel_text("/proc/self/cgroup", label, group, sizeof group))
        return limit;
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        uint64_t here = kernel_number(path, "", 1, UINT64_MAX);
        limit = MIN(limit, here);
    }
    return limit;
}

uint64_t memory_available_on_host(void) {
    uint64_t host = kernel_number("/proc/meminfo", "MemAvailable:", 1024, UINT64_MAX);
    uint64_t version2 = control_group_limit("0::", "/sys/fs/cgroup", "memory.max");
    uint64_t version1 =
        control_group_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
    return MIN(host, MIN(version1, version2));
}

uint64_t memory_available_to_process(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    uint64_t used = kernel_number("/proc/self/status", "VmSize:", 1024, 0);
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

/* getrusage() would also count what the parent held when it started us. */
uint64_t memory_peak_rss(void) {
    return kernel_number("/proc/self/status", "VmHWM:", 1024, 0);
}
