# SPDX-License-Identifier: BSD-3-Clause
# Joins the files of user/render/page into the fixed part of `report --html`.

PAGE := user/render/page
PAGE_SCRIPTS := $(addprefix $(PAGE)/,data.js parts.js timeline.js findings.js table.js charts.js \
	tasks.js processes.js flame.js answer.js main.js)

$(O)/gen/page.js: $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	$(Q)cat $^ > $@

# The page's policy admits its script and style by their hashes, which take in the tag's newline.
page_hash = sha256-$$({ echo; cat $(1); } | sha256sum | cut -c -64 | tr a-f A-F | \
	basenc --base16 -d | base64)

$(O)/gen/page.html: $(PAGE)/page.html $(PAGE)/page.css $(O)/gen/page.js
	$(say) PAGE $@
	$(Q)sed -e "s|@STYLE_HASH@|$(call page_hash,$(PAGE)/page.css)|" \
		-e "s|@SCRIPT_HASH@|$(call page_hash,$(O)/gen/page.js)|" \
		-e '/^@STYLE@$$/{r $(PAGE)/page.css' -e 'd}' \
		-e '/^@SCRIPT@$$/{r $(O)/gen/page.js' -e 'd}' $< > $@

$(O)/gen/page.inc: $(O)/gen/page.html
	$(Q)od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g' > $@

$(O)/obj/user/render/page_embed.o tidy/user/render/page_embed.c: $(O)/gen/page.inc
