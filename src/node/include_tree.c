#include "node/include_tree.h"
#include "base/folder.h"

#include "base/alloc.h"
#include "node/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without a bound, a few megabytes of paths could ask for millions of folders. */
enum { MAX_FOLDERS = 4 * YK_SOURCES_MAX_FILES };

struct yk_include_tree {
    char *root;
    int earlier; /* the working folder before, or -1 */
    size_t folder_count;
};

/* The mirror is private and holds no links, so only ".." could lead out of it. */
static bool stays_inside(const char *path)
{
    if (!path || path[0] != '/')
        return false;
    for (const char *at = strstr(path, "/.."); at; at = strstr(at + 1, "/.."))
        if (at[3] == '/' || at[3] == '\0')
            return false;
    return true;
}

bool yk_include_name_is_confined(const char *name)
{
    if (name[0] == '/')
        return false;
    for (size_t depth = 0; *name; name += strspn(name, "/")) {
        size_t length = strcspn(name, "/"), dots = strspn(name, ".");
        if (length == 2 && dots == 2 && depth-- == 0)
            return false;
        depth += length > 2 || dots < length;
        name += length;
    }
    return true;
}

static yk_status check(const struct yk_sources *sources, struct yk_error *error)
{
    if (sources->file_count > YK_SOURCES_MAX_FILES)
        return YK_FAIL(error, YK_ERR_PROTOCOL, "the client sent too many headers");
    if (sources->folder && !stays_inside(sources->folder))
        return YK_FAIL(error, YK_ERR_PROTOCOL, "the client's folder is not a plain absolute path");
    size_t room = YK_SOURCES_MAX_BYTES;
    for (size_t i = 0; i < sources->file_count; i++) {
        if (!stays_inside(sources->files[i].path))
            return YK_FAIL(error, YK_ERR_PROTOCOL, "a header's path is not a plain absolute one");
        if (sources->files[i].size > room)
            return YK_FAIL(error, YK_ERR_PROTOCOL, "the client sent too many bytes of headers");
        room -= sources->files[i].size;
    }
    return YK_OK;
}

static yk_status fail_to_make(const char *path, struct yk_error *error)
{
    return YK_FAIL(error, YK_ERR_RESOURCES,
                   "cannot make a folder for the build (%m); check TMPDIR on the node: %s", path);
}

/* Makes each folder of `path`, a path in the mirror, that a slash follows. */
static yk_status make_folders(struct yk_include_tree *tree, char *path, struct yk_error *error)
{
    if (strlen(path) >= PATH_MAX)
        return YK_FAIL(error, YK_ERR_RESOURCES, "a header's path is too long; shorten it");
    char *top = path + strlen(tree->root);
    for (char *slash = strchr(top + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool made = mkdir(path, 0700) == 0;
        *slash = '/';
        if (!made && errno != EEXIST)
            return fail_to_make(path, error);
        if (made && ++tree->folder_count > MAX_FOLDERS)
            return YK_FAIL(error, YK_ERR_RESOURCES, "the headers lie in more than %d folders",
                           MAX_FOLDERS);
    }
    return YK_OK;
}

static bool write_file(const char *path, const struct yk_source_file *file)
{
    FILE *stream = fopen(path, "wxe");
    if (!stream)
        return false;
    bool written = file->size == 0 || fwrite(file->bytes, file->size, 1, stream) == 1;
    return fclose(stream) == 0 && written;
}

static yk_status mirror_file(struct yk_include_tree *tree, const struct yk_source_file *file,
                             struct yk_error *error)
{
    char *path = yk_format("%s%s", tree->root, file->path);
    yk_status status = make_folders(tree, path, error);
    if (status == YK_OK && path[strlen(path) - 1] != '/' && !write_file(path, file))
        status = YK_FAIL(error, YK_ERR_RESOURCES,
                         "cannot copy a header (%m); check TMPDIR on the node: %s", path);
    free(path);
    return status;
}

static yk_status enter_folder(struct yk_include_tree *tree, const char *folder,
                              struct yk_error *error)
{
    char *path = yk_format("%s%s/", tree->root, folder ? folder : "");
    yk_status status = make_folders(tree, path, error);
    if (status == YK_OK && chdir(path) != 0)
        status = fail_to_make(path, error);
    free(path);
    return status;
}

static void destroy(struct yk_include_tree *tree)
{
    yk_folder_remove(tree->root);
    if (tree->earlier >= 0)
        close(tree->earlier);
    free(tree->root);
    free(tree);
}

yk_status yk_include_tree_enter(const struct yk_sources *sources, struct yk_include_tree **tree,
                                struct yk_error *error)
{
    yk_status status = check(sources, error);
    if (status != YK_OK)
        return status;
    char *root = yk_format("%s/yoke-build-XXXXXX", yk_scratch_parent());
    if (!mkdtemp(root)) {
        status = fail_to_make(root, error);
        free(root);
        return status;
    }
    struct yk_include_tree *made = yk_alloc(sizeof *made);
    made->root = root;
    made->earlier = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < sources->file_count && status == YK_OK; i++)
        status = mirror_file(made, &sources->files[i], error);
    if (status == YK_OK)
        status = enter_folder(made, sources->folder, error);
    if (status != YK_OK) {
        destroy(made);
        return status;
    }
    *tree = made;
    return YK_OK;
}

void yk_include_tree_leave(struct yk_include_tree *tree)
{
    /* A node may have been started in a folder that its user cannot enter. */
    if (fchdir(tree->earlier) != 0 && chdir("/") != 0)
        yk_warn("cannot leave %s: %m", tree->root);
    destroy(tree);
}
