#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 40 };

static double now(void) {
    return (double)time(NULL);
}

struct progress progress_start(void) {
    double started = now();
    return (struct progress){isatty(STDERR_FILENO), false, started, started + 3};
}

void progress_clear(struct progress *progress) {
    if (progress->bar_shown)
        fputs("\r\033[K", stderr);
    progress->bar_shown = false;
}

static void draw_bar(double done, const char *left) {
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < done * BAR_WIDTH ? '#' : '.';
    fprintf(stderr, "\r[%s] %3d%%, %s left\033[K", bar, (int)(100 * done), left);
}

void progress_show(void *context, double done, double seconds_left) {
    struct progress *progress = context;
    long seconds = (long)(seconds_left + 0.999);
    char left[48];
    snprintf(left, sizeof left, "%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if (done >= 1) {
        progress_clear(progress);
    } else if (progress->on_terminal && (progress->bar_shown || seconds_left > 1)) {
        draw_bar(done, left);
        progress->bar_shown = true;
    } else if (!progress->on_terminal && now() >= progress->next_at) {
        fprintf(stderr, "takt: %d%% done, %s left\n", (int)(100 * done), left);
        /* Lines thin out, so that a day's run logs a few hundred. */
        double pause = (now() - progress->started) / 2;
        progress->next_at = now() + (pause < 300 ? pause + 2 : 300);
    }
}
