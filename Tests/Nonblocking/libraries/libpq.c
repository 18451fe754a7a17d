#include "stages.h"

#include <postgresql/libpq-fe.h>
#include <signal.h>

static const char *ssl_mode = "disable";

static PGconn *connect_to(int port) {
    char settings[100];
    snprintf(settings, sizeof settings, "port=%d sslmode=%s", port, ssl_mode);
    return PQconnectdb(settings);
}

static bool gives(PGconn *connection, const char *query, const char *expected) {
    PGresult *result = PQexec(connection, query);
    bool is_right = PQresultStatus(result) == PGRES_TUPLES_OK && strcmp(PQgetvalue(result, 0, 0), expected) == 0;
    PQclear(result);
    return is_right;
}

static bool ask(int port) {
    PGconn *connection = connect_to(port);
    bool is_right = gives(connection, "select 6 * 7", "42") && PQsslInUse(connection) == (*ssl_mode != 'd');
    PQfinish(connection);
    return is_right;
}

enum { CLIENTS = 10 };

static void wait_for_lock(void) {
    PGconn *connection = connect_to(number_from("PGPORT"));
    CHECK(gives(connection, "select pg_advisory_xact_lock(1)", ""));
    PQfinish(connection);
}

/* The lock is released only once the server has seen all of them wait, and they share one thread. */
static void hold_lock_until_all_wait(void) {
    PGconn *holder = connect_to(number_from("PGPORT"));
    CHECK(gives(holder, "select pg_advisory_lock(1)", ""));
    for (int i = 0; i < CLIENTS; i++) cco_release(cco_launch("client", as_scope, (void *)wait_for_lock));
    while (!gives(holder, "select count(*) from pg_locks where not granted", "10")) usleep(5000);
    PQfinish(holder);
}

TEST(clients_share_a_thread) { CHECK(in_scope(hold_lock_until_all_wait) == CCO_OK); }

TEST(a_deadline_or_a_hang_up_at_every_stage) { CHECK(check_every_stage(ask, number_from("PGPORT")) >= 6); }

TEST(clients_share_a_thread_over_tls) {
    ssl_mode = "verify-full";
    CHECK(in_scope(hold_lock_until_all_wait) == CCO_OK);
}

TEST(a_deadline_or_a_hang_up_at_every_stage_over_tls) {
    ssl_mode = "verify-full";
    CHECK(check_every_stage(ask, number_from("PGPORT")) >= 10);
}

static void send_and_receive_much(void) {
    enum { SIZE = 8 << 20 };
    char *text = calloc(SIZE + 1, 1);
    CHECK(text);
    memset(text, 'a', SIZE);
    PGconn *connection = connect_to(number_from("PGPORT"));
    PGresult *result = PQexecParams(connection, "select $1::text", 1, NULL, (const char *[]){text}, NULL, NULL, 0);
    CHECK(PQresultStatus(result) == PGRES_TUPLES_OK && strcmp(PQgetvalue(result, 0, 0), text) == 0);
    PQclear(result);
    PQfinish(connection);
    free(text);
}

TEST(a_large_value_goes_both_ways) { CHECK(in_scope(send_and_receive_much) == CCO_OK); }

static PGconn *victim;

static void kill_server_of_victim(void) { CHECK(kill(PQbackendPID(victim), SIGKILL) == 0); }

static void be_killed(void) {
    victim = connect_to(number_from("PGPORT"));
    CHECK(PQstatus(victim) == CONNECTION_OK);
    later(kill_server_of_victim);
    CHECK(!gives(victim, "select pg_sleep(3600)", "") && PQstatus(victim) == CONNECTION_BAD);
    finish_later();
    PQfinish(victim);
}

/* Last, since the server then restarts. */
TEST(a_killed_server_is_the_librarys_own_error) { CHECK(in_scope(be_killed) == CCO_OK); }
