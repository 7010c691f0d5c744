/** Sleeps for half a second in all, and works in between. */
public class Naps extends Scene {
  static void nap() throws InterruptedException {
    Thread.sleep(50);
  }

  public static void main(String[] arguments) throws Exception {
    awaitRecorder();
    for (int count = 0; count < 10; ++count) {
      nap();
      spin(20_000_000);
    }
    // Names are read from the process, a little after the sample.
    Thread.sleep(300);
  }
}
