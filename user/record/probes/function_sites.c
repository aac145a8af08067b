// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/function_sites.h"

#include "symbols/function_match.h"
#include "util/log.h"
#include "wire/record.h"

/* Beyond this many functions reached by jumps alone, a call ends at the jump. */
#define MAX_FOLLOWED_FUNCTIONS 4000

struct placement {
	struct function_sites *sites;
	struct map probed;  /* by address */
	struct map visited; /* likewise */
	struct map cookies; /* by offset */
	VEC(u64) offsets;
	VEC(struct function_symbol) to_visit;
};

void function_sites__deinit(struct function_sites *sites)
{
	vec_for_each(function, &sites->functions)
		free(function->name);
	vec_free(&sites->functions);
	vec_free(&sites->with_values.offsets);
	vec_free(&sites->with_values.cookies);
	vec_free(&sites->plain.offsets);
	vec_free(&sites->plain.cookies);
	code_file__deinit(&sites->file);
	free(sites->path);
}

static const char *find_obstacle(const struct code_file *file, const struct function_symbol *symbol)
{
	way_out_vec ways = {};
	const char *problem;

	if (symbol->is_indirect)
		return "it only picks an implementation for this CPU, so name that one";
	problem = code_file__find_ways_out(file, symbol, &ways);
	vec_free(&ways);
	if (!problem && !code_file__can_probe(file, symbol->address))
		return "the kernel cannot step over its first instruction, so name its caller";
	return problem;
}

static int explain_absence(const struct function_sites *sites, const char *glob)
{
	char *near;
	int err;

	if (code_file__has_inlined(&sites->file, glob))
		return fail(
			ENOENT,
			"%s is inlined everywhere in %s; mark it __attribute__((noinline)), or name its caller",
			glob, sites->path);
	near = function__near_matches(sites->file.symbols, glob);
	err = fail(
		ENOENT, "no function matches '%s' in %s%s%s%s", glob, sites->path,
		!symbol_file__has_full_table(sites->file.symbols)
			? ", which is stripped; install its debug symbols, or use a build that has them"
		: near ? ""
		       : "; it may be inlined or in a library (nm -C lists the functions)",
		near ? "; near matches: " : "", near ?: "");
	free(near);
	return err;
}

/* Takes over `name`. */
static void add_function(struct function_sites *sites, struct function_symbol symbol, char *name,
			 const struct probe_meaning *arguments)
{
	vec_for_each(function, &sites->functions) {
		if (function->symbol.address == symbol.address) {
			function->arguments = arguments ?: function->arguments;
			free(name);
			return;
		}
	}
	vec_push(&sites->functions, (struct probed_function){ symbol, name, arguments });
}

/* It comes from the texts alone, so it holds in any trace. */
static u64 id_of(const struct function_sites *sites, const struct probed_function *function)
{
	const char *module = basename(sites->path);
	u64 hashes[] = { lasting_hash(module, strlen(module)),
			 lasting_hash(function->name, strlen(function->name)) };

	if (function->arguments)
		hashes[1] ^= probe_meaning__id(function->arguments, "");
	return lasting_hash(hashes, sizeof(hashes)) >> CALL_FLAG_BITS ?: 1;
}

int function_sites__select(struct function_sites *sites, const char *glob,
			   const struct probe_meaning *arguments)
{
	struct function_symbol symbol;
	size_t usable = 0, refused = 0;

	for (size_t i = 0; symbol_file__function(sites->file.symbols, i, &symbol); i++) {
		char *name = function__match(symbol.name, glob);
		const char *obstacle;

		if (!name)
			continue;
		obstacle = find_obstacle(&sites->file, &symbol);
		if (obstacle)
			log_warning("cannot probe %s: %s", name, obstacle);
		refused += !!obstacle;
		usable += !obstacle;
		if (obstacle)
			free(name);
		else
			add_function(sites, symbol, name, arguments);
		if (sites->functions.count > MAX_PROBED_FUNCTIONS)
			return fail(E2BIG, "-u selects over %d functions in %s; narrow '%s'",
				    MAX_PROBED_FUNCTIONS, sites->path, glob);
	}
	if (usable)
		return 0;
	return refused ? fail(ENOTSUP, "nothing that matches '%s' in %s can be probed", glob,
			      sites->path)
		       : explain_absence(sites, glob);
}

static void add_site(struct placement *placement, u64 address, u64 id, u32 flags)
{
	u64 offset = code_file__offset_of(&placement->sites->file, address, 1);
	u64 *cookie = map__get_or_make(&placement->cookies, offset, sizeof(*cookie));

	if (!*cookie)
		vec_push(&placement->offsets, offset);
	/* Symbols can overlap, and an entry must keep its own id. */
	if (flags & CALL_ENTERS || !(*cookie >> CALL_FLAG_BITS))
		*cookie = id << CALL_FLAG_BITS | (*cookie & CALL_FLAG_MASK);
	*cookie |= flags;
}

/* Returns whether the returns of the function around `address` will have probes. */
static bool follow(struct placement *placement, u64 address)
{
	const struct code_file *file = &placement->sites->file;
	struct function_symbol function;
	way_out_vec ways = {};
	bool can;

	if (!symbol_file__function_at(file->symbols, address, &function))
		return false;
	if (map__get(&placement->visited, function.address))
		return true;
	can = placement->to_visit.count < MAX_FOLLOWED_FUNCTIONS &&
	      !code_file__find_ways_out(file, &function, &ways);
	vec_free(&ways);
	if (can) {
		map__put(&placement->visited, function.address, placement);
		vec_push(&placement->to_visit, function);
	}
	return can;
}

static void place_ways_out(struct placement *placement, struct function_symbol function)
{
	const struct probed_function *probed = map__get(&placement->probed, function.address);
	way_out_vec ways = {};

	if (code_file__find_ways_out(&placement->sites->file, &function, &ways))
		ways.count = 0; /* the file has changed */
	vec_for_each(way, &ways) {
		if (way->kind == WAY_RETURN)
			add_site(placement, way->address, probed ? probed->id : 0, CALL_RETURNS);
		else if (way->kind != WAY_INDIRECT && map__get(&placement->probed, way->target))
			add_site(placement, way->address, 0, CALL_JUMPS);
		else if (way->kind == WAY_INDIRECT ||
			 (!follow(placement, way->target) && way->kind == WAY_JUMP))
			add_site(placement, way->address, 0, CALL_RETURNS);
	}
	vec_free(&ways);
}

void function_sites__place(struct function_sites *sites)
{
	struct placement placement = { .sites = sites };
	struct map with_values = {}; /* by id */

	vec_for_each(function, &sites->functions) {
		function->id = id_of(sites, function);
		if (function->arguments)
			map__put(&with_values, function->id, function);
		map__put(&placement.probed, function->symbol.address, function);
		map__put(&placement.visited, function->symbol.address, function);
		vec_push(&placement.to_visit, function->symbol);
		add_site(&placement, function->symbol.address, function->id, CALL_ENTERS);
	}
	/* A tail call returns for its caller, and so may a part that the compiler moved away. */
	for (size_t i = 0; i < placement.to_visit.count; i++)
		place_ways_out(&placement, placement.to_visit.items[i]);
	vec_for_each(offset, &placement.offsets) {
		u64 cookie = *(u64 *)map__get(&placement.cookies, *offset);
		struct site_list *list =
			cookie & CALL_ENTERS && map__get(&with_values, cookie >> CALL_FLAG_BITS)
				? &sites->with_values
				: &sites->plain;

		vec_push(&list->offsets, *offset);
		vec_push(&list->cookies, cookie);
	}
	map__free(&with_values);
	vec_free(&placement.offsets);
	map__free(&placement.probed);
	map__free(&placement.visited);
	map__free_values(&placement.cookies);
	vec_free(&placement.to_visit);
}
