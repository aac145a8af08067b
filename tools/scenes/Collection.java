// SPDX-License-Identifier: BSD-3-Clause

import com.intel.sea.IntelSEAPI;
import java.util.concurrent.Semaphore;

/** Another thread has the whole heap collected while a request runs. */
public class Collection {
    private static final int REQUESTS = 15;
    private static final int SLOW_REQUEST = 9;
    private static final int LIVE_OBJECTS = 2_000_000;

    private static Object[] live;
    private static volatile boolean isCollected;

    private static void compute() {
        long until = System.nanoTime() + 1_000_000;
        while (System.nanoTime() < until) {
            Thread.onSpinWait();
        }
    }

    public static void main(String[] arguments) {
        IntelSEAPI itt = new IntelSEAPI("test");
        Semaphore go = new Semaphore(0);
        Thread cleaner = new Thread(() -> {
            go.acquireUninterruptibly();
            System.gc();
            isCollected = true;
        }, "cleaner");
        long[] walls = new long[REQUESTS];

        // A machine that needs longer delays is slow at collecting too.
        int slowness = Integer.parseInt(System.getenv().getOrDefault("SCENE_SLOWNESS", "1"));
        for (int i = 0; i < LIVE_OBJECTS / slowness / slowness; i++) {
            live = new Object[] {live};
        }
        cleaner.start();
        for (int i = 0; i < REQUESTS; i++) {
            long start = System.nanoTime();
            itt.taskBegin("request");
            if (i == SLOW_REQUEST) {
                go.release();
            }
            do {
                compute();
            } while (i == SLOW_REQUEST && !isCollected);
            itt.taskEnd();
            walls[i] = System.nanoTime() - start;
        }
        for (int i = 0; i < REQUESTS; i++) {
            System.out.println("{\"request\": " + i + ", \"wall\": " + walls[i] + "}");
        }
        System.out.println("{\"truth\": {\"reason\": \"thread\", \"object\": \"safepoint|GC\", "
                + "\"culprit\": \"VM Thread|GC Thread.*\", \"via\": \"cleaner\", "
                + "\"root_reason\": \"work\"}}");
    }
}
