// SPDX-License-Identifier: BSD-3-Clause
using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace SEAPI
{
    /// <summary>
    /// Marks up a program for seatrace, in one domain. Any number of threads may share an instance.
    /// Without the collector every method does nothing. Timestamps are nanoseconds on the clock of
    /// <see cref="GetTimeStamp"/>, and 0 means now.
    /// </summary>
    public sealed class ITT
    {
        /// <summary>What a marker applies to.</summary>
        public enum Scope { Global = 1, Process, Thread, Task }

        private readonly IntPtr domain;

        private ITT(IntPtr domain) => this.domain = domain;

        /// <summary>Whether the collector was found. It may still be that nobody is recording.</summary>
        public static bool IsLoaded => Collector.IsLoaded;

        // A domain starts with its flags.
        private bool IsHeard => Collector.IsHeard && Marshal.ReadInt32(domain) != 0;

        public static ITT CreateDomain(string name)
        {
            if (name == null)
                throw new ArgumentNullException(nameof(name));
            return new ITT(IsLoaded ? Collector.itt_create_domain(name) : IntPtr.Zero);
        }

        /// <summary>Now, in nanoseconds of CLOCK_MONOTONIC_RAW; 0 without the collector.</summary>
        public static ulong GetTimeStamp() => IsLoaded ? Collector.itt_get_timestamp() : 0;

        /// <summary>Enters a virtual thread until it is disposed. A null group is the real process.</summary>
        public static Track GetTrack(string? group, string name) => new Track(group, name);

        /// <summary>Records an instant.</summary>
        public void Marker(string name, Scope scope = Scope.Process, ulong timeStamp = 0, ulong id = 0)
        {
            if (IsHeard)
                Collector.itt_marker(domain, id, Collector.String(name), (int)scope, timeStamp);
        }

        /// <summary>Begins a task. Its parent is by default the task that the caller is in.</summary>
        public Task GetTask(string name, ulong id = 0, Task? parent = null) =>
            IsHeard ? new Task(domain, name, id, parent) : Task.Unrecorded;

        /// <summary>Records a whole task after the fact.</summary>
        public void SubmitTask(string name, ulong timeStamp, ulong dur, ulong id = 0, Task? parent = null)
        {
            if (!IsHeard)
                return;
            ulong start = timeStamp != 0 ? timeStamp : GetTimeStamp();
            parent ??= Task.Unrecorded;
            Collector.itt_task_begin_under(domain, id, parent.Domain, parent.Id, Collector.String(name), start);
            Collector.itt_task_end(domain, start + dur);
        }

        /// <summary>Records a counter's new value.</summary>
        public void SetCounter(string name, double value, ulong timestamp = 0)
        {
            if (IsHeard)
                Collector.itt_set_counter(
                    Collector.itt_counter_create(domain, Collector.String(name)), value, timestamp);
        }

        /// <summary>
        /// Lasts until it is disposed. Any block may hold an await, so it is an overlapped task, which
        /// a thread takes up whenever it runs code in the task's execution context.
        /// </summary>
        public sealed class Task : IDisposable
        {
            internal static readonly Task Unrecorded = new Task();

            // The runtime calls back on each thread whose value changes, by a switch of context too.
            private static readonly AsyncLocal<Task?> Current = new AsyncLocal<Task?>(TakeUp);
            // Far from the numbers that a program would choose.
            private static long lastSpareId = long.MinValue;

            internal readonly IntPtr Domain;
            internal readonly ulong Id;
            private Task? outer;
            private int isOpen;

            private Task()
            {
            }

            internal Task(IntPtr domain, string name, ulong id, Task? parent)
            {
                Domain = domain;
                Id = id != 0 ? id : unchecked((ulong)Interlocked.Increment(ref lastSpareId));
                outer = Open(Current.Value);
                isOpen = 1;
                parent ??= outer ?? Unrecorded;
                Collector.itt_task_begin_overlapped_under(
                    domain, Id, parent.Domain, parent.Id, Collector.String(name), 0);
                Current.Value = this;
            }

            public Task AddArgument(string name, double value)
            {
                if (isOpen != 0)
                    Collector.itt_task_arg_double(Domain, Id, Collector.String(name), value);
                return this;
            }

            public Task AddArgument(string name, string? value)
            {
                if (isOpen != 0)
                    Collector.itt_task_arg_str(Domain, Id, Collector.String(name), value);
                return this;
            }

            public Task AddData(string name, byte[]? value)
            {
                if (isOpen != 0 && value != null)
                    Collector.itt_metadata_add_blob(Domain, Id, Collector.String(name), value, (uint)value.Length);
                return this;
            }

            public void Dispose()
            {
                if (Interlocked.Exchange(ref isOpen, 0) == 0)
                    return;
                Collector.itt_task_end_overlapped(Domain, 0, Id);
                // Or else a task that starts its own successor would keep all its ancestors alive.
                outer = Open(outer);
                if (Current.Value == this)
                    Current.Value = outer;
            }

            /// <summary>The task, or else its nearest ancestor that has not ended.</summary>
            private static Task? Open(Task? task)
            {
                while (task != null && task.isOpen == 0)
                    task = task.outer;
                return task;
            }

            private static void TakeUp(AsyncLocalValueChangedArgs<Task?> change)
            {
                if (Open(change.CurrentValue) is Task task)
                    Collector.itt_task_resume(task.Domain, task.Id, 0);
                else
                    Collector.itt_task_suspend();
            }
        }

        /// <summary>Takes the events of its execution context until it is disposed.</summary>
        public sealed class Track : IDisposable
        {
            private static readonly AsyncLocal<IntPtr> Current =
                new AsyncLocal<IntPtr>(change => Collector.itt_set_track(change.CurrentValue));

            private readonly IntPtr outer;

            internal Track(string? group, string name)
            {
                if (!IsLoaded)
                    return;
                outer = Current.Value;
                Current.Value = Collector.itt_create_track(group, name);
            }

            public void Dispose()
            {
                if (IsLoaded)
                    Current.Value = outer;
            }
        }
    }
}
