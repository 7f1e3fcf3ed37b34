#include "engine/waves/relay_bitmaps.h"

#include "network/twist.h"

enum { TRANSPOSED = 64 }; /* bitmaps at once */

/* Returns how many levels there are. Digits share one where the kernels can turn them at once. */
static unsigned find_levels(const takt_network *network, struct digit_level *levels) {
    const bool carries = network->axis_count == 1 && network->digit_count > 1;
    const bool merges = carries || path_losses_flip(network);
    unsigned count = 0;
    for (uint32_t k = 0, stride = 1; k < (carries ? network->digit_count : network->axis_count);
         k++) {
        const uint32_t side = carries ? network->digits[k].side : network->axes[k].side;
        if (count == 0 || !merges || levels[count - 1].side * side > LONGEST_HELD_LINE)
            levels[count++] = (struct digit_level){.side = 1, .stride = stride};
        struct digit_level *level = &levels[count - 1];
        level->side =
            (uint32_t)MIN((uint64_t)level->side * side, ceil_div(network->nodes, level->stride));
        stride = level->stride * level->side;
    }
    return count;
}

static uint32_t count_numbers(const struct digit_level *levels, unsigned count) {
    return count ? levels[count - 1].stride * levels[count - 1].side : 0;
}

/* Under complete digits, waves that follow each other differ in all digits alike, so there are few
 * residues. Along rings, the level below the top may have all. */
uint32_t relay_bitmaps_window(const takt_network *network, const struct alltoall_size *size,
                              uint32_t bitmaps, int ranks, int sharers) {
    struct digit_level levels[TAKT_MAX_AXES];
    const unsigned count = find_levels(network, levels);
    if (count == 0 || !path_losses_apply_to(network, size))
        return 0;
    const double left =
        (double)bitmaps / ranks - 8 * path_losses_memory(network, size) / network->nodes;
    const bool has_rings =
        network->digit_count == 0 || size->hops > (uint64_t)network->digit_count * network->nodes;
    double below = TRANSPOSED * (sharers - 1);
    for (unsigned k = 0; k < count; k++)
        below += levels[k].side + (has_rings ? MIN(levels[k].stride, left / 2) : 0);
    return (uint32_t)MAX((left - below) * ranks, 0);
}

double relay_bitmaps_cost(const takt_network *network, const struct alltoall_size *size) {
    struct digit_level levels[TAKT_MAX_AXES];
    const unsigned count = find_levels(network, levels);
    const double vectors = (double)bitmap_words(network->nodes) / BITMAP_BLOCK;
    const double twice = count_numbers(levels, count) > network->nodes ? 2 : 1;
    return (vectors + 4) * (path_losses_cost(network, size) + 2) * twice;
}

/* Digits of one radix that add without carries. Their schedule changes all in each step, but their
 * differences like an odometer. So in differences, a window has the fewest residues. */
static bool goes_by_differences(const struct relay_bitmaps *self) {
    const takt_network *network = self->network;
    bool suits = !self->paths.flips && network->digit_count == network->axis_count;
    for (unsigned k = 0; suits && k < network->digit_count; k++)
        suits = network->digits[k].wiring == TAKT_DIGIT_COMPLETE &&
                network->digits[k].side == network->digits->side;
    return suits;
}

/* Takes from each digit the one above it, or undoes that. */
static takt_node differences(const takt_network *network, takt_node number, bool undoes) {
    const takt_axis *axis = network->axes;
    uint32_t digits[TAKT_MAX_AXES];
    for (unsigned k = 0; k < network->axis_count; k++) {
        const takt_node above = divide(number, axis->by_side);
        digits[k] = number - above * axis->side;
        number = above;
    }
    for (uint32_t k = network->axis_count, above = 0; k-- > 0;) {
        const uint32_t sum = digits[k] + (undoes ? above : axis->side - above);
        const uint32_t digit = MIN(sum, sum - axis->side);
        number = number * axis->side + digit;
        above = undoes ? digit : digits[k];
    }
    return number;
}

/* From an offset to a number whose digits add one by one, or `back`. */
static takt_node renumber(const struct relay_bitmaps *self, takt_node offset, bool back) {
    return self->by_differences ? differences(self->network, offset, back)
                                : twist_shear(self->network, offset, back);
}

static takt_node inverse_number(const struct relay_bitmaps *self, takt_node offset) {
    return renumber(self, network_inverse(self->network, offset), false);
}

static void fill_planes(struct relay_bitmaps *self) {
    for (takt_node source = 0; source < self->network->nodes; source++) {
        takt_node rest = inverse_number(self, self->index->way_back[source]);
        for (const struct digit_level *level = self->levels; rest > 0; level++) {
            for (uint32_t bits = rest % level->side; bits; bits &= bits - 1)
                bit_set(self->pages +
                            (level->first_plane + (size_t)__builtin_ctz(bits)) * self->pitch,
                        path_losses_bit(&self->paths, source));
            rest /= level->side;
        }
    }
}

bool relay_bitmaps_init(struct relay_bitmaps *self, const struct kernels *kernels,
                        const takt_network *network, const struct packet_index *index,
                        uint32_t columns, struct alltoall *alltoall, const struct deaths *deaths,
                        takt_error *error) {
    if (!path_losses_init(&self->paths, kernels, network, index, columns, alltoall, deaths, error))
        return false;
    self->network = network;
    self->index = index;
    self->level_count = find_levels(network, self->levels);
    self->carries = self->level_count > network->axis_count;
    self->by_differences = goes_by_differences(self);
    self->numbers = count_numbers(self->levels, self->level_count);
    self->columns = columns;
    self->pitch = (ceil_div(columns, 64 * BITMAP_BLOCK) + 1) * BITMAP_BLOCK;
    size_t planes = 0;
    size_t longest = 0;
    for (struct digit_level *level = self->levels; level < self->levels + self->level_count;
         level++) {
        level->first_plane = planes;
        planes += level->planes = bits_for(level->side);
        longest = MAX(longest, level->side);
    }
    self->page_bytes = ((planes + 2) * self->pitch + 2 * longest * BITMAP_BLOCK) * sizeof(uint64_t);
    self->source_bits = allocate(columns, sizeof *self->source_bits, error);
    self->wanted = allocate(longest, sizeof *self->wanted, error);
    self->pages = allocate_pages(self->page_bytes, error);
    if (!error_free(error))
        return false;
    self->carried = self->pages + planes * self->pitch;
    self->beyond = self->carried + self->pitch;
    self->scratch = self->beyond + self->pitch;
    fill_planes(self);
    for (uint32_t slot = 0; slot < columns; slot++)
        self->source_bits[slot] =
            index->source_at[slot] == TAKT_NO_NODE
                ? TAKT_NO_NODE
                : (uint32_t)path_losses_bit(&self->paths, index->source_at[slot]);
    return true;
}

void relay_bitmaps_free(struct relay_bitmaps *self) {
    for (unsigned k = 0; k < self->level_count; k++) {
        free(self->levels[k].residues.items);
        free(self->levels[k].held.items);
    }
    path_losses_free(&self->paths);
    release_pages(self->pages, self->page_bytes);
    free(self->source_bits);
    free(self->wanted);
    free(self->unused.items);
    free(self->order.items);
    free(self->found.items);
}

/* With the lowest digit first, so that the residues of every level come in order. */
static bool sort_waves(struct relay_bitmaps *self, const takt_node *offsets, size_t count,
                       takt_error *error) {
    self->order.count = 0;
    if (!list_reserve(&self->order, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        takt_node rest = inverse_number(self, offsets[i]);
        uint64_t reversed = 0;
        for (unsigned k = 0; k < self->level_count; rest /= self->levels[k++].side)
            reversed = reversed * self->levels[k].side + rest % self->levels[k].side;
        self->order.items[self->order.count++] = reversed << 32 | i;
    }
    sort_words(self->order.items, count);
    return true;
}

static void list_residues(struct relay_bitmaps *self, const takt_node *offsets, takt_error *error) {
    for (unsigned k = 0; k < self->level_count; k++)
        self->levels[k].residues.count = 0;
    for (size_t i = 0; i < self->order.count && error_free(error); i++) {
        const takt_node inverse = inverse_number(self, offsets[(uint32_t)self->order.items[i]]);
        uint32_t below = 0;
        for (struct digit_level *level = self->levels; level < self->levels + self->level_count;
             level++) {
            const takt_node value = inverse % (level->stride * level->side);
            if (i == 0 || level->residues.items[level->residues.count - 1].value != value)
                (void)list_push(&level->residues,
                                ((struct residue){value / level->stride, below, value}), error);
            below = (uint32_t)level->residues.count - 1;
        }
    }
}

size_t relay_bitmaps_plan(struct relay_bitmaps *self, const takt_node *offsets, size_t count,
                          int sharers, takt_error *error) {
    if (sort_waves(self, offsets, count, error))
        list_residues(self, offsets, error);
    size_t most = (self->numbers > self->network->nodes ? 2U : 1U) * MOST_PATHS * (size_t)sharers;
    size_t masks = 0;
    size_t below = 1;
    for (struct digit_level *level = self->levels; level < self->levels + self->level_count;
         level++) {
        const size_t waiting = (level->side - 1) * below;
        level->residues_below = below;
        level->turns =
            self->carries || waiting <= level->residues.count + count / 8 + 2 * (size_t)level->side;
        (void)list_reserve(&level->held, (level->turns ? level->side * below : below) + level->side,
                           error);
        most += level->turns ? waiting : level->residues.count;
        masks += level->turns ? 0 : level->side;
        below = level->residues.count;
    }
    most = MAX(most + masks, count + TRANSPOSED * ((size_t)sharers + 1));
    self->unused.count = 0;
    (void)(list_reserve(&self->unused, most, error) && list_reserve(&self->found, count, error));
    return most;
}

/* The last one to be given back is still in the cache. */
static uint64_t *take(struct relay_bitmaps *self) {
    if (self->unused.count > 0)
        return self->unused.items[--self->unused.count];
    self->untouched += self->pitch;
    return self->untouched - self->pitch;
}

static uint64_t *take_empty(struct relay_bitmaps *self) {
    return memset(take(self), 0, self->own.count * sizeof(uint64_t));
}

static void give_back(struct relay_bitmaps *self, uint64_t *const *bitmaps, size_t count) {
    for (size_t i = 0; i < count; i++)
        self->unused.items[self->unused.count++] = bitmaps[i];
}

/* A level's line of bitmaps, or its masks, come before those that it holds. */
static void make_masks(struct relay_bitmaps *self, const struct digit_level *level) {
    for (uint32_t digit = 0; digit < level->side; digit++) {
        uint64_t *mask = level->held.items[digit] = take(self);
        memset(mask, 0xFF, self->own.count * sizeof *mask);
        for (size_t bit = 0; bit < level->planes; bit++) {
            const uint64_t *plane = self->planes[level->first_plane + bit].nodes;
            for (size_t word = 0; word < self->own.count; word++)
                mask[word] &= digit >> bit & 1 ? plane[word] : ~plane[word];
        }
    }
}

/* The sources whose lower digits, added to `value`, carry into the level. */
static const uint64_t *find_carries(struct relay_bitmaps *self, const struct digit_level *level,
                                    takt_node value) {
    takt_node rest = level->stride - 1 - value;
    uint64_t limit = 0;
    for (const struct digit_level *lower = self->levels; lower < level; rest /= lower++->side)
        limit |= (uint64_t)(rest % lower->side) << lower->first_plane;
    return self->paths.kernels->find_above(self->planes, level->first_plane, limit, self->own.count,
                                           self->carried);
}

static void turn_lines(struct relay_bitmaps *self, const struct digit_level *level,
                       uint64_t **out) {
    const struct residue *next = level->residues.items;
    const struct residue *end = next + level->residues.count;
    uint64_t **line = level->held.items;
    struct bitmap_turn turns[TAKT_MAX_AXES + 1] = {{.amount = 1}};
    memcpy(turns + 1, self->planes + level->first_plane, level->planes * sizeof *turns);
    for (size_t below = 0; below < level->residues_below; below++) {
        const takt_node value = next->value % level->stride;
        const bool carries = self->carries && value > 0;
        if (carries)
            turns[0].nodes = find_carries(self, level, value);
        for (uint32_t digit = 0; digit < level->side; digit++) {
            line[digit] = line[level->side + digit * level->residues_below + below];
            self->wanted[digit] = next < end && next->below == below && next->digit == digit;
            if (self->wanted[digit])
                out[next++ - level->residues.items] = line[digit];
            else
                give_back(self, line + digit, 1);
        }
        self->paths.kernels->turn(line, self->wanted, level->side, self->paths.flips,
                                  turns + !carries, level->planes + carries, self->own.count,
                                  self->scratch);
    }
}

/* For up to a batch of numbers from `first` on, but for those that no sum of two offsets reaches.
 * A rank finds its own words of all, or else some of them whole. */
static void find_paths(struct relay_bitmaps *self, uint32_t first, size_t count, uint64_t **out) {
    const takt_node nodes = self->network->nodes;
    const bool whole = self->batch > MOST_PATHS;
    const size_t begin = whole ? MIN((size_t)self->memory->host.rank * MOST_PATHS, count) : 0;
    const size_t found = MIN(count - begin, MOST_PATHS);
    takt_node offsets[MOST_PATHS];
    uint64_t *results[MOST_PATHS];
    for (size_t i = 0; i < count; i++)
        out[i] = take(self);
    for (size_t i = 0, number = first + begin; i < found; i++, number++) {
        offsets[i] =
            number < 2 * (size_t)nodes ? renumber(self, (takt_node)(number % nodes), true) : 0;
        results[i] = out[begin + i] - (whole ? self->own.first : 0);
    }
    if (whole)
        host_memory_publish(self->memory);
    path_losses_find(&self->paths, offsets, found, self->own, results);
    if (whole)
        host_memory_publish(self->memory);
}

/* Digits wrap round at `numbers`, and offsets at the nodes. Where those differ, the sources whose
 * own offset is `beyond` a number reach it only by wrapping, and so mean another wave. */
static void mend_wrapped(struct relay_bitmaps *self, uint32_t first, size_t count) {
    const struct packet_index *index = self->index;
    uint64_t *wrapped[COUNT_OF(self->by_source)];
    find_paths(self, first + self->numbers, count, wrapped);
    if (first == 0)
        memset(self->beyond, 0xFF, self->pitch * sizeof *self->beyond);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t at = index->first_sender[first + i]; at < index->first_sender[first + i + 1];
             at++) {
            const size_t bit = path_losses_bit(&self->paths, index->senders[at]);
            self->beyond[bit / 64] ^= UINT64_C(1) << bit % 64;
        }
        self->paths.kernels->turn(
            (uint64_t *[]){self->by_source[i], wrapped[i]}, (bool[]){true, false}, 2, true,
            &(struct bitmap_turn){self->beyond + self->own.first, 1}, 1, self->own.count, NULL);
    }
    give_back(self, wrapped, count);
}

/* Numbers come in rising order. */
static uint64_t *next_wave(struct relay_bitmaps *self, uint32_t number) {
    const takt_node nodes = self->network->nodes;
    const uint32_t index = number % self->batch;
    if (index == 0)
        find_paths(self, number, MIN(self->batch, self->numbers - number), self->by_source);
    if (index == 0 && self->numbers > nodes && number < nodes)
        mend_wrapped(self, number, MIN(self->batch, nodes - number));
    return self->by_source[index];
}

/* For each residue of the lowest `levels`: each source's bit from the wave whose offset is that
 * residue plus the packet's in those digits, and `above` in the others. */
static void pick(struct relay_bitmaps *self, unsigned levels, takt_node above, uint64_t **out) {
    if (levels == 0) {
        *out = next_wave(self, above);
        return;
    }
    const struct digit_level *level = &self->levels[levels - 1];
    uint64_t *const *masks = level->held.items;
    uint64_t **held = level->held.items + level->side;
    if (level->turns) {
        for (uint32_t digit = 0; digit < level->side; digit++)
            pick(self, levels - 1, above + digit * level->stride,
                 held + digit * level->residues_below);
        turn_lines(self, level, out);
        return;
    }
    for (size_t i = 0; i < level->residues.count; i++)
        out[i] = take_empty(self);
    for (uint32_t digit = 0; digit < level->side; digit++) {
        pick(self, levels - 1, above + digit * level->stride, held);
        for (size_t i = 0; i < level->residues.count; i++) {
            const struct residue residue = level->residues.items[i];
            const uint32_t own = self->paths.flips
                                     ? digit ^ residue.digit
                                     : (digit + level->side - residue.digit) % level->side;
            self->paths.kernels->add_masked(held[residue.below], masks[own], self->own.count,
                                            out[i]);
        }
        give_back(self, held, level->residues_below);
    }
}

/* Transposed, the bitmaps have a word for each node, which is moved as one. */
static void order_by_destination(const struct relay_bitmaps *self, uint64_t *const *by_source,
                                 uint64_t *const *by_destination) {
    const takt_node *source_of = self->source_bits;
    self->paths.kernels->transpose(by_source, self->paths.words);
    for (size_t i = 0; i < TRANSPOSED; i++)
        memset(by_destination[i] + self->columns / 64, 0,
               (self->pitch - self->columns / 64) * sizeof(uint64_t));
#pragma GCC unroll 4
    for (size_t node = 0, columns = self->columns; node < columns; node++) {
        const takt_node source = source_of[node];
        by_destination[node % 64][node / 64] =
            source == TAKT_NO_NODE ? 0 : by_source[source % 64][source / 64];
    }
    self->paths.kernels->transpose(by_destination, self->pitch - BITMAP_BLOCK);
}

/* The ranks take turns at whole bitmaps, and each fills those that it has emptied last. */
static void order_all(struct relay_bitmaps *self, const struct communicator *sharers,
                      uint64_t **results) {
    uint64_t *spares[MOST_BITMAP_SHARERS][TRANSPOSED];
    for (int rank = 0; rank < sharers->ranks; rank++)
        for (size_t i = 0; i < TRANSPOSED; i++)
            spares[rank][i] = take(self) - self->own.first;
    for (size_t first = 0; first < self->order.count; first += TRANSPOSED) {
        const size_t count = MIN(TRANSPOSED, self->order.count - first);
        const int rank = (int)(first / TRANSPOSED) % sharers->ranks;
        uint64_t *by_source[TRANSPOSED];
        for (size_t i = 0; i < TRANSPOSED; i++)
            by_source[i] =
                (i < count ? self->found.items[first + i] : take(self)) - self->own.first;
        if (rank == sharers->rank)
            order_by_destination(self, by_source, spares[rank]);
        for (size_t i = 0; i < count; i++)
            results[(uint32_t)self->order.items[first + i]] = spares[rank][i];
        memcpy(spares[rank], by_source, sizeof by_source);
    }
}

void relay_bitmaps_find(struct relay_bitmaps *self, const struct host_memory *memory,
                        uint64_t **by_destination) {
    const struct communicator sharers = host_memory_sharers(memory);
    const struct digit_level *top = self->levels + self->level_count;
    self->memory = memory;
    self->batch =
        MOST_PATHS * (path_losses_finds_shares(&self->paths) ? 1 : (uint32_t)sharers.ranks);
    self->own = path_losses_share(&self->paths, sharers.rank, sharers.ranks);
    self->untouched = (uint64_t *)memory->bytes + self->own.first;
    for (const struct digit_level *level = self->levels; level < top; level++) {
        for (size_t bit = 0, plane = level->first_plane; bit < level->planes; bit++, plane++)
            self->planes[plane] = (struct bitmap_turn){
                self->pages + plane * self->pitch + self->own.first, 1U << bit};
        if (!level->turns)
            make_masks(self, level);
    }
    pick(self, self->level_count, 0, self->found.items);
    for (const struct digit_level *level = self->levels; level < top; level++)
        give_back(self, level->held.items, level->turns ? 0 : level->side);
    host_memory_publish(memory);
    order_all(self, &sharers, by_destination);
    host_memory_publish(memory);
}
