#include "stages.h"

#include <netinet/tcp.h>
#include <poll.h>

typedef struct {
    conversation talk;
    struct sockaddr_in address;
    struct sockaddr_in server;
    int listener;
    int pieces_left;
    bool hangs_up;
    bool has_withheld;
} trial;

/* Half of a piece at a time, so that stages also fall inside messages. */
static bool pass_on(trial *run, int from, int to, bool is_from_server) {
    char bytes[1 << 14];
    ssize_t count = read(from, bytes, sizeof bytes);
    if (count <= 0) return false;
    ssize_t ends[] = {0, count / 2, count};
    for (int half = 0; half < 2; half++) {
        if (is_from_server && run->pieces_left-- == 0) return !(run->has_withheld = true);
        if (write(to, bytes + ends[half], ends[half + 1] - ends[half]) < 0) return false;
    }
    return true;
}

static cco_status relay(void *context) {
    trial *run = context;
    int client = accept(run->listener, NULL, NULL);
    if (client < 0) return CCO_OK;
    if (run->hangs_up) shutdown(run->listener, SHUT_RDWR); /* a library that tries again is refused */
    int server = socket(AF_INET, SOCK_STREAM, 0);
    struct pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
    for (int i = 0; i < 2; i++) setsockopt(ends[i].fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    bool goes_on = connect(server, (struct sockaddr *)&run->server, sizeof run->server) == 0;
    while (goes_on && poll(ends, 2, -1) > 0) {
        goes_on = ends[0].revents ? pass_on(run, client, server, false) : pass_on(run, server, client, true);
    }
    if (run->has_withheld && !run->hangs_up) poll(NULL, 0, -1);
    close(client);
    close(server);
    return CCO_OK;
}

static cco_status relay_in_scope(void *run) { return cco_nonblocking(relay, run); }

static cco_status talk(void *context) {
    trial *run = context;
    return run->talk(ntohs(run->address.sin_port)) ? CCO_OK : CCO_FAILED;
}

static cco_status talk_in_scope(void *run) { return cco_nonblocking(talk, run); }

static cco_status try_once(trial *run, int pieces, bool hangs_up, int64_t limit) {
    run->listener = bound_socket(SOCK_STREAM, &run->address);
    CHECK(listen(run->listener, 8) == 0);
    run->pieces_left = pieces;
    run->hangs_up = hangs_up;
    run->has_withheld = false;
    cco_coroutine *between = cco_launch("relay", relay_in_scope, run);
    cco_status status = cco_timeout(limit, talk_in_scope, run);
    cco_cancel(between);
    CHECK(cco_join(between) == CCO_OK);
    cco_release(between);
    close(run->listener);
    return status;
}

int check_every_stage(conversation talk, int server_port) {
    trial run = {.talk = talk, .server = {AF_INET, htons(server_port), {htonl(INADDR_LOOPBACK)}, {0}}};
    int64_t limit = CCO_MILLISECOND;
    for (int pieces = 0;; pieces++) {
        cco_status status = try_once(&run, pieces, true, INT64_MAX);
        if (status == CCO_OK) return pieces;
        CHECK(status == CCO_FAILED && run.has_withheld);
        /* Deadlines that come before the stage is reached are tests too. */
        while ((status = try_once(&run, pieces, false, limit)) == CCO_TIMED_OUT && !run.has_withheld) limit *= 2;
        CHECK(status == CCO_TIMED_OUT || status == CCO_OK); /* the server may have sent fewer pieces this time */
        limit = limit * 3 / 4;
    }
}

int number_from(const char *variable) {
    const char *text = getenv(variable);
    CHECK(text);
    return (int)strtol(text, NULL, 10);
}

static int own_listener;

static cco_status serve_all(void *serve) {
    for (int client; (client = accept(own_listener, NULL, NULL)) >= 0; close(client)) ((void (*)(int))serve)(client);
    return CCO_OK;
}

static cco_status serve_in_scope(void *serve) { return cco_nonblocking(serve_all, serve); }

int check_every_stage_against(conversation talk, void (*serve)(int connection)) {
    struct sockaddr_in address;
    own_listener = bound_socket(SOCK_STREAM, &address);
    CHECK(listen(own_listener, 8) == 0);
    cco_coroutine *server = cco_launch("server", serve_in_scope, (void *)serve);
    int stages = check_every_stage(talk, ntohs(address.sin_port));
    cco_cancel(server);
    CHECK(cco_join(server) == CCO_OK);
    cco_release(server);
    close(own_listener);
    return stages;
}
