#include "stages.h"

#include <curl/curl.h>

static void serve(int connection) {
    static const char head[] = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n";
    char request[4096] = "";
    for (ssize_t done = 0, count; !strstr(request, "\r\n\r\n"); done += count) {
        if ((count = read(connection, request + done, sizeof request - 1 - done)) <= 0) return;
    }
    if (write(connection, head, sizeof head - 1) > 0 && usleep(1000) == 0) (void)!write(connection, "hello", 5);
}

static bool fetch(int port) {
    char address[64], body[16] = "";
    snprintf(address, sizeof address, "http://127.0.0.1:%d/", port);
    FILE *sink = fmemopen(body, sizeof body, "w");
    CURL *transfer = curl_easy_init();
    curl_easy_setopt(transfer, CURLOPT_URL, address);
    curl_easy_setopt(transfer, CURLOPT_PROXY, "");
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, sink);
    CURLcode result = curl_easy_perform(transfer);
    curl_easy_cleanup(transfer);
    fclose(sink);
    return result == CURLE_OK && strcmp(body, "hello") == 0;
}

TEST(a_deadline_or_a_hang_up_at_every_stage) { CHECK(check_every_stage_against(fetch, serve) >= 2); }
