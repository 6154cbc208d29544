#include "binary/probes/probes.h"

#include "binary/reader/request.h"

struct probe_points *binary_find_probes(struct binary_reader *reader, struct binary *binary,
                                        const char *const *functions)
{
    g_autofree char *question = g_strjoinv("\n", (char **)functions);
    auto_message reply = MESSAGE();
    enum ask_result result =
        reader_ask(reader, binary, REQUEST_PROBES, question, strlen(question) + 1, &reply, NULL);
    if (result == ASK_LATER)
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new(reply.body, result == ASK_ANSWERED ? reply.size : 0);
    g_autoptr(GVariant) raw =
        g_variant_new_from_bytes(G_VARIANT_TYPE(PROBES_ANSWER_TYPE), bytes, FALSE);

    struct probe_points *points = g_new(struct probe_points, 1);
    points->answer = g_variant_get_normal_form(raw);
    points->points = g_array_new(FALSE, FALSE, sizeof(struct probe_point));
    g_autoptr(GVariantIter) each = NULL;
    g_variant_get(points->answer, "(&sa(smsttx))", &points->interpreter, &each);
    struct probe_point point;
    while (points->points->len < PROBE_POINTS_MAX &&
           g_variant_iter_next(each, "(&sm&sttx)", &point.name, &point.operands, &point.offset,
                               &point.semaphore_offset, &point.semaphore_distance))
        g_array_append_val(points->points, point);
    return points;
}

void probe_points_free(struct probe_points *points)
{
    g_array_unref(points->points);
    g_variant_unref(points->answer);
    g_free(points);
}
