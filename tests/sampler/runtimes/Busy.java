/** Threads, the collector, and the SIGSEGVs that a JVM turns into exceptions. */
public class Busy {
    static long churn(int seed) {
        long sum = 0;
        for (int round = 0; round < 2_000_000; round++) {
            int[] block = round % 1000 == seed ? null : new int[8];
            try {
                sum += block.length + round;
            } catch (NullPointerException expected) {
                sum++;
            }
        }
        return sum;
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(java.util.stream.IntStream.range(0, 4).parallel().mapToLong(Busy::churn).sum());
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
