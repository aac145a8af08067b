/* SPDX-License-Identifier: BSD-3-Clause */
/* Demangled C++ names, without the parts that make them long. */
#pragma once

/* Cuts the parameters, qualifiers and ABI tag off, and returns what follows the return type. */
char *strip_signature(char *name);
/*
 * For a column of a table, and for free(): ns::Tree<...>::insert. Any name that is no C++ signature
 * stays as it is. Overloads get the same name, so group by the whole one.
 */
char *short_function_name(const char *name);
