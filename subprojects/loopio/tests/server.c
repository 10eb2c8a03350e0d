#include "server.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

/* A bound socket that does not listen refuses connections, and lets the server bind beside it. */
static void reserve_port(struct server *server)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    server->reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(server->reservation, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    assert_int_equal(bind(server->reservation, (struct sockaddr *)&address, size), 0);
    assert_int_equal(getsockname(server->reservation, (struct sockaddr *)&address, &size), 0);
    server->port = ntohs(address.sin_port);
}

void server_init(struct server *server, const char *user)
{
    *server = (struct server){.folder = "/tmp/loopio-XXXXXX", .user = geteuid() == 0 ? user : NULL};
    assert_non_null(mkdtemp(server->folder));
    if (server->user != NULL) {
        const struct passwd *owner = getpwnam(user);
        assert_non_null(owner);
        assert_int_equal(chown(server->folder, owner->pw_uid, owner->pw_gid), 0);
    }
    reserve_port(server);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void server_fini(struct server *server)
{
    server_stop(server, SIGTERM);
    close(server->reservation);
    assert_int_equal(nftw(server->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

/* The child is killed if the test program dies first. */
static pid_t spawn(const struct server *server, const char *command)
{
    char identity[128] = "", script[1024];
    if (server->user != NULL)
        snprintf(identity, sizeof identity, "--reuid=%s --regid=%s --clear-groups", server->user,
                 server->user);
    snprintf(script, sizeof script,
             "cd %s && PORT=%d && PATH=$PATH:/usr/sbin:/usr/lib/postgresql/15/bin && "
             "exec setpriv %s --pdeathsig=KILL %s >>log 2>&1",
             server->folder, server->port, identity, command);
    pid_t pid = fork();
    if (pid == 0) {
        execl("/bin/sh", "sh", "-c", script, NULL);
        _exit(127);
    }
    assert_true(pid > 0);
    return pid;
}

void server_run(struct server *server, const char *command)
{
    int status = -1;
    waitpid(spawn(server, command), &status, 0);
    if (status != 0)
        fail_msg("%s failed: see %s/log", command, server->folder);
}

static bool is_listening(const struct server *server)
{
    struct sockaddr_in address = loopback(server->port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listening = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(fd);
    return listening;
}

void server_start(struct server *server, const char *command)
{
    server->pid = spawn(server, command);
    for (uint64_t give_up = now_ms() + PATIENCE_MS; !is_listening(server); sleep_ms(5))
        if (now_ms() > give_up)
            fail_msg("%s did not start: see %s/log", command, server->folder);
}

void server_stop(struct server *server, int signal)
{
    if (server->pid == 0)
        return;
    kill(server->pid, signal);
    server_thaw(server);
    waitpid(server->pid, NULL, 0);
    server->pid = 0;
}

void server_freeze(struct server *server)
{
    assert_true(server->pid > 0);
    kill(server->pid, SIGSTOP);
    waitpid(server->pid, NULL, WUNTRACED);
}

void server_thaw(struct server *server)
{
    assert_true(server->pid > 0);
    kill(server->pid, SIGCONT);
}
