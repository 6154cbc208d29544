/* usage: sink FOLDER. Keeps the body of each POST to port 8080, named by its Idempotency-Key.
 * Without a folder it only waits, as a pod's first container does. */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void keep_request(FILE *in)
{
    char line[1024];
    char key[128] = "";
    char authorization[128] = "";
    size_t length = 0;
    while (fgets(line, sizeof line, in) && strcmp(line, "\r\n") != 0) {
        sscanf(line, "Content-Length: %zu", &length);
        sscanf(line, "Idempotency-Key: %127[-.0-9A-Za-z]", key);
        sscanf(line, "Authorization: Bearer %127s", authorization);
    }
    FILE *out = fopen(".unfinished", "w");
    for (int byte; length && (byte = getc(in)) != EOF; length--)
        putc(byte, out);
    fclose(out);
    int is_kept =
        !length && strcmp(authorization, "sink-token") == 0 && rename(".unfinished", key) == 0;
    dprintf(fileno(in), "HTTP/1.1 %d -\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
            is_kept ? 200 : 400);
}

int main(int argc, char **argv)
{
    signal(SIGTERM, _exit);
    signal(SIGPIPE, SIG_IGN);
    while (argc == 1)
        pause();
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {AF_INET, htons(8080)};
    if (chdir(argv[1]) || bind(listener, (struct sockaddr *)&address, sizeof address) ||
        listen(listener, 8))
        return 1;
    for (;;) {
        FILE *in = fdopen(accept(listener, NULL, NULL), "r");
        keep_request(in);
        fclose(in);
    }
}
