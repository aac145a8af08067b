// SPDX-License-Identifier: BSD-3-Clause
/* Runs 100 matrix multiplications with oneDNN, and makes no ITT call itself. */
#include <dnnl.h>

#include "support.h"

#define SIDE 32
#define must(call) require((call) == dnnl_success)

int main(void)
{
	static float matrices[3][SIDE * SIDE];
	dnnl_exec_arg_t arguments[] = { { DNNL_ARG_SRC, NULL },
					{ DNNL_ARG_WEIGHTS, NULL },
					{ DNNL_ARG_DST, NULL } };
	dnnl_primitive_desc_t description;
	dnnl_matmul_desc_t operation;
	dnnl_memory_desc_t square;
	dnnl_primitive_t matmul;
	dnnl_engine_t engine;
	dnnl_stream_t stream;

	must(dnnl_engine_create(&engine, dnnl_cpu, 0));
	must(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
	must(dnnl_memory_desc_init_by_tag(&square, 2, (dnnl_dims_t){ SIDE, SIDE }, dnnl_f32,
					  dnnl_ab));
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
		must(dnnl_memory_create(&arguments[i].memory, &square, engine, matrices[i]));
	must(dnnl_matmul_desc_init(&operation, &square, &square, NULL, &square));
	must(dnnl_primitive_desc_create(&description, &operation, NULL, engine, NULL));
	must(dnnl_primitive_create(&matmul, description));

	for (int i = 0; i < 100; i++)
		must(dnnl_primitive_execute(matmul, stream, ARRAY_SIZE(arguments), arguments));
	must(dnnl_stream_wait(stream));
	return 0;
}
