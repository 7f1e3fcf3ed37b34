#ifndef TAKT_STATUS_H
#define TAKT_STATUS_H

/* How a job ended. The program exits with these values, on every rank alike. */
enum takt_status {
    TAKT_OK = 0,
    TAKT_FLAWED = 1,    /* done, but with a conflict, a loss or a deadlock */
    TAKT_BAD_INPUT = 2, /* bad input, or past a limit */
    TAKT_MACHINE = 3,   /* not enough memory or disk, or an I/O error */
    TAKT_PAUSED = 75    /* stopped at a checkpoint; the same job resumes */
};

#endif
