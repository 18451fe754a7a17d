/*   {"traceEvents":[ event, event, ... | spaces | ]}
 *                                stored ^   tail ^
 *
 * New events overwrite the spaces. A kill can cut a write short, but only between two pages, so no event is laid across
 * two. The file is malformed only between the two short writes that move its tail, which is done seldom. */
#include "debug/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { PAGE = 4096, MOST_SPARE_ROOM = 4 << 20 };

static const char tail[] = "\n]}\n";
enum { TAIL_LENGTH = sizeof tail - 1 };

static void write_at(cco_trace *file, const char *bytes, size_t length, off_t offset) {
    while (length > 0 && !file->failure) {
        ssize_t written = pwrite(file->descriptor, bytes, length, offset);
        if (written < 0) {
            if (errno != EINTR) file->failure = errno;
            continue;
        }
        bytes += written;
        length -= (size_t)written;
        offset += written;
    }
}

/* A full disk stops this while there are only more spaces after the old tail. */
static void make_room(cco_trace *file, off_t needed) {
    static char spaces[64 << 10];
    if (!*spaces) memset(spaces, ' ', sizeof spaces);
    off_t end = file->tail + TAIL_LENGTH;
    off_t wanted = needed + (needed < MOST_SPARE_ROOM ? needed : MOST_SPARE_ROOM);
    while (end < wanted) {
        size_t length = sizeof spaces - (size_t)end % sizeof spaces;
        write_at(file, spaces, length, end);
        end += (off_t)length;
    }
    write_at(file, tail, TAIL_LENGTH, end - TAIL_LENGTH);
    write_at(file, spaces, TAIL_LENGTH, file->tail);
    file->tail = end - TAIL_LENGTH;
}

cco_trace *cco_trace_file_open(const char *path, int *failure) {
    /* Not emptied until it is locked, since another trace may be writing it. Opening a FIFO must not wait. */
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (descriptor < 0) {
        *failure = errno;
        return NULL;
    }
    cco_trace *file = cco_checked(calloc(1, sizeof *file));
    file->descriptor = descriptor;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        file->failure = EWOULDBLOCK;
    } else if (ftruncate(descriptor, 0) != 0) {
        file->failure = errno;
    }
    int length = snprintf(file->buffer, sizeof file->buffer,
                          "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"ts\":0,"
                          "\"name\":\"process_name\",\"args\":{\"name\":\"CoKit\"}}%s",
                          getpid(), getpid(), tail);
    write_at(file, file->buffer, (size_t)length, 0);
    file->stored = file->tail = length - TAIL_LENGTH;
    if (!file->failure) return file;
    *failure = cco_trace_file_close(file);
    return NULL;
}

void cco_trace_file_append(cco_trace *file, const char *event, size_t length) {
    if (file->buffered + PAGE + length > sizeof file->buffer) cco_trace_file_flush(file);
    size_t left_in_page = PAGE - ((size_t)file->stored + file->buffered) % PAGE;
    if (length > left_in_page) {
        memset(file->buffer + file->buffered, ' ', left_in_page);
        file->buffered += left_in_page;
    }
    memcpy(file->buffer + file->buffered, event, length);
    file->buffered += length;
}

void cco_trace_file_flush(cco_trace *file) {
    off_t needed = file->stored + (off_t)file->buffered;
    if (needed > file->tail) make_room(file, needed);
    write_at(file, file->buffer, file->buffered, file->stored);
    file->stored = needed;
    file->buffered = 0;
}

int cco_trace_file_close(cco_trace *file) {
    cco_trace_file_flush(file);
    if (file->tail - file->stored >= TAIL_LENGTH) {
        write_at(file, tail, TAIL_LENGTH, file->stored);
        if (!file->failure && ftruncate(file->descriptor, file->stored + TAIL_LENGTH) != 0) file->failure = errno;
    }
    flock(file->descriptor, LOCK_UN); /* a process that another thread is starting holds a copy, and so the lock */
    if (close(file->descriptor) != 0 && !file->failure) file->failure = errno;
    int failure = file->failure;
    free(file);
    return failure;
}

const char *cco_trace_explain(int failure) {
    if (failure == EWOULDBLOCK) return "another trace is being written to that file";
    return failure == EINVAL || failure == ENXIO ? "it is not a regular file" : strerror(failure);
}
