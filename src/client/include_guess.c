#include "client/include_guess.h"

#include "base/alloc.h"
#include "client/include_options.h"
#include "client/include_scan.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Bounds on one round of walking: levels below a starting folder, folders, and names read. */
enum { MAX_DEPTH = 8, MAX_FOLDERS = 4096, MAX_ENTRIES = 1 << 20 };

/* A macro's definition, or the operand of an include. */
struct phrase {
    struct yk_include_unit *unit;
    char *text;
    size_t *offsets;
    size_t size;
    size_t name_size; /* 0 for an operand */
    bool reached;     /* an include can expand it */
};

/* A piece is what stands between these: "inc_types.h" is one piece, and two words. */
static const char separators[] = "/ \"'<>(),\\#=";

struct yk_include_guess {
    struct yk_include_set *set;
    size_t units_read;
    struct phrase *phrases;
    size_t phrase_count, phrase_capacity;
    /* Of the reached phrases, by hash: a collision can only send a file too many. */
    struct yk_table words, pieces;
    struct yk_table variables;     /* the words that name a macro or a parameter */
    bool joins;                    /* expansion can make new pieces out of words */
    bool numbers;                  /* a macro may stand for a number that no phrase has */
    bool pastes;                   /* words can run together, by ## or as in F(a)b */
    size_t ups;                    /* the ".." in reached phrases */
    struct yk_include_paths bases; /* where a relative name is looked for */
    struct yk_include_paths runs;  /* what looks like a path in the reached phrases */
};

struct stop {
    char *folder;
    size_t depth, ups; /* how much further down and up the walk may go from here */
};

/* One round's queue of folders. */
struct walk {
    struct stop *stops;
    size_t count, capacity, entries;
};

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (yk_include_is_word(text[size]))
        size++;
    return size;
}

static size_t piece_size(const char *text)
{
    return strcspn(text, separators);
}

static bool has(const struct yk_table *table, const char *text, size_t size)
{
    return yk_table_find(table, yk_include_hash(YK_INCLUDE_HASH_START, text, size));
}

static void note(struct yk_table *table, const char *text, size_t size)
{
    if (size > 0 && !has(table, text, size))
        yk_table_insert(table, yk_include_hash(YK_INCLUDE_HASH_START, text, size), table);
}

static bool knows_word(const struct yk_include_guess *guess, const char *word, size_t size)
{
    return has(&guess->words, word, size) || (guess->numbers && strspn(word, "0123456789") >= size);
}

static bool can_make_word(const struct yk_include_guess *guess, const char *word, size_t size)
{
    if (!guess->pastes || size > NAME_MAX)
        return knows_word(guess, word, size);
    bool made[NAME_MAX + 1] = {true};
    for (size_t start = 0; start < size; start++)
        for (size_t end = start + 1; made[start] && end <= size; end++)
            made[end] = made[end] || knows_word(guess, word + start, end - start);
    return made[size];
}

static bool can_spell(const struct yk_include_guess *guess, const char *name)
{
    if (name[strspn(name, ".")] == '\0')
        return false;
    bool has_part = false;
    while (*name) {
        size_t size = guess->joins ? word_size(name) : piece_size(name);
        if (size > 0 &&
            !(guess->joins ? can_make_word(guess, name, size) : has(&guess->pieces, name, size)))
            return false;
        has_part |= size > 0;
        name += YK_MAX(size, 1);
    }
    return has_part;
}

static struct phrase *add_phrase(struct yk_include_guess *guess, const char *text, size_t size,
                                 bool is_macro)
{
    guess->phrases = yk_grow(guess->phrases, &guess->phrase_capacity, guess->phrase_count + 1,
                             sizeof *guess->phrases);
    struct phrase *phrase = &guess->phrases[guess->phrase_count++];
    *phrase = (struct phrase){.unit = guess->set->units[guess->units_read],
                              .text = yk_duplicate(text, size),
                              .offsets = yk_alloc_array(size, sizeof(size_t)),
                              .size = size};
    phrase->name_size = is_macro ? word_size(phrase->text) : 0;
    return phrase;
}

static void read_directive(void *context, const struct yk_directive *directive)
{
    struct yk_include_guess *guess = context;
    if (directive->kind == YK_DIRECTIVE_LITERAL)
        return;
    bool is_macro = directive->kind == YK_DIRECTIVE_DEFINE;
    struct phrase *phrase = add_phrase(guess, directive->text, directive->size, is_macro);
    memcpy(phrase->offsets, directive->offsets, directive->size * sizeof(size_t));
    if (!is_macro && phrase->unit->folder)
        yk_include_paths_add(&guess->bases, yk_duplicate_text(phrase->unit->folder));
}

static void read_options(struct yk_include_guess *guess, const char *options)
{
    struct yk_include_option option;
    for (size_t cursor = 0; yk_include_option_next(options, &cursor, &option);) {
        if (option.kind != YK_INCLUDE_OPTION_DEFINE)
            continue;
        struct phrase *phrase =
            add_phrase(guess, options + option.start, option.end - option.start, true);
        for (size_t i = 0; i < phrase->size; i++)
            phrase->offsets[i] = option.start + i;
    }
}

/* The driver's own macros, such as __OPENCL_C_VERSION__ and CL_VERSION_1_2, stand for numbers. */
static bool looks_predefined(const char *word)
{
    return (strncmp(word, "__", 2) == 0 && strncmp(word, "__VA_", 5) != 0) ||
           strncmp(word, "CL_", 3) == 0;
}

static void learn_words(struct yk_include_guess *guess, const struct phrase *phrase)
{
    const char *text = phrase->text + phrase->name_size;
    bool in_parameters = phrase->name_size > 0 && text[0] == '(';
    note(&guess->variables, phrase->text, phrase->name_size);
    guess->pastes |= strstr(text, "##") != NULL;
    guess->numbers |= !text[0]; /* -D NAME means 1 */
    while (*text) {
        size_t size = word_size(text);
        note(&guess->words, text, size);
        if (in_parameters || strncmp(text, "__VA_", 5) == 0)
            note(&guess->variables, text, size);
        in_parameters &= text[0] != ')';
        guess->pastes |= text[0] == ')' && yk_include_is_word(text[1]);
        guess->numbers |= looks_predefined(text);
        guess->ups += text[0] == '.' && text[1] == '.' && (text[2] == '/' || !text[2]);
        text += YK_MAX(size, 1);
    }
}

/* A piece comes out of expansion as it went in, unless a part of it is replaced, as in NAME.h, or
 * it continues what a macro gives, as in NAME(x).h. */
static void learn_pieces(struct yk_include_guess *guess, const struct phrase *phrase)
{
    for (const char *text = phrase->text + phrase->name_size; *text;) {
        size_t size = piece_size(text);
        note(&guess->pieces, text, size);
        guess->joins |= text[0] == ')' && piece_size(text + 1) > 0;
        for (size_t at = 0, word = 0; at < size; at += YK_MAX(word, 1)) {
            word = word_size(text + at);
            guess->joins |= word < size && has(&guess->variables, text + at, word);
        }
        text += YK_MAX(size, 1);
    }
}

/* A leading slash may also continue a path, as in DIR(x)/a.h. It is taken for the root if it
 * opens a file's name, or if it follows nothing that it could continue and the root has the name
 * after it. */
static bool is_absolute(const char *run, char before)
{
    if (run[0] != '/' || before == ')' || before == '#')
        return false;
    if (before == '"' || before == '<')
        return true;
    char *top = yk_duplicate(run, 1 + strcspn(run + 1, "/"));
    bool exists = top[1] && access(top, F_OK) == 0;
    free(top);
    return exists;
}

static void learn_runs(struct yk_include_guess *guess, const struct phrase *phrase)
{
    for (size_t at = phrase->name_size; at < phrase->size;) {
        size_t size = strcspn(phrase->text + at, " \"'<>(),\\#=");
        char *run = yk_duplicate(phrase->text + at, size);
        bool absolute = is_absolute(run, (char)(at > 0 ? phrase->text[at - 1] : ' '));
        if (absolute)
            yk_include_unit_edit(phrase->unit, phrase->offsets[at], phrase->offsets[at] + 1,
                                 yk_include_set_anchor(guess->set, "/"));
        if (absolute || (run[0] != '/' && strchr(run, '/')))
            yk_include_paths_add(&guess->runs, run);
        else
            free(run);
        at += YK_MAX(size, 1);
    }
}

static void reach_phrases(struct yk_include_guess *guess)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < guess->phrase_count; i++) {
            struct phrase *phrase = &guess->phrases[i];
            if (phrase->reached ||
                (phrase->name_size > 0 && !can_make_word(guess, phrase->text, phrase->name_size)))
                continue;
            phrase->reached = grew = true;
            learn_words(guess, phrase);
            learn_runs(guess, phrase);
        }
    }
    /* All of them again, since a word in an earlier one may have turned out to be a macro. */
    guess->joins |= guess->pastes || guess->numbers;
    for (size_t i = 0; i < guess->phrase_count; i++)
        if (guess->phrases[i].reached)
            learn_pieces(guess, &guess->phrases[i]);
}

/* Queues the folder `name`, if there is one and no earlier stop covers it. */
static bool queue_folder(struct yk_include_guess *guess, struct walk *walk, const char *base,
                         const char *name, size_t depth, size_t ups)
{
    bool moved = false;
    char *folder = yk_include_set_find_folder(guess->set, base, name, &moved);
    if (!folder)
        return false;
    for (size_t i = 0; i < walk->count; i++) {
        const struct stop *stop = &walk->stops[i];
        if (stop->depth >= depth && stop->ups >= ups && strcmp(stop->folder, folder) == 0) {
            free(folder);
            return true;
        }
    }
    walk->stops = yk_grow(walk->stops, &walk->capacity, walk->count + 1, sizeof *walk->stops);
    walk->stops[walk->count++] = (struct stop){folder, depth, ups};
    return true;
}

/* Goes straight to as much of a path as exists: the folders on the way may not be listable. */
static void follow_run(struct yk_include_guess *guess, struct walk *walk, const char *base,
                       const char *run)
{
    bool moved = false;
    if (yk_include_set_add_file(guess->set, base, run, true, &moved))
        return;
    char *prefix = yk_duplicate_text(run);
    while (!queue_folder(guess, walk, base, prefix, MAX_DEPTH, guess->ups)) {
        char *slash = strrchr(prefix, '/');
        if (!slash || slash == prefix)
            break;
        *slash = '\0';
    }
    free(prefix);
}

static bool may_go_on(struct yk_include_set *set, const struct walk *walk, const char *folder)
{
    if (set->status == YK_OK && (walk->entries > MAX_ENTRIES || walk->count > MAX_FOLDERS))
        set->status = YK_FAIL(set->error, YK_ERR_RESOURCES,
                              "too many files to search for an include that a macro names, at %s; "
                              "name it directly, or build in a smaller folder",
                              folder);
    return set->status == YK_OK;
}

static void search_folder(struct yk_include_guess *guess, struct walk *walk, struct stop stop)
{
    if (stop.ups > 0)
        queue_folder(guess, walk, stop.folder, "..", stop.depth, stop.ups - 1);
    DIR *listing = opendir(stop.folder);
    if (!listing)
        return;
    struct dirent *entry;
    while (may_go_on(guess->set, walk, stop.folder) && (entry = readdir(listing))) {
        bool moved = false;
        walk->entries++;
        if (can_spell(guess, entry->d_name) &&
            !yk_include_set_add_file(guess->set, stop.folder, entry->d_name, true, &moved) &&
            stop.depth > 0)
            queue_folder(guess, walk, stop.folder, entry->d_name, stop.depth - 1, stop.ups);
    }
    closedir(listing);
}

static void add_spelled_files(struct yk_include_guess *guess)
{
    struct walk walk = {0};
    for (size_t i = 0; i < guess->bases.count; i++) {
        queue_folder(guess, &walk, guess->bases.items[i], ".", MAX_DEPTH, guess->ups);
        for (size_t j = 0; j < guess->runs.count; j++)
            follow_run(guess, &walk, guess->bases.items[i], guess->runs.items[j]);
    }
    for (size_t i = 0; i < walk.count && guess->set->status == YK_OK; i++)
        search_folder(guess, &walk, walk.stops[i]);
    for (size_t i = 0; i < walk.count; i++)
        free(walk.stops[i].folder);
    free(walk.stops);
}

void yk_include_guess_extend(struct yk_include_guess *guess)
{
    for (; guess->units_read < guess->set->unit_count; guess->units_read++) {
        struct yk_span text = guess->set->units[guess->units_read]->text;
        if (guess->units_read == YK_INCLUDE_UNIT_OPTIONS)
            read_options(guess, (const char *)text.data);
        else
            yk_include_scan(text, read_directive, guess);
    }
    reach_phrases(guess);
    add_spelled_files(guess);
}

struct yk_include_guess *yk_include_guess_create(struct yk_include_set *set)
{
    struct yk_include_guess *guess = yk_alloc(sizeof *guess);
    guess->set = set;
    yk_include_paths_add(&guess->bases, yk_duplicate_text(set->folder));
    for (size_t i = 0; i < set->search.count; i++)
        yk_include_paths_add(&guess->bases, yk_duplicate_text(set->search.items[i]));
    return guess;
}

void yk_include_guess_destroy(struct yk_include_guess *guess)
{
    for (size_t i = 0; i < guess->phrase_count; i++) {
        free(guess->phrases[i].text);
        free(guess->phrases[i].offsets);
    }
    free(guess->phrases);
    yk_table_free(&guess->words, NULL);
    yk_table_free(&guess->pieces, NULL);
    yk_table_free(&guess->variables, NULL);
    yk_include_paths_free(&guess->bases);
    yk_include_paths_free(&guess->runs);
    free(guess);
}
