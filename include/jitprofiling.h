/* SPDX-License-Identifier: BSD-3-Clause */
/* How a just-in-time compiler tells a profiler the names of its code. Link libittnotify.a. */
#ifndef __JITPROFILING_H__
#define __JITPROFILING_H__

#ifdef __cplusplus
extern "C" {
#endif

#pragma pack(push, 8)

#ifndef JITAPI
#define JITAPI
#endif

typedef enum iJIT_jvm_event {
	iJVM_EVENT_TYPE_SHUTDOWN = 2,
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED = 13,
	iJVM_EVENT_TYPE_METHOD_UNLOAD_START,
	iJVM_EVENT_TYPE_METHOD_UPDATE,
	iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED,
	iJVM_EVENT_TYPE_METHOD_UPDATE_V2,
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2 = 21,
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3
} iJIT_JVM_EVENT;

typedef enum _iJIT_IsProfilingActiveFlags {
	iJIT_NOTHING_RUNNING,
	iJIT_SAMPLING_ON
} iJIT_IsProfilingActiveFlags;

typedef enum _iJIT_CodeArchitecture {
	iJIT_CA_NATIVE,
	iJIT_CA_32,
	iJIT_CA_64
} iJIT_CodeArchitecture;

typedef enum _iJIT_SegmentType {
	iJIT_CT_UNKNOWN,
	iJIT_CT_CODE,
	iJIT_CT_DATA,
	iJIT_CT_KEEP,
	iJIT_CT_EOF
} iJIT_SegmentType;

/* Offset is where the line's code ends; it starts where the entry before ends. */
typedef struct _LineNumberInfo {
	unsigned int Offset;
	unsigned int LineNumber;
} LineNumberInfo, *pLineNumberInfo;

/* The data of METHOD_LOAD_FINISHED, METHOD_UNLOAD_START and METHOD_UPDATE. */
typedef struct _iJIT_Method_Load {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	unsigned int class_id;
	char *class_file_name;
	char *source_file_name;
} iJIT_Method_Load, *piJIT_Method_Load;

typedef struct _iJIT_Method_Load_V2 {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
	char *module_name;
} iJIT_Method_Load_V2, *piJIT_Method_Load_V2;

typedef struct _iJIT_Method_Load_V3 {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
	char *module_name;
	iJIT_CodeArchitecture module_arch;
} iJIT_Method_Load_V3, *piJIT_Method_Load_V3;

typedef struct _iJIT_Method_Inline_Load {
	unsigned int method_id;
	unsigned int parent_method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
} iJIT_Method_Inline_Load, *piJIT_Method_Inline_Load;

/* The data of METHOD_UPDATE_V2. */
typedef struct _iJIT_Method_Update {
	void *load_address;
	unsigned int size;
	iJIT_SegmentType type;
	const char *data_format;
} iJIT_Method_Update, *piJIT_Method_Update;

/* Counts from 1, and gives 0 when the ids have run out. */
unsigned int iJIT_GetNewMethodID(void);
iJIT_IsProfilingActiveFlags iJIT_IsProfilingActive(void);
/* Returns 1 if the profiler took the event. The data stays the caller's. */
int iJIT_NotifyEvent(iJIT_JVM_EVENT type, void *data);

#pragma pack(pop)

#ifdef __cplusplus
}
#endif

#endif
