import java.util.concurrent.locks.LockSupport;

/** Gives Java Flight Recorder each kind of event that has a cost. */
public class Flight {
  static volatile Object sink;

  static void größe(long nanos) {
    long state = 1;
    for (long end = System.nanoTime() + nanos; System.nanoTime() < end; sink = new long[64])
      for (int round = 0; round < 20_000; ++round) state = state * 31 + (state >>> 29);
    sink = state;
  }

  static void descend(int depth) {
    if (depth > 0) descend(depth - 1);
    else größe(300_000_000);
  }

  static synchronized void hold() {
    größe(200_000_000);
  }

  public static void main(String[] arguments) throws Exception {
    Thread other = new Thread(() -> hold(), "other");
    other.start();
    hold();
    other.join();
    descend(100);
    LockSupport.parkNanos(50_000_000);
    new ProcessBuilder("sleep", "0.5").start().getInputStream().read();
  }
}
