#include "client/includes.h"

#include "base/alloc.h"
#include "client/include_guess.h"
#include "client/include_options.h"
#include "client/include_scan.h"
#include "client/include_set.h"

#include <string.h>

struct gathering {
    struct yk_include_set set;
    struct yk_include_unit *unit; /* the one being scanned */
    size_t units_scanned;
    bool has_computed;
};

/* A file's name, and where it stands in the unit being scanned. */
struct request {
    const char *name;
    size_t start, end;
    bool angled, next;
};

static void note_include(void *context, const struct yk_directive *directive)
{
    *(bool *)context |= directive->kind != YK_DIRECTIVE_DEFINE;
}

static bool includes_anything(struct yk_span text, const char *options,
                              const struct yk_span *headers, size_t header_count)
{
    bool found = false;
    struct yk_include_option option;
    for (size_t cursor = 0; yk_include_option_next(options, &cursor, &option);)
        found |= option.kind == YK_INCLUDE_OPTION_FILE;
    if (!found)
        yk_include_scan(text, note_include, &found);
    for (size_t i = 0; i < header_count && !found; i++)
        yk_include_scan(headers[i], note_include, &found);
    return found;
}

/* Whether a compiler on the node could reach the node's own files by this name. It tries a name in
 * the main text from the driver's own folder first, and two steps up may leave that. With embedded
 * headers, the name may be one of theirs. */
static bool can_escape(const struct gathering *gathering, const char *name)
{
    return name[0] == '/' || (gathering->set.header_count == 0 && strstr(name, "../../"));
}

/* Returns whether `base` has the file. Where the name would mean another in the mirror, the first
 * file found takes its place. */
static bool try_folder(struct gathering *gathering, const struct request *request, const char *base,
                       bool first)
{
    const char *name = request->name;
    bool moved = name[0] == '/' || (!gathering->unit->folder && can_escape(gathering, name));
    const struct yk_include_unit *found =
        yk_include_set_add_file(&gathering->set, base, name, false, &moved);
    if (found && first && moved)
        yk_include_unit_edit(gathering->unit, request->start, request->end,
                             yk_include_set_anchor(&gathering->set, found->path));
    return found;
}

/* Returns whether the client has such a file. */
static bool search(struct gathering *gathering, const struct request *request)
{
    if (request->name[0] == '/')
        return try_folder(gathering, request, "/", true);
    const char *own = request->angled ? NULL : gathering->unit->folder;
    bool found = own && try_folder(gathering, request, own, !request->next);
    if (found && !request->next)
        return true;
    /* Drivers differ in whether the working folder comes before those of -I, so both go. */
    found |= try_folder(gathering, request, gathering->set.folder, !request->next);
    const struct yk_include_paths *folders = &gathering->set.search;
    for (size_t i = 0; i < folders->count; i++) {
        bool here = try_folder(gathering, request, folders->items[i], !found && !request->next);
        if (here && !request->next)
            return true;
        found |= here;
    }
    return found;
}

static void follow(struct gathering *gathering, const struct request *request)
{
    /* What the client lacks must not be found among the node's own files. */
    if (!search(gathering, request) && can_escape(gathering, request->name))
        yk_include_unit_edit(gathering->unit, request->start, request->end,
                             yk_format(YK_INCLUDE_NOWHERE "%s", request->name));
}

static void follow_directive(void *context, const struct yk_directive *directive)
{
    struct gathering *gathering = context;
    gathering->has_computed |= directive->kind == YK_DIRECTIVE_COMPUTED;
    if (directive->kind != YK_DIRECTIVE_LITERAL)
        return;
    char *name = yk_duplicate(directive->text, directive->size);
    follow(gathering, &(struct request){.name = name,
                                        .start = directive->offsets[0],
                                        .end = directive->offsets[directive->size - 1] + 1,
                                        .angled = directive->angled,
                                        .next = directive->next});
    free(name);
}

static void add_search_folder(struct gathering *gathering, const char *options,
                              const struct yk_include_option *option, const char *name)
{
    struct yk_include_set *set = &gathering->set;
    bool moved = false;
    char *folder = yk_include_set_find_folder(set, set->folder, name, &moved);
    if (folder && moved) {
        yk_include_unit_edit(gathering->unit, option->start, option->end,
                             yk_include_set_anchor(set, folder));
    } else if (name[0] == '/') {
        /* Only the slash changes, so that the program's own quoting stays. */
        size_t slash = option->start + strcspn(options + option->start, "/");
        yk_include_unit_edit(gathering->unit, slash, slash + 1, yk_include_set_anchor(set, "/"));
    }
    if (folder)
        yk_include_paths_add(&set->search, folder);
}

static void follow_options(struct gathering *gathering, const char *options,
                           enum yk_include_option_kind kind)
{
    gathering->unit = gathering->set.units[YK_INCLUDE_UNIT_OPTIONS];
    struct yk_include_option option;
    for (size_t cursor = 0; yk_include_option_next(options, &cursor, &option);) {
        if (option.kind != kind)
            continue;
        char *name = yk_include_option_path(options, &option);
        if (kind == YK_INCLUDE_OPTION_FOLDER)
            add_search_folder(gathering, options, &option, name);
        else
            follow(gathering,
                   &(struct request){.name = name, .start = option.start, .end = option.end});
        free(name);
    }
}

static bool has_unscanned(const struct gathering *gathering)
{
    return gathering->set.status == YK_OK && gathering->units_scanned < gathering->set.unit_count;
}

static void follow_literals(struct gathering *gathering)
{
    for (; has_unscanned(gathering); gathering->units_scanned++) {
        if (gathering->units_scanned == YK_INCLUDE_UNIT_OPTIONS)
            continue;
        struct yk_include_unit *unit = gathering->set.units[gathering->units_scanned];
        gathering->unit = unit;
        unit->once = yk_include_scan(unit->text, follow_directive, gathering);
    }
}

static void follow_computed(struct gathering *gathering)
{
    struct yk_include_guess *guess = yk_include_guess_create(&gathering->set);
    for (yk_include_guess_extend(guess); has_unscanned(gathering); yk_include_guess_extend(guess))
        follow_literals(gathering);
    yk_include_guess_destroy(guess);
}

yk_status yk_includes_gather(struct yk_span text, const char *options,
                             const struct yk_span *headers, size_t header_count,
                             struct yk_sources *sources, struct yk_error *error)
{
    if (!options)
        options = "";
    if (!includes_anything(text, options, headers, header_count)) {
        /* No folder can matter, and the root is the cheapest to mirror. */
        *sources = (struct yk_sources){.text = yk_duplicate(text.data, text.size),
                                       .text_size = text.size,
                                       .options = yk_duplicate_text(options),
                                       .folder = yk_duplicate_text("/")};
        return YK_OK;
    }
    struct gathering gathering = {0};
    yk_include_set_init(&gathering.set, text, options, headers, header_count, error);
    follow_options(&gathering, options, YK_INCLUDE_OPTION_FOLDER);
    follow_options(&gathering, options, YK_INCLUDE_OPTION_FILE);
    follow_literals(&gathering);
    if (gathering.has_computed)
        follow_computed(&gathering);
    yk_status status = yk_include_set_export(&gathering.set, sources);
    yk_include_set_free(&gathering.set);
    return status;
}

/* Returns what follows the way into the mirror that `path` starts with. */
static const char *skip_anchor(const char *path)
{
    if (strncmp(path, YK_INCLUDE_NOWHERE, strlen(YK_INCLUDE_NOWHERE)) == 0)
        return path + strlen(YK_INCLUDE_NOWHERE);
    path += strlen(YK_INCLUDE_MIRROR) - 1;
    while (strncmp(path, "/../", 4) == 0 || strncmp(path, "/./", 3) == 0)
        path = strchr(path + 1, '/');
    return path;
}

char *yk_includes_restore_paths(const char *log)
{
    char *restored = yk_alloc(strlen(log) + 1), *end = restored;
    for (const char *path; (path = strstr(log, YK_INCLUDE_MIRROR)); log = skip_anchor(path))
        end = mempcpy(end, log, (size_t)(path - log));
    memcpy(end, log, strlen(log) + 1);
    return restored;
}
