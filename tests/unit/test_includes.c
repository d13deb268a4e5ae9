/* The C preprocessor is the judge: what it makes of a program in the client's folder, it must also
 * make of the gathered program in a mirror, with the client's folder out of sight. */
#include "base/alloc.h"
#include "client/includes.h"
#include "node/include_tree.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define STRINGIFY "#define Q(x) #x\n#define STR(x) Q(x)\n"

static char *top;    /* holds client/, with work/ inside it, and the node's tmp/ */
static char *client; /* what "@" stands for in the texts below */
static struct yk_sources sources;

static void run(char *command)
{
    assert_int_equal(system(command), 0);
    free(command);
}

static int set_up(void **state)
{
    (void)state;
    char pattern[] = "/tmp/yoke-includes-XXXXXX";
    assert_non_null(mkdtemp(pattern));
    top = realpath(pattern, NULL);
    client = yk_format("%s/client", top);
    run(yk_format("mkdir -p %s/work %s/tmp", client, top));
    char *temporary = yk_format("%s/tmp", top);
    setenv("TMPDIR", temporary, 1);
    free(temporary);
    return chdir(client) || chdir("work");
}

static int tear_down(void **state)
{
    (void)state;
    yk_sources_free(&sources);
    assert_int_equal(chdir("/"), 0);
    /* rmdir fails if a mirror was left behind. */
    run(yk_format("rmdir %s/tmp && rm -r %s", top, top));
    free(client);
    free(top);
    return 0;
}

static char *expand(const char *text)
{
    struct yk_bytes out = {0};
    for (; *text; text++)
        yk_bytes_append(&out, *text == '@' ? client : text, *text == '@' ? strlen(client) : 1);
    yk_bytes_append(&out, "", 1);
    return (char *)out.memory;
}

static void write_bytes(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void put(const char *path, const char *text)
{
    if (strchr(path, '/'))
        run(yk_format("mkdir -p \"$(dirname '%s')\"", path));
    char *expanded = expand(text);
    write_bytes(path, expanded, strlen(expanded));
    free(expanded);
}

static yk_status gather(const char *text, const char *options, struct yk_error *error)
{
    char *whole_text = expand(text), *whole_options = expand(options);
    yk_sources_free(&sources);
    yk_status status =
        yk_includes_gather(yk_span_of_text(whole_text), whole_options, NULL, 0, &sources, error);
    free(whole_text);
    free(whole_options);
    return status;
}

/* As in a driver, the text lies in a folder of its own and the working folder is searched. Returns
 * the tokens that result, with one space after each. */
static char *preprocess(const char *text, const char *options)
{
    char *path = yk_format("%s/main.c", top);
    write_bytes(path, text, strlen(text));
    char *command = yk_format("cc -std=c11 -E -P -w -nostdinc -I. %s %s", options, path);
    FILE *output = popen(command, "r");
    assert_non_null(output);
    struct yk_bytes tokens = {0};
    for (char token[256]; fscanf(output, "%255s", token) == 1;) {
        yk_bytes_append(&tokens, token, strlen(token));
        yk_bytes_append(&tokens, " ", 1);
    }
    yk_bytes_append(&tokens, "", 1);
    assert_int_equal(pclose(output), 0);
    free(command);
    free(path);
    return (char *)tokens.memory;
}

static void assert_preprocesses_to(const char *text, const char *options, const char *expected)
{
    char *tokens = preprocess(text, options);
    assert_string_equal(tokens, expected);
    free(tokens);
}

static void assert_node_sees(const char *expected)
{
    struct yk_include_tree *tree = NULL;
    assert_int_equal(yk_include_tree_enter(&sources, &tree, NULL), YK_OK);
    assert_preprocesses_to(sources.text, sources.options, expected);
    yk_include_tree_leave(tree);
}

static void assert_both_see(const char *text, const char *options, const char *expected)
{
    char *whole_text = expand(text), *whole_options = expand(options);
    assert_preprocesses_to(whole_text, whole_options, expected);
    free(whole_text);
    free(whole_options);
    assert_int_equal(gather(text, options, NULL), YK_OK);
    char *hidden = yk_format("%s.hidden", client);
    assert_int_equal(rename(client, hidden), 0);
    assert_node_sees(expected);
    assert_int_equal(rename(hidden, client), 0);
    free(hidden);
}

static void a_program_without_includes_is_unchanged(void **state)
{
    (void)state;
    const char *text = "#define A /usr/a.h\n// #include \"a.h\"\n/*\n#include \"a.h\"\n*/\n"
                       "// \\\n#include \"a.h\"\nx /*\n*/ #include \"a.h\"\n";
    put("a.h", "a");
    assert_int_equal(gather(text, "-I /usr  -D P=/usr", NULL), YK_OK);
    assert_string_equal(sources.text, text);
    assert_int_equal(sources.text_size, strlen(text));
    assert_string_equal(sources.options, "-I /usr  -D P=/usr");
    assert_int_equal(sources.file_count, 0);
}

static void every_spelling_of_an_include_is_found(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "#include \"a.h\"",
        "#include<a.h>\n",
        "\xef\xbb\xbf#include \"a.h\"\r\n",
        "\r\n \t# \tinclude\t\"a.h\" // why\r\n",
        "/* one\n two */ # /**/ include /* \n */ \"a.h\"\n",
        "#inc\\\nlude \\\r\n\"a\\\n.h\"\n",
        "%:include \"a.h\"\n",
        "#include <.//a.h>\n",
        "#define S \"/*\\\"\"\n#define C '\"'\n#include \"a.h\"\n",
        "#if 0\nit's prose\n#include \"absent.h\"\n#endif\n#include \"a.h\"\n",
        "#if defined(__has_include) && __has_include ( <a.h> )\na\n#endif\n",
    };
    put("a.h", "a");
    put("unused.h", "");
    for (size_t i = 0; i < YK_COUNT_OF(texts); i++) {
        assert_both_see(texts[i], "", "a ");
        assert_int_equal(sources.file_count, 1);
    }
}

static void every_spelling_of_a_folder_is_found(void **state)
{
    (void)state;
    static const char *const options[] = {
        "-I ../inc",         "-I../inc/",     "-I @/inc",       "-I@/inc",
        "-I \"@/in c\"",     "-I\"../in c\"", "\"-I@/in c\"",   "-I '@/in c'",
        "-I @/in\\ c",       "-I /..@/inc",   "-I e/../../inc", "-I @/absent -I @/inc",
        "-DX=1\t-I  @//inc",
    };
    put("../inc/a.h", "a");
    put("../in c/a.h", "a");
    put("e/unused.h", "");
    for (size_t i = 0; i < YK_COUNT_OF(options); i++)
        assert_both_see("#include <a.h>\n", options[i], "a ");
}

static void nested_includes_start_from_their_own_folder_and_may_cycle(void **state)
{
    (void)state;
    put("x/a.h", "#ifndef A\n#define A\na\n#include \"../y/b.h\"\n#include \"c.h\"\n#endif\n");
    put("y/b.h", "b\n#include \"../x/a.h\"\n");
    put("x/c.h", "near");
    put("c.h", "far");
    assert_both_see("#include \"x/a.h\"\n", "", "a b near ");
}

static void a_shadowed_header_is_sent_only_for_include_next(void **state)
{
    (void)state;
    put("one/a.h", "one\n");
    put("two/a.h", "two\n");
    assert_both_see("#include <a.h>\n", "-Ione -Itwo", "one ");
    assert_int_equal(sources.file_count, 1);
    put("one/a.h", "one\n#include_next <a.h>\n");
    assert_both_see("#include <a.h>\n", "-Ione -Itwo", "one two ");
}

static void absolute_includes_work_and_keep_line_numbers(void **state)
{
    (void)state;
    put("../deep/er/a.h", "#include <@/\\\nb.h>\na __LINE__\n");
    put("../b.h", "b");
    assert_both_see("#include \"@/deep/er/a.h\"\n__LINE__\n", "", "b a 3 2 ");
    assert_both_see("main\n", "-include @/b.h", "b main ");
    assert_both_see("main\n", "-I.. -include b.h", "b main ");
}

static void the_nodes_own_files_are_not_picked_up(void **state)
{
    (void)state;
    const char *text =
        "#if __has_include(\"a.h\") || __has_include(\"@/work/a.h\")\nleak\n#endif\n";
    assert_int_equal(gather(text, "-I @/work", NULL), YK_OK);
    put("a.h", "");
    assert_node_sees("");
    assert_int_equal(access("a.h", F_OK), 0);
}

static void names_that_climb_do_not_reach_the_nodes_own_files(void **state)
{
    (void)state;
    /* Four steps reach the root from the working folder, and from that of the main text too. */
    put("../a.h", "client");
    assert_int_equal(gather("#include \"../../../..@/a.h\"\n", "", NULL), YK_OK);
    put("../a.h", "node");
    assert_node_sees("client ");

    const char *text = "#if __has_include(\"../../../../../../../../..@/b.h\") || \\\n"
                       "    __has_include(</../../../../..@/b.h>)\nleak\n#endif\n";
    assert_int_equal(gather(text, "", NULL), YK_OK);
    put("../b.h", "");
    assert_node_sees("");

    assert_int_equal(gather("#define H \"/only-on-the-node/a.h\"\n#include H\n", "", NULL), YK_OK);
    assert_null(strstr(sources.text, "\"/only-on-the-node"));
}

static void symbolic_links_are_followed_as_on_the_client(void **state)
{
    (void)state;
    put("../real/inc/a.h", "#include \"../common.h\"\n#include \"once.h\"\n");
    put("../real/inc/once.h", "#pragma once\nonce\n");
    put("../real/common.h", "real\n");
    put("common.h", "work\n");
    assert_int_equal(symlink("../real/inc", "link"), 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_both_see("#include <a.h>\n#include \"common.h\"\n#include \"../real/inc/once.h\"\n"
                    "#if 0\n#include \"loop\"\n#endif\n",
                    "-I link", "real once work ");
    assert_both_see("#include <inc/once.h>\n", "-I link/..", "once ");
}

static void names_made_by_macros_are_found(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"#define H \"k_f32.h\"\n#include H\n", "-I ../share"},
        {"#define H <@/share/k_f32.h>\n#include H\n", ""},
        {"#include H\n", "-DH=\\\"@/share/k_f32.h\\\""},
        {STRINGIFY "#include STR(ROOT/k_f32.h)\n", "-D ROOT=@/share"},
        {STRINGIFY "#include STR(ROOT/../share/k_f32.h)\n", "-D ROOT=@/work"},
        {STRINGIFY "#define F(d) STR(../d/k_f32.h)\n#include F(share)\n", ""},
        {STRINGIFY "#define P(a, b) a##b\n#define N(t) STR(P(k_, t).h)\n#include N(T)\n",
         "-DT=f32 -I@/share"},
        {"#define H_2 \"k_f32.h\"\n#define P(n) H_##n\n#include P(2)\n", "-I../share"},
        {STRINGIFY "#define N k_f32\n#include STR(N.h)\n", "-I../share"},
        {STRINGIFY "#define F(n) STR(n.h)\n#include F(k_f32)\n", "-I../share"},
        {STRINGIFY "#define F(...) STR(__VA_ARGS__.h)\n#include F(k_f32)\n", "-I../share"},
        {STRINGIFY "#define ID(a) a\n#include STR(ID(k_f32).h)\n", "-I../share"},
        {"#define H \"k_f32.h\"\n#if __has_include(H)\nf32\n#endif\n", "-I../share"},
    };
    put("../share/k_f32.h", "f32");
    for (size_t i = 0; i < YK_COUNT_OF(cases); i++)
        assert_both_see(cases[i][0], cases[i][1], "f32 ");
}

static void macro_names_lead_on_to_more_files_and_to_no_others(void **state)
{
    (void)state;
    put("../share/first.h", "#define NEXT STR(ROOT/sub/second.cl)\nfirst\n");
    put("../share/sub/second.cl", "#include \"third.h\"\n");
    put("../share/sub/third.h", "third\n");
    put("../share/secret.h", "");
    put("notes/first.h", "");
    write_bytes("first", "\177ELF\0", 5);
    assert_both_see(STRINGIFY "#include STR(ROOT/first.h)\n#include NEXT\nsecret STR(OTHER)\n",
                    "-D ROOT=@/share -D OTHER=/usr", "first third secret \"/usr\" ");
    assert_int_equal(sources.file_count, 3);
}

static void a_name_written_whole_sends_no_file_that_only_shares_its_words(void **state)
{
    (void)state;
    put("key.h", "header");
    put("key", "secret");
    put("h.key", "secret");
    put(".key", "secret");
    assert_both_see(STRINGIFY "#include STR(ROOT/key.h)\n", "-D ROOT=@/work", "header ");
    assert_int_equal(sources.file_count, 1);
}

static void names_may_hold_numbers_that_the_compiler_defines(void **state)
{
    (void)state;
    put("v_1.h", "one");
    put("other_1.h", "");
    const char *text = STRINGIFY "#define P(a, b) a##b\n#define J(a, b) P(a, b)\n"
                                 "#include STR(J(v_, __STDC__).h)\n";
    assert_both_see(text, "", "one ");
    assert_int_equal(sources.file_count, 1);
    put("1/a.h", "one");
    assert_both_see(STRINGIFY "#include STR(FLAG/a.h)\n", "-DFLAG", "one ");
}

static void words_that_a_macro_sets_side_by_side_are_found(void **state)
{
    (void)state;
    put("k_f32.h", "f32");
    assert_both_see(STRINGIFY "#define ID(a) a\n#include STR(ID(k_)f32.h)\n", "", "f32 ");
}

static void embedded_headers_are_scanned(void **state)
{
    (void)state;
    put("a.h", "a");
    struct yk_span header = yk_span_of_text("#include \"a.h\"\n");
    assert_int_equal(yk_includes_gather(yk_span_of_text(""), NULL, &header, 1, &sources, NULL), 0);
    assert_int_equal(sources.file_count, 1);
    assert_string_equal(strrchr(sources.files[0].path, '/'), "/a.h");
}

static void the_options_change_exactly_when_a_header_does(void **state)
{
    (void)state;
    put("a.h", "1");
    assert_int_equal(gather("#include \"a.h\"", "-w", NULL), YK_OK);
    char *first = yk_duplicate_text(sources.options);
    assert_int_equal(gather("#include \"a.h\"", "-w", NULL), YK_OK);
    assert_string_equal(sources.options, first);
    put("a.h", "2");
    assert_int_equal(gather("#include \"a.h\"", "-w", NULL), YK_OK);
    assert_string_not_equal(sources.options, first);
    free(first);
}

static void the_options_change_when_an_embedded_header_does(void **state)
{
    (void)state;
    struct yk_span text = yk_span_of_text("#include \"a.h\"\n");
    struct yk_span headers[] = {yk_span_of_text("1"), yk_span_of_text("2")};
    struct yk_sources before;
    assert_int_equal(yk_includes_gather(text, NULL, &headers[0], 1, &before, NULL), YK_OK);
    assert_int_equal(yk_includes_gather(text, NULL, &headers[1], 1, &sources, NULL), YK_OK);
    assert_string_not_equal(sources.options, before.options);
    yk_sources_free(&before);
}

static void only_regular_files_are_sent(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe.h", 0600), 0);
    assert_int_equal(mkdir("folder.h", 0700), 0);
    assert_int_equal(gather("#include \"pipe.h\"\n#include \"folder.h\"\n", "", NULL), YK_OK);
    assert_int_equal(sources.file_count, 0);
}

static void too_many_bytes_or_files_are_refused(void **state)
{
    (void)state;
    struct yk_error error;
    put("big.h", "");
    assert_int_equal(truncate("big.h", YK_SOURCES_MAX_BYTES + 1), 0);
    assert_int_equal(gather("#include \"big.h\"\n", "", &error), YK_ERR_RESOURCES);
    assert_non_null(strstr(error.text, "big.h"));
    /* Two links to the folder itself give one file endless names. */
    assert_int_equal(symlink(".", "l") | symlink(".", "r"), 0);
    put("a.h", "#include \"l/a.h\"\n#include \"r/a.h\"\n");
    assert_int_equal(gather("#include \"a.h\"\n", "", &error), YK_ERR_RESOURCES);
    assert_non_null(strstr(error.text, "4096 files"));
    assert_null(sources.text);
}

static void a_node_refuses_paths_that_leave_the_mirror(void **state)
{
    (void)state;
    static char *const paths[] = {"/../x", "/a/../../x", "/a/..", "../x", "x", "", NULL};
    struct yk_include_tree *tree = NULL;
    for (size_t i = 0; i < YK_COUNT_OF(paths); i++) {
        struct yk_source_file file = {.path = paths[i]};
        struct yk_sources bad_file = {.folder = "/", .files = &file, .file_count = 1};
        struct yk_sources bad_folder = {.folder = paths[i] ? paths[i] : ".."};
        assert_int_equal(yk_include_tree_enter(&bad_file, &tree, NULL), YK_ERR_PROTOCOL);
        assert_int_equal(yk_include_tree_enter(&bad_folder, &tree, NULL), YK_ERR_PROTOCOL);
    }
    assert_null(tree);
}

static void a_mirror_that_cannot_be_made_leaves_nothing(void **state)
{
    (void)state;
    struct yk_source_file files[] = {{.path = "/..a"}, {.path = "/..a/b"}};
    struct yk_sources clash = {.folder = "/", .files = files, .file_count = 2};
    struct yk_include_tree *tree = NULL;
    assert_int_equal(yk_include_tree_enter(&clash, &tree, NULL), YK_ERR_RESOURCES);
    assert_int_equal(access("../work", F_OK), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_program_without_includes_is_unchanged),
        TEST(every_spelling_of_an_include_is_found),
        TEST(every_spelling_of_a_folder_is_found),
        TEST(nested_includes_start_from_their_own_folder_and_may_cycle),
        TEST(a_shadowed_header_is_sent_only_for_include_next),
        TEST(absolute_includes_work_and_keep_line_numbers),
        TEST(the_nodes_own_files_are_not_picked_up),
        TEST(names_that_climb_do_not_reach_the_nodes_own_files),
        TEST(symbolic_links_are_followed_as_on_the_client),
        TEST(names_made_by_macros_are_found),
        TEST(macro_names_lead_on_to_more_files_and_to_no_others),
        TEST(a_name_written_whole_sends_no_file_that_only_shares_its_words),
        TEST(names_may_hold_numbers_that_the_compiler_defines),
        TEST(words_that_a_macro_sets_side_by_side_are_found),
        TEST(embedded_headers_are_scanned),
        TEST(the_options_change_exactly_when_a_header_does),
        TEST(the_options_change_when_an_embedded_header_does),
        TEST(only_regular_files_are_sent),
        TEST(too_many_bytes_or_files_are_refused),
        TEST(a_node_refuses_paths_that_leave_the_mirror),
        TEST(a_mirror_that_cannot_be_made_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
