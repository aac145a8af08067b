// SPDX-License-Identifier: BSD-3-Clause
/*
 * libcurl is loaded here, when it is needed. It brings some thirty libraries, which would slow the
 * start of every command, and which have no place in a privileged recorder.
 */
#include "export/otlp_http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <time.h>

#include "export/gzip.h"
#include "export/otlp_input.h"
#include "util/log.h"
#include "util/map.h"
#include "util/units.h"

#define LIBRARY "libcurl.so.4"
#define PREFIX "OTEL_EXPORTER_OTLP_"
#define TRACES_PATH "/v1/traces"
#define DEFAULT_TIMEOUT_MS 10000
#define MAX_REPLY (64U << 10)
#define MAX_TRIES 6
#define FIRST_DELAY (500 * NS_PER_MS)
#define MAX_RETRY_AFTER_S 60

// clang-format off
#define CURL_CALLS(CALL)                                                                   \
	CALL(easy_init) CALL(easy_setopt) CALL(easy_perform) CALL(easy_getinfo)            \
	CALL(easy_strerror) CALL(easy_cleanup) CALL(slist_append) CALL(slist_free_all)     \
	CALL(url) CALL(url_set) CALL(url_get) CALL(url_cleanup) CALL(free)
// clang-format on

#define DECLARE(name) __typeof__(curl_##name) *name; // NOLINT(bugprone-macro-parentheses)
static struct {
	CURL_CALLS(DECLARE)
} curl;

struct otlp_http {
	CURL *handle;
	struct curl_slist *headers;
	char *name; /* the URL without what may be secret */
	bool is_json, is_gzipped;
	byte_vec reply;
	char curl_error[CURL_ERROR_SIZE];
	u64 spans, delivered;
	char *failure;	 /* of the latest try that failed */
	char *rejection; /* why the receiver last dropped spans of a batch that it took */
	bool has_given_up;
};

bool is_url(const char *name)
{
	size_t scheme = strcspn(name, ":/");

	return scheme && !strncmp(name + scheme, "://", strlen("://"));
}

/* An empty variable counts as unset. */
static const char *variable(const char *prefix, const char *name)
{
	char *whole = xasprintf("%s%s", prefix, name);
	const char *value = getenv(whole);

	free(whole);
	return value && *value ? value : NULL;
}

static const char *setting(const char *name)
{
	return variable(PREFIX "TRACES_", name) ?: variable(PREFIX, name);
}

bool otlp_http__has_endpoint_variable(void)
{
	return setting("ENDPOINT");
}

static int load_curl(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	bool is_whole = library;

#define FIND(name) is_whole = is_whole && (curl.name = dlsym(library, "curl_" #name));
	CURL_CALLS(FIND)
	if (is_whole)
		return 0;
	return fail(ENOENT, "cannot send spans: %s; install libcurl (Debian's libcurl4)",
		    dlerror());
}

/* For free(). */
static char *part_of(CURLU *url, CURLUPart part)
{
	char *text = NULL, *copy;

	curl.url_get(url, part, &text, 0);
	copy = xstrdup(text ?: "");
	curl.free(text);
	return copy;
}

/* The general variable names a base for all signals, and so does an -o that has no path. */
static void add_path(CURLU *url, bool is_option)
{
	char *path = part_of(url, CURLUPART_PATH), *longer;
	int size = (int)strlen(path);

	size -= size && path[size - 1] == '/';
	longer = xasprintf("%.*s" TRACES_PATH, size, path);
	if (is_option ? !size : !variable(PREFIX "TRACES_", "ENDPOINT"))
		curl.url_set(url, CURLUPART_PATH, longer, 0);
	free(longer);
	free(path);
}

static int set_url(struct otlp_http *http, const char *option)
{
	static const CURLUPart secrets[] = { CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY };
	const char *text = option ?: setting("ENDPOINT") ?: "";
	CURLU *url = curl.url();
	char *whole;

	if ((strncasecmp(text, "http://", strlen("http://")) != 0 &&
	     strncasecmp(text, "https://", strlen("https://")) != 0) ||
	    curl.url_set(url, CURLUPART_URL, text, 0)) {
		curl.url_cleanup(url);
		return fail(EINVAL, "%s is no HTTP URL; write it as in http://collector:4318",
			    option ? "the output" : "the endpoint in " PREFIX "*");
	}
	add_path(url, option);
	whole = part_of(url, CURLUPART_URL);
	curl.easy_setopt(http->handle, CURLOPT_URL, whole);
	free(whole);
	for (size_t i = 0; i < ARRAY_SIZE(secrets); i++)
		curl.url_set(url, secrets[i], NULL, 0);
	http->name = part_of(url, CURLUPART_URL);
	curl.url_cleanup(url);
	return 0;
}

static void add_header(struct otlp_http *http, const char *name, const char *value)
{
	char *line = xasprintf("%s: %s", name, value);

	http->headers = curl.slist_append(http->headers, line);
	free(line);
}

static int set_headers(struct otlp_http *http)
{
	otlp_pair_vec pairs = {};
	bool is_valid = otlp_pairs__parse(&pairs, setting("HEADERS") ?: "");

	vec_for_each(pair, &pairs)
		add_header(http, pair->key, pair->value);
	otlp_pairs__free(&pairs);
	add_header(http, "Content-Type",
		   http->is_json ? "application/json" : "application/x-protobuf");
	if (http->is_gzipped)
		add_header(http, "Content-Encoding", "gzip");
	/* An empty one keeps libcurl from waiting for leave to send a large body. */
	add_header(http, "Expect", "");
	curl.easy_setopt(http->handle, CURLOPT_HTTPHEADER, http->headers);
	if (is_valid)
		return 0;
	return fail(EINVAL, PREFIX "HEADERS takes KEY=VALUE,... with no control characters");
}

static int choose(const char *name, const char *usual, const char *other, bool *is_other)
{
	const char *value = setting(name) ?: usual;

	*is_other = !strcasecmp(value, other);
	if (*is_other || !strcasecmp(value, usual))
		return 0;
	return fail(EINVAL, PREFIX "%s is '%s', and seatrace knows only %s and %s", name, value,
		    usual, other);
}

static size_t take_reply(char *data, size_t size, size_t count, void *context)
{
	byte_vec *reply = context;

	vec_append(reply, data, MIN(count, MAX_REPLY - reply->count));
	reply->items[reply->count] = '\0';
	return count;
}

static int set_transport(struct otlp_http *http)
{
	const char *timeout = setting("TIMEOUT");
	s64 ms = DEFAULT_TIMEOUT_MS;

	if (timeout && !parse_integer(timeout, 0, INT32_MAX, &ms))
		return fail(EINVAL, PREFIX "TIMEOUT takes a number of milliseconds, not '%s'",
			    timeout);
	curl.easy_setopt(http->handle, CURLOPT_TIMEOUT_MS, (long)ms);
	curl.easy_setopt(http->handle, CURLOPT_USERAGENT, "seatrace/" SEATRACE_VERSION);
	curl.easy_setopt(http->handle, CURLOPT_ACCEPT_ENCODING, "gzip");
	curl.easy_setopt(http->handle, CURLOPT_ERRORBUFFER, http->curl_error);
	curl.easy_setopt(http->handle, CURLOPT_WRITEFUNCTION, take_reply);
	curl.easy_setopt(http->handle, CURLOPT_WRITEDATA, &http->reply);
	curl.easy_setopt(http->handle, CURLOPT_SSLCERT, setting("CLIENT_CERTIFICATE"));
	curl.easy_setopt(http->handle, CURLOPT_SSLKEY, setting("CLIENT_KEY"));
	if (setting("CERTIFICATE")) {
		curl.easy_setopt(http->handle, CURLOPT_CAINFO, setting("CERTIFICATE"));
		curl.easy_setopt(http->handle, CURLOPT_CAPATH, NULL);
	}
	return 0;
}

int otlp_http__new(const char *url, struct otlp_http **result)
{
	struct otlp_http *http = *result = xcalloc(1, sizeof(*http));

	if (choose("PROTOCOL", "http/protobuf", "http/json", &http->is_json) ||
	    choose("COMPRESSION", "none", "gzip", &http->is_gzipped) || load_curl())
		return -EINVAL;
	http->handle = curl.easy_init();
	if (!http->handle)
		out_of_memory();
	return set_url(http, url) || set_headers(http) || set_transport(http) ? -EINVAL : 0;
}

void otlp_http__free(struct otlp_http *http)
{
	if (!http)
		return;
	if (http->handle) {
		curl.easy_cleanup(http->handle);
		curl.slist_free_all(http->headers);
	}
	vec_free(&http->reply);
	free(http->name);
	free(http->failure);
	free(http->rejection);
	free(http);
}

bool otlp_http__wants_json(const struct otlp_http *http)
{
	return http->is_json;
}

static void replace_text(char **text, char *new)
{
	free(*text);
	*text = new;
}

enum outcome {
	OUTCOME_TAKEN,
	OUTCOME_TRY_AGAIN,
	OUTCOME_REFUSED,
};

static bool may_pass(CURLcode code)
{
	return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
	       code == CURLE_OPERATION_TIMEDOUT || code == CURLE_GOT_NOTHING ||
	       code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR;
}

static struct otlp_reply read_reply(const struct otlp_http *http, bool is_success)
{
	const char *type = NULL;

	curl.easy_getinfo(http->handle, CURLINFO_CONTENT_TYPE, &type);
	if (!type || !(strcasestr(type, "json") || strcasestr(type, "protobuf")))
		return (struct otlp_reply){};
	return otlp_reply__parse(&http->reply, strcasestr(type, "json"), is_success);
}

static enum outcome post(struct otlp_http *http, u64 spans)
{
	struct otlp_reply reply;
	long status = 0;
	CURLcode code;

	http->reply.count = 0;
	code = curl.easy_perform(http->handle);
	if (code != CURLE_OK) {
		replace_text(&http->failure, xstrdup(*http->curl_error ? http->curl_error
								       : curl.easy_strerror(code)));
		return may_pass(code) ? OUTCOME_TRY_AGAIN : OUTCOME_REFUSED;
	}
	curl.easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &status);
	reply = read_reply(http, status / 100 == 2);
	if (status / 100 == 2) {
		http->delivered += spans - MIN(reply.rejected_spans, spans);
		if (reply.rejected_spans)
			replace_text(&http->rejection,
				     xasprintf("it rejected them%s%s", *reply.message ? ": " : "",
					       reply.message));
		return OUTCOME_TAKEN;
	}
	replace_text(&http->failure, xasprintf("it answered with status %ld%s%s", status,
					       *reply.message ? ": " : "", reply.message));
	return status == 429 || (status >= 502 && status <= 504) ? OUTCOME_TRY_AGAIN
								 : OUTCOME_REFUSED;
}

/* Returns false if the receiver asks for too much patience. */
static bool back_off(struct otlp_http *http, int tries)
{
	s64 delay = FIRST_DELAY << (tries - 1);
	curl_off_t asked = 0;

	curl.easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &asked);
	if (asked > MAX_RETRY_AFTER_S) {
		replace_text(&http->failure, xasprintf("%s, and asked for a pause of %" PRId64 " s",
						       http->failure, (s64)asked));
		return false;
	}
	/* Jitter keeps the machines of a fleet from coming back together. */
	delay = MAX(delay / 2, MAX(asked, 0) * NS_PER_S) +
		(s64)(hash_bytes(&tries, sizeof(tries)) % (delay / 2));
	nanosleep(&(struct timespec){ delay / NS_PER_S, delay % NS_PER_S }, NULL);
	return true;
}

void otlp_http__send(struct otlp_http *http, const byte_vec *request, u64 spans)
{
	const void *body = request->items;
	size_t size = request->count;
	struct output packed = {};
	enum outcome outcome;
	z_stream gzip;

	http->spans += spans;
	if (http->has_given_up)
		return;
	if (http->is_gzipped) {
		output__open_memory(&packed);
		gzip__init(&gzip);
		gzip__write(&gzip, &packed, body, size, true);
		body = packed.buffer;
		size = packed.next - packed.buffer;
	}
	curl.easy_setopt(http->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
	curl.easy_setopt(http->handle, CURLOPT_POSTFIELDS, body);
	outcome = post(http, spans);
	for (int tries = 1;
	     outcome == OUTCOME_TRY_AGAIN && tries < MAX_TRIES && back_off(http, tries); tries++)
		outcome = post(http, spans);
	http->has_given_up = outcome != OUTCOME_TAKEN;
	output__discard(&packed);
}

int otlp_http__finish(const struct otlp_http *http)
{
	if (http->delivered == http->spans) {
		log_note("sent %s span%s to %s", format_count(http->spans).text,
			 http->spans == 1 ? "" : "s", http->name);
		return 0;
	}
	return fail(
		EIO,
		"%s of %s spans were not delivered to %s: %s. The trace is unchanged; check the receiver and the " PREFIX
		"* variables, and export it again",
		format_count(http->spans - http->delivered).text, format_count(http->spans).text,
		http->name, http->has_given_up ? http->failure : http->rejection);
}
