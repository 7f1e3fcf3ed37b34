#include "core/buckets.h"

#include <string.h>

enum { MOST_WITHOUT_WINDOWS = 1 << 15, WINDOWED_ROOM = 32 };

/* About as many windows as each has buckets. */
static unsigned window_bits_for(struct bucket_shape shape) {
    const bool is_sparse = shape.count > MAX(MOST_WITHOUT_WINDOWS, shape.items / 4);
    return shape.in_order && is_sparse ? bits_for(shape.count) / 2 : 0;
}

/* Those that hold items at once. */
static size_t buckets_in_use(struct bucket_shape shape) {
    const unsigned bits = window_bits_for(shape);
    return bits ? (shape.count >> bits) + ((size_t)2 << bits) : shape.count;
}

/* Big enough to stream through, but small next to a bucket, whose top chunk is half empty. */
static size_t chunk_room_for(struct bucket_shape shape) {
    if (window_bits_for(shape))
        return WINDOWED_ROOM;
    size_t room = 4;
    while (room < BATCH && room * shape.count < shape.items)
        room *= 2;
    /* Small chunks cost time, which the memory of only two ranks is not worth. */
    const size_t sharers = shape.ranks > 2 ? shape.ranks : 1;
    while (room > (shape.ranks > 1 ? BATCH / 4 : BATCH / 2) &&
           room * shape.count * sharers > shape.items)
        room /= 2;
    return room;
}

static size_t chunk_bytes(struct bucket_shape shape) {
    const size_t fields = shape.fields + (window_bits_for(shape) > 0);
    return sizeof(struct chunk) + chunk_room_for(shape) * fields * sizeof(uint32_t);
}

static size_t expected_bytes(struct bucket_shape shape) {
    return (shape.items / chunk_room_for(shape) + MIN(buckets_in_use(shape), shape.items) / 2 + 1) *
           chunk_bytes(shape);
}

double buckets_memory(struct bucket_shape shape) {
    return (double)expected_bytes(shape) + (double)buckets_in_use(shape) * sizeof(struct bucket);
}

static bool add_slab(struct buckets *buckets, size_t bytes) {
    if (!error_free(buckets->error) || !list_reserve(&buckets->slabs, 1, buckets->error))
        return false;
    char *pages = allocate_pages(bytes, buckets->error);
    if (!pages)
        return false;
    buckets->slabs.items[buckets->slabs.count++] = (struct slab){pages, bytes};
    buckets->unused = pages;
    buckets->unused_end = pages + bytes;
    return true;
}

bool buckets_init(struct buckets *buckets, struct bucket_shape shape, takt_error *error) {
    const unsigned bits = window_bits_for(shape);
    const size_t windows = bits ? (shape.count >> bits) + 1 : 0;
    /* Only those that are open at once take memory. */
    const size_t count = windows + shape.count + ((size_t)1 << bits);
    *buckets = (struct buckets){.all = allocate(count, sizeof(struct bucket), error),
                                .window_bits = bits,
                                .windows = windows,
                                .open = bits ? 0 : shape.count,
                                .fields = shape.fields,
                                .chunk_room = chunk_room_for(shape),
                                .chunk_bytes = chunk_bytes(shape),
                                .error = error};
    if (!add_slab(buckets, expected_bytes(shape)))
        return false;
    /* Take the pages now, so that a machine that cannot give them fails before the run. */
    memset(buckets->unused, 0, shape.items * shape.fields * sizeof(uint32_t));
    return true;
}

void buckets_free(struct buckets *buckets) {
    for (size_t i = 0; i < buckets->slabs.count; i++)
        release_pages(buckets->slabs.items[i].pages, buckets->slabs.items[i].bytes);
    free(buckets->slabs.items);
    free(buckets->all);
}

static struct chunk *new_chunk(struct buckets *buckets) {
    struct chunk *chunk = buckets->spare;
    if (chunk) {
        buckets->spare = chunk->next;
        __builtin_prefetch(buckets->spare, 1);
        return chunk;
    }
    const size_t bytes = buckets->chunk_bytes;
    if ((size_t)(buckets->unused_end - buckets->unused) < bytes &&
        !add_slab(buckets, MAX(buckets->slabs.items[0].bytes / 8, HUGE_PAGE / 2)))
        return NULL;
    buckets->unused += bytes;
    return (void *)(buckets->unused - bytes);
}

/* The bucket's top chunk, with its count brought up to date. */
static struct chunk *top_chunk(const struct buckets *buckets, const struct bucket *bucket) {
    if (!bucket->limit)
        return NULL;
    struct chunk *top = (struct chunk *)(void *)(bucket->limit - buckets->chunk_room) - 1;
    top->count = (size_t)(bucket->end - top->fields);
    return top;
}

static void link_chunk(struct chunk *chunk, struct chunk *next) {
    chunk->next = next;
    chunk->later = next ? next->next : NULL;
}

static bool extend(struct buckets *buckets, struct bucket *bucket) {
    struct chunk *chunk = new_chunk(buckets);
    if (!chunk)
        return false;
    link_chunk(chunk, top_chunk(buckets, bucket));
    *bucket = (struct bucket){chunk->fields, chunk->fields + buckets->chunk_room};
    return true;
}

/* A line takes many items, so each item prefetches the coming line of only one field. */
ALWAYS_INLINE void insert(struct buckets *buckets, const uint32_t *const *fields,
                          size_t field_count, size_t count, const uint32_t *numbers) {
    enum { LINE_WORDS = 16 };
    struct bucket *all = buckets->all;
    const size_t room = buckets->chunk_room;
    const uint32_t *words[MOST_FIELDS];
    memcpy(words, fields, field_count * sizeof *words);
    const struct span wanted = buckets->wanted;
    buckets->wanted.bytes = 0;
    for (size_t first = 0, fetched = 0; first < count; first += field_count, fetched += 64) {
        if (fetched < wanted.bytes)
            __builtin_prefetch(wanted.start + fetched, 0, 2);
#pragma GCC unroll 5
        for (size_t turn = 0; turn < field_count; turn++) {
            const size_t i = first + turn;
            if (UNLIKELY(i >= count || numbers[i] == NO_BUCKET))
                continue;
            struct bucket *bucket = &all[numbers[i]];
            if (UNLIKELY(bucket->end == bucket->limit) && !extend(buckets, bucket))
                return;
            uint32_t *target = bucket->end++;
            for (size_t field = 0; field < field_count; field++)
                target[field * room] = words[field][i];
            __builtin_prefetch(target + turn * room + LINE_WORDS, 0, 2);
        }
    }
}

static void insert_fields(struct buckets *buckets, const uint32_t *const *fields,
                          size_t field_count, size_t count, const uint32_t *numbers) {
    if (field_count == 2)
        insert(buckets, fields, 2, count, numbers);
    else if (field_count == 3)
        insert(buckets, fields, 3, count, numbers);
    else if (field_count == 4)
        insert(buckets, fields, 4, count, numbers);
    else
        insert(buckets, fields, MOST_FIELDS, count, numbers);
}

static bool is_open(const struct buckets *buckets, uint32_t number) {
    return number - buckets->first < buckets->open;
}

/* Of the bucket that takes a number's items for now. */
static uint32_t place_for(const struct buckets *buckets, uint32_t number) {
    return is_open(buckets, number) ? (uint32_t)buckets_place(buckets, number)
                                    : number >> buckets->window_bits;
}

void buckets_insert(struct buckets *buckets, const uint32_t *const *fields, size_t count,
                    const uint32_t *numbers) {
    if (!buckets->window_bits) {
        insert_fields(buckets, fields, buckets->fields, count, numbers);
        return;
    }
    const uint32_t *with_numbers[MOST_FIELDS] = {0};
    memcpy(with_numbers, fields, buckets->fields * sizeof *fields);
    with_numbers[buckets->fields] = numbers;
    uint32_t places[BATCH];
    for (size_t i = 0; i < count; i++)
        places[i] = numbers[i] == NO_BUCKET ? NO_BUCKET : place_for(buckets, numbers[i]);
    insert_fields(buckets, with_numbers, buckets->fields + 1, count, places);
}

static void write_numbers(uint32_t *field, size_t count, uint32_t number) {
    for (size_t i = 0; i < count; i++)
        field[i] = number;
}

void buckets_insert_together(struct buckets *buckets, const uint32_t *const *fields, size_t count,
                             uint32_t number) {
    struct bucket *bucket = &buckets->all[place_for(buckets, number)];
    for (size_t done = 0; done < count;) {
        if (bucket->end == bucket->limit && !extend(buckets, bucket))
            return;
        const size_t fitting = MIN(count - done, (size_t)(bucket->limit - bucket->end));
        for (size_t i = 0; i < buckets->fields; i++)
            memcpy(bucket->end + i * buckets->chunk_room, fields[i] + done,
                   fitting * sizeof(uint32_t));
        if (!is_open(buckets, number))
            write_numbers(bucket->end + buckets->fields * buckets->chunk_room, fitting, number);
        bucket->end += fitting;
        done += fitting;
    }
}

void buckets_adopt(struct buckets *buckets, struct chunk *chunk, uint32_t number) {
    struct bucket *bucket = &buckets->all[place_for(buckets, number)];
    struct chunk *top = top_chunk(buckets, bucket);
    if (!is_open(buckets, number))
        write_numbers(chunk_field(buckets, chunk, buckets->fields), chunk->count, number);
    link_chunk(chunk, top ? top->next : NULL);
    if (top)
        link_chunk(top, chunk);
    else
        *bucket =
            (struct bucket){chunk->fields + chunk->count, chunk->fields + buckets->chunk_room};
}

struct chunk *buckets_peek_at(const struct buckets *buckets, size_t place) {
    return top_chunk(buckets, &buckets->all[place]);
}

static struct chunk *take_at(struct buckets *buckets, size_t place) {
    struct chunk *top = buckets_peek_at(buckets, place);
    buckets->all[place] = (struct bucket){0};
    return top;
}

struct chunk *buckets_take(struct buckets *buckets, uint32_t number) {
    return take_at(buckets, buckets_place(buckets, number));
}

void buckets_open_windows(struct buckets *buckets, size_t first, size_t end) {
    struct bucket *front = buckets->all + buckets->windows;
    const size_t passed = first ? first - buckets->first : buckets->open;
    buckets->first = first;
    buckets->open -= passed;
    memmove(front, front + passed, buckets->open * sizeof *front);
    memset(front + buckets->open, 0, passed * sizeof *front);
    while (first + buckets->open < end) {
        struct chunk *chunk = take_at(buckets, (first + buckets->open) >> buckets->window_bits);
        buckets->open += (size_t)1 << buckets->window_bits;
        for (; chunk; chunk = buckets_recycle(buckets, chunk)) {
            const uint32_t *fields[MOST_FIELDS] = {0};
            for (size_t field = 0; field <= buckets->fields; field++)
                fields[field] = chunk_field(buckets, chunk, field);
            span_prefetch(chunk_coming(buckets, chunk, 0, buckets->fields + 1));
            buckets_insert(buckets, fields, chunk->count, fields[buckets->fields]);
        }
    }
}
