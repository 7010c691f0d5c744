/** Java calls C, which works and calls Java again. The argument is the library made of jni.c. */
public class Jni extends Scene {
  static native void down(int rounds);

  static native int nothing(int value);

  static void up(int rounds) {
    spin(rounds);
  }

  static void step() {
    down(2000);
    for (int round = 0; round < 200; ++round) sink += nothing(round);
  }

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    while (!hasWorked(1.2)) step();
  }
}
