#include "plan/forest/box.h"

struct box box_of(const struct network *network, uint32_t digits) {
    struct box box = {.count = 1};
    for (unsigned i = 0; i < network->digit_count; i++) {
        if (!(digits >> i & 1))
            continue;
        struct digit *digit = &box.digits[box.digit_count];
        *digit = network->digits[i];
        digit->stride = box.count;
        box.by_side[box.digit_count++] = divider_for(digit->side);
        box.count *= digit->side;
    }
    /* Routes rise with their numbers, and an incomplete multiring has only the first ones. */
    uint32_t count = 0;
    node_id rest = network->nodes;
    for (unsigned i = network->digit_count, k = box.digit_count; i-- > 0;) {
        const struct digit *digit = &network->digits[i];
        if (digits >> i & 1) {
            count += rest / digit->stride * box.digits[--k].stride;
        } else if (rest >= digit->stride) {
            count += k ? box.digits[k - 1].stride * box.digits[k - 1].side : 1;
            break;
        }
        rest %= digit->stride;
    }
    box.count = count;
    return box;
}

static size_t arcs_of(const void *context, uint32_t element, struct arc *arcs) {
    const struct box *box = context;
    size_t count = 0;
    uint32_t rest = element;
    for (unsigned i = 0; i < box->digit_count; i++) {
        const struct digit *digit = &box->digits[i];
        uint32_t above = divide(rest, box->by_side[i]);
        uint32_t value = rest - above * digit->side;
        rest = above;
        if (digit->wiring == DIGIT_COMPLETE) {
            uint32_t next = element + digit->stride;
            for (port_id k = 0; value == 0 && k < digit->ports && next < box->count; k++) {
                arcs[count++] = (struct arc){next, (port_id)(digit->first_port + k)};
                next += digit->stride;
            }
            continue;
        }
        if (value < digit_diameter(digit))
            arcs[count++] = (struct arc){element + digit->stride, digit->first_port};
        uint32_t below = (value ? value : digit->side) - 1;
        if (digit->wiring == DIGIT_TWO_WAY && 2 * below >= digit->side)
            arcs[count++] = (struct arc){element + (below - value) * digit->stride,
                                         (port_id)(digit->first_port + 1)};
    }
    return count;
}

struct element_set box_elements(const struct box *box, port_id ports) {
    return (struct element_set){box->count, ports, arcs_of, box};
}

uint32_t box_cycles(const struct box *box) {
    uint32_t diameter = 0;
    uint32_t ports = 0;
    for (unsigned i = 0; i < box->digit_count; i++) {
        diameter += digit_diameter(&box->digits[i]);
        ports += box->digits[i].ports;
    }
    return ports ? MAX(diameter, (uint32_t)ceil_div(box->count - 1, ports)) : 0;
}

uint64_t digit_hops(const struct network *network) {
    uint64_t hops = 0;
    for (unsigned i = 0; i < network->digit_count; i++) {
        const struct digit *digit = &network->digits[i];
        const uint64_t side = digit->side;
        const uint64_t period = side * digit->stride;
        const uint64_t periods = network->nodes / period;
        const uint64_t rest = network->nodes % period;
        if (digit->wiring == DIGIT_COMPLETE)
            hops += network->nodes - periods * digit->stride - MIN(rest, digit->stride);
        else
            hops += network->nodes / side *
                    (digit->wiring == DIGIT_TWO_WAY ? side * side / 4 : side * (side - 1) / 2);
    }
    return hops;
}
