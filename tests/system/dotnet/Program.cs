// SPDX-License-Identifier: BSD-3-Clause
using System;
using System.Threading.Tasks;
using SEAPI;

ITT itt = ITT.CreateDomain("first"), other = ITT.CreateDomain("second");

using (ITT.Task outer = itt.GetTask("café \U0001f600", 1))
{
    using (other.GetTask("inner").AddArgument("number", 0.5))
        outer.AddArgument("text", "words").AddData("blob", new byte[] { 0, 255 });
    using (ITT.GetTrack("group", "track"))
        itt.SubmitTask("submitted", ITT.GetTimeStamp(), 5000, parent: outer);
}
itt.Marker("marker", ITT.Scope.Thread);
itt.SetCounter("counter", 1.5);

var gate = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);

async Task Handle()
{
    using (itt.GetTask("request"))
    {
        await gate.Task;
        itt.GetTask("reply").Dispose();
    }
}

Task pending = Handle();
itt.GetTask("between").Dispose();
gate.SetResult();
pending.Wait();
Console.WriteLine(ITT.IsLoaded);
