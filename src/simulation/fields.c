/* Structs in a checkpoint. A table's attribute `fields`, such as "node:4 port:2", gives the name
 * and the bytes of each field of a record. A restore matches them by name, so members may move,
 * grow or go; one that grows is padded with zeros. */
#include "core/text.h"
#include "simulation/snapshot.h"
#include "simulation/version_1.h"

#include <stdio.h>
#include <string.h>

enum { MOST_FIELDS = 32, MOST_FIELD_BYTES = 1 << 20 };

/* Where each field lies in a stored record. */
struct packing {
    size_t offsets[MOST_FIELDS], sizes[MOST_FIELDS];
    size_t bytes;
    const char *table;
    char path[64], text[1024];
};

static void describe(const struct field *fields, struct packing *packing) {
    for (size_t i = 0; fields[i].name; i++)
        text_append(packing->text, "%s%s:%zu", i ? " " : "", fields[i].name, fields[i].size);
}

/* `names` are separated by '|', and end at a colon. */
static bool is_among(const char *name, const char *names) {
    const size_t length = strcspn(names, "|:");
    return (strncmp(name, names, length) == 0 && !name[length]) ||
           (names[length] == '|' && is_among(name, names + length + 1));
}

/* Records are whole `word`s. Returns whether every field is there, and fits its member. */
static bool locate(const struct field *fields, size_t word, struct packing *packing) {
    uint64_t found = 0;
    for (char *at = packing->text, *colon = NULL; (colon = strchr(at, ':')); at += *at == ' ') {
        const char *names = at;
        const size_t size = strtoul(colon + 1, &at, 10) % MOST_FIELD_BYTES;
        for (size_t i = 0; fields[i].name; i++)
            if (is_among(fields[i].name, names) && size <= fields[i].size) {
                found |= UINT64_C(1) << i;
                packing->offsets[i] = packing->bytes;
                packing->sizes[i] = size;
            }
        packing->bytes += size;
    }
    packing->bytes = MAX(ceil_div(packing->bytes, word), 1) * word;
    return !fields[__builtin_ctzll(~found)].name;
}

static struct packing packing_of(struct snapshot *snapshot, const char *name,
                                 const struct field *fields, size_t word) {
    const bool old =
        !snapshot->saving && store_integer(snapshot->store, "/", "format_version") == 1;
    struct packing packing = {.table = old ? version_1_table(name) : name};
    snprintf(packing.path, sizeof packing.path, "/state/%s", name);
    if (snapshot->saving)
        describe(fields, &packing);
    else
        snprintf(packing.text, sizeof packing.text, "%s",
                 old ? version_1_fields(name)
                     : store_text(snapshot->store, packing.path, "fields"));
    if (!locate(fields, word, &packing))
        snapshot_mismatch(snapshot, name);
    if (snapshot->saving)
        store_set_text(snapshot->store, packing.path, "fields", packing.text);
    return packing;
}

/* Between `count` structs of `size` bytes and their records. */
static void convert(const struct field *fields, const struct packing *packing, bool packs,
                    char *structs, size_t size, size_t count, char *records) {
    for (size_t item = 0; item < count; item++, structs += size, records += packing->bytes) {
        if (packs)
            memset(records, 0, packing->bytes);
        for (size_t i = 0; fields[i].name; i++) {
            char *member = structs + fields[i].offset;
            char *stored = records + packing->offsets[i];
            if (!packs)
                memset(member, 0, fields[i].size);
            memcpy(packs ? stored : member, packs ? member : stored, packing->sizes[i]);
        }
    }
}

void snapshot_structs(struct snapshot *snapshot, const char *name, const struct field *fields,
                      byte_list *structs, size_t size) {
    takt_error *error = snapshot->simulation->error;
    const struct packing packing = packing_of(snapshot, name, fields, sizeof(uint32_t));
    if (packing.offsets[0] > 0) /* records go to the owner of their first word */
        snapshot_mismatch(snapshot, name);
    byte_list records = {0};
    size_t count = snapshot->saving ? structs->count / size : 0;
    if (list_reserve(&records, count * packing.bytes, error)) {
        convert(fields, &packing, true, (char *)structs->items, size, count, (char *)records.items);
        records.count = count * packing.bytes;
    }
    snapshot_records(snapshot, packing.table, &records, packing.bytes);
    if (!snapshot->saving) {
        count = records.count / packing.bytes;
        structs->count = 0;
        if (error_free(error) && list_reserve(structs, count * size, error)) {
            if (count > 0)
                memset(structs->items, 0, count * size);
            convert(fields, &packing, false, (char *)structs->items, size, count,
                    (char *)records.items);
            structs->count = count * size;
        }
    }
    free(records.items);
}

void *snapshot_struct_items(struct snapshot *snapshot, const char *name, const struct field *fields,
                            void *items, size_t *count, size_t *capacity, size_t size) {
    byte_list structs = {items, *count * size, *capacity * size};
    snapshot_structs(snapshot, name, fields, &structs, size);
    *count = structs.count / size;
    *capacity = structs.capacity / size;
    return structs.items;
}

/* A record is a node, and then its structs. */
void snapshot_node_structs(struct snapshot *snapshot, const char *name, const struct field *fields,
                           void *structs, size_t per_node, size_t size) {
    const struct node_range range = snapshot->simulation->range;
    takt_error *error = snapshot->simulation->error;
    const struct packing packing = packing_of(snapshot, name, fields, sizeof(uint32_t));
    const size_t bytes = sizeof(takt_node) + per_node * packing.bytes;
    byte_list records = {0};
    if (snapshot->saving && list_reserve(&records, range.count * bytes, error))
        records.count = range.count * bytes;
    if (!snapshot->saving)
        snapshot_records(snapshot, packing.table, &records, bytes);
    for (size_t i = 0; i < records.count / bytes && error_free(error); i++) {
        takt_node *node = (takt_node *)(void *)(records.items + i * bytes);
        if (snapshot->saving)
            *node = range.first + (takt_node)i;
        convert(fields, &packing, snapshot->saving,
                (char *)structs + (*node - range.first) * per_node * size, size, per_node,
                (char *)(node + 1));
    }
    if (snapshot->saving)
        snapshot_records(snapshot, packing.table, &records, bytes);
    free(records.items);
}

void snapshot_struct_sums(struct snapshot *snapshot, const char *name, const struct field *fields,
                          void *structs, size_t count, size_t size) {
    const struct simulation *simulation = snapshot->simulation;
    const struct packing packing = packing_of(snapshot, name, fields, sizeof(uint64_t));
    void *records = allocate(count, packing.bytes, simulation->error);
    if (comm_agree(simulation->comm, simulation->error) && records) {
        convert(fields, &packing, true, structs, size, count, records);
        snapshot_sums(snapshot, packing.table, records, count * packing.bytes / sizeof(uint64_t));
        convert(fields, &packing, false, structs, size, count, records);
    }
    free(records);
}
