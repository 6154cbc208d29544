/* Linked into the build for TSan, which cannot see GLib's locks and queues: they use bare futexes.
 */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n";
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 deadline)
{
    __tsan_release(mutex);
    gboolean is_signalled = REAL(g_cond_wait_until)(cond, mutex, deadline);
    __tsan_acquire(mutex);
    return is_signalled;
}

void g_async_queue_push(GAsyncQueue *queue, gpointer item)
{
    __tsan_release(queue);
    REAL(g_async_queue_push)(queue, item);
}

gpointer g_async_queue_pop(GAsyncQueue *queue)
{
    gpointer item = REAL(g_async_queue_pop)(queue);
    __tsan_acquire(queue);
    return item;
}

gpointer g_async_queue_try_pop(GAsyncQueue *queue)
{
    gpointer item = REAL(g_async_queue_try_pop)(queue);
    __tsan_acquire(queue);
    return item;
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    gpointer item = REAL(g_async_queue_timeout_pop)(queue, timeout);
    __tsan_acquire(queue);
    return item;
}

/* One token for all pools: the recorder has one at a time, and gives it no data of its own. */
static char pool_token;

static void run_in_pool(gpointer item, gpointer function)
{
    __tsan_acquire(&pool_token);
    ((GFunc)function)(item, NULL);
    __tsan_release(&pool_token);
}

GThreadPool *g_thread_pool_new(GFunc function, gpointer data, gint threads, gboolean is_exclusive,
                               GError **error)
{
    __tsan_release(&pool_token);
    return data ? REAL(g_thread_pool_new)(function, data, threads, is_exclusive, error)
                : REAL(g_thread_pool_new)(run_in_pool, function, threads, is_exclusive, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean is_immediate, gboolean waits)
{
    REAL(g_thread_pool_free)(pool, is_immediate, waits);
    __tsan_acquire(&pool_token);
}
