#include "core/memory.h"

#include "core/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void *out_of_memory(double bytes, takt_error *error) {
    takt_fail(error, TAKT_MACHINE,
              "out of memory while asking for %s; use more hosts or a smaller network",
              format_bytes(bytes).text);
    return NULL;
}

void *allocate(size_t count, size_t size, takt_error *error) {
    void *block = calloc(MAX(count, 1), size);
    return block ? block : out_of_memory((double)count * (double)size, error);
}

void *allocate_huge(size_t bytes, takt_error *error) {
    char *block = allocate(bytes, 1, error);
    const size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (block && bytes >= lead + HUGE_PAGE)
        madvise(block + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void *allocate_sparse(size_t bytes, takt_error *error) {
    void *mapped =
        mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapped == MAP_FAILED ? out_of_memory((double)bytes, error) : mapped;
}

void *allocate_pages(size_t bytes, takt_error *error) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t kept = ceil_div(MAX(bytes, 1), page) * page;
    char *mapped = allocate_sparse(kept + HUGE_PAGE, error);
    if (!mapped)
        return NULL;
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

void memory_clear(void *start, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t lead = MIN(-(uintptr_t)start % page, bytes);
    const size_t whole = (bytes - lead) / page * page;
    const bool given = madvise((char *)start + lead, whole, MADV_DONTNEED) == 0; /* unless locked */
    const size_t rest = given ? lead + whole : lead;
    memset(start, 0, lead);
    memset((char *)start + rest, 0, bytes - rest);
}

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t size,
               takt_error *error) {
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

/* The rest of the first line of a kernel file in which a word starts with `label`, or false. */
static bool kernel_text(const char *folder, const char *name, const char *label, char *rest,
                        size_t size) {
    char path[3 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file)) {
        found = strstr(line, label);
        if (found && found > line && isalpha((unsigned char)found[-1]))
            found = NULL;
    }
    fclose(file);
    if (found) {
        found += strlen(label);
        snprintf(rest, size, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found != NULL;
}

static uint64_t kernel_number(const char *folder, const char *name, const char *label,
                              uint64_t unit, uint64_t absent) {
    char text[64];
    char *end = text;
    uint64_t number =
        kernel_text(folder, name, label, text, sizeof text) ? strtoull(text, &end, 10) : 0;
    return end == text ? absent : number * unit;
}

/* Versions 2 and 1 of control groups. Past memory.high, the kernel slows a job to a crawl. */
static const struct controller {
    const char *label, *mount, *usage;
    const char *limits[2];
    const char *cached[2]; /* in memory.stat: file pages, which the kernel gives up on demand */
} controllers[] = {
    {"0::",
     "sys/fs/cgroup",
     "memory.current",
     {"memory.max", "memory.high"},
     {"active_file ", "inactive_file "}},
    {":memory:",
     "sys/fs/cgroup/memory",
     "memory.usage_in_bytes",
     {"memory.limit_in_bytes"},
     {"total_active_file ", "total_inactive_file "}},
};

static uint64_t left_in_group(const struct controller *controller, const char *folder) {
    uint64_t limit = UINT64_MAX;
    uint64_t used = kernel_number(folder, controller->usage, "", 1, 0);
    for (size_t i = 0; i < COUNT_OF(controller->limits) && controller->limits[i]; i++) {
        const uint64_t bytes = kernel_number(folder, controller->limits[i], "", 1, UINT64_MAX);
        limit = MIN(limit, bytes);
    }
    for (size_t i = 0; i < COUNT_OF(controller->cached); i++) {
        const uint64_t cached = kernel_number(folder, "memory.stat", controller->cached[i], 1, 0);
        used -= MIN(used, cached);
    }
    return limit - MIN(limit, used);
}

uint64_t memory_available_under(const char *root) {
    uint64_t least = kernel_number(root, "proc/meminfo", "MemAvailable:", 1024, UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(controllers); i++) {
        char group[PATH_MAX];
        if (!kernel_text(root, "proc/self/cgroup", controllers[i].label, group, sizeof group))
            continue;
        /* Batch systems cap a job through any ancestor of its control group. */
        for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
            *cut = '\0';
            char folder[2 * PATH_MAX];
            snprintf(folder, sizeof folder, "%s/%s%s", root, controllers[i].mount, group);
            const uint64_t left = left_in_group(&controllers[i], folder);
            least = MIN(least, left);
        }
    }
    return least;
}

uint64_t memory_available_on_host(void) {
    return memory_available_under("");
}

uint64_t memory_available_to_process(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    uint64_t used = kernel_number("/proc/self", "status", "VmSize:", 1024, 0);
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

uint64_t memory_rss(void) {
    return kernel_number("/proc/self", "status", "VmRSS:", 1024, 0);
}

/* getrusage() would also count what the parent held when it started us. */
uint64_t memory_peak_rss(void) {
    return kernel_number("/proc/self", "status", "VmHWM:", 1024, 0);
}

bool memory_check(double bytes, const char *task, const char *subject, const char *remedy,
                  takt_error *error) {
    const uint64_t on_host = memory_available_on_host();
    const double room = MIN((double)on_host, (double)memory_available_to_process());
    return bytes <= room ||
           machine_failure(
               error,
               "%s %s needs about %s of memory, but only %s is available; use a bigger host, or %s",
               task, subject, format_bytes(bytes).text, format_bytes(room).text, remedy);
}
