/* A host with several addresses, played by several ports. */
#include <unistd.h>

#include "pool/client/dial.h"
#include "tests/pool/client_fixture.h"

enum { REFUSING, SILENT, LISTENING, HOSTS };

typedef struct {
    bool is_done;
    int fd;
    zk_error failure;
} outcome;

static void on_done(void *context, int fd, const zk_error *failure)
{
    *(outcome *)context = (outcome){.is_done = true, .fd = fd, .failure = failure ? *failure : (zk_error){0}};
}

static outcome dial(const struct addrinfo *addresses)
{
    zk_error err;
    zk_dial *attempt;
    outcome result = {0};
    ZK_ASSERT_OK(zk_dial_start(&attempt, zk_loop, addresses, 0.1, on_done, &result, &err));
    ck_assert(!result.is_done);
    ZK_AWAIT(result.is_done);
    zk_dial_free(attempt);
    return result;
}

START_TEST(tries_every_address_in_turn)
{
    int sockets[HOSTS];
    zk_endpoint endpoints[HOSTS];
    struct sockaddr_in names[HOSTS];
    struct addrinfo list[HOSTS];
    for (int i = 0; i < HOSTS; i++) {
        sockets[i] = zk_peer_bind(&endpoints[i]);
        list[i] = (struct addrinfo){
            .ai_family = AF_INET, .ai_addr = (struct sockaddr *)&names[i], .ai_addrlen = sizeof names[i]};
        ck_assert_int_eq(getsockname(sockets[i], list[i].ai_addr, &list[i].ai_addrlen), 0);
    }
    /* Linux ignores callers once the backlog is full, and a backlog of 0 holds one. */
    ck_assert_int_eq(listen(sockets[SILENT], 0), 0);
    zk_peer_connect(&zk_rig.pool, endpoints[SILENT].port);
    ck_assert_int_eq(listen(sockets[LISTENING], 1), 0);

    list[REFUSING].ai_next = &list[SILENT];
    outcome failed = dial(list);
    ck_assert_int_eq(failed.fd, -1);
    ZK_ASSERT_CONTAINS(failed.failure.message,
                       "127.0.0.1: Connection refused; 127.0.0.1: Connection timed out");

    list[SILENT].ai_next = &list[LISTENING];
    outcome connected = dial(list);
    struct sockaddr_in peer = {0};
    ck_assert_int_eq(getpeername(connected.fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}), 0);
    ck_assert_uint_eq(peer.sin_port, names[LISTENING].sin_port);

    close(connected.fd);
    for (int i = 0; i < HOSTS; i++) close(sockets[i]);
}
END_TEST

TCase *zk_dial_tests(void)
{
    TCase *tests = zk_rig_case("dial");
    tcase_add_test(tests, tries_every_address_in_turn);
    return tests;
}
