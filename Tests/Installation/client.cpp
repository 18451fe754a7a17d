// A C++ program that knows only the installed header and library.
#include <cco.h>

#include <iostream>
#include <string>

static cco_status count(void *) {
    for (std::string word : {"one", "two", "three"}) {
        if (cco_status status = cco_yield(&word); status != CCO_OK) return status;
    }
    return CCO_OK;
}

static cco_status print_words(void *) {
    cco_generator *words = cco_sequence(count, nullptr);
    for (void *word; cco_next(words, &word) == CCO_OK;) std::cout << *static_cast<std::string *>(word) << ' ';
    cco_generator_release(words);
    return CCO_OK;
}

int main() { return cco_run(print_words, nullptr) == CCO_OK ? 0 : 1; }
