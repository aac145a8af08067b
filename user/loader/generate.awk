# SPDX-License-Identifier: BSD-3-Clause
# Turns entry_points.txt into C. With output=header it prints include/ittnotify/calls.h, which is
# checked in because the preprocessor cannot make macros. With output=list it prints one macro
# call a row, for the loader.

function has(flag) {
	return index("," flags ",", "," flag ",")
}

function parse_row(    prototype, words, count, i) {
	groups = $1
	flags = $2
	prototype = $0
	sub(/^[^ ]+ +[^ ]+ +/, "", prototype)
	match(prototype, /[A-Za-z0-9_]+\(/)
	name = substr(prototype, RSTART, RLENGTH - 1)
	result = substr(prototype, 1, RSTART - 1)
	parameters = substr(prototype, RSTART + RLENGTH - 1)
	sub(/ $/, "", result)

	count = split(substr(parameters, 2, length(parameters) - 2), words, ", ")
	arguments = ""
	for (i = 1; i <= count && words[i] != "void"; i++) {
		sub(/.*[ *]/, "", words[i])
		arguments = arguments (i > 1 ? ", " : "") words[i]
	}
	arguments = "(" arguments ")"
}

function print_list_row(    stub, listed) {
	stub = has("own") ? "OWN" : arguments ~ /\.\.\./ ? "VARIADIC" : result == "void" ? "VOID" : "VALUE"
	gsub(/,/, " | __itt_group_", groups)
	sub(/modern/, "all \\& ~__itt_group_legacy", groups)
	# Collectors know the fsync calls under the names of the sync calls.
	listed = name
	sub(/^fsync_/, "sync_", listed)
	printf "ENTRY(%s, \"__itt_%s\", __itt_group_%s, %s, %d, %s, %s, %s)\n", name, listed, groups,
		stub, has("own") || has("wakes"), result, parameters, arguments
}

function add_to_part(    macro, wanted) {
	wanted = has("quiet") ? "SEATRACE_ITT_HEARD" : "1"
	if (result != "void") {
		declarations = declarations "SEATRACE_ITT_DECLARE_VALUE(" result ", " name ", " \
			parameters ", " arguments ")\n"
		macro = "(...) SEATRACE_ITT_GET(" result ", " name ", (__VA_ARGS__))"
	} else {
		declarations = declarations "SEATRACE_ITT_DECLARE(void, " name ", " parameters ")\n"
		if (!has("domain"))
			macro = "(...) SEATRACE_ITT_DO(" wanted ", " name ", (__VA_ARGS__))"
		else if (arguments == "(domain)")
			macro = "(domain) SEATRACE_ITT_DO_IN(domain, " wanted ", " name ", (__itt_in))"
		else
			macro = "(domain, ...) SEATRACE_ITT_DO_IN(domain, " wanted ", " name \
				", (__itt_in, __VA_ARGS__))"
	}
	slots = slots "#define __itt_" name "_ptr SEATRACE_ITT_PTR(" name ")\n"
	macros = macros "#define __itt_" name macro "\n"
}

function print_part(    guard) {
	if (part == "" || output != "header")
		return
	guard = "SEATRACE_ITT_HAS_" part
	print "\n#if " (part == "COMMON" ? "" : "defined(SEATRACE_ITT_WANTS_" part ") && ") \
		"!defined(" guard ")\n#define " guard "\n"
	print declarations "\n" slots "\n#ifndef INTEL_NO_MACRO_BODY\n" macros "#endif\n#endif"
	declarations = slots = macros = ""
}

BEGIN {
	print "/* SPDX-License-Identifier: BSD-3-Clause */"
	print "/* Generated from user/loader/entry_points.txt. Do not edit. */"
	print "/* clang-format off */"
}

/^(#|$)/ {
	next
}

/^\[/ {
	print_part()
	part = toupper(substr($0, 2, length($0) - 2))
	next
}

{
	parse_row()
	if (output == "header")
		add_to_part()
	else
		print_list_row()
}

END {
	print_part()
}
