/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tsan.h"

#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer asks for these names. */
const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

/* It sees some of the pthread calls behind a GRecMutex, and would find them unbalanced. */
const char *__tsan_default_options(void)
{
    return "halt_on_error=1:atexit_sleep_ms=0:report_mutex_bugs=0";
}

/* Only the C library's calls that these make themselves; they order them with unseen atomics. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n"
           "called_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgstreamer-1.0.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The definitions below come before GLib's, for the plugin and for GStreamer. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *cache;                                                            \
        if (!__atomic_load_n(&cache, __ATOMIC_RELAXED))                                            \
            __atomic_store_n(&cache, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);                   \
        __atomic_load_n(&cache, __ATOMIC_RELAXED);                                                 \
    })

static gboolean acquire_if(gboolean is_taken, void *lock)
{
    if (is_taken)
        __tsan_acquire(lock);
    return is_taken;
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    return acquire_if(REAL(g_mutex_trylock)(mutex), mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_rec_mutex_lock(GRecMutex *mutex)
{
    REAL(g_rec_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_rec_mutex_trylock(GRecMutex *mutex)
{
    return acquire_if(REAL(g_rec_mutex_trylock)(mutex), mutex);
}

void g_rec_mutex_unlock(GRecMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_rec_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);

    const gboolean is_signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return is_signalled;
}

/* The parentheses keep GLib's macros of the same names away. */
gboolean(g_once_init_enter)(volatile void *location)
{
    return !acquire_if(!REAL(g_once_init_enter)(location), (void *)location);
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

/* Only the last reference is left to GObject. */
void g_object_unref(gpointer object)
{
    guint *references = &G_OBJECT(object)->ref_count;
    guint count = __atomic_load_n(references, __ATOMIC_RELAXED);

    while (count > 1)
        if (__atomic_compare_exchange_n(references, &count, count - 1, TRUE, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
            return;
    __tsan_acquire(references);
    REAL(g_object_unref)(object);
}

/* From a mini object to the count of its references beyond the first. */
static GHashTable *sharers;

/* The sanitizer must not see this lock, which would order all threads. */
static gint count_sharers(GstMiniObject *object, gint change)
{
    static GMutex lock;

    REAL(g_mutex_lock)(&lock);
    const gint count = GPOINTER_TO_INT(g_hash_table_lookup(sharers, object)) + change;
    if (count > 0)
        g_hash_table_insert(sharers, object, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(sharers, object);
    REAL(g_mutex_unlock)(&lock);
    return count;
}

static void on_ref(G_GNUC_UNUSED GstTracer *tracer, G_GNUC_UNUSED GstClockTime time,
                   GstMiniObject *object, gint references)
{
    if (references > 1)
        count_sharers(object, 1);
}

/* This hook comes after the count has dropped, so the last owner waits for the others' hooks. */
static void on_unref(G_GNUC_UNUSED GstTracer *tracer, G_GNUC_UNUSED GstClockTime time,
                     GstMiniObject *object, gint references)
{
    if (references > 0) {
        __tsan_release(&object->refcount);
        count_sharers(object, -1);
        return;
    }
    while (count_sharers(object, 0) > 0)
        g_thread_yield();
    __tsan_acquire(&object->refcount);
}

/* GStreamer's calls to its own functions cannot be replaced, but it has hooks for these. */
void tsan_watch_mini_objects(void)
{
    const GType type = g_type_register_static_simple(
        GST_TYPE_TRACER, "TsanTracer", sizeof(GstTracerClass), NULL, sizeof(GstTracer), NULL, 0);
    GstTracer *tracer = g_object_new(type, NULL);

    sharers = g_hash_table_new(NULL, NULL);
    gst_tracing_register_hook(tracer, "mini-object-reffed", G_CALLBACK(on_ref));
    gst_tracing_register_hook(tracer, "mini-object-unreffed", G_CALLBACK(on_unref));
}
