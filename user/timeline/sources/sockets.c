// SPDX-License-Identifier: BSD-3-Clause
/*
 * Infers requests on accepted sockets: each lasts from the arrival of data to the last send before
 * the next read. They are overlapped tasks, and a thread works on the one whose socket it last
 * used.
 */
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/pairing.h"
#include "timeline/model/segments.h"
#include "timeline/sources/objects.h"
#include "timeline/sources/source.h"

#define DOMAIN INFERRED_DOMAINS "request"
#define REQUEST_ID 0x736f636b6574 /* the last word of each one's id */
/* A close can go unseen, so beyond this the one that has been silent for longest is forgotten. */
#define MAX_CONNECTIONS 262144
/* An answer that nobody has worked on for so long is complete, short of further data. */
#define PATIENCE (500 * NS_PER_MS)
/* Such as a heartbeat, or the goodbye of TLS. */
#define MAX_UNPROMPTED_BYTES 128
/* If a record may be missing from a pause this long, what follows may be another request. */
#define DOUBTFUL_PAUSE NS_PER_MS
/* A send is told of as it returns. It took at least about this long. */
#define SEND_TIME NS_PER_US

struct connection {
	struct connection *older, *newer;
	u64 key;
	struct thread_node *user; /* the last */
	s64 used_at, read_at;
	/* An accepted socket's own, or the one that last sent on any other; or 0. */
	u64 request_key;
	const struct label *label;
};

/* What a thread has done since it last used a socket. */
struct server {
	s64 used_at;   /* an accepted one */
	s64 polled_at; /* its first sleep in a poll, or 0 */
	/* An event loop reads from all that are ready, and then answers. This is when it last
	 * began. */
	s64 round_start;
	bool has_idled;	   /* in a poll, or until a socket timed out */
	bool has_answered; /* in this round */
	bool takes_turns;  /* it has left a request that was not answered */
};

struct sockets {
	struct source source;
	struct map connections, marked_up; /* by key, and by pid */
	struct connection *oldest, *newest;
	THREAD_TABLE(struct server) servers;
	struct object_names names;
	const char *peer, *bytes_in, *bytes_out;
	s64 lost_until; /* the end of the latest loss */
};

static struct span_edge edge_of(struct thread_node *thread, u64 key)
{
	return (struct span_edge){ thread, .kind = SPAN_OVERLAPPED, .id = { key, 0, REQUEST_ID } };
}

static struct span_node *find_request(struct model *model, struct thread_node *thread, u64 key)
{
	const struct span_edge edge = edge_of(thread, key);

	return key ? pairing__find_open(model, &edge) : NULL;
}

static bool is_request(const struct span_node *node)
{
	return node && node->span.id.d3 == REQUEST_ID;
}

static void unlink_connection(struct sockets *sockets, struct connection *connection)
{
	*(connection->older ? &connection->older->newer : &sockets->oldest) = connection->newer;
	*(connection->newer ? &connection->newer->older : &sockets->newest) = connection->older;
}

static void forget(struct sockets *sockets, struct connection *connection)
{
	unlink_connection(sockets, connection);
	free(map__remove(&sockets->connections, connection->key));
}

static void end_request(struct model *model, const struct connection *connection)
{
	struct span_node *request = find_request(model, connection->user, connection->key);

	if (request)
		pairing__cut(model, request);
}

static struct connection *use_connection(struct sockets *sockets, struct thread_node *thread,
					 u64 key)
{
	struct connection *connection = map__get(&sockets->connections, key);

	if (!connection && sockets->connections.count == MAX_CONNECTIONS) {
		model__note(sockets->source.model, ANOMALY_TOO_MANY_OPEN);
		end_request(sockets->source.model, sockets->oldest);
		forget(sockets, sockets->oldest);
	}
	if (connection)
		unlink_connection(sockets, connection);
	else
		connection = map__get_or_make(&sockets->connections, key, sizeof(*connection));
	connection->key = key;
	connection->user = thread;
	connection->older = sockets->newest;
	connection->newer = NULL;
	*(sockets->newest ? &sockets->newest->newer : &sockets->oldest) = connection;
	sockets->newest = connection;
	return connection;
}

/* Only now does it show that the thread had left its request, at the latest at `time`. */
static void leave_request(struct sockets *sockets, struct thread_node *thread, s64 time)
{
	struct server *server = thread_table_at(&sockets->servers, thread);
	const struct span_node *request = thread->taken_up;

	if (!is_request(request))
		return;
	server->takes_turns |= !request->settled;
	if (request->settled && request->span.end >= thread->thread.segment.start)
		time = MIN(time, request->span.end);
	time = MIN(time, server->polled_at ?: time);
	segments__suspend(sockets->source.model, thread, MAX(time, thread->thread.segment.start));
}

static void take_up(struct sockets *sockets, struct thread_node *thread, struct span_node *request,
		    struct segment segment)
{
	if (thread->taken_up == request)
		return;
	if (request->taker)
		leave_request(sockets, request->taker, segment.start);
	leave_request(sockets, thread, segment.start);
	segments__resume(sockets->source.model, thread, request, segment);
}

static size_t data_size(const struct record_socket_read *read)
{
	return record__size(&read->socket.head) - sizeof(*read);
}

/* The request goes on because of this data. */
static struct segment segment_for(struct sockets *sockets, const struct record_socket_read *read)
{
	struct model *model = sockets->source.model;
	struct segment segment = { .start = model->now };

	if (read->waited_us == UINT32_MAX ||
	    (read->socket.source != SOURCE_PACKET && read->socket.source != SOURCE_NETWORK))
		return segment;
	segment.ready = MAX(model->now - read->waited_us * NS_PER_US, model->summary.start);
	if (read->sender_tid)
		segment.waker =
			&lives__find_thread(model, PID_UNKNOWN, read->sender_tid, NO_CPU)->thread;
	segment.wait.kind = read->socket.kind == OBJECT_UNIX ? OBJECT_UNIX : OBJECT_INET;
	segment.wait.name = object_name(model, &sockets->names, segment.wait.kind, read->data,
					data_size(read), true);
	return segment;
}

static void add_bytes(struct model *model, struct span_node *request, const char *key, u64 bytes)
{
	for (const struct argument *each = request->span.arguments; each; each = each->next) {
		if (each->key == key && each->value.type == VALUE_U64 && each->value.count) {
			*(u64 *)each->value.data += bytes;
			return;
		}
	}
	spans__add_argument(model, request, key, &(struct value){ VALUE_U64, 1, &bytes });
}

static struct span_node *begin_request(struct sockets *sockets, struct connection *connection,
				       const struct record_socket_read *read)
{
	struct span_edge edge = edge_of(connection->user, connection->key);
	const char *server = connection->user->process->process.name;
	struct model *model = sockets->source.model;
	bool is_unix = read->socket.kind == OBJECT_UNIX;
	struct inet_ends ends = {};
	struct span_node *request;
	struct peer_text peer;

	memcpy(&ends, read->data, MIN(sizeof(ends), data_size(read)));
	if (!connection->label)
		connection->label = names__label(
			model, names__text(model, DOMAIN, sizeof(DOMAIN)),
			is_unix ? names__format(model, "%s:%s", server,
						format_unix_path((const char *)read->data,
								 data_size(read))
							.text)
				: names__format(model, "%s:%u", server, ends.own_port));
	edge.label = connection->label;
	edge.time = model->now - (read->waited_us == UINT32_MAX ? 0 : read->waited_us * NS_PER_US);
	edge.time = MAX(edge.time, MAX(connection->read_at, model->summary.start));
	request = pairing__begin(model, &edge);
	if (!request)
		return NULL;
	request->is_threadless = true;
	if (!is_unix) {
		peer = format_peer(&ends);
		spans__add_argument(model, request, sockets->peer,
				    &(struct value){ VALUE_TEXT, strlen(peer.text), peer.text });
	}
	take_up(sockets, connection->user, request,
		(struct segment){ .start = model->now, .ready = edge.time });
	return request;
}

/* A missing send makes a read seem to go on with a request, and a missing read, a send. */
static bool may_join_two(const struct sockets *sockets, const struct connection *connection)
{
	return connection->used_at <= sockets->lost_until &&
	       sockets->source.model->now - connection->used_at > DOUBTFUL_PAUSE;
}

static bool is_being_served(struct sockets *sockets, const struct span_node *request)
{
	return request->taker && !thread_table_at(&sockets->servers, request->taker)->has_idled;
}

static void read_request(struct sockets *sockets, struct connection *connection,
			 const struct record_socket_read *read)
{
	struct model *model = sockets->source.model;
	struct span_node *request = find_request(model, connection->user, connection->key);
	struct server *server = thread_table_at(&sockets->servers, connection->user);

	if (server->has_answered)
		server->round_start = model->now;
	server->has_answered = false;
	if (request && !request->settled && !may_join_two(sockets, connection)) {
		take_up(sockets, connection->user, request, segment_for(sockets, read));
	} else {
		if (request)
			pairing__cut(model, request);
		request = begin_request(sockets, connection, read);
	}
	if (request)
		add_bytes(model, request, sockets->bytes_in, read->socket.bytes);
	connection->read_at = model->now;
}

static void answer(struct sockets *sockets, struct connection *connection, bool is_new_user,
		   u32 bytes)
{
	struct thread_node *thread = connection->user;
	struct model *model = sockets->source.model;
	struct span_node *request = find_request(model, thread, connection->key);
	struct server *server = thread_table_at(&sockets->servers, thread);
	struct segment segment = { .start = MAX(model->now - SEND_TIME, server->used_at) };

	server->has_answered = true;
	if (!request)
		return;
	if (request->settled && may_join_two(sockets, connection)) {
		request->span.cut |= CUT_END;
		pairing__cut(model, request);
		return;
	}
	if (request->settled && model->now - request->span.end > PATIENCE &&
	    bytes <= MAX_UNPROMPTED_BYTES && !is_being_served(sockets, request)) {
		pairing__cut(model, request);
		return;
	}
	/* One of a pool has been given the request, and has worked on it since its last. */
	if (is_new_user)
		segment.start =
			MAX(MAX(connection->used_at, request->suspended_at), server->used_at);
	else if (connection->read_at >= server->round_start)
		segment.ready = request->suspended_at;
	take_up(sockets, thread, request, segment);
	add_bytes(model, request, sockets->bytes_out, bytes);
	spans__settle(request, model->now);
	request->span.ender = &thread->thread;
}

/* What comes back on a socket to a backend is for the request that last sent on it. */
static void use_backend(struct sockets *sockets, struct connection *connection,
			const struct record_socket *record)
{
	struct thread_node *thread = connection->user;
	const struct server *server = thread_table_at(&sockets->servers, thread);
	struct span_node *request;

	if (record->action != SOCKET_READ) {
		if (!server->takes_turns || !server->polled_at)
			connection->request_key =
				is_request(thread->taken_up) ? thread->taken_up->span.id.d1 : 0;
		return;
	}
	request = find_request(sockets->source.model, thread, connection->request_key);
	/* That connection may be at its next request by now. */
	if (request && request->span.start <= connection->used_at)
		take_up(sockets, thread, request, segment_for(sockets, (const void *)record));
}

static void on_socket(struct sockets *sockets, const struct record_socket *record, u32 cpu)
{
	struct model *model = sockets->source.model;
	struct thread_node *thread = lives__find_thread(model, record->pid, record->head.tid, cpu);
	u64 key = (u64)(record->pid / IDS_PER_HOST + 1) << 32 | record->socket;
	struct connection *connection = map__get(&sockets->connections, key);
	bool is_new_user = connection && connection->user != thread;
	struct server *server;

	if (record->action == SOCKET_CLOSE) {
		if (connection) {
			end_request(model, connection);
			forget(sockets, connection);
		}
		return;
	}
	connection = use_connection(sockets, thread, key);
	if (!(record->flags & SOCKET_IS_ACCEPTED))
		use_backend(sockets, connection, record);
	else if (record->action == SOCKET_READ)
		read_request(sockets, connection, (const void *)record);
	else
		answer(sockets, connection, is_new_user, record->bytes);
	server = thread_table_at(&sockets->servers, thread);
	server->polled_at = 0;
	server->has_idled = false;
	if (record->flags & SOCKET_IS_ACCEPTED)
		server->used_at = model->now;
	connection->used_at = model->now;
}

static void on_loss(struct sockets *sockets, const struct record_loss *loss)
{
	if (loss->what == LOSS_ITT)
		sockets->lost_until = MAX(sockets->lost_until, time_from_wire(loss->until));
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct sockets *sockets = container_of(source, struct sockets, source);
	const struct record_socket *use = (const void *)record;

	if (record->kind == RECORD_NAMES)
		map__put(&sockets->marked_up, record__pid(record), sockets);
	else if (record->kind == RECORD_LOSS)
		on_loss(sockets, (const void *)record);
	else if (!record->tid || (use->action == SOCKET_READ &&
				  record__size(record) < sizeof(struct record_socket_read)))
		model__note(source->model, ANOMALY_MALFORMED);
	else if (use->flags & SOCKET_DESPITE_MARKUP || !map__get(&sockets->marked_up, use->pid))
		on_socket(sockets, use, cpu);
}

static void on_stretch(void *context, const struct stretch *stretch)
{
	struct sockets *sockets = context;
	struct thread_node *thread = thread_node_of(stretch->thread);
	enum object_kind kind = stretch->wait.kind;
	bool has_timed_out =
		stretch->reason == REASON_TIMER && (kind == OBJECT_INET || kind == OBJECT_UNIX);
	struct server *server;

	if ((kind != OBJECT_POLL && !has_timed_out) || !sockets->newest)
		return;
	server = thread_table_at(&sockets->servers, thread);
	server->has_idled = true;
	if (has_timed_out)
		return;
	server->polled_at = server->polled_at ?: stretch->start;
	server->round_start = stretch->end;
}

/* A live timeline cannot wait for the next read to learn that an answer was complete. */
static void expire(struct source *source, s64 time)
{
	struct sockets *sockets = container_of(source, struct sockets, source);

	for (struct connection *each = sockets->oldest, *next;
	     each && each->used_at < time - PATIENCE; each = next) {
		const struct span_node *request =
			find_request(source->model, each->user, each->key);

		next = each->newer;
		if (request ? !request->settled
			    : find_request(source->model, each->user, each->request_key) != NULL)
			continue;
		end_request(source->model, each);
		forget(sockets, each);
	}
}

static void sweep(struct source *source)
{
	struct sockets *sockets = container_of(source, struct sockets, source);

	for (struct connection *each = sockets->oldest; each; each = each->newer) {
		timeline__keep_thread(&each->user->thread);
		each->label = NULL;
	}
	timeline__keep_name(sockets->peer);
	timeline__keep_name(sockets->bytes_in);
	timeline__keep_name(sockets->bytes_out);
	object_names__clear(&sockets->names);
	/* The BPF program has long known of these. */
	map__free(&sockets->marked_up);
}

static void init(struct source *source)
{
	struct sockets *sockets = container_of(source, struct sockets, source);

	sockets->peer = names__text(source->model, "peer", NAME_MAX_LENGTH);
	sockets->bytes_in = names__text(source->model, "bytes_in", NAME_MAX_LENGTH);
	sockets->bytes_out = names__text(source->model, "bytes_out", NAME_MAX_LENGTH);
	vec_push(&source->model->taps, (struct observer){ sockets, .stretch = on_stretch });
}

static void deinit(struct source *source)
{
	struct sockets *sockets = container_of(source, struct sockets, source);

	map__free_values(&sockets->connections);
	map__free(&sockets->marked_up);
	object_names__clear(&sockets->names);
	vec_free(&sockets->servers);
}

const struct source_type socket_source = {
	.size = sizeof(struct sockets),
	.kinds = KIND(SOCKET) | KIND(NAMES) | KIND(LOSS),
	.init = init,
	.deinit = deinit,
	.play = play,
	.expire = expire,
	.sweep = sweep,
};
