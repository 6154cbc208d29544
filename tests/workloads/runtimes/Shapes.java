// usage: Shapes split|churn|virtual SECONDS. A line that a test looks for ends in a word of its own.
package shop;

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public class Shapes {
    static int sink;

    static void leaf(int rounds) {
        for (int i = 0; i < rounds; i++) sink = (sink * 31 + i) % 1021; // hot
    }

    static void three_parts() {
        leaf(3000); // call
    }

    static void one_part() {
        leaf(1000);
    }

    static void split() {
        three_parts();
        one_part();
    }

    public static class Made implements Runnable {
        public void run() {
            made_x();
        }

        void made_x() {
            for (int i = 0; i < 300000; i++) sink = (sink * 31 + i) % 1021;
        }
    }

    // The class is soon unloaded, and the next one gets its addresses.
    static void define(String name) throws Exception {
        byte[] original = Shapes.class.getResourceAsStream("Shapes$Made.class").readAllBytes();
        String text = new String(original, StandardCharsets.ISO_8859_1).replace("made_x", name);
        byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
        Class<?> made = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        ((Runnable) made.getConstructor().newInstance()).run();
        System.gc();
    }

    static void for_a() throws Exception {
        define("made_a");
    }

    static void for_b() throws Exception {
        define("made_b");
    }

    static Void keep(boolean churns, double seconds) throws Exception {
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        for (long end = system.getProcessCpuTime() + (long) (seconds * 1e9); system.getProcessCpuTime() < end; ) {
            for (int i = 0; i < 500 && !churns; i++) split();
            if (churns) for_a();
            if (churns) for_b();
        }
        return null;
    }

    public static void main(String[] arguments) throws Exception {
        double seconds = Double.parseDouble(arguments[1]);
        if (arguments[0].equals("virtual")) {
            Object threads = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            ((ExecutorService) threads).submit(() -> keep(false, seconds)).get();
        } else {
            keep(arguments[0].equals("churn"), seconds);
        }
    }
}
