/* Each end of a pipe is used by plain blocking calls on one thread, which only ends if the first of them suspends. */
#include <cco_nonblocking.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];

static cco_status write_word(void *unused) {
    (void)unused;
    return write(ends[1], "piped", 5) == 5 ? CCO_OK : CCO_FAILED;
}

static cco_status read_word(void *word) {
    cco_release(cco_launch("writer", write_word, NULL));
    return read(ends[0], word, 5) == 5 ? CCO_OK : CCO_FAILED;
}

static cco_status start(void *word) { return cco_nonblocking(read_word, word); }

int main(void) {
    char word[6] = "";
    return pipe(ends) != 0 || cco_run(start, word) != CCO_OK || puts(word) < 0;
}
