// SPDX-License-Identifier: BSD-3-Clause
using System;
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using System.Threading;

namespace SEAPI
{
    /// <summary>The flat API of seatrace.h. Call it only if <see cref="IsLoaded"/>.</summary>
    internal static class Collector
    {
        // Once a file with this soname is loaded, the name finds it wherever it came from.
        private const string Soname = "libseatrace.so.1";
        private const int RtldNow = 2;
        private const int MaxCachedNames = 1 << 16;

        private static readonly IntPtr Listeners = Load();
        private static readonly ConcurrentDictionary<string, IntPtr> Strings =
            new ConcurrentDictionary<string, IntPtr>();
        private static int cachedNames;

        internal static bool IsLoaded => Listeners != IntPtr.Zero;

        internal static bool IsHeard => IsLoaded && Marshal.ReadInt64(Listeners) != 0;

        /// <summary>Equal names give equal handles, so a full cache costs only a native call.</summary>
        internal static IntPtr String(string? text)
        {
            if (text == null)
                return IntPtr.Zero;
            if (Strings.TryGetValue(text, out IntPtr handle))
                return handle;
            handle = itt_create_string(text);
            if (cachedNames < MaxCachedNames && Strings.TryAdd(text, handle))
                Interlocked.Increment(ref cachedNames);
            return handle;
        }

        private static IntPtr Load()
        {
            string variable = "INTEL_LIBITTNOTIFY" + IntPtr.Size * 8;
            string path = Environment.GetEnvironmentVariable(variable) ?? Soname;

            try
            {
                IntPtr library = path == "" ? IntPtr.Zero : dlopen(path, RtldNow);

                // Another tool's collector loads as well, but lacks this.
                if (library == IntPtr.Zero || dlsym(library, nameof(itt_task_resume)) == IntPtr.Zero)
                    return IntPtr.Zero;
                return seatrace_listeners();
            }
            catch (TypeLoadException)
            {
                return IntPtr.Zero;
            }
        }

        [DllImport("libdl.so.2")]
        private static extern IntPtr dlopen(string path, int flags);
        [DllImport("libdl.so.2")]
        private static extern IntPtr dlsym(IntPtr library, string name);
        [DllImport(Soname)]
        private static extern IntPtr seatrace_listeners();
        [DllImport(Soname)]
        private static extern IntPtr itt_create_string(string text);

        [DllImport(Soname)]
        internal static extern IntPtr itt_create_domain(string text);
        [DllImport(Soname)]
        internal static extern void itt_marker(IntPtr domain, ulong id, IntPtr name, int scope, ulong time);
        [DllImport(Soname)]
        internal static extern void itt_task_begin_under(
            IntPtr domain, ulong id, IntPtr parentDomain, ulong parent, IntPtr name, ulong time);
        [DllImport(Soname)]
        internal static extern void itt_task_end(IntPtr domain, ulong time);
        [DllImport(Soname)]
        internal static extern void itt_task_begin_overlapped_under(
            IntPtr domain, ulong id, IntPtr parentDomain, ulong parent, IntPtr name, ulong time);
        [DllImport(Soname)]
        internal static extern void itt_task_end_overlapped(IntPtr domain, ulong time, ulong id);
        [DllImport(Soname)]
        internal static extern void itt_task_resume(IntPtr domain, ulong id, ulong readyFor);
        [DllImport(Soname)]
        internal static extern void itt_task_suspend();
        [DllImport(Soname)]
        internal static extern void itt_task_arg_double(IntPtr domain, ulong id, IntPtr name, double value);
        [DllImport(Soname)]
        internal static extern void itt_task_arg_str(IntPtr domain, ulong id, IntPtr name, string? value);
        [DllImport(Soname)]
        internal static extern void itt_metadata_add_blob(
            IntPtr domain, ulong id, IntPtr name, byte[] data, uint size);
        [DllImport(Soname)]
        internal static extern IntPtr itt_counter_create(IntPtr domain, IntPtr name);
        [DllImport(Soname)]
        internal static extern void itt_set_counter(IntPtr counter, double value, ulong time);
        [DllImport(Soname)]
        internal static extern IntPtr itt_create_track(string? group, string name);
        [DllImport(Soname)]
        internal static extern void itt_set_track(IntPtr track);
        [DllImport(Soname)]
        internal static extern ulong itt_get_timestamp();
    }
}
