// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/stacks.h"

#include "store/records.h"
#include "timeline/model/names.h"
#include "util/map.h"

/* For each process; beyond it, the older half is forgotten. */
#define MAX_METHODS 65536
#define JIT_MODULE "[jit]"

struct frame_definition {
	struct frame frame;
	u64 address;
	const char *method;  /* at that address, or NULL */
	u64 methods_version; /* of the methods that were searched for it */
};

struct stack_definition {
	const struct stack *stack; /* NULL until it is used */
	u64 methods_version;	   /* of the methods that named it; 0 if it needs none */
	u32 depth;
	u32 frames[];
};

struct methods {
	VEC(struct method {
		u64 address;
		u64 size;
		const char *name;
	})
	list;	   /* oldest first */
	u32 loads; /* ever */
};

struct stacks {
	struct map frame_definitions; /* by id */
	struct map stack_definitions; /* by id */
	struct map frames;	      /* by hash */
	struct map stacks;	      /* by hash */
	struct map methods;	      /* by process index: what its JIT compiler has announced */
};

struct stacks *stacks__new(void)
{
	return xcalloc(1, sizeof(struct stacks));
}

void stacks__free(struct stacks *stacks)
{
	map_for_each(entry, &stacks->methods)
		vec_free(&((struct methods *)entry->value)->list);
	map__free_values(&stacks->methods);
	map__free_values(&stacks->frame_definitions);
	map__free_values(&stacks->stack_definitions);
	map__free_values(&stacks->frames);
	map__free_values(&stacks->stacks);
	free(stacks);
}

void stacks__forget_process(struct stacks *stacks, const struct process *process)
{
	struct methods *methods = map__remove(&stacks->methods, process->index);

	if (methods)
		vec_free(&methods->list);
	free(methods);
}

static void keep_frame(const struct frame *frame)
{
	timeline__keep_name(frame->function);
	timeline__keep_name(frame->module);
	timeline__keep_name(frame->build_id);
}

void stacks__keep_names(struct stacks *stacks)
{
	map_for_each(entry, &stacks->frames)
		keep_frame(entry->value);
	map_for_each(entry, &stacks->methods)
		vec_for_each(method, &((struct methods *)entry->value)->list)
			timeline__keep_name(method->name);
	/* A version holds a process's index, which may go to another. */
	map_for_each(entry, &stacks->frame_definitions) {
		struct frame_definition *definition = entry->value;

		keep_frame(&definition->frame);
		definition->methods_version = 0;
	}
	map_for_each(entry, &stacks->stack_definitions) {
		struct stack_definition *definition = entry->value;

		if (definition->methods_version)
			definition->stack = NULL;
	}
}

void stacks__define_frame(struct model *model, const struct record_frame *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	size_t module = MIN(strnlen(record->texts, size) + 1, size);
	size_t build_id = MIN(module + strnlen(record->texts + module, size - module) + 1, size);
	struct frame_definition *definition = map__get_or_make(&model->stacks->frame_definitions,
							       record->id, sizeof(*definition));

	definition->frame = (struct frame){
		.function = names__text(model, record->texts, MIN(size, NAME_MAX_LENGTH)),
		.module = names__text(model, record->texts + module,
				      MIN(size - module, NAME_MAX_LENGTH)),
		.build_id = names__text(model, record->texts + build_id,
					MIN(size - build_id, NAME_MAX_LENGTH)),
		.is_kernel = record->flags & FRAME_IS_KERNEL,
	};
	definition->address = record->address;
	definition->methods_version = 0;
}

void stacks__define_stack(struct model *model, const struct record_stack *record)
{
	size_t size = (size_t)record->depth * sizeof(*record->frames);
	struct stack_definition *definition;

	if (!size || record->depth > STACK_MAX_DEPTH ||
	    size > record__size(&record->head) - sizeof(*record)) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	definition = xmalloc(sizeof(*definition) + size);
	*definition = (struct stack_definition){ .depth = record->depth };
	memcpy(definition->frames, record->frames, size);
	free(map__put(&model->stacks->stack_definitions, record->id, definition));
}

void stacks__note_code(struct model *model, const struct point *point)
{
	struct methods *methods;

	if (point->detail != CODE_JIT_LOAD)
		return;
	methods = map__get_or_make(&model->stacks->methods, point->thread->process->index,
				   sizeof(*methods));
	if (methods->list.count == MAX_METHODS) {
		methods->list.count /= 2;
		model->summary.anomalies[ANOMALY_UNNAMED] += methods->list.count;
		memcpy(methods->list.items, methods->list.items + methods->list.count,
		       methods->list.count * sizeof(struct method));
	}
	vec_push(&methods->list,
		 (struct method){ point->address, point->size, point->label->name });
	methods->loads++;
}

/* A version is a process and its count of loads, so only the loads since the last search matter. */
static const char *find_method(struct model *model, const struct methods *methods, u64 version,
			       struct frame_definition *frame)
{
	size_t count = methods ? methods->list.count : 0, news = count;

	if (frame->methods_version >> 32 == version >> 32)
		news = MIN(count, version - frame->methods_version);
	else
		frame->method = NULL;
	frame->methods_version = version;
	if (!budget__may_search(&model->budget, news)) {
		model__note(model, ANOMALY_UNNAMED);
		return NULL;
	}
	for (size_t i = count; i-- > count - news;)
		if (frame->address - methods->list.items[i].address < methods->list.items[i].size)
			return frame->method = methods->list.items[i].name;
	return frame->method;
}

static const struct frame *intern_frame(struct stacks *stacks, struct frame frame)
{
	const char *texts[] = { frame.function, frame.module };
	u64 key = hash_bytes(texts, sizeof(texts));
	struct frame *known;

	for (; (known = map__get(&stacks->frames, key)); key++)
		if (known->function == frame.function && known->module == frame.module &&
		    known->is_kernel == frame.is_kernel)
			return known;
	frame.index = stacks->frames.count;
	known = xmemdup(&frame, sizeof(frame));
	map__put(&stacks->frames, key, known);
	return known;
}

static const struct stack *intern_stack(struct stacks *stacks, const struct frame **frames,
					u32 depth)
{
	size_t size = depth * sizeof(const struct frame *);
	u64 key = hash_bytes(frames, size);
	struct stack *known;

	for (; (known = map__get(&stacks->stacks, key)); key++)
		if (known->depth == depth && !memcmp(known->frames, frames, size))
			return known;
	known = xmalloc(sizeof(*known) + size);
	*known = (struct stack){ .index = stacks->stacks.count, .depth = depth };
	memcpy(known->frames, frames, size);
	map__put(&stacks->stacks, key, known);
	return known;
}

const struct stack *stacks__find(struct model *model, const struct process *process, u32 id)
{
	struct stacks *stacks = model->stacks;
	struct stack_definition *stack = map__get(&stacks->stack_definitions, id);
	const struct frame *frames[STACK_MAX_DEPTH];
	const struct methods *methods;
	u64 version;

	if (!stack || (stack->stack && !stack->methods_version))
		return stack ? stack->stack : NULL;
	methods = map__get(&stacks->methods, process->index);
	version = (process->index + 1ULL) << 32 | (methods ? methods->loads : 0);
	if (stack->stack && stack->methods_version == version)
		return stack->stack;
	for (u32 i = 0; i < stack->depth; i++) {
		struct frame_definition *definition =
			map__get(&stacks->frame_definitions, stack->frames[i]);
		const char *method = NULL;
		struct frame frame;

		if (!definition)
			return NULL;
		frame = definition->frame;
		if (definition->address) {
			stack->methods_version = version;
			method = find_method(model, methods, version, definition);
		}
		if (method)
			frame = (struct frame){ .function = method,
						.build_id = names__empty(model),
						.module = names__text(model, JIT_MODULE,
								      sizeof(JIT_MODULE)) };
		frames[i] = intern_frame(stacks, frame);
	}
	return stack->stack = intern_stack(stacks, frames, stack->depth);
}
