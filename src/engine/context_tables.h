/* The tables that make a trace self-contained, whatever the model: /network, /faults, /ranks. */
#ifndef TAKT_ENGINE_CONTEXT_TABLES_H
#define TAKT_ENGINE_CONTEXT_TABLES_H

#include "engine/simulation.h"
#include "plan/plan.h"

double context_tables_bytes(const struct simulation *simulation);

/* Collective. */
void context_tables_write(const struct simulation *simulation, struct store *store);

/* Collective. Adds a plan as the group /schedule. */
void store_add_schedule(struct store *store, const struct team *team, const struct plan *plan,
                        struct error *error);

#endif
