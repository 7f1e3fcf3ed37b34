/* What the files of this folder call of each other. */
#ifndef TAKT_ENGINE_ROUTERS_INTERNAL_H
#define TAKT_ENGINE_ROUTERS_INTERNAL_H

#include "engine/routers/state.h"

/* cycle.c */
void routers_cycle(struct model *model);

/* route_computation.c */
/* Aims the heads `handles[i]`, in `inputs[i]`, for each of `count` indices i. */
void routers_compute_routes(struct router_model *self, const uint32_t *inputs,
                            const uint32_t *handles, const uint32_t *indices, size_t count);
/* For an adaptive routing: the heads have won these outputs, which their `run` counts already. */
void routers_commit_routes(struct router_model *self, const uint32_t *outputs,
                           const uint32_t *handles, size_t count);

/* channels.c and switch.c: the two allocators */
void routers_allocate_channels(struct router_model *self);
void routers_allocate_switches(struct router_model *self);

/* departures.c: flits that have crossed a switch, by their output channels */
void routers_record_hop(struct router_model *self, uint32_t output, uint32_t handle);
/* `head` is NO_PACKET for a later flit, and for a head that is in the output's worm. */
void routers_send_slow_path(struct router_model *self, uint32_t output, uint32_t head, bool tail);
/* For the bit-sliced kernel. */
void routers_eject_tails(struct router_model *self, const uint32_t *outputs, size_t count);
void routers_return_credits(struct router_model *self, const uint32_t *inputs, size_t count);

/* forwarding.c */
void routers_forward_winners(struct router_model *self, size_t count);  /* those in the scratch */
void routers_forward_packet(struct router_model *self, uint32_t input); /* that has won earlier */
/* For a trace: heads have left by these outputs. */
void routers_record_departures(struct router_model *self, const uint32_t *outputs, size_t count);
/* Undoes the forwarding of a packet whose head has not left. */
void routers_recall_packet(struct router_model *self, uint32_t input, uint32_t output);

/* kernels.c and slicing.c */
double routers_plane_bytes(const struct router_model *self, uint32_t routers); /* 0 if unused */
void routers_plan_kernels(struct router_model *self);
void routers_choose_kernel(struct router_model *self); /* after a cycle */
void routers_use_lists(struct router_model *self);
void routers_settle_counts(struct router_model *self); /* updates `carried` and the peaks */
void routers_free_planes(struct router_model *self);

/* sources.c and injection.c */
void routers_open_sources(struct router_model *self);
void routers_plan_sources(struct router_model *self);
/* Gives the run its status, and the load its end. */
void routers_close_load(struct router_model *self, enum status status);
void routers_unpark_sources(struct router_model *self, uint32_t first, uint32_t count);
void routers_inject(struct router_model *self);
/* Polls a source to which something has happened, unless it holds a message. */
void routers_poll_again(struct router_model *self, uint32_t source, uint32_t cycle);
/* With no packet under way: the first cycle after which a local source acts, or TAKT_NEVER. */
uint32_t routers_next_creation(const struct router_model *self);

/* messages.c */
/* Tells the workload and the watcher, if the packet is the last of its message to arrive. */
void routers_reassemble(struct router_model *self, const struct packet *packet,
                        const struct envelope *envelope);
void routers_link_incoming(struct router_model *self); /* after a restore */
void routers_checkpoint_workload(struct router_model *self, struct snapshot *snapshot);

/* links.c */
void routers_time_links(struct router_model *self);
double routers_flit_period(const takt_router_design *design, unsigned link_class);

/* wiring.c */
bool routers_need_upstreams(const struct simulation *simulation);
void routers_wire(struct router_model *self);
void routers_mark_dead_links(struct router_model *self);

/* transport.c */
void routers_send_flit(struct router_model *self, struct far_port input, uint32_t flit);
void routers_send_credit(struct router_model *self, uint32_t output);
/* For the bit-sliced kernel: the heads that leave by these outputs; and the other `sent` flits and
 * credits of a block's far bundles. */
void routers_send_heads(struct router_model *self, const uint32_t *outputs, size_t count);
void routers_send_bundles(struct router_model *self, uint32_t block, const uint64_t *sent);
void routers_exchange(struct router_model *self); /* collective among neighbours */

/* endings.c */
void routers_deliver(struct router_model *self);
void routers_lose(struct router_model *self, uint32_t handle);
void routers_keep_outcome(struct router_model *self, const struct packet *packet,
                          int32_t delivered);
void routers_write_packets(struct router_model *self); /* collective */

/* The rest is collective. */

/* numbering.c */
void routers_count_packets(struct router_model *self);
void routers_share_rows(struct router_model *self);
void routers_number_failures(struct router_model *self); /* after counting */

/* window.c; only the last two are collective */
uint32_t routers_cycle_cap(const struct router_model *self);
uint32_t routers_next_sample(const struct router_model *self); /* its cycle */
void routers_sample(struct router_model *self);                /* if one is due */
void routers_share_samples(struct router_model *self);

/* termination.c */
void routers_check_termination(struct model *model);
takt_channel_cycle routers_find_deadlock(const struct router_model *self);

/* results.c */
void routers_describe(struct model *model, struct store *store);

/* estimate.c; not collective */
double routers_words_per_hop(const struct router_model *self, double flits); /* see model */
uint32_t routers_hop_limit(const takt_network *network);
bool routers_forecast(struct model *model, const struct partition *partition,
                      struct rank_traffic *ranks);

/* checkpoint.c */
void routers_checkpoint(struct model *model, struct snapshot *snapshot);

#endif
