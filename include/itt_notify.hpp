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

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#if __cplusplus >= 201703L
#include <string_view>
#endif

#include "ittnotify.h"

// Under -finstrument-functions, a task around one of these would break the nesting.
#define ITT_DETAIL_INLINE __attribute__((no_instrument_function)) inline

namespace itt_notify
{
enum MarkerScope {
	scope_global = 1,
	scope_process = 2,
	scope_thread = 3,
	scope_task = 4
};

// Names a task throughout the process: a number or an address. 0 means none.
struct Id {
	template <typename T, typename = typename std::enable_if<std::is_integral<T>::value>::type>
	ITT_DETAIL_INLINE Id(T number) : value(static_cast<std::uint64_t>(number))
	{
	}

	ITT_DETAIL_INLINE Id(const void *address) : value(reinterpret_cast<std::uintptr_t>(address))
	{
	}

	ITT_DETAIL_INLINE __itt_id full() const
	{
		__itt_id made = { value, 0, 0 };

		return made;
	}

	std::uint64_t value;
};
} // namespace itt_notify

#ifdef INTEL_NO_ITTNOTIFY_API

namespace itt_notify
{
class AsyncTask
{
      public:
	std::uint64_t id() const
	{
		return 0;
	}

	void Ready()
	{
	}

	void Resume()
	{
	}

	void Suspend()
	{
	}
};
} // namespace itt_notify

// Names its variables, so that none becomes unused, and evaluates nothing.
#define ITT_DETAIL_IGNORE(expression) (void)sizeof((void)(expression), 0)

#define ITT_DOMAIN(name) static_assert(true, "")
#define ITT_SCOPE(is_region, name) ITT_DETAIL_IGNORE(name)
#define ITT_SCOPE_TASK_ID(name, id, parent) (ITT_DETAIL_IGNORE(name), ITT_ARG(id, parent))
#define ITT_ASYNC_TASK(variable, name, parent) \
	ITT_ARG(name, parent);                 \
	::itt_notify::AsyncTask variable __attribute__((unused))
#define ITT_AWAIT(task, ...) (co_await (__VA_ARGS__))
#define ITT_FUNCTION_TASK() (void)0
#define ITT_ARG(name, value) (ITT_DETAIL_IGNORE(name), ITT_DETAIL_IGNORE(value))
#define ITT_MARKER(name, scope) ITT_DETAIL_IGNORE(name)
#define ITT_COUNTER(name, value) ITT_ARG(name, value)
#define ITT_SCOPE_TRACK(group, track) ITT_ARG(group, track)

#else

// ITT_DOMAIN's variable hides this type, which lets ITT_ARG do without one.
struct __itt_domain_name {
	ITT_DETAIL_INLINE explicit __itt_domain_name(int)
	{
	}
};

namespace itt_notify
{
namespace detail
{
ITT_DETAIL_INLINE bool is_enabled(const __itt_domain *domain)
{
	return domain && domain->flags;
}

ITT_DETAIL_INLINE const char *c_str(const char *text)
{
	return text;
}

ITT_DETAIL_INLINE const char *c_str(const std::string &text)
{
	return text.c_str();
}

ITT_DETAIL_INLINE __itt_string_handle *string_handle(const char *text)
{
	return text ? __itt_string_handle_create(text) : nullptr;
}

ITT_DETAIL_INLINE __itt_track *create_track(const char *group_name, const char *name)
{
	__itt_track_group *group = nullptr;

	if (group_name)
		group = __itt_track_group_create(string_handle(group_name),
						 __itt_track_group_type_normal);
	return __itt_track_create(group, string_handle(name), __itt_track_type_normal);
}

ITT_DETAIL_INLINE __itt_counter create_counter(const __itt_domain *domain, const char *name)
{
	return __itt_counter_create_typed(name, domain->nameA, __itt_metadata_double);
}

// A Site is the type of an empty lambda, which gives each use of a macro a static of its own.
template <bool is_constant, typename Site, typename Handle, typename... Names>
ITT_DETAIL_INLINE Handle look_up(Handle (*create)(Names...), Names... names)
{
	if (!is_constant)
		return create(names...);
	static const Handle handle = create(names...);
	return handle;
}

template <bool is_constant, typename Site>
ITT_DETAIL_INLINE __itt_string_handle *name_handle(const char *name, Site)
{
	return look_up<is_constant, Site>(string_handle, name);
}

template <bool is_constant, typename Site>
ITT_DETAIL_INLINE __itt_track *track_handle(const char *group, const char *name, Site)
{
	return look_up<is_constant, Site>(create_track, group, name);
}

template <bool is_constant, typename Site>
ITT_DETAIL_INLINE void count(const __itt_domain *domain, const char *name, double value, Site)
{
	if (!is_enabled(domain) || !name)
		return;
	if (__itt_counter counter = look_up<is_constant, Site>(create_counter, domain, name))
		__itt_counter_set_value(counter, &value);
}

ITT_DETAIL_INLINE __itt_track *&current_track()
{
	static thread_local __itt_track *track;
	return track;
}
} // namespace detail

// Sends the thread's events to a track, and then back to where they went before.
class ScopeTrack
{
      public:
	ITT_DETAIL_INLINE explicit ScopeTrack(__itt_track *track) : outer(detail::current_track())
	{
		go_to(track);
	}

	ITT_DETAIL_INLINE ~ScopeTrack()
	{
		go_to(outer);
	}

	ScopeTrack(const ScopeTrack &) = delete;
	ScopeTrack &operator=(const ScopeTrack &) = delete;

      private:
	ITT_DETAIL_INLINE static void go_to(__itt_track *track)
	{
		detail::current_track() = track;
		__itt_set_track(track);
	}

	__itt_track *outer;
};

namespace detail
{
// What takes arguments. A task with no id costs least, and takes them only while innermost.
struct Subject {
	const __itt_domain *domain; // null if it was switched off at the begin
	std::uint64_t identity;
	__itt_track *track;
	bool is_scope; // false outside all scopes

	ITT_DETAIL_INLINE __itt_id id() const
	{
		return Id(identity).full();
	}

	template <typename T>
	ITT_DETAIL_INLINE typename std::enable_if<std::is_arithmetic<T>::value ||
						  std::is_enum<T>::value>::type
	AddArg(__itt_string_handle *key, T value) const
	{
		if (std::is_floating_point<T>::value)
			add_number(key, __itt_metadata_double, static_cast<double>(value));
		else if (std::is_unsigned<T>::value)
			add_number(key, __itt_metadata_u64, static_cast<std::uint64_t>(value));
		else
			add_number(key, __itt_metadata_s64, static_cast<std::int64_t>(value));
	}

	ITT_DETAIL_INLINE void AddArg(__itt_string_handle *key, const void *address) const
	{
		AddArg(key, reinterpret_cast<std::uintptr_t>(address));
	}

	ITT_DETAIL_INLINE void AddArg(__itt_string_handle *key, const char *text) const
	{
		if (text)
			add_text(key, text, 0);
	}

	ITT_DETAIL_INLINE void AddArg(__itt_string_handle *key, const std::string &text) const
	{
		add_text(key, text.c_str(), text.size());
	}

#if __cplusplus >= 201703L
	ITT_DETAIL_INLINE void AddArg(__itt_string_handle *key, std::string_view text) const
	{
		add_text(key, text.empty() ? "" : text.data(), text.size());
	}
#endif

      private:
	// Each track has its own tasks, and the thread may have moved to another since the begin.
	ITT_DETAIL_INLINE void change_track(__itt_track *to) const
	{
		if (track != current_track())
			__itt_set_track(to);
	}

	// With a null id and no scope, a double would be a counter sample as well.
	template <typename T>
	ITT_DETAIL_INLINE void add_number(__itt_string_handle *key, __itt_metadata_type type,
					  T value) const
	{
		if (!domain)
			return;
		change_track(track);
		if (identity)
			__itt_metadata_add(domain, id(), key, type, 1, &value);
		else
			__itt_metadata_add_with_scope(domain, __itt_scope_task, key, type, 1,
						      &value);
		change_track(current_track());
	}

	ITT_DETAIL_INLINE void add_text(__itt_string_handle *key, const char *text,
					std::size_t length) const
	{
		if (!domain)
			return;
		change_track(track);
		if (identity)
			__itt_metadata_str_add(domain, id(), key, text, length);
		else
			__itt_metadata_str_add_with_scope(domain, __itt_scope_task, key, text,
							  length);
		change_track(current_track());
	}
};

class Span : public Subject
{
      public:
	ITT_DETAIL_INLINE Span(const __itt_domain *owner, __itt_string_handle *name, bool as_region,
			       Id own, Id parent)
	    : is_region(as_region)
	{
		domain = is_enabled(owner) ? owner : nullptr;
		identity = own.value;
		track = current_track();
		is_scope = true;
		if (domain && is_region)
			__itt_region_begin(domain, id(), parent.full(), name);
		else if (domain)
			__itt_task_begin(domain, id(), parent.full(), name);
	}

	ITT_DETAIL_INLINE ~Span()
	{
		if (domain && is_region)
			__itt_region_end(domain, id());
		else if (domain)
			__itt_task_end(domain);
	}

	Span(const Span &) = delete;
	Span &operator=(const Span &) = delete;

      private:
	bool is_region;
};

// A copy and not a pointer, which would dangle once a coroutine ended its scope on another thread.
ITT_DETAIL_INLINE Subject &innermost()
{
	static thread_local Subject subject;
	return subject;
}

// Outside all scopes there may still be a task that the C call began.
ITT_DETAIL_INLINE Subject argument_subject(const __itt_domain *domain)
{
	Subject task = { domain, 0, current_track(), false };

	return innermost().is_scope ? innermost() : task;
}

ITT_DETAIL_INLINE Subject argument_subject(struct __itt_domain_name)
{
	static const __itt_domain *const domain = __itt_domain_create("itt_notify");

	return argument_subject(domain);
}

class Scope
{
      public:
	ITT_DETAIL_INLINE Scope(const __itt_domain *domain, __itt_string_handle *name,
				bool is_region)
	    : span(domain, name, is_region, is_region ? this : nullptr, 0), outer(innermost())
	{
		innermost() = span;
	}

	ITT_DETAIL_INLINE Scope(const __itt_domain *domain, __itt_string_handle *name, Id id,
				Id parent)
	    : span(domain, name, false, id, parent), outer(innermost())
	{
		innermost() = span;
	}

	ITT_DETAIL_INLINE ~Scope()
	{
		innermost() = outer;
	}

      private:
	Span span;
	Subject outer;
};

ITT_DETAIL_INLINE void mark(const __itt_domain *domain, __itt_string_handle *name,
			    MarkerScope scope)
{
	if (domain)
		__itt_marker(domain, __itt_null, name, static_cast<__itt_scope>(scope));
}
} // namespace detail

// A region or a task that lasts as long as the object. AddArg gives it arguments.
template <bool bRegion = true> class Task : public detail::Span
{
      public:
	ITT_DETAIL_INLINE Task(const __itt_domain *owner, __itt_string_handle *name, Id parent = 0)
	    : Span(owner, name, bRegion, this, parent)
	{
	}

	ITT_DETAIL_INLINE ~Task()
	{
	}
};

// A coroutine may go on in another thread, so the address of a thread_local must not be kept.
#define ITT_DETAIL_CALLED __attribute__((no_instrument_function, noinline))

// An overlapped task that gets the time of whichever thread runs it, from Resume to Suspend.
class AsyncTask : public detail::Subject
{
      public:
	ITT_DETAIL_CALLED AsyncTask(const __itt_domain *owner, __itt_string_handle *name,
				    Id parent = 0)
	    : Subject(), outer(), outer_task()
	{
		domain = detail::is_enabled(owner) ? owner : nullptr;
		identity = Id(this).value;
		is_scope = true;
		if (domain)
			__itt_task_begin_overlapped(domain, Subject::id(), parent.full(), name);
		Resume();
	}

	ITT_DETAIL_CALLED ~AsyncTask()
	{
		if (domain)
			__itt_task_end_overlapped(domain, Subject::id());
		Suspend();
	}

	AsyncTask(const AsyncTask &) = delete;
	AsyncTask &operator=(const AsyncTask &) = delete;

	ITT_DETAIL_INLINE std::uint64_t id() const
	{
		return identity;
	}

	// For whoever queues the task, to tell that it only waits for a thread from now on.
	ITT_DETAIL_INLINE void Ready()
	{
		ready_at = now();
	}

	ITT_DETAIL_CALLED void Resume()
	{
		if (is_running)
			return;
		is_running = true;
		track = detail::current_track();
		outer = detail::innermost();
		outer_task = taken();
		taken() = detail::innermost() = *this;
		take_up(*this, ready_at ? now() - ready_at : 0);
		ready_at = 0;
	}

	// The thread goes back to the task that it had before, as when one coroutine resumes
	// another.
	ITT_DETAIL_CALLED void Suspend()
	{
		if (!is_running)
			return;
		is_running = false;
		detail::innermost() = outer;
		taken() = outer_task;
		take_up(outer_task, 0);
	}

      private:
	ITT_DETAIL_INLINE static Subject &taken()
	{
		static thread_local Subject task;
		return task;
	}

	ITT_DETAIL_INLINE static std::uint64_t now()
	{
		std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();

		return static_cast<std::uint64_t>(time.count());
	}

	// ITT has no such calls. Any other collector sees an argument.
	ITT_DETAIL_INLINE void take_up(const Subject &task, std::uint64_t ready_for) const
	{
		static __itt_string_handle *const resume = detail::string_handle("__sea_resume");
		static __itt_string_handle *const suspend = detail::string_handle("__sea_suspend");

		if (task.domain)
			__itt_metadata_add(task.domain, task.id(), resume, __itt_metadata_u64, 1,
					   &ready_for);
		else if (const __itt_domain *any = domain ? domain : outer_task.domain)
			__itt_metadata_add(any, Subject::id(), suspend, __itt_metadata_u64, 1,
					   &ready_for);
	}

	Subject outer, outer_task;
	std::uint64_t ready_at = 0;
	bool is_running = false;
};

namespace detail
{
class Pause
{
      public:
	ITT_DETAIL_INLINE explicit Pause(AsyncTask &paused) : task(paused)
	{
		task.Suspend();
	}

	ITT_DETAIL_INLINE ~Pause()
	{
		task.Resume();
	}

      private:
	AsyncTask &task;
};
} // namespace detail
} // namespace itt_notify

#define ITT_DETAIL_PASTE(a, b) a##b
#define ITT_DETAIL_JOIN(a, b) ITT_DETAIL_PASTE(a, b)
#define ITT_DETAIL_VARIABLE ITT_DETAIL_JOIN(itt_scope_, __COUNTER__)

// The type alone does not tell: `ok ? "yes" : "nay"` is an array too.
#define ITT_DETAIL_IS_LITERAL(name) \
	((#name)[0] == '"' &&       \
	 std::is_array<typename std::remove_reference<decltype(name)>::type>::value)
#define ITT_DETAIL_NAME(name)                                           \
	::itt_notify::detail::name_handle<ITT_DETAIL_IS_LITERAL(name)>( \
		::itt_notify::detail::c_str(name), [] {})

#define ITT_DOMAIN(name)                                                       \
	static const __itt_domain *__itt_domain_name __attribute__((unused)) = \
		__itt_domain_create(name)

#define ITT_SCOPE(is_region, name)                                                                \
	::itt_notify::detail::Scope ITT_DETAIL_VARIABLE(__itt_domain_name, ITT_DETAIL_NAME(name), \
							is_region)

#define ITT_SCOPE_TASK_ID(name, id, parent)                                                       \
	::itt_notify::detail::Scope ITT_DETAIL_VARIABLE(__itt_domain_name, ITT_DETAIL_NAME(name), \
							id, parent)

#define ITT_ASYNC_TASK(variable, name, parent) \
	::itt_notify::AsyncTask variable(__itt_domain_name, ITT_DETAIL_NAME(name), parent)

// It leaves the awaitable as it is, so that a promise's await_transform still knows it.
#define ITT_AWAIT(task, ...) (::itt_notify::detail::Pause(task), co_await (__VA_ARGS__))

#define ITT_FUNCTION_TASK()                                                                  \
	::itt_notify::detail::Scope ITT_DETAIL_VARIABLE(                                     \
		__itt_domain_name, ::itt_notify::detail::name_handle<true>(__func__, [] {}), \
		false);                                                                      \
	ITT_ARG("__file__", __FILE__);                                                       \
	ITT_ARG("__line__", __LINE__)

// This is a sum if the name is a variable's, and a cast if it is still the type's.
#define ITT_ARG(name, value)                                            \
	::itt_notify::detail::argument_subject((__itt_domain_name) + 0) \
		.AddArg(ITT_DETAIL_NAME(name), value)

#define ITT_MARKER(name, scope)                                                              \
	do {                                                                                 \
		using ::itt_notify::scope_global;                                            \
		using ::itt_notify::scope_process;                                           \
		using ::itt_notify::scope_thread;                                            \
		using ::itt_notify::scope_task;                                              \
		::itt_notify::detail::mark(__itt_domain_name, ITT_DETAIL_NAME(name), scope); \
	} while (false)

#define ITT_COUNTER(name, value)                                                                  \
	::itt_notify::detail::count<ITT_DETAIL_IS_LITERAL(name)>(                                 \
		__itt_domain_name, ::itt_notify::detail::c_str(name), static_cast<double>(value), \
		[] {})

#define ITT_SCOPE_TRACK(group, track)                                                           \
	::itt_notify::ScopeTrack ITT_DETAIL_VARIABLE(                                           \
		::itt_notify::detail::track_handle<ITT_DETAIL_IS_LITERAL(group) &&              \
						   ITT_DETAIL_IS_LITERAL(track)>(               \
			::itt_notify::detail::c_str(group), ::itt_notify::detail::c_str(track), \
			[] {}))

#endif

#define ITT_SCOPE_TASK(name) ITT_SCOPE(false, name)
#define ITT_SCOPE_REGION(name) ITT_SCOPE(true, name)

#endif
