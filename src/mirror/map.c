/* Mapped files. A follower gets plain memory with the bytes that the file had at the call. */
#include "mirror/call.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

/* A follower's memory could not follow what is written to the file later. */
static void check_sharing(const struct yk_mirror_call *call, int flags, int file)
{
    if ((flags & MAP_TYPE) != MAP_PRIVATE && (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR)
        yk_mirror_refuse(call, "with MAP_SHARED on a file that is open for writing",
                         "use MAP_PRIVATE and write()");
}

/* The mapping may not be readable, and touching it past the file's end would raise SIGBUS. */
static void send_mapped(const struct yk_mirror_call *call, size_t size, int file, off_t offset)
{
    struct stat facts = {0};
    fstat(file, &facts);
    size = facts.st_size > offset ? YK_MIN(size, (size_t)(facts.st_size - offset)) : 0;
    void *view = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, offset) : NULL;
    if (view == MAP_FAILED || !(S_ISREG(facts.st_mode) || S_ISCHR(facts.st_mode)))
        yk_mirror_refuse(call, "on a file that cannot be mapped again", "use read()");
    yk_mirror_agree(call, 0, view, size);
    if (view)
        munmap(view, size);
}

static void *take_mapped(const struct yk_mirror_call *call, void *place, size_t size, int access,
                         int flags)
{
    place = mmap(place, size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)), -1, 0);
    if (place == MAP_FAILED)
        yk_mirror_stop("copy %u cannot map %zu bytes: %m; read the file in parts",
                       yk_mirror_process.identity.copies.self, size);
    yk_mirror_agree(call, 0, place, whole_pages(size));
    mprotect(place, size, access);
    return place;
}

YK_WRAP(void *, mmap, (void *place, size_t size, int access, int flags, int file, off_t offset))
{
    if (flags & MAP_ANONYMOUS)
        return YK_NEXT(mmap)(place, size, access, flags, file, offset);
    struct yk_mirror_call call = yk_mirror_begin_on(YK_CALLER, "mmap", file, YK_BOTH(size, offset));
    void *mapping = NULL;
    if (!yk_mirror_follows(&call))
        mapping = YK_NEXT(mmap)(place, size, access, flags, file, offset);
    if (call.role == YK_MIRROR_LEAD && mapping != MAP_FAILED)
        check_sharing(&call, flags, file);
    if (yk_mirror_agree(&call, mapping == MAP_FAILED ? -1 : 0, NULL, 0) != 0)
        return MAP_FAILED;
    if (call.role == YK_MIRROR_LEAD)
        send_mapped(&call, whole_pages(size), file, offset);
    return yk_mirror_follows(&call) ? take_mapped(&call, place, size, access, flags) : mapping;
}

YK_ALIAS(mmap64, mmap);
