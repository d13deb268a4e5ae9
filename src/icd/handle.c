/* The life of a handle, and the program's destructor callbacks. */
#include "icd/api.h"

#include "base/pool.h"

#include <string.h>

struct yk_destructor {
    struct yk_destructor *older;
    struct yk_callback callback; /* only the newest one's is used, and runs them all */
    struct yk_handle *handle;
    void(CL_CALLBACK *for_memory)(cl_mem, void *);
    void(CL_CALLBACK *for_context)(cl_context, void *);
    void *user_data;
    bool is_awaited; /* in the newest: the program has let go of the handle */
};

/* A program has some of these for each device, and a copy of it walks over all in every step. Of
 * events only stubs are here, since the others have sizes of their own. */
static struct yk_pool *pool_of(enum yk_handle_type type)
{
    static struct yk_pool devices = {.size = sizeof(struct _cl_device_id)},
                          queues = {.size = sizeof(struct _cl_command_queue)},
                          memories = {.size = sizeof(struct _cl_mem)},
                          kernels = {.size = sizeof(struct _cl_kernel)},
                          stubs = {.size = sizeof(struct _cl_event)};
    return type == YK_HANDLE_EVENT    ? &stubs
           : type == YK_HANDLE_DEVICE ? &devices
           : type == YK_HANDLE_QUEUE  ? &queues
           : type == YK_HANDLE_MEMORY ? &memories
           : type == YK_HANDLE_KERNEL ? &kernels
                                      : NULL;
}

static void *begin(struct yk_handle *handle, enum yk_handle_type type, bool is_pooled,
                   void (*empty)(void *object))
{
    *handle = (struct yk_handle){.dispatch = &yk_dispatch,
                                 .type = type,
                                 .program_references = 1,
                                 .references = 1,
                                 .pool = is_pooled ? type : YK_HANDLE_DEAD,
                                 .destroy = empty};
    return handle;
}

void *yk_handle_create(size_t size, enum yk_handle_type type, void (*empty)(void *object))
{
    struct yk_pool *pool = type == YK_HANDLE_EVENT ? NULL : pool_of(type);
    return begin(pool ? memset(yk_pool_take(pool), 0, size) : yk_alloc(size), type, pool, empty);
}

void *yk_handle_create_stub(void)
{
    return begin(yk_pool_take(pool_of(YK_HANDLE_EVENT)), YK_HANDLE_EVENT, true, yk_event_destroy);
}

void *yk_handle_hold(void *object)
{
    ((struct yk_handle *)object)->references++;
    return object;
}

static void destroy(void *object)
{
    struct yk_handle *handle = object;
    handle->destroy(handle);
    if (handle->pool == YK_HANDLE_DEAD)
        free(handle);
    else
        yk_pool_give(pool_of(handle->pool), handle);
}

static void run_destructors(struct yk_callback *callback)
{
    struct yk_destructor *destructor = YK_CONTAINER_OF(callback, struct yk_destructor, callback);
    struct yk_handle *handle = destructor->handle;
    while (destructor) {
        struct yk_destructor *older = destructor->older;
        if (destructor->for_memory)
            destructor->for_memory((cl_mem)handle, destructor->user_data);
        else
            destructor->for_context((cl_context)handle, destructor->user_data);
        free(destructor);
        destructor = older;
    }
    struct yk_client *client = yk_icd_lock();
    yk_client_catch_callbacks(client);
    if (yk_platform.awaited_destructors > 0)
        yk_client_note_watched_release(client);
    if (!yk_client_postpone(client, destroy, handle))
        destroy(handle);
    yk_client_unlock_and_run_caught(client);
}

void yk_handle_drop(void *object)
{
    struct yk_handle *handle = object;
    if (!handle || --handle->references > 0)
        return;
    /* Volatile, so that the store outlives the free, and a stale handle is likely refused. */
    *(volatile enum yk_handle_type *)&handle->type = YK_HANDLE_DEAD;
    /* It holds its parent and context until its callbacks are done, so that theirs come later. */
    if (!handle->destructors) {
        destroy(handle);
        return;
    }
    yk_platform.watched_handles--;
    yk_platform.awaited_destructors -= handle->destructors->is_awaited;
    yk_client_defer(yk_platform.client, &handle->destructors->callback);
}

void yk_handle_drop_after_callback(void *object)
{
    if (!yk_client_postpone(yk_platform.client, yk_handle_drop, object))
        yk_handle_drop(object);
}

cl_int yk_handle_retain(void *object, enum yk_handle_type type, cl_int invalid)
{
    if (!yk_is(object, type))
        return invalid;
    YK_LOCKED();
    struct yk_handle *handle = yk_handle_hold(object);
    handle->program_references++;
    return CL_SUCCESS;
}

static void let_go(void *object)
{
    struct yk_handle *handle = object;
    if (handle->program_references == 0)
        return;
    if (--handle->program_references == 0 && handle->destructors) {
        yk_platform.awaited_destructors += !handle->destructors->is_awaited;
        handle->destructors->is_awaited = true;
    }
    yk_handle_drop(handle);
}

/* A callback that is yet to be agreed on may have let go of a watched handle. */
static bool are_destructors_awaited(void)
{
    return yk_platform.awaited_destructors > 0 ||
           (yk_platform.watched_handles > 0 && yk_client_has_stray_callbacks(yk_platform.client));
}

void yk_handle_serve_destructors(void)
{
    while (are_destructors_awaited() && yk_client_run_out(yk_platform.client))
        continue;
}

cl_int yk_handle_release(void *object, enum yk_handle_type type, cl_int invalid)
{
    if (!yk_is(object, type))
        return invalid;
    struct yk_handle *handle = object;
    struct yk_client *client = yk_icd_lock();
    bool is_held = handle->program_references > 0;
    /* The end of a stub then sets off nothing. */
    if (type == YK_HANDLE_EVENT && is_held && ((cl_event)object)->is_stub &&
        ((cl_event)object)->queue->handle.program_references > 0) {
        let_go(handle);
        yk_client_unlock(client);
        return CL_SUCCESS;
    }
    yk_client_catch_callbacks(client);
    if (is_held && (handle->destructors ||
                    (type == YK_HANDLE_MEMORY && ((cl_mem)object)->root->handle.destructors)))
        yk_client_note_watched_release(client);
    if (is_held && !yk_client_postpone(client, let_go, handle))
        let_go(handle);
    bool are_awaited = are_destructors_awaited();
    yk_client_unlock_and_run_caught(client);
    if (are_awaited) {
        YK_LOCKED();
        yk_handle_serve_destructors();
    }
    return is_held ? CL_SUCCESS : invalid;
}

static cl_int add_destructor(struct yk_handle *handle, struct yk_destructor wanted)
{
    if (!wanted.for_memory && !wanted.for_context)
        return CL_INVALID_VALUE;
    YK_LOCKED();
    wanted.older = handle->destructors;
    yk_platform.watched_handles += !wanted.older;
    wanted.is_awaited = wanted.older && wanted.older->is_awaited;
    wanted.handle = handle;
    wanted.callback.run = run_destructors;
    handle->destructors = yk_duplicate(&wanted, sizeof wanted);
    return CL_SUCCESS;
}

cl_int yk_clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK *notify)(cl_mem, void *),
                                           void *user_data)
{
    if (!yk_is(memory, YK_HANDLE_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    return add_destructor(&memory->handle,
                          (struct yk_destructor){.for_memory = notify, .user_data = user_data});
}

cl_int yk_clSetContextDestructorCallback(cl_context context,
                                         void(CL_CALLBACK *notify)(cl_context, void *),
                                         void *user_data)
{
    if (!yk_is(context, YK_HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    return add_destructor(&context->handle,
                          (struct yk_destructor){.for_context = notify, .user_data = user_data});
}

cl_int yk_public_status(yk_status status)
{
    return status <= YK_ERR_FIRST_PRIVATE ? CL_OUT_OF_RESOURCES : status;
}

void *yk_created(void *object, cl_int status, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = status;
    return status == CL_SUCCESS ? object : NULL;
}
