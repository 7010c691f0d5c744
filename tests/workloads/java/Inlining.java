/** Hot loops in methods that the compiler inlines into step(), and a leaf with no call or safepoint. */
public class Inlining extends Scene {
  static long mix(long state) {
    return (state ^ state >>> 29) * 0x9e3779b97f4a7c15L / (state | 1);
  }

  static void inner() {
    for (int round = 0; round < 20; ++round) {
      sink = mix(sink + round);
      spin(5); // inner's call
    }
  }

  static void outer() {
    inner(); // outer's call
  }

  static void step() {
    for (int round = 0; round < 100; ++round) outer();
  }

  public static void main(String[] arguments) {
    while (!hasWorked(1.2)) step();
  }
}
