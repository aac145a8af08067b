/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens ELF files that anybody may have written. */
#pragma once

#include <gelf.h>

/*
 * Returns NULL for what is no ELF file, and for one whose headers, notes or section names would
 * cost libelf more than any real program's. Callers bound the other sections that they read.
 */
Elf *open_elf(int fd);
/* The first of that name, or NULL. */
Elf_Scn *find_section(Elf *elf, const char *name);
