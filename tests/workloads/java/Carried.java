import java.util.concurrent.ThreadFactory;

/** Works in a virtual thread, before and after it has yielded. Needs Java 21 to run, but not to compile. */
public class Carried extends Scene {
  static void fresh() {
    spin(200_000_000);
  }

  static void resumed() {
    for (int count = 0; count < 100; ++count) {
      Thread.yield();
      spin(2_000_000);
    }
  }

  static void task() {
    fresh();
    resumed();
  }

  public static void main(String[] arguments) throws Exception {
    Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
    var factory = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    Thread thread = factory.newThread(Carried::task);
    thread.start();
    thread.join();
  }
}
