#include "stages.h"

#include <hiredis/hiredis.h>
#include <signal.h>

static redisContext *connect_to_server(void) {
    redisContext *connection = redisConnect("localhost", number_from("REDIS_PORT"));
    CHECK(connection && !connection->err);
    return connection;
}

static bool gives(redisContext *connection, const char *command, int type) {
    redisReply *reply = connection->err ? NULL : redisCommand(connection, command);
    bool is_right = reply && reply->type == type;
    freeReplyObject(reply);
    return is_right;
}

enum { CLIENTS = 100 };

static void pop(void) {
    redisContext *connection = connect_to_server();
    CHECK(gives(connection, "BLPOP jobs 0", REDIS_REPLY_ARRAY));
    redisFree(connection);
}

static void push_once_all_wait(void) {
    redisContext *connection = connect_to_server();
    for (bool all_wait = false; !all_wait; usleep(1000)) {
        redisReply *reply = redisCommand(connection, "INFO clients");
        all_wait = strstr(reply->str, "blocked_clients:100\r");
        freeReplyObject(reply);
    }
    for (int i = 0; i < CLIENTS; i++) CHECK(gives(connection, "RPUSH jobs job", REDIS_REPLY_INTEGER));
    redisFree(connection);
}

TEST(clients_share_a_thread) {
    for (int i = 0; i < CLIENTS; i++) cco_release(cco_launch("client", as_scope, (void *)pop));
    CHECK(in_scope(push_once_all_wait) == CCO_OK);
}

static bool ask(int port) {
    redisContext *connection = redisConnect("localhost", port);
    bool is_right =
        gives(connection, "SET key value", REDIS_REPLY_STATUS) && gives(connection, "GET key", REDIS_REPLY_STRING);
    redisFree(connection);
    return is_right;
}

TEST(a_deadline_or_a_hang_up_at_every_stage) { CHECK(check_every_stage(ask, number_from("REDIS_PORT")) == 4); }

SUSPENDS(its_own_time_limit_holds) {
    redisContext *connection = connect_to_server();
    NOTE(redisSetTimeout(connection, (struct timeval){.tv_usec = 5000}));
    NOTE(gives(connection, "BLPOP nothing 0", REDIS_REPLY_ARRAY));
    NOTE(connection->err);
    redisFree(connection);
}

static void kill_server(void) { CHECK(kill(number_from("REDIS_PID"), SIGKILL) == 0); }

static void be_killed(void) {
    redisContext *connection = connect_to_server();
    later(kill_server);
    CHECK(!gives(connection, "BLPOP nothing 0", REDIS_REPLY_ARRAY));
    CHECK(connection->err == REDIS_ERR_EOF || connection->err == REDIS_ERR_IO);
    finish_later();
    redisFree(connection);
}

/* Last, since the server is then gone. */
TEST(a_killed_server_is_the_librarys_own_error) { CHECK(in_scope(be_killed) == CCO_OK); }
