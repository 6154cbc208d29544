/* Cgroup paths, the operands of static probes, control requests, and what users type. */
#include <sys/socket.h>

#include "agent/control_socket.h"
#include "agent/features.h"
#include "base/fd.h"
#include "base/units.h"
#include "kube/identity.h"
#include "probe/operand.h"
#include "probe/spec.h"

static void take_request(const uint8_t *data, size_t size)
{
    int ends[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends);
    send(ends[0], data, size, 0);
    json_auto_t *request = control_socket_receive(ends[1]);
    const char *list = json_string_value(json_object_get(request, "features"));
    if (list)
        features_apply(list, false, &(uint32_t){0}, NULL);
    fd_clear(&ends[0]);
    fd_clear(&ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    struct identity identity = {0};
    identity_from_path(&identity, text);
    g_free(identity_unit_service(&identity));
    identity_clear(&identity);

    for (unsigned index = 0; index < 3 && g_utf8_validate(text, -1, NULL); index++)
        operand_find(text, index, &(struct operand){0}, NULL);
    take_request(data, size);

    GArray *specs = specs_parse((char *[]){text, NULL}, NULL, NULL);
    g_clear_pointer(&specs, g_array_unref);
    int64_t number = 0;
    units_parse_duration(text, &number, NULL);
    units_parse_size(text, &number, NULL);
    units_parse_frequency(text, &number, NULL);
    return 0;
}
