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

/* cprof has one pool at a time. */
static char pool_token;
static GFunc pool_function;

static void run_in_pool(gpointer item, gpointer data)
{
    __tsan_acquire(&pool_token);
    pool_function(item, data);
    __tsan_release(&pool_token);
}

GThreadPool *g_thread_pool_new(GFunc function, gpointer data, gint threads, gboolean is_exclusive,
                               GError **error)
{
    pool_function = function;
    return REAL(g_thread_pool_new)(run_in_pool, data, threads, is_exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer item, GError **error)
{
    __tsan_release(&pool_token);
    return REAL(g_thread_pool_push)(pool, item, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean is_immediate, gboolean waits)
{
    REAL(g_thread_pool_free)(pool, is_immediate, waits);
    __tsan_acquire(&pool_token);
}

gboolean g_atomic_ref_count_dec(gatomicrefcount *count)
{
    __tsan_release(count);
    gboolean is_last = REAL(g_atomic_ref_count_dec)(count);
    __tsan_acquire(count);
    return is_last;
}
