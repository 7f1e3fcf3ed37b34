#ifndef TAKT_CLI_HELP_H
#define TAKT_CLI_HELP_H

#include <stdio.h>
#include <takt/takt.h>

void help_print_overview(FILE *out);
void help_print_command(const struct takt_command *command);

#endif
