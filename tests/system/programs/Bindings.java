// SPDX-License-Identifier: BSD-3-Clause
import com.intel.sea.IntelSEAPI;

/** Calls each method that Intel SEAPI had, passes awkward text, and races threads. */
public class Bindings {
    public static void main(String[] arguments) throws InterruptedException {
        IntelSEAPI itt = new IntelSEAPI("java");
        Thread[] threads = new Thread[4];

        itt.taskBegin("caf\u00e9 \ud83d\ude00", 1, 0);
        itt.arg("broken", "a\0b\ud83d");
        itt.arg("least", Long.MIN_VALUE);
        itt.arg("long", "\u20ac".repeat(1 << 20));
        itt.arg("null", null);
        itt.marker("marker", IntelSEAPI.Scope.Thread, itt.getTime(), 2);
        itt.counter("counter", 1.5, 0);
        itt.counter(null, 1);
        itt.taskEnd();
        itt.track(null, "track");
        itt.taskSubmit("submitted", itt.getTime(), 5000, 3, 1);
        itt.track();

        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (int n = 0; n < 1000; n++) {
                    itt.taskBegin("work " + n % 100, 0, 0);
                    itt.counter("count " + n % 100, n);
                    itt.taskEnd();
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(IntelSEAPI.isLoaded());
    }
}
