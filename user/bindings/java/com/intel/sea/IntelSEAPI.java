// SPDX-License-Identifier: BSD-3-Clause
package com.intel.sea;

import java.io.File;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Marks up a program for seatrace, in one domain. Any number of threads may share an instance.
 * Without the collector every method does nothing.
 *
 * <p>Timestamps are nanoseconds on the clock of {@link #getTime}, and 0 means now. An id or a parent
 * of 0 means none.
 */
public class IntelSEAPI {
    /** What a marker applies to. */
    public enum Scope { Global, Process, Thread, Task }

    private static final int MAX_CACHED_NAMES = 1 << 16;
    private static final boolean LOADED = load();
    private static final Map<String, Long> STRINGS = new ConcurrentHashMap<>();
    /** What virtual threads extend, from Java 21 on; null before. */
    private static final Class<?> VIRTUAL_THREAD = findClass("java.lang.BaseVirtualThread");
    private static final ThreadLocal<MovingTask> INNERMOST = new ThreadLocal<>();
    /** Far from the numbers that a program would choose. */
    private static final AtomicLong SPARE_IDS = new AtomicLong(Long.MIN_VALUE);

    /** A virtual thread may change carriers inside a task, so its tasks are overlapped ones. */
    private static final class MovingTask {
        final MovingTask outer = INNERMOST.get();
        final long domain;
        final long id;

        MovingTask(long domain, long id) {
            this.domain = domain;
            this.id = id != 0 ? id : SPARE_IDS.incrementAndGet();
        }
    }

    private final Map<String, Long> counters = new ConcurrentHashMap<>();
    /** 0 without the collector. */
    private final long domain;

    public IntelSEAPI(String domain) {
        this.domain = LOADED ? createDomain(domain) : 0;
    }

    /** Whether the collector was found. It may still be that nobody is recording. */
    public static boolean isLoaded() {
        return LOADED;
    }

    /** Begins a task inside the calling thread's innermost one. */
    public void taskBegin(String name) {
        taskBegin(name, 0, 0);
    }

    public void taskBegin(String name, long id, long parent) {
        if (domain == 0) {
            return;
        }
        if (!isVirtual()) {
            beginTask(domain, string(name), id, parent, 0);
            return;
        }
        MovingTask task = new MovingTask(domain, id);
        if (parent == 0 && task.outer != null) {
            beginOverlapped(domain, string(name), task.id, task.outer.domain, task.outer.id);
        } else {
            beginOverlapped(domain, string(name), task.id, domain, parent);
        }
        INNERMOST.set(task);
    }

    /** Ends the calling thread's innermost task. */
    public void taskEnd() {
        MovingTask task = movingTask();
        if (task != null) {
            endOverlapped(task.domain, task.id);
            INNERMOST.set(task.outer);
        } else if (domain != 0) {
            endTask(domain, 0);
        }
    }

    /** Records a whole task after the fact. */
    public void taskSubmit(String name, long timestamp, long dur) {
        taskSubmit(name, timestamp, dur, 0, 0);
    }

    public void taskSubmit(String name, long timestamp, long dur, long id, long parent) {
        if (domain != 0) {
            long start = timestamp != 0 ? timestamp : getTimestamp();
            beginTask(domain, string(name), id, parent, start);
            endTask(domain, start + Math.max(dur, 0));
        }
    }

    /** Gives the calling thread's innermost task an argument. */
    public void arg(String name, long value) {
        MovingTask task = movingTask();
        if (task != null) {
            addLongTo(task.domain, task.id, string(name), value);
        } else if (domain != 0) {
            addLong(domain, string(name), value);
        }
    }

    public void arg(String name, double value) {
        MovingTask task = movingTask();
        if (task != null) {
            addDoubleTo(task.domain, task.id, string(name), value);
        } else if (domain != 0) {
            addDouble(domain, string(name), value);
        }
    }

    public void arg(String name, String value) {
        MovingTask task = movingTask();
        if (task != null) {
            addStringTo(task.domain, task.id, string(name), value);
        } else if (domain != 0) {
            addString(domain, string(name), value);
        }
    }

    /** Records an instant. */
    public void marker(String text, Scope scope) {
        marker(text, scope, 0, 0);
    }

    public void marker(String text, Scope scope, long timestamp, long id) {
        if (domain != 0) {
            marker(domain, id, string(text), scope == null ? 0 : scope.ordinal() + 1, timestamp);
        }
    }

    /** Records a counter's new value. */
    public void counter(String name, double value) {
        counter(name, value, 0);
    }

    public void counter(String name, double value, long timestamp) {
        if (domain == 0 || name == null) {
            return;
        }
        Long handle = counters.get(name);
        if (handle == null) {
            handle = remember(counters, name, counterCreate(domain, string(name)));
        }
        setCounter(handle, value, timestamp);
    }

    /** Sends the calling thread's events to a virtual thread. A null group is the real process. */
    public void track(String group, String name) {
        if (domain != 0) {
            setTrack(createTrack(group, name));
        }
    }

    /** Sends the calling thread's events to the thread itself again. */
    public void track() {
        if (domain != 0) {
            setTrack(0);
        }
    }

    /** Now, in nanoseconds of CLOCK_MONOTONIC_RAW; 0 without the collector. */
    public long getTime() {
        return LOADED ? getTimestamp() : 0;
    }

    private static Class<?> findClass(String name) {
        try {
            return Class.forName(name, false, null);
        } catch (ClassNotFoundException | SecurityException missing) {
            return null;
        }
    }

    private static boolean isVirtual() {
        return VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread());
    }

    private static MovingTask movingTask() {
        return isVirtual() ? INNERMOST.get() : null;
    }

    private static boolean load() {
        try {
            String path = System.getenv("INTEL_LIBITTNOTIFY64");
            if (path == null) {
                System.loadLibrary("seatrace");
            } else if (new File(path).isFile()) {
                System.load(new File(path).getAbsolutePath());
            } else {
                // Given a folder, the JVM would print a warning.
                return false;
            }
            // Another tool's collector loads as well, but lacks this.
            addLongTo(0, 0, 0, 0);
            return true;
        } catch (UnsatisfiedLinkError | SecurityException missing) {
            return false;
        }
    }

    private static long string(String text) {
        if (text == null) {
            return 0;
        }
        Long handle = STRINGS.get(text);
        return handle != null ? handle : remember(STRINGS, text, createString(text));
    }

    /** Equal names give equal handles, so a race or a full cache costs only a native call. */
    private static long remember(Map<String, Long> cache, String name, long handle) {
        if (cache.size() < MAX_CACHED_NAMES) {
            cache.put(name, handle);
        }
        return handle;
    }

    private static native long createDomain(String name);
    private static native long createString(String name);
    private static native void beginTask(long domain, long name, long id, long parent, long time);
    private static native void endTask(long domain, long time);
    private static native void addLong(long domain, long name, long value);
    private static native void addDouble(long domain, long name, double value);
    private static native void addString(long domain, long name, String value);
    private static native void beginOverlapped(
            long domain, long name, long id, long parentDomain, long parent);
    private static native void endOverlapped(long domain, long id);
    private static native void addLongTo(long domain, long id, long name, long value);
    private static native void addDoubleTo(long domain, long id, long name, double value);
    private static native void addStringTo(long domain, long id, long name, String value);
    private static native void marker(long domain, long id, long name, long scope, long time);
    private static native long counterCreate(long domain, long name);
    private static native void setCounter(long counter, double value, long time);
    private static native long createTrack(String group, String name);
    private static native void setTrack(long track);
    private static native long getTimestamp();
}
