/* One rank's operations: when they start and end, and where its time goes. */
#include "core/heap.h"
#include "engine/replay/state.h"

/* Some 53 days, which leaves room to add any one operation. */
#define LAST_TIME (UINT64_C(1) << 62)

static bool is_earlier(const void *first, const void *second) {
    const struct timer *a = first;
    const struct timer *b = second;
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void set_timer(struct executor *self, struct rank *rank, uint64_t time, enum phase phase,
                      uint32_t operation) {
    const uint32_t turn = phase == PHASE_READY ? operation : rank->is.turn++ % (1U << PHASE_SHIFT);
    const struct timer timer = {time, (uint32_t)phase << PHASE_SHIFT | turn, operation};
    (void)heap_push(&rank->timers, &timer, is_earlier, self->error);
}

static uint64_t moment_now(const struct rank *rank, uint32_t operation, bool end) {
    return 2 * record_number(rank, operation) + end;
}

static void note_cause(struct rank *rank, uint32_t operation, bool end, uint64_t cause) {
    if (rank->records)
        rank->records[record_number(rank, operation)].causes[end] = cause;
}

static void pass_moment(struct executor *self, struct rank *rank, uint32_t operation, bool end) {
    const struct program *program = rank->program;
    if (rank->records)
        rank->records[record_number(rank, operation)].times[end] = rank->is.now;
    for (uint32_t i = first_successor(program, operation);
         i < program->operations[operation].successor_end; i++) {
        const uint32_t successor = program->successors[i] / 2;
        if (program->successors[i] % 2 != end || --rank->states[successor].waits > 0)
            continue;
        note_cause(rank, successor, false, moment_now(rank, operation, end));
        set_timer(self, rank, rank->is.now, PHASE_READY, successor);
    }
}

/* One at a time, which keeps the heap small. */
static void offer_next_root(struct executor *self, struct rank *rank) {
    uint32_t *next = &rank->is.next_root;
    while (*next < rank->program->count && rank->program->operations[*next].needs > 0)
        ++*next;
    if (*next < rank->program->count)
        set_timer(self, rank, rank->is.now, PHASE_READY, (*next)++);
}

void rank_begin_iteration(struct executor *self, struct rank *rank, uint64_t cause) {
    rank->is.unfinished = rank->program->count;
    for (uint32_t i = 0; i < rank->program->count; i++) {
        rank->states[i].waits = rank->program->operations[i].needs;
        if (rank->records)
            rank->records[record_number(rank, i)].causes[0] = cause;
    }
    rank->is.next_root = 0;
    offer_next_root(self, rank);
}

static void end(struct executor *self, struct rank *rank, uint32_t operation) {
    const uint64_t moment = moment_now(rank, operation, true);
    rank->states[operation].waits = ENDED;
    pass_moment(self, rank, operation, true);
    if (--rank->is.unfinished > 0)
        return;
    rank->is.last_moment = moment;
    if (++rank->is.iteration < self->replay->application->iterations)
        rank_begin_iteration(self, rank, moment);
}

void rank_send_progresses(struct executor *self, struct rank *rank, uint32_t operation) {
    if (++rank->states[operation].waits == ENDED)
        end(self, rank, operation);
}

/* The operation is done with its cpu. A send counts as sending until it has left. */
static void release(struct executor *self, struct rank *rank, uint32_t operation) {
    const unsigned kind = rank->program->operations[operation].kind;
    rank->is.computing -= kind == CALC;
    rank->is.sending -= kind == RECV;
    if (kind == SEND)
        queue_push(rank, &rank->is.sends, operation);
    else
        end(self, rank, operation);
}

static uint64_t cpu_time(const struct executor *self, const struct operation *operation) {
    return operation->kind == CALC ? operation->amount * PS_PER_NS : self->overhead;
}

static void hold_cpu(struct executor *self, struct rank *rank, uint32_t number) {
    const struct operation *operation = &rank->program->operations[number];
    const uint64_t duration = cpu_time(self, operation);
    ++*(operation->kind == CALC ? &rank->is.computing : &rank->is.sending);
    if (duration > 0)
        set_timer(self, rank, rank->is.now + duration, PHASE_RELEASE, number);
    else
        release(self, rank, number);
}

static void start(struct executor *self, struct rank *rank, uint32_t number) {
    const struct operation *operation = &rank->program->operations[number];
    const bool is_long = operation->kind == SEND && operation->amount > self->replay->eager_bytes;
    rank->states[number].waits = is_long ? NEEDS_TWO : STARTED;
    note_cause(rank, number, true, moment_now(rank, number, false));
    pass_moment(self, rank, number, false);
    if (operation->kind == RECV)
        rank_post(self, rank, number);
    else
        hold_cpu(self, rank, number);
}

/* A cpu serves in the order of asking. Returns whether it is free now; else `phase` comes later. */
static bool reserve_cpu(struct executor *self, struct rank *rank, uint32_t number,
                        enum phase phase) {
    const struct operation *operation = &rank->program->operations[number];
    struct cpu *cpu = &rank->cpus[operation->cpu];
    const bool is_free = cpu->free_at <= rank->is.now;
    if (!is_free) {
        note_cause(rank, number, phase == PHASE_RECEIVE, cpu->cause);
        set_timer(self, rank, cpu->free_at, phase, number);
    }
    if (operation->kind == RECV && phase == PHASE_START) /* posting takes no time */
        return is_free;
    *cpu = (struct cpu){MAX(cpu->free_at, rank->is.now) + cpu_time(self, operation),
                        moment_now(rank, number, operation->kind != SEND)};
    if (cpu->free_at > LAST_TIME)
        takt_fail(self->error, TAKT_BAD_INPUT, "rank %u computes past the limit of 53 days",
                  rank->program->rank);
    return is_free;
}

static void try_when_free(struct executor *self, struct rank *rank, uint32_t receive) {
    const uint8_t cpu = rank->program->operations[receive].cpu;
    const struct timer timer = {rank->cpus[cpu].free_at, LAST_ORDER, receive};
    (void)heap_push(&rank->timers, &timer, is_earlier, self->error);
}

static void serve_first_receive(struct executor *self, struct rank *rank, uint8_t cpu) {
    const uint32_t receive = rank->receiving[cpu].first - 1;
    queue_remove(rank, &rank->receiving[cpu], 0, receive);
    note_cause(rank, receive, true, rank->cpus[cpu].cause);
    if (reserve_cpu(self, rank, receive, PHASE_RECEIVE))
        hold_cpu(self, rank, receive);
}

/* Sends may have taken the cpu since the timer was set, or a calc may have emptied the queue. */
static void try_receive(struct executor *self, struct rank *rank, uint32_t receive) {
    const uint8_t cpu = rank->program->operations[receive].cpu;
    if (rank->receiving[cpu].first != receive + 1)
        return;
    if (rank->cpus[cpu].free_at <= rank->is.now)
        serve_first_receive(self, rank, cpu);
    if (rank->receiving[cpu].first)
        try_when_free(self, rank, rank->receiving[cpu].first - 1);
}

/* A send overtakes the waiting receives, so that a pipeline passes each piece on before it takes
 * the next. A calc does not, so that messages progress between calcs. */
static void become_ready(struct executor *self, struct rank *rank, uint32_t number) {
    const struct operation *operation = &rank->program->operations[number];
    if (number + 1 == rank->is.next_root)
        offer_next_root(self, rank);
    while (operation->kind == CALC && rank->receiving[operation->cpu].first)
        serve_first_receive(self, rank, operation->cpu);
    if (reserve_cpu(self, rank, number, PHASE_START))
        start(self, rank, number);
}

void rank_receive(struct executor *self, struct rank *rank, uint32_t operation, bool late) {
    if (late)
        note_cause(rank, operation, true, REMOTE_CAUSE);
    if (self->overhead == 0) {
        end(self, rank, operation);
        return;
    }
    const uint8_t cpu = rank->program->operations[operation].cpu;
    struct queue *queue = &rank->receiving[cpu];
    if (!queue->first && rank->cpus[cpu].free_at <= rank->is.now) {
        reserve_cpu(self, rank, operation, PHASE_RECEIVE);
        hold_cpu(self, rank, operation);
        return;
    }
    if (!queue->first)
        try_when_free(self, rank, operation);
    queue_push(rank, queue, operation);
}

static void move_clock(struct rank_counters *is, uint64_t time) {
    const enum activity other = is->sending ? SENDING : WAITING;
    if (is->unfinished > 0)
        is->spent[is->computing ? COMPUTING : other] += time - is->now;
    is->now = time;
}

void rank_advance(struct executor *self, struct rank *rank, uint64_t time) {
    while (rank->timers.count > 0 && rank->timers.items[0].time <= time) {
        const struct timer timer = rank->timers.items[0];
        const enum phase phase = (enum phase)(timer.order >> PHASE_SHIFT);
        heap_pop(&rank->timers, is_earlier);
        move_clock(&rank->is, timer.time);
        if (phase == PHASE_RELEASE)
            release(self, rank, timer.operation);
        else if (phase == PHASE_RECEIVE)
            hold_cpu(self, rank, timer.operation);
        else if (phase == PHASE_START)
            start(self, rank, timer.operation);
        else if (timer.order == LAST_ORDER)
            try_receive(self, rank, timer.operation);
        else
            become_ready(self, rank, timer.operation);
    }
    move_clock(&rank->is, time);
}
