// Runs each covered PTX instruction form and compares its results with those of a real GPU.
//
//     nvcc -cudart shared -arch=compute_80 -code=compute_80 main.cu -o instructions
#include "dump_file.h"
#include "expected_file.h"

static const char usage[] =
    "usage: instructions FILE            compare with the expected values in FILE\n"
    "       instructions --record FILE   write the expected values (on a real GPU)\n"
    "       instructions --show FORM     print all operands and results of a form\n"
    "       instructions --dump DUMP     write all results\n"
    "       instructions --against DUMP  compare with a dump and print every difference\n";

static int report(const Catalog &catalog, int failures)
{
    printf("%d forms, %d failed\n", catalog.count, failures);
    return failures != 0;
}

// Results that change from run to run come from a race or from unspecified behaviour.
static int record(const Catalog &catalog, const char *path)
{
    static Catalog again;
    list_forms(again);
    run_all_suites(catalog);
    run_all_suites(again);
    int unsteady = 0;
    for (int i = 0; i < catalog.count; i++) {
        Form exactly = again.forms[i];
        exactly.bound = {};
        unsteady += !all_results_agree(exactly, catalog.forms[i].results, CASES_PRINTED);
    }
    if (unsteady)
        give_up("%d forms gave other results in a second run; %s was not written", unsteady, path);
    write_expected(catalog, path);
    printf("%d forms recorded\n", catalog.count);
    return 0;
}

static int show(const Catalog &catalog, const char *name)
{
    const Form *form = find_form(catalog, name);
    if (!form)
        give_up("no form is named %s; the file of expected values lists the names", name);
    run_suite(catalog, form->suite);
    for (int tuple = 0; tuple < form->tuple_count; tuple++)
        print_case(*form, tuple, NULL);
    return 0;
}

static int dump(const Catalog &catalog, const char *path)
{
    run_all_suites(catalog);
    write_dump(catalog, path);
    printf("%d forms dumped\n", catalog.count);
    return 0;
}

int main(int argc, char **argv)
{
    static Catalog catalog;
    list_forms(catalog);
    if (argc == 2 && argv[1][0] != '-')
        return report(catalog, count_failures_against_expected(catalog, argv[1]));
    if (argc == 3 && !strcmp(argv[1], "--record"))
        return record(catalog, argv[2]);
    if (argc == 3 && !strcmp(argv[1], "--show"))
        return show(catalog, argv[2]);
    if (argc == 3 && !strcmp(argv[1], "--dump"))
        return dump(catalog, argv[2]);
    if (argc == 3 && !strcmp(argv[1], "--against"))
        return report(catalog, count_failures_against_dump(catalog, argv[2]));
    fputs(usage, stderr);
    return 1;
}
