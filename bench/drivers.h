/* Folders of one .icd file each. With OCL_ICD_VENDORS set to one, a program that takes the first
 * platform gets the driver that was meant, from any loader. They are removed at exit. */
#ifndef BENCH_DRIVERS_H
#define BENCH_DRIVERS_H

#include "settings.h"

/* The folder for a library's name or path. */
void drivers_folder_for_library(const char *library, char folder[PATH_MAX]);

/* The folder for the first installed driver whose first device is of that kind. Ends the program
 * if there is none. */
void drivers_folder_for_kind(const struct settings *settings, const char *kind,
                             char folder[PATH_MAX]);

/* Makes that folder's driver the only one for this process and its children. */
void drivers_select(const void *folder);

#endif
