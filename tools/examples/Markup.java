// SPDX-License-Identifier: BSD-3-Clause
import com.intel.sea.IntelSEAPI;
import com.intel.sea.IntelSEAPI.Scope;

/** Nested tasks, arguments, a counter, markers and a virtual track, as in markup.cpp. */
public class Markup {
    private static final IntelSEAPI ITT = new IntelSEAPI("server");

    private static void parse() {
        ITT.taskBegin("parse");
        ITT.arg("bytes", 512);
        ITT.marker("header read", Scope.Task);
        ITT.taskEnd();
    }

    private static void render() {
        ITT.taskBegin("render");
        ITT.arg("scale", 1.5);

        ITT.track("GPU", "queue 0");
        ITT.taskBegin("draw");
        ITT.taskEnd();
        ITT.track();

        ITT.taskEnd();
    }

    private static void handle(String path) {
        ITT.taskBegin("request");
        try {
            parse();
            render();
            ITT.arg("path", path);
        } finally {
            ITT.taskEnd();
        }
    }

    public static void main(String[] arguments) {
        ITT.marker("deployed", Scope.Global);
        ITT.marker("listening", Scope.Process);
        ITT.counter("pending", 1);
        handle("/index.html");
        ITT.counter("pending", 0);
        ITT.marker("idle", Scope.Thread);
    }
}
