/* A C program with one trouble for each argument, which knows nothing of the tools that `inside` points at it. */
#include "cco.h"
#ifdef NONBLOCKING
#include "cco_nonblocking.h"
#endif

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline))

enum { WORKERS = 1000 };

static cco_channel *channel;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char **words; /* the arguments after the trouble's name */

VISIBLE static cco_status wait_for_work(void *unused) {
    (void)unused;
    int work;
    while (cco_channel_receive(channel, &work) == CCO_OK) continue; /* the parked line */
    return CCO_OK;
}

/* Until standard input ends. Like a sleep, select is never restarted after a signal. */
VISIBLE static cco_status block(void *unused) {
    (void)unused;
    fd_set input = {0};
    FD_SET(STDIN_FILENO, &input);
    if (select(1, &input, NULL, NULL, NULL) != 1) puts("interrupted"); /* the blocking line */
    return CCO_OK;
}

VISIBLE static cco_status compute(void *unused) {
    (void)unused;
    for (volatile unsigned long turns = 0;; turns++) continue; /* the computing line */
    return CCO_OK;
}

VISIBLE static cco_status hold_lock(void *unused) {
    pthread_mutex_lock(&mutex); /* the locking line */
    return wait_for_work(unused);
}

/* It never sleeps, so the watch finds it computing. Yet it is mostly inside a call that any signal makes fail. */
static cco_status fidget(void *unused) {
    (void)unused;
    for (int run = 0; run < 150; run++) {
        cco_pause();
        for (clock_t end = clock() + CLOCKS_PER_SEC / 125; clock() < end;) {
            for (int turn = 0; turn < 100; turn++) {
                if (poll(NULL, 0, 0) != 0) puts("interrupted");
            }
        }
    }
    return CCO_OK;
}

#ifdef NONBLOCKING
/* The sleep suspends. fgets reads by a call inside the C library, which cannot be replaced. */
VISIBLE static cco_status sleep_and_read(void *unused) {
    (void)unused;
    char line[8];
    usleep(300000);
    return fgets(line, sizeof line, stdin) ? CCO_FAILED : CCO_OK; /* the unreachable line */
}

static cco_status read_unreachably(void *unused) { return cco_nonblocking(sleep_and_read, unused); }
#endif

static void start(const char *name, cco_body body) { cco_release(cco_launch(name, body, NULL)); }

static cco_status stall(void *trouble) {
    start("bystander", wait_for_work);
    if (strcmp(trouble, "lock") == 0) start("holder", hold_lock);
    start("culprit", strcmp(trouble, "lock") == 0 ? hold_lock : strcmp(trouble, "block") == 0 ? block : compute);
    cco_pause();
    cco_channel_close(channel);
    return CCO_OK;
}

static cco_status leak(void *trouble) {
    for (int i = 0; i < WORKERS; i++) start("worker", wait_for_work);
    cco_pause();
    if (strcmp(trouble, "crash") == 0) abort();
    puts("leaked");
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) continue;
    cco_channel_close(channel);
    return CCO_OK;
}

/* Each word after the count of messages names a receiver. With a count of -1 it never ends. */
static cco_status chat(void *unused) {
    (void)unused;
    for (char **name = words + 1; *name; name++) start(*name, wait_for_work);
    cco_coroutine *joined = cco_launch("joined", wait_for_work, NULL);
    cco_delay(CCO_MILLISECOND);
    for (int left = (int)strtol(words[0], NULL, 10); left != 0; left -= left > 0) cco_channel_send(channel, &left);
    cco_channel_close(channel);
    cco_join(joined);
    cco_release(joined);
    return CCO_OK;
}

static int chat_in_children(char **arguments) {
    arguments[1] = "chat";
    for (int runs_anew = 0; runs_anew < 2; runs_anew++) {
        if (fork() == 0) exit(runs_anew ? execv(arguments[0], arguments) : (int)cco_run(chat, NULL));
        int status;
        if (wait(&status) < 0 || status != 0) return 1;
    }
    return (int)cco_run(chat, NULL);
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    char *trouble = arguments[1];
    words = arguments + 2;
    channel = cco_channel_create(sizeof(int), 0);
    if (strcmp(trouble, "children") == 0) return chat_in_children(arguments);
#ifdef NONBLOCKING
    if (strcmp(trouble, "unreachable") == 0) return (int)cco_run(read_unreachably, NULL);
#endif
    if (strcmp(trouble, "fidget") == 0) return (int)cco_run(fidget, NULL);
    if (strcmp(trouble, "chat") == 0) return (int)cco_run(chat, NULL);
    return (int)cco_run(strcmp(trouble, "leak") == 0 || strcmp(trouble, "crash") == 0 ? leak : stall, trouble);
}
