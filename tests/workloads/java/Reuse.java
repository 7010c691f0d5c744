import java.nio.charset.StandardCharsets;
import java.util.function.IntConsumer;

/**
 * Loads, runs and unloads classes that differ only in their names, so that each takes the addresses of the
 * last. Class N works in lane N % 4, which shows a wrong name. Each argument is a phase, and says
 * for how many milliseconds its classes run.
 */
public class Reuse extends Scene {
  public static class Made0000 implements IntConsumer {
    public void accept(int lane) {
      dispatch(lane);
    }
  }

  static class Loader extends ClassLoader {
    IntConsumer make(String template, int number) throws Exception {
      byte[] bytes =
          template.replace("Made0000", "Made" + (1000 + number)).getBytes(StandardCharsets.ISO_8859_1);
      return (IntConsumer) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }
  }

  static void lane0() { spin(2000); }
  static void lane1() { spin(2000); }
  static void lane2() { spin(2000); }
  static void lane3() { spin(2000); }

  public static void dispatch(int lane) {
    switch (lane) {
      case 0 -> lane0();
      case 1 -> lane1();
      case 2 -> lane2();
      default -> lane3();
    }
  }

  static void run(String template, int number, long nanos) throws Exception {
    IntConsumer made = new Loader().make(template, number);
    for (long end = System.nanoTime() + nanos; System.nanoTime() < end; ) made.accept(number % 4);
  }

  public static void main(String[] arguments) throws Exception {
    byte[] bytes = Reuse.class.getResourceAsStream("Reuse$Made0000.class").readAllBytes();
    String template = new String(bytes, StandardCharsets.ISO_8859_1);
    int number = 0;
    for (String millis : arguments) {
      long nanos = Long.parseLong(millis) * 1_000_000;
      for (long spent = 0; spent < 1.5e9; spent += nanos + 20_000_000) {
        run(template, number++, nanos);
        System.gc();
      }
    }
  }
}
