# SPDX-License-Identifier: BSD-3-Clause
# Turns each row of entry_points.txt into CALL(name, argument count, (ARGUMENT(index, type), ...)).

/^[a-z]/ {
	match($0, /[A-Za-z0-9_]+\(/)
	name = substr($0, RSTART, RLENGTH - 1)
	count = split(substr($0, RSTART + RLENGTH), types, /, |\)/) - 1
	if (types[count] == "void" || types[count] == "...")
		count--
	arguments = ""
	for (i = 1; i <= count; i++) {
		sub(/ ?[a-z_]+$/, "", types[i])
		arguments = arguments (i > 1 ? ", " : "") "ARGUMENT(" i - 1 ", " types[i] ")"
	}
	print "CALL(" name ", " count ", (" arguments "))"
}
