#include "descriptors.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <termios.h>

enum { TURNS = 1021 }; /* files that share one only wait for each other a moment */

struct ccn_turn {
    _Atomic bool is_taken;
};

/* A terminal that is set to return at once, or after a time of its own, does not wait for what `poll` does. */
static bool is_waiting_terminal(int number, short events) {
    struct termios modes;
    return tcgetattr(number, &modes) == 0 && (events == POLLOUT || modes.c_lflag & ICANON || modes.c_cc[VMIN] > 0);
}

ccn_kind ccn_kind_of(int number, short events) {
    struct stat file;
    if (fstat(number, &file) != 0 || S_ISREG(file.st_mode)) return CCN_DIRECT;
    int flags = fcntl(number, F_GETFL);
    if (flags & (O_NONBLOCK | O_PATH) || (flags & O_ACCMODE) == (events == POLLIN ? O_WRONLY : O_RDONLY)) {
        return CCN_DIRECT;
    }
    switch (file.st_mode & S_IFMT) {
    case S_IFSOCK: return CCN_SOCKET;
    case S_IFIFO: return CCN_STREAM;
    case S_IFCHR: return is_waiting_terminal(number, events) ? CCN_STREAM : CCN_DIRECT;
    case 0: return CCN_EVENTS;
    default: return CCN_DIRECT;
    }
}

bool ccn_is_blocking(int number) { return !(fcntl(number, F_GETFL) & O_NONBLOCK); }

int ccn_socket_option(int number, int name) {
    int value;
    return getsockopt(number, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

int64_t ccn_socket_limit(int number, short events) {
    struct timeval limit = {0};
    getsockopt(number, SOL_SOCKET, events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
    int64_t nanoseconds = ccn_nanoseconds(&(struct timespec){limit.tv_sec, limit.tv_usec * 1000});
    return nanoseconds > 0 ? nanoseconds : CCN_FOREVER;
}

short ccn_events_now(int number, short events) {
    struct pollfd wanted = {.fd = number, .events = events};
    CCN_REAL.poll(&wanted, 1, 0);
    return wanted.revents;
}

/* By the file, since its duplicates have other numbers. */
ccn_turn *ccn_take_turn(int number, short events) {
    static ccn_turn turns[TURNS];
    struct stat file = {0};
    fstat(number, &file);
    ccn_turn *turn = &turns[(2 * file.st_ino + (events == POLLIN)) % TURNS];
    if (atomic_exchange(&turn->is_taken, true)) return NULL;
    if (ccn_events_now(number, events)) return turn;
    ccn_end_turn(turn);
    return NULL;
}

void ccn_end_turn(ccn_turn *turn) { atomic_store(&turn->is_taken, false); }
