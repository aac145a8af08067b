# SPDX-License-Identifier: BSD-3-Clause
# Turns a --help text into a man page. The environment has PAGE, JOB, VERSION and DATE.

function escape(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	gsub(/'/, "\\(aq", text)
	gsub(/`/, "\\(ga", text)
	return text ~ /^\./ ? "\\&" text : text
}

function end_literal() {
	if (literal)
		print ".fi"
	literal = 0
}

function begin_section(title) {
	end_literal()
	print ".SH " (section = title)
	in_item = after_gap = has_text = 0
}

function begin_paragraph() {
	if (has_text && (after_gap || in_item))
		print ".PP"
	in_item = after_gap = 0
	has_text = 1
}

function print_literal(text) {
	begin_paragraph()
	if (!literal)
		print ".nf"
	literal = 1
	print escape(text)
}

function print_item(tag, text) {
	end_literal()
	print ".TP\n" tag
	if (text != "")
		print escape(text)
	in_item = has_text = 1
}

# A long option can leave a single space before its text, so its value is told by its form.
function print_option(text,    names, value) {
	match(text, /^-[^ ,]+(, -[^ ,]+)*/)
	names = substr(text, 1, RLENGTH)
	text = substr(text, RLENGTH + 1)
	if (match(text, /^ [^ ]*[A-Z][^ a-z]*( |$)/)) {
		value = substr(text, 2, RLENGTH - 1)
		text = substr(text, RLENGTH + 1)
		sub(/ $/, "", value)
		value = " \\fI" escape(value) "\\fR"
	}
	sub(/^ +/, "", text)
	print_item("\\fB" escape(names) "\\fR" value, text)
}

BEGIN {
	printf ".TH %s 1 %s \"%s\"\n", toupper(ENVIRON["PAGE"]), ENVIRON["DATE"], ENVIRON["VERSION"]
	print ".nh\n.ad l\n.SH NAME\n" escape(ENVIRON["PAGE"] " - " ENVIRON["JOB"])
	begin_section("SYNOPSIS")
}

{
	match($0, /^ */)
	indent = RLENGTH
	text = substr($0, indent + 1)
}

section == "SYNOPSIS" {
	sub(/^Usage: /, "", text)
	if (text == "")
		begin_section("DESCRIPTION")
	else
		print_literal(text)
	next
}

text == "" { after_gap = 1; next }

/^[A-Z][a-z]*( [a-z]+)*:$/ && length(text) < 30 && (after_gap || !has_text) {
	begin_section(toupper(substr(text, 1, length(text) - 1)))
	next
}

section == "COMMANDS" && indent {
	sub(/^[^ ]+ +/, "", text)
	print_item("\\fBseatrace\\-" escape($1) "\\fR(1)", text)
	next
}

section != "EXAMPLES" && indent && indent <= 6 && text ~ /^-/ {
	if (section == "DESCRIPTION")
		begin_section("OPTIONS")
	print_option(text)
	next
}

indent && in_item { print escape(text); next }

indent { print_literal(text); next }

{
	end_literal()
	begin_paragraph()
	print escape(text)
}

END { end_literal() }
