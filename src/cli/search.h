/* The variables that list where programs and libraries are looked for. */
#ifndef YK_CLI_SEARCH_H
#define YK_CLI_SEARCH_H

/* The file that execvp would run for `name`, to be freed; or NULL. */
char *yk_search_program(const char *name);

/* Puts `entry` at the start of a variable's list, unless it is there. */
void yk_search_put_first(const char *variable, const char *entry);

#endif
