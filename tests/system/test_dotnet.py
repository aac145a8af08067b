# SPDX-License-Identifier: BSD-3-Clause
"""The .NET binding."""

import shutil

import pytest

from harness import TOP, collector, record, run
from harness.markup import arguments, markers, samples
from test_coroutines import only, outline, story
from test_nvtx import conda_package

pytestmark = [pytest.mark.second_tier, pytest.mark.only_on_host]

NAME = "café \U0001f600"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dotnet")
    # conda-forge has the SDK and the runtime as two packages, which must share one folder.
    for package in ("dotnet-sdk", "dotnet-runtime"):
        run("cp", "-rsf", conda_package(package) / "lib/dotnet", folder)
    dotnet = folder / "dotnet/dotnet"
    run("cp", "--remove-destination", dotnet.resolve(), dotnet)
    env = {
        "HOME": folder,
        "DOTNET_CLI_TELEMETRY_OPTOUT": 1,
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
    }
    run("make", "-C", TOP, "dotnet", f"O={folder}", f"DOTNET={dotnet}", "WERROR=1", env=env)
    source = shutil.copytree(TOP / "tests/system/dotnet", folder / "source")
    options = ["--disable-build-servers", "--source", source, f"-p:Binding={folder}/lib/SEAPI.dll"]
    run(dotnet, "build", source, *options, "-o", folder / "program", env=env)
    return [dotnet, folder / "program/Program.dll"]


def test_every_method(command):
    trace = record(*command)
    assert trace.output == "True\n"
    names = [NAME, "inner", "submitted", "request", "reply", "between"]
    assert trace.counts == dict.fromkeys(names, 1)
    assert arguments(trace) == [
        ("inner", "number", 0.5),
        (NAME, "text", "words"),
        (NAME, "blob", "00ff"),
    ]
    assert (markers(trace), samples(trace)) == ([("marker", "thread")], [("counter", 1.5)])
    (submitted,) = trace.events("end", name="submitted")
    assert submitted["track"] == "track"
    assert submitted["duration_ns"] == pytest.approx(5000, abs=10)

    events = story(trace)
    parents = [only(events, f"+{name}").parent for name in names]
    assert parents == [None, NAME, NAME, None, "request", None]
    assert outline(events, "request", "reply", "between").endswith(
        "+request >request < +between >between -between < "
        ">request +reply >reply -reply >request -request <"
    )


@pytest.mark.parametrize("library", ["", "missing.so", "libseatrace-functions.so"])
def test_does_nothing_without_the_library(command, library):
    result = run(*command, env={"INTEL_LIBITTNOTIFY64": library and collector().with_name(library)})
    assert (result.stdout, result.stderr) == ("False\n", "")
