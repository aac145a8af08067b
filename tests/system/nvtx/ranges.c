// SPDX-License-Identifier: BSD-3-Clause
/* Uses NVIDIA's headers in the way that the argument names. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EVENT(...)                 \
	(&(nvtxEventAttributes_t){ \
		.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, __VA_ARGS__ })
#define NAMED(text) .messageType = NVTX_MESSAGE_TYPE_ASCII, .message.ascii = (text)

static nvtxRangeId_t moving;
static pthread_barrier_t step;
static pid_t worker;

static void *work(void *unused)
{
	worker = gettid();
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	nvtxRangeEnd(moving);
	nvtxRangePushA("on worker");
	nvtxRangePop();
	return unused;
}

static void every_call(void)
{
	nvtxDomainHandle_t domain = nvtxDomainCreateW(L"biblioth\u00e8que");
	nvtxStringHandle_t name = nvtxDomainRegisterStringA(domain, "registered");
	pthread_t thread;

	nvtxNameOsThreadW(gettid(), L"main thread");
	nvtxDomainNameCategoryA(domain, 2, "io");
	printf("%d ", nvtxRangePushA("outer"));
	printf("%d ",
	       nvtxDomainRangePushEx(domain, EVENT(.messageType = NVTX_MESSAGE_TYPE_REGISTERED,
						   .message.registered = name, .category = 2,
						   .payloadType = NVTX_PAYLOAD_TYPE_INT32,
						   .payload.iValue = -3)));
	printf("%d ", nvtxRangePushW(L"wide \U0001f600"));
	printf("%d ", nvtxRangePop());
	printf("%d ", nvtxDomainRangePop(domain));
	printf("%d ", nvtxDomainRangePop(domain) < 0);
	nvtxMarkA("mark");
	nvtxMarkEx(EVENT(NAMED("loss"), .payloadType = NVTX_PAYLOAD_TYPE_FLOAT,
			 .payload.fValue = 0.25F));
	nvtxRangePushPayload(NULL, NULL, 0);
	nvtxRangePop();
	printf("%d\n", nvtxRangePopPayload(NULL, NULL, 0));

	moving = nvtxRangeStartEx(EVENT(NAMED("moving"), .category = 2,
					.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE,
					.payload.dValue = 1.5));
	pthread_barrier_init(&step, NULL, 2);
	pthread_create(&thread, NULL, work, NULL);
	pthread_barrier_wait(&step);
	nvtxNameOsThreadA(worker, "worker");
	pthread_barrier_wait(&step);
	pthread_join(thread, NULL);
	nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, EVENT(NAMED("started"))));
	nvtxDomainDestroy(domain);
}

/* Each range outlives the other domain's earlier one. */
static void crossing(void)
{
	nvtxDomainHandle_t domains[] = { nvtxDomainCreateA("even"), nvtxDomainCreateA("odd") };

	for (int i = 0; i <= 6; i++) {
		char name[] = { (char)('0' + i), '\0' };

		if (i < 6)
			nvtxDomainRangePushEx(domains[i % 2], EVENT(NAMED(name)));
		nvtxMarkA("pushed");
		usleep(1000);
		if (i)
			nvtxDomainRangePop(domains[(i - 1) % 2]);
		nvtxMarkA("popped");
		usleep(1000);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "crossing"))
		crossing();
	else
		every_call();
	return 0;
}
