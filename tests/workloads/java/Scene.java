import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** What the scenes share. They work for an amount of CPU time, so a busy machine costs no samples. */
class Scene {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  static long sink;

  static boolean hasWorked(double seconds) {
    return THREADS.getCurrentThreadCpuTime() > seconds * 1e9;
  }

  static void awaitRecorder() throws IOException {
    hasWorked(0);
    System.out.println("ready");
    System.in.read();
  }

  static void spin(int rounds) {
    long state = sink;
    for (int round = 0; round < rounds; ++round) state = (state ^ state >>> 29) * 31 + round; // the hot line
    sink = state;
  }
}
