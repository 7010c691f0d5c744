/** Three parts of work in heavy() to one in light(). */
public class Ratio extends Scene {
  static void heavy(int rounds) {
    spin(3 * rounds);
  }

  static void light(int rounds) {
    spin(rounds);
  }

  static void step(int rounds) {
    heavy(rounds); // three parts
    light(rounds); // one part
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) awaitRecorder();
    // The length varies, so as not to keep step with the samples.
    while (!hasWorked(1.5)) step(10_000 + (int) (sink & 0x1fff));
  }
}
