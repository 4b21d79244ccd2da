/* Addresses, listening and dialling. */
#include "comm/tls/sockets.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

/* A process that has just been killed holds its port for a moment longer. */
enum { BIND_TRIES = 40, BIND_PAUSE_MICROSECONDS = 50000 };

bool tgr_address_parse(const char *text, tgr_address *address) {
    const char *colon = strrchr(text, ':');
    if (!colon)
        return false;
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    const char *host = text + bracketed, *port = colon + 1;
    size_t length = (size_t)(colon - bracketed - host), digits = strspn(port, "0123456789");
    long number = strtol(port, NULL, 10);
    if (length == 0 || length >= sizeof address->host ||
        strcspn(host, bracketed ? " /]" : " /:[]") < length || digits > 5 || port[digits] ||
        number < 1 || number > 65535)
        return false;
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    snprintf(address->port, sizeof address->port, "%ld", number);
    return true;
}

tgr_address_text tgr_address_show(const tgr_address *address) {
    tgr_address_text shown;
    snprintf(shown.text, sizeof shown.text, strchr(address->host, ':') ? "[%s]:%s" : "%s:%s",
             address->host, address->port);
    return shown;
}

const char *tgr_resolve(const tgr_address *address, struct addrinfo **found) {
    struct addrinfo wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    *found = NULL;
    int code = getaddrinfo(address->host, address->port, &wanted, found);
    return code ? gai_strerror(code) : NULL;
}

/* Accepted sockets inherit both options. With SO_REUSEADDR a restarted site can take its port
 * again, and no caller's random port keeps a site on the same host from listening. */
static int open_socket(const struct addrinfo *place) {
    int made = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    if (made >= 0) {
        setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
        setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }
    return made;
}

static int abandon(int failed) {
    int cause = errno;
    close(failed);
    errno = cause;
    return -1;
}

static int listen_at(const struct addrinfo *place) {
    int made = open_socket(place);
    if (made >= 0 && (bind(made, place->ai_addr, place->ai_addrlen) || listen(made, SOMAXCONN)))
        return abandon(made);
    return made;
}

tgr_status tgr_listen(const tgr_address *address, int *listener, tgr_error *error) {
    struct addrinfo *found = NULL;
    const char *fault = tgr_resolve(address, &found);
    *listener = -1;
    for (const struct addrinfo *place = found; place && *listener < 0; place = place->ai_next) {
        for (int tries = 1;
             (*listener = listen_at(place)) < 0 && errno == EADDRINUSE && tries < BIND_TRIES;
             tries++)
            usleep(BIND_PAUSE_MICROSECONDS);
        fault = strerror(errno);
    }
    if (found)
        freeaddrinfo(found);
    if (*listener >= 0)
        return TGR_OK;
    return tgr_fail(error, TGR_SYSTEM,
                    "cannot listen on %s: %s. If a firewall forwards that address to this "
                    "machine, give this machine's own with --listen, such as 0.0.0.0:%s",
                    tgr_address_show(address).text, fault, address->port);
}

int tgr_dial(const struct addrinfo *to) {
    int made = open_socket(to);
    if (made >= 0 && connect(made, to->ai_addr, to->ai_addrlen) != 0 && errno != EINPROGRESS)
        return abandon(made);
    return made;
}

int tgr_accept(int listener, tgr_address *from) {
    struct sockaddr_storage caller;
    socklen_t size = sizeof caller;
    int made = accept4(listener, (struct sockaddr *)&caller, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    *from = (tgr_address){0};
    if (made >= 0)
        getnameinfo((struct sockaddr *)&caller, size, from->host, sizeof from->host, from->port,
                    sizeof from->port, NI_NUMERICHOST | NI_NUMERICSERV);
    return made;
}
