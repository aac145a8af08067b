// SPDX-License-Identifier: BSD-3-Clause
/*
 * Scopes, arguments, markers, counters and tracks for C++11 and later, over any ittnotify.h.
 *
 *	ITT_DOMAIN("server");
 *
 *	void handle(const std::string &path)
 *	{
 *		ITT_SCOPE_TASK("request");
 *		ITT_ARG("path", path);
 *	}
 *
 * A name that is a string literal is looked up once; any other, on each use.
 */
#ifndef SEATRACE_ITT_NOTIFY_HPP
#define SEATRACE_ITT_NOTIFY_HPP

#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#if __cplusplus >= 201703L
#include <string_view>
#endif

#include "ittnotify.h"

namespace itt_notify
{
enum MarkerScope { scope_global = 1, scope_process = 2, scope_thread = 3, scope_task = 4 };
}

#ifdef INTEL_NO_ITTNOTIFY_API

#define ITT_DOMAIN(name) static_assert(true, "")
#define ITT_SCOPE(is_region, name) (void)sizeof(name)
#define ITT_FUNCTION_TASK() (void)0
#define ITT_ARG(name, value) ((void)sizeof(name), (void)sizeof(value))
#define ITT_MARKER(name, scope) (void)sizeof(name)
#define ITT_COUNTER(name, value) ITT_ARG(name, value)
#define ITT_SCOPE_TRACK(group, track) ITT_ARG(group, track)

#else

namespace itt_notify
{
namespace detail
{
inline bool is_enabled(const __itt_domain *domain)
{
	return domain && domain->flags;
}

inline const char *c_str(const char *text)
{
	return text;
}

inline const char *c_str(const std::string &text)
{
	return text.c_str();
}

inline __itt_string_handle *string_handle(const char *text)
{
	return text ? __itt_string_handle_create(text) : nullptr;
}

// A Site is the type of an empty lambda, which gives each use of a macro a static of its own.
template <bool is_constant, typename Make> auto look_up(Make make) -> decltype(make())
{
	if (!is_constant)
		return make();
	static const auto handle = make();
	return handle;
}

template <bool is_constant, typename Site> __itt_string_handle *name_handle(const char *name, Site)
{
	return look_up<is_constant>([name] { return string_handle(name); });
}

template <bool is_constant, typename Site>
__itt_track *track_handle(const char *group_name, const char *name, Site)
{
	return look_up<is_constant>([group_name, name]() -> __itt_track * {
		__itt_track_group *group = nullptr;

		if (group_name)
			group = __itt_track_group_create(string_handle(group_name),
							 __itt_track_group_type_normal);
		return __itt_track_create(group, string_handle(name), __itt_track_type_normal);
	});
}

template <bool is_constant, typename Site>
void count(const __itt_domain *domain, const char *name, double value, Site)
{
	if (!is_enabled(domain) || !name)
		return;
	__itt_counter counter = look_up<is_constant>([domain, name] {
		return __itt_counter_create_typed(name, domain->nameA, __itt_metadata_double);
	});
	if (counter)
		__itt_counter_set_value(counter, &value);
}

class Span;

struct ThreadState {
	Span *innermost;
	__itt_track *track;
};

inline ThreadState &this_thread()
{
	static thread_local ThreadState state;
	return state;
}
} // namespace detail

// Sends the thread's events to a track, and then back to where they went before.
class ScopeTrack {
public:
	explicit ScopeTrack(__itt_track *track) : outer(detail::this_thread().track)
	{
		go_to(track);
	}

	~ScopeTrack()
	{
		go_to(outer);
	}

	ScopeTrack(const ScopeTrack &) = delete;
	ScopeTrack &operator=(const ScopeTrack &) = delete;

private:
	static void go_to(__itt_track *track)
	{
		detail::this_thread().track = track;
		__itt_set_track(track);
	}

	__itt_track *outer;
};

namespace detail
{
// A task or a region. A task with no id costs least, and takes arguments only while innermost.
class Span {
public:
	enum Kind { plain_task, task_with_id, region };

	Span(const __itt_domain *owner, __itt_string_handle *name, Kind span_kind)
		: domain(is_enabled(owner) ? owner : nullptr), kind(span_kind),
		  outer(this_thread().innermost), track(this_thread().track)
	{
		this_thread().innermost = this;
		if (domain && kind == region)
			__itt_region_begin(domain, id(), __itt_null, name);
		else if (domain)
			__itt_task_begin(domain, id(), __itt_null, name);
	}

	~Span()
	{
		if (domain && kind == region)
			__itt_region_end(domain, id());
		else if (domain)
			__itt_task_end(domain);
		// One that is kept on the heap may end before those that began after it.
		for (Span **link = &this_thread().innermost; *link; link = &(*link)->outer) {
			if (*link == this) {
				*link = outer;
				break;
			}
		}
	}

	Span(const Span &) = delete;
	Span &operator=(const Span &) = delete;

	template <typename T>
	typename std::enable_if<std::is_arithmetic<T>::value || std::is_enum<T>::value>::type
	AddArg(__itt_string_handle *key, T value) const
	{
		if (std::is_floating_point<T>::value)
			add_number(key, __itt_metadata_double, static_cast<double>(value));
		else if (std::is_unsigned<T>::value)
			add_number(key, __itt_metadata_u64, static_cast<std::uint64_t>(value));
		else
			add_number(key, __itt_metadata_s64, static_cast<std::int64_t>(value));
	}

	void AddArg(__itt_string_handle *key, const void *address) const
	{
		AddArg(key, reinterpret_cast<std::uintptr_t>(address));
	}

	void AddArg(__itt_string_handle *key, const char *text) const
	{
		if (text)
			add_text(key, text, std::strlen(text));
	}

	void AddArg(__itt_string_handle *key, const std::string &text) const
	{
		add_text(key, text.c_str(), text.size());
	}

#if __cplusplus >= 201703L
	void AddArg(__itt_string_handle *key, std::string_view text) const
	{
		add_text(key, text.empty() ? "" : text.data(), text.size());
	}
#endif

private:
	__itt_id id() const
	{
		__itt_id made = { 0, 0, 0 };

		if (kind != plain_task)
			made.d1 = reinterpret_cast<std::uintptr_t>(this);
		return made;
	}

	template <typename Emit> void on_own_track(Emit emit) const
	{
		if (!domain)
			return;
		if (track == this_thread().track)
			return emit();
		ScopeTrack own(track);
		emit();
	}

	// With a null id and no scope, a double would be a counter sample as well.
	template <typename T>
	void add_number(__itt_string_handle *key, __itt_metadata_type type, T value) const
	{
		on_own_track([&] {
			if (kind == plain_task)
				__itt_metadata_add_with_scope(domain, __itt_scope_task, key, type,
							      1, &value);
			else
				__itt_metadata_add(domain, id(), key, type, 1, &value);
		});
	}

	void add_text(__itt_string_handle *key, const char *text, std::size_t length) const
	{
		on_own_track([&] {
			if (kind == plain_task)
				__itt_metadata_str_add_with_scope(domain, __itt_scope_task, key,
								  text, length);
			else
				__itt_metadata_str_add(domain, id(), key, text, length);
		});
	}

	const __itt_domain *domain; // null if it was switched off at the begin
	Kind kind;
	Span *outer;
	__itt_track *track;
};

template <typename T> void add_argument(__itt_string_handle *key, const T &value)
{
	if (const Span *span = this_thread().innermost)
		span->AddArg(key, value);
}

inline void mark(const __itt_domain *domain, __itt_string_handle *name, MarkerScope scope)
{
	if (domain)
		__itt_marker(domain, __itt_null, name, static_cast<__itt_scope>(scope));
}
} // namespace detail

// A region or a task that lasts as long as the object, which its own thread must destroy.
template <bool bRegion = true> class Task : public detail::Span {
public:
	Task(const __itt_domain *owner, __itt_string_handle *name)
		: Span(owner, name, bRegion ? region : task_with_id)
	{
	}
};
} // namespace itt_notify

#define ITT_DETAIL_PASTE(a, b) a##b
#define ITT_DETAIL_JOIN(a, b) ITT_DETAIL_PASTE(a, b)
#define ITT_DETAIL_VARIABLE ITT_DETAIL_JOIN(itt_scope_, __COUNTER__)

// The type alone does not tell: `ok ? "yes" : "nay"` is an array too.
#define ITT_DETAIL_IS_LITERAL(name) \
	((#name)[0] == '"' && std::is_array<typename std::remove_reference<decltype(name)>::type>::value)
#define ITT_DETAIL_NAME(name) \
	::itt_notify::detail::name_handle<ITT_DETAIL_IS_LITERAL(name)>(::itt_notify::detail::c_str(name), [] {})

#define ITT_DOMAIN(name) \
	static const __itt_domain *__itt_domain_name __attribute__((unused)) = __itt_domain_create(name)

#define ITT_SCOPE(is_region, name)                                                         \
	::itt_notify::detail::Span ITT_DETAIL_VARIABLE(__itt_domain_name, ITT_DETAIL_NAME(name), \
		(is_region) ? ::itt_notify::detail::Span::region : ::itt_notify::detail::Span::plain_task)

#define ITT_FUNCTION_TASK()                                                                \
	::itt_notify::detail::Span ITT_DETAIL_VARIABLE(                                    \
		__itt_domain_name, ::itt_notify::detail::name_handle<true>(__func__, [] {}), \
		::itt_notify::detail::Span::plain_task);                                   \
	ITT_ARG("__file__", __FILE__);                                                     \
	ITT_ARG("__line__", __LINE__)

#define ITT_ARG(name, value) ::itt_notify::detail::add_argument(ITT_DETAIL_NAME(name), value)

#define ITT_MARKER(name, scope)                                                             \
	do {                                                                                \
		using ::itt_notify::scope_global;                                           \
		using ::itt_notify::scope_process;                                          \
		using ::itt_notify::scope_thread;                                           \
		using ::itt_notify::scope_task;                                             \
		::itt_notify::detail::mark(__itt_domain_name, ITT_DETAIL_NAME(name), scope); \
	} while (false)

#define ITT_COUNTER(name, value) \
	::itt_notify::detail::count<ITT_DETAIL_IS_LITERAL(name)>(__itt_domain_name, ::itt_notify::detail::c_str(name), static_cast<double>(value), [] {})

#define ITT_SCOPE_TRACK(group, track) \
	::itt_notify::ScopeTrack ITT_DETAIL_VARIABLE(::itt_notify::detail::track_handle<ITT_DETAIL_IS_LITERAL(group) && ITT_DETAIL_IS_LITERAL(track)>(::itt_notify::detail::c_str(group), ::itt_notify::detail::c_str(track), [] {}))

#endif

#define ITT_SCOPE_TASK(name) ITT_SCOPE(false, name)
#define ITT_SCOPE_REGION(name) ITT_SCOPE(true, name)

#endif
