/* Whatever comes on a link, resumable sessions included, leaves nothing behind when it closes. */
#include <sys/socket.h>
#include <unistd.h>

#include "cosd/link/link.h"
#include "cosd/routes/resume_route.h"
#include "fuzz.h"
#include "loop/counters.h"
#include "peer.h"

static void body_read(struct request *request, struct span body)
{
    request_finish(request, 204);
}

/* The real routes need Redis. These answer in each of the ways that they do. */
static void serve_request(struct request *request)
{
    static struct principal user = { .refs = 1, .kind = PRINCIPAL_USER, .name = "fuzz" };
    struct span path = request_field(request, "path");
    request_set_principal(request, &user);
    if (resume_serve(request))
        return;
    if (span_is(path, "/api"))
        resume_join(request, peer_new_end(!request->upgrade, NULL), peer_limits.message, 1);
    else if (span_is(path, "/login") && !request->upgrade)
        request_read_body(request, 100, body_read);
    else
        request_refuse(request, 404, "No such page.");
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    peer_init();
    links_serve(serve_request);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    link_accept(pair[0]);
    peer_send(pair[1], fuzz_input(data, size));
    close(pair[1]);
    peer_settle();
    REQUIRE(!counters.links && !counters.websockets && !peer_objects);
    return 0;
}
