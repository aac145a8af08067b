// SPDX-License-Identifier: BSD-3-Clause
/* Multiplies matrices with oneDNN, one product a step. */
#include <dnnl.h>

#include "steps.h"

#define SIDE 256

static dnnl_exec_arg_t operands[] = { { DNNL_ARG_SRC, NULL },
				      { DNNL_ARG_WEIGHTS, NULL },
				      { DNNL_ARG_DST, NULL } };
static dnnl_primitive_t product;
static dnnl_stream_t stream;

static void multiply(long step)
{
	if (dnnl_primitive_execute(product, stream, 3, operands) || dnnl_stream_wait(stream))
		abort();
}

int main(void)
{
	dnnl_primitive_desc_t plan;
	dnnl_matmul_desc_t matmul;
	dnnl_memory_desc_t shape;
	dnnl_engine_t cpu;
	bool failed = dnnl_engine_create(&cpu, dnnl_cpu, 0) ||
		      dnnl_stream_create(&stream, cpu, dnnl_stream_default_flags) ||
		      dnnl_memory_desc_init_by_tag(&shape, 2, (dnnl_dims_t){ SIDE, SIDE }, dnnl_f32,
						   dnnl_ab) ||
		      dnnl_matmul_desc_init(&matmul, &shape, &shape, NULL, &shape) ||
		      dnnl_primitive_desc_create(&plan, &matmul, NULL, cpu, NULL) ||
		      dnnl_primitive_create(&product, plan);

	for (int i = 0; i < 3 && !failed; i++) {
		static float matrices[3][SIDE * SIDE] __attribute__((aligned(64)));

		for (int cell = 0; cell < SIDE * SIDE; cell++)
			matrices[i][cell] = (float)(cell % 7);
		failed = dnnl_memory_create(&operands[i].memory, &shape, cpu, matrices[i]);
	}
	if (failed)
		fputs("matmul: oneDNN cannot set up the product\n", stderr);
	return failed ? 1 : time_steps(multiply);
}
